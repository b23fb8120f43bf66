"""What a site runs: from its rows to one summary."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from skswarm.core.files import StrPath
from skswarm.io.tables.multifile.parts import Part, whole_files
from skswarm.io.tables.options import ReadOptions
from skswarm.pooling.counting import BinnedRows, exact_tables
from skswarm.pooling.ledger import Account, spending
from skswarm.pooling.plan import Plan
from skswarm.pooling.privacy import noise_multiplier, noisy_tables
from skswarm.pooling.site_rows import file_rows, frame_rows
from skswarm.pooling.summary import Privacy, Summary

EPSILON, DELTA = 1.0, 1e-6
_EPSILONS, _DELTAS = (0.01, 1000), (1e-15, 1e-4)


def share(
    plan: Plan,
    data: Any,
    *,
    epsilon: float = EPSILON,
    delta: float = DELTA,
    group: str | None = None,
    budget: float | None = None,
    ledger: StrPath | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (it is frozen)
) -> Summary:
    """Count a site's rows as the plan says, with (ε, δ)-differential privacy.

    The noise takes no seed. The summary is entered in the ledger before it is returned.

    Parameters
    ----------
    plan : Plan
    data : path, or a pandas or Polars frame
        The plan's columns and its target. A path may be a folder or a glob.
    epsilon : float, default=1.0
        From 0.01 to 1,000. Lower is more private.
    delta : float, default=1e-6
        From 1e-15 to 1e-4. Keep it below one over the number of people.
    group : str, optional
        The column that names each row's person. Each person is then protected, and counts once.
    budget : float, optional
        The most ε for all summaries of these rows together. By default it is what the ledger
        last recorded or, the first time, ``epsilon``.
    ledger : path, optional
        A ledger in which every entry counts. A frame needs one. By default it lies beside the
        file, and only that table's entries count.
    options : ReadOptions, optional
    """
    return entered_summary(plan, data, epsilon, delta, group, budget, ledger, options)[0]


def entered_summary(
    plan: Plan,
    data: Any,
    epsilon: float,
    delta: float,
    group: str | None,
    budget: float | None,
    ledger: StrPath | None,
    options: ReadOptions,
) -> tuple[Summary, Account]:
    plan.check()
    given = {"epsilon": (epsilon, _EPSILONS), "delta": (delta, _DELTAS)}
    for name, (value, (low, high)) in (given | {"budget": (budget, _EPSILONS)}).items():
        if (value is not None or name in given) and not low <= value <= high:  # type: ignore[operator]
            raise ValueError(f"{name} must be from {low:g} to {high:,g}, not {value!r}.")
    if group is not None and not group.strip():
        raise ValueError("The group must be a column's name.")
    epsilon, delta = float(epsilon), float(delta)
    protects = "each row" if group is None else "each person"
    privacy = Privacy(epsilon, delta, protects, noise_multiplier(epsilon, delta))
    files = whole_files(Path(data)) if isinstance(data, str | os.PathLike) else []
    named = None if ledger is None else Path(ledger)
    with spending(privacy, budget, [file.path for file in files], named) as account:
        tables = exact_tables(plan, _rows(plan, files, data, options, group))
        noisy = noisy_tables(plan, tables, privacy.noise_multiplier)
    return Summary.of(plan, privacy, account.entry.site, noisy), account


def outside_plan(
    plan: Plan, data: Path, options: ReadOptions, group: str | None
) -> dict[str, float]:
    """For the site's own eyes: the exact share of each column's cells that the plan lacks."""
    tables = exact_tables(plan, file_rows(plan, whole_files(data), options, group))
    shares = {plan.target.name: 1 - tables[0][:-1].sum() / max(1, tables[0].sum())}
    for column, table in zip(plan.columns, tables[1:], strict=False):
        shares[column.name] = np.sum(table[:, column.n_levels :]) / max(1, table.sum())
    return shares


def _rows(
    plan: Plan, files: list[Part], data: Any, options: ReadOptions, group: str | None
) -> Iterable[BinnedRows]:
    return (
        file_rows(plan, files, options, group)
        if files
        else [frame_rows(plan, data, options, group)]
    )
