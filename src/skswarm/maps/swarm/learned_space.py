"""The space that SwarmMap learns from a table: each column counts as far as it goes with others."""

from collections.abc import Collection

import numpy as np
from scipy.special import chdtrc

from skswarm.core.data.table import Column, Table
from skswarm.core.data.vectors import column_numbers
from skswarm.maps.fitted_map import MIN_CLUSTER
from skswarm.maps.space import Indicators, Space, Warp, share_a_unit
from skswarm.maps.swarm.retrieval.borders import deepest_dip
from skswarm.maps.swarm.retrieval.choice import FEW_COLUMNS

# These were tuned on the 14 tables of benchmarks/segments.py, and on its noise.
_MAX_ROWS, _MAX_LEVELS, _MAX_PARTNERS = 5000, 12, 400
# The chance that an idle column is taken to go with another.
_SIGNIFICANCE = 0.002
# Fewer rows could hardly show that any does, and keep every column.
_LEAST_ROWS = 30
# A column counts in full if its association is this share of the table's strongest.
_FULL_ASSOCIATION = 0.2
# A column with no partner still counts if its values have a valley of so many standard errors.
_OWN_VALLEY = 4.5
# A column with more distinct values is a measurement, and not a rating.
MANY_VALUES = 12
# The nats a row by which logarithms must be nearer to normal. Coordinates need a clearer case.
_LOG_GAIN, _LOG_GAIN_IN_ONE_UNIT = 0.1, 0.3
# Amounts differ at least so many times over. Less skew than that comes from the clusters.
_LEAST_RATIO = 5
# Cells further than so many times the middle 95%'s width from it are drawn in.
_TAIL, _FENCE = 0.025, 1.0


def learned_space(table: Table, scale: str | None, needed: Collection[str] = ()) -> Space:
    """Numbers are warped and scaled, categories become indicators, and idle columns go.

    ``needed`` columns are never idle.
    """
    # Evenly spaced rows need no seed. A rare column's range still comes from all of them.
    rows = np.unique(np.linspace(0, len(table) - 1, min(len(table), _MAX_ROWS)).astype(int))
    cells = {column: column_numbers(table, column) for column in table.columns}
    cells = {column: x for column, x in cells.items() if np.nanmax(x, initial=-np.inf) > _least(x)}
    weights = _weights({column: x[rows] for column, x in cells.items()}, needed)
    ordered = [column for column in weights if column.kind != "nominal"]
    nominal = [column for column in weights if column.kind == "nominal"]

    values = [x[~np.isnan(x)] for x in map(cells.__getitem__, ordered)]
    warps = [Warp()] * len(values)
    if scale == "auto":
        # Among many columns of one range, such as pixels, a rare high value is not wild.
        if len(values) <= FEW_COLUMNS or not share_a_unit(np.array(list(map(np.ptp, values)))):
            warps = list(map(_tails, values))
        ranges = np.array([np.ptp(warp(x)) for warp, x in zip(warps, values, strict=True)])
        one_unit = all(column.kind == "numeric" for column in ordered) and share_a_unit(ranges)
        are_coordinates = len(weights) <= FEW_COLUMNS or any(x.min() <= 0 for x in values)
        gain = _LOG_GAIN_IN_ONE_UNIT if one_unit and are_coordinates else _LOG_GAIN
        logged = [_logged(*each, gain) for each in zip(ordered, values, warps, strict=True)]
        # Columns of one unit stay comparable, unless a good part of them are skewed amounts.
        as_given = one_unit and sum(warp.log is not None for warp in logged) <= len(logged) / 3
        warps, scale = (warps, None) if as_given else (logged, "standard")
    elif scale is None and any(column.kind != "numeric" for column in weights):
        scale = "standard"  # Dates and categories have no unit in common with numbers.
    values = [warp(x) for warp, x in zip(warps, values, strict=True)]

    offsets, spreads = np.reshape([_standard(x, scale) for x in values], (-1, 2)).T
    deviations = np.array([x.std() for x in values]) / spreads
    # A differing category is as far as two rows usually are in a number.
    unit = float(np.sqrt(np.mean(deviations**2))) if ordered else 1.0
    if scale is not None:
        factors = np.array([weights[column] for column in ordered])
        spreads, deviations = spreads / factors, deviations * factors
    indicators = [_indicators(column, cells[column], unit * weights[column]) for column in nominal]
    unrelated = np.sqrt(2 * np.sum(deviations**2) + sum(each.weight**2 for each in indicators))
    return Space(
        "euclidean",
        scale,
        (*ordered, *nominal),
        tuple(offsets.tolist()),
        tuple(spreads.tolist()),
        float(unrelated),
        from_table=True,
        warps=tuple(warps),
        indicators=tuple(indicators),
    )


def _least(cells: np.ndarray) -> float:
    return np.nanmin(cells, initial=np.inf)


def _tails(values: np.ndarray) -> Warp:
    """Fences beyond which wild cells are drawn in. Fewer rows than a cluster's cannot move them."""
    n_beyond = min(max(MIN_CLUSTER - 1, int(_TAIL * len(values))), len(values) // 10)
    low, high = np.partition(values, [n_beyond, -1 - n_beyond])[[n_beyond, -1 - n_beyond]]
    width = _FENCE * (high - low)
    if not width or (low - width <= values.min() and values.max() <= high + width):
        return Warp()
    return Warp(None, (float(low - width), float(high + width)))


def _logged(column: Column, values: np.ndarray, warp: Warp, least_gain: float) -> Warp:
    """Logarithms, if Box and Cox's likelihood prefers them even without the wild cells."""
    if column.kind != "numeric" or values.min() < 0 or len(np.unique(values)) <= MANY_VALUES:
        return warp
    shift = float(np.quantile(values[values > 0], 0.05)) if values.min() == 0 else 0.0
    usual = values.clip(*np.quantile(values, [0.01, 0.99], method="nearest"))
    logs = np.log(usual + shift)
    if (
        np.ptp(logs) < np.log(_LEAST_RATIO)
        or np.log(usual.std() / logs.std()) - logs.mean() < least_gain
    ):
        return warp
    # A later zero, or a negative amount, is taken for a very small one.
    floor = float(values.min() + shift) / 2
    return Warp((shift, floor), _tails(np.log(values + shift)).fences)


def _standard(values: np.ndarray, scale: str | None) -> tuple[float, float]:
    """The offset and the spread."""
    if scale is None:
        return 0.0, 1.0
    if scale == "range":
        return values.min(), np.ptp(values) or 1.0
    return values.mean(), values.std() or 1.0


def _indicators(column: Column, codes: np.ndarray, weight: float) -> Indicators:
    """The commonest categories. The others share the origin, as unseen ones do."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    common = np.argsort(-counts, kind="stable")[: min(_MAX_LEVELS, np.count_nonzero(counts))]
    if np.count_nonzero(counts) == 2:  # One indicator says all, and has to go as far as two.
        common, weight = common[1:], weight * 2**0.5
    return Indicators(tuple(column.categories[code] for code in np.sort(common)), float(weight))


def _weights(cells: dict[Column, np.ndarray], needed: Collection[str]) -> dict[Column, float]:
    """The columns that count, each with a weight of at most 1."""
    if all(len(x) < _LEAST_ROWS for x in cells.values()):
        return dict.fromkeys(cells, 1.0)
    measured = [c for c, x in cells.items() if c.kind != "nominal" and _n_values(x) > MANY_VALUES]
    groups = [_groups(column, x) for column, x in cells.items()]
    strengths = _associations(groups) if len(cells) > 1 else np.zeros(len(cells))
    shares = strengths / (_FULL_ASSOCIATION * strengths.max(initial=0) or 1)
    weights = dict(zip(cells, np.sqrt(shares.clip(max=1)).tolist(), strict=True))
    for column, x in cells.items():
        if weights[column] < 1 and column.kind != "nominal" and _has_valley(x[~np.isnan(x)]):
            weights[column] = 1.0
    weights |= {column: 1.0 for column in cells if column.name in needed}
    counting = {column for column, weight in weights.items() if weight}
    if (len(measured) <= FEW_COLUMNS and counting <= set(measured)) or not counting:
        # With nothing to go by, all that may hold a shape is kept.
        numbers = [column for column in cells if column.kind != "nominal"]
        return dict.fromkeys(measured or numbers or cells, 1.0)
    return {column: weight for column, weight in weights.items() if weight}


def _n_values(cells: np.ndarray) -> int:
    return len(np.unique(cells[~np.isnan(cells)]))


def _groups(column: Column, cells: np.ndarray) -> np.ndarray:
    """[row, group]: quartiles, or categories with the rare ones together. A blank is in none."""
    present = ~np.isnan(cells)
    values, codes, counts = np.unique(cells[present], return_inverse=True, return_counts=True)
    if column.kind == "nominal":
        ranks = np.argsort(np.argsort(-counts, kind="stable"))
        codes = np.where(counts < MIN_CLUSTER, _MAX_LEVELS, ranks.clip(max=_MAX_LEVELS))[codes]
    elif len(values) > 4:
        codes = ((np.cumsum(counts) - counts / 2) * 4 // counts.sum()).astype(int)[codes]
    groups = np.zeros((len(cells), len(np.unique(codes))), np.float32)
    groups[present, np.unique(codes, return_inverse=True)[1]] = 1
    return groups


def _associations(groups: list[np.ndarray]) -> np.ndarray:
    """Each column's highest Cramér's V², less what chance gives; 0 if chance explains it all."""
    sizes = np.array([each.shape[1] for each in groups])
    partners = np.flatnonzero(sizes > 1)
    partners = partners[:: len(partners) // _MAX_PARTNERS + 1]
    strengths = np.zeros(len(groups))
    if len(partners) < 2:
        return strengths
    others, starts = np.hstack([groups[i] for i in partners]), np.cumsum([0, *sizes[partners][:-1]])
    for index in np.flatnonzero(sizes > 1):
        seen = (groups[index].T @ others).astype(float)
        own = np.add.reduceat(seen, starts, axis=1)
        n_rows = np.maximum(own.sum(axis=0), 1)
        expected = np.repeat(own / n_rows, sizes[partners], axis=1) * seen.sum(axis=0)
        # Half a row more keeps the cells that expect almost none from passing for evidence.
        terms = ((seen - expected) ** 2 / (expected + 0.5)).sum(axis=0)
        squares, free = np.add.reduceat(terms, starts), (sizes[index] - 1) * (sizes[partners] - 1)
        related = (chdtrc(free, squares) < _SIGNIFICANCE / len(partners)) & (partners != index)
        shares = (squares - free) / n_rows / (np.minimum(sizes[index], sizes[partners]) - 1)
        strengths[index] = shares[related].max(initial=0)
    return strengths


def _has_valley(values: np.ndarray) -> bool:
    """Whether measurements fall into groups by themselves. Codes and ratings always would."""
    if len(np.unique(values)) <= MANY_VALUES:
        return False
    low, high = np.quantile(values, [0.02, 0.98])
    return bool(high > low) and deepest_dip((values - low) / (high - low))[0] > _OWN_VALLEY
