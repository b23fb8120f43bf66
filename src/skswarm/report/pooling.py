"""What ``skswarm pool fit`` prints: the model, with all else in comments."""

from collections.abc import Sequence
from typing import Any

from skswarm.pooling.fitting import PooledFit


def pooled_text(rules: Any, found: PooledFit, epsilons: Sequence[float]) -> str:
    low, high = min(epsilons), max(epsilons)
    spent = f"{low:g}" if low == high else f"{low:g} to {high:g}"
    sites = "one summary" if len(epsilons) == 1 else f"{len(epsilons):,} summaries"
    estimate = found.estimate
    value, *ends = (
        f"{n:.1%}" if estimate.measure == "accuracy" else f"{n:.2f}" for n in estimate[1:]
    )
    lines = [
        f"From {sites} with epsilon {spent}, of about {_roughly(found.n_rows)} rows.",
        f"With their noise, they are worth about {_roughly(found.n_effective_rows)}. "
        "Every count of rows is an estimate.",
        f"Expected {estimate.measure} on new rows: {value} (95% interval {ends[0]} to {ends[1]}).",
        "That comes from the summaries alone. A site can measure it on its own rows, with --score.",
    ]
    if not rules.n_conditions:
        lines.append("No column stands out from the noise. Pool more rows, or plan fewer columns.")
    return "\n".join([str(rules), "", *(f"# {line}" for line in lines), ""])


def _roughly(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"
