"""Write a generated table of a shop's customers, drawn from four segments, as CSV.

It describes no real people, and does not say which segment a customer is from.

Usage: python examples/customers_csv.py OUTPUT.csv
"""

import argparse
import csv
from pathlib import Path

import numpy as np

COLUMNS = ["orders", "basket", "discount_share", "days_since_order", "returns_share"]
SPREADS = [3, 12, 0.06, 20, 0.02]
# Each segment's size, and the means of the columns.
SEGMENTS = {
    "regulars": (320, [26, 50, 0.15, 45, 0.05]),
    "bargain hunters": (220, [12, 40, 0.65, 70, 0.07]),
    "lapsed": (160, [6, 55, 0.20, 260, 0.05]),
    "big spenders": (100, [9, 170, 0.12, 80, 0.14]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output

    rng = np.random.default_rng(0)
    drawn = [rng.normal(means, SPREADS, (size, len(COLUMNS))) for size, means in SEGMENTS.values()]
    rows = abs(rng.permutation(np.concatenate(drawn)))
    with output.open("w", newline="", encoding="utf-8") as handle:
        writer = csv.writer(handle)
        writer.writerow(["customer", *COLUMNS])
        for number, (orders, basket, discount, days, returns) in enumerate(rows, 1):
            cells = f"{orders + 1:.0f} {basket:.2f} {discount:.2f} {days:.0f} {returns:.2f}"
            writer.writerow([f"C{number:03}", *cells.split()])
    print(f"Wrote {output}: {len(rows)} generated customers.")


if __name__ == "__main__":
    main()
