"""Run the examples of docs/cases.md on its real files, and check the output that it shows."""

import argparse
import shutil
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
FILES = (
    "UCI_Credit_Card.csv",
    "Customer Churn.csv",
    "heart_failure_clinical_records_dataset.csv",
    "test.csv",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the page's files")
    parser.add_argument("--verbose", action="store_true", help="print every output in full")
    args = parser.parse_args()
    if absent := [name for name in FILES if not (args.data / name).is_file()]:
        parser.error(f"{args.data} lacks {', '.join(absent)}. See docs/cases.md for the sources.")
    sys.path.insert(0, str(ROOT / "tests"))
    docs = import_module("test_docs")  # The page is read as every other page is.
    n_shown = n_wrong = 0
    with TemporaryDirectory() as folder:
        for name in FILES:
            shutil.copyfile(args.data / name, Path(folder, name))
        with chdir(folder):
            for printed, shown in docs.run_page(docs.TEXTS[docs.CASES]):
                if args.verbose:
                    print(printed, flush=True)
                if shown is None:
                    continue
                n_shown += 1
                try:
                    docs.check(printed, shown)
                except AssertionError:
                    n_wrong += 1
                    print(f"The page shows:\n{shown}\nThe example prints:\n{printed}", flush=True)
    print(f"{n_shown - n_wrong} of {n_shown} outputs are as the page shows them.")
    sys.exit(bool(n_wrong))


if __name__ == "__main__":
    main()
