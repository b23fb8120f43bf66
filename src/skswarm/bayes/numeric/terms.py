"""A table as the terms of regressions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from skswarm.bayes.numeric import scales
from skswarm.bayes.numeric.imputation import are_explained, impute
from skswarm.bayes.numeric.scales import RAW, rescaled

# A number with no more values than this is scored as a category.
_FEW_VALUES = 12
_MOST_INDICATORS, _MOST_SPLINES = 24, 11
# The covariances of so many terms take 128 MB.
_MOST_TERMS = 4096
_FEWEST_ROWS = 3


@dataclass(frozen=True)
class Form:
    """How a column enters a family. Its numbers are rows of ``Terms.values``.

    A category has only states. A number may have some too: ordinary, each point mass, and blank.
    """

    is_number: bool
    n_states: int
    terms: range  # as a parent; a regression takes the first few
    indicators: range  # those of them that tell its states apart
    raw: int = -1  # of a number: its values as they are
    normal: int = -1  # and on the scale that makes them normal
    responses: tuple[int, ...] = ()  # as a child, on each of its scales; the raw one is first
    dithered: tuple[int, ...] = ()  # the same without ties, for the density of its residuals
    has_masses: bool = False
    zero: float = np.nan  # where zero lies on the raw term, if all values are above it

    def first_terms(self, most: int) -> range:
        """A number gives at most so many, and always its line. A category gives all of its own."""
        return self.terms[: max(most, 1)] if self.is_number else self.terms

    def moved(self, places: Mapping[int, int]) -> "Form":
        """With each term at a new place. Those of a run stay together."""

        def run(terms: range) -> range:
            return range(places[terms[0]], places[terms[-1]] + 1) if terms else range(0)

        return replace(
            self,
            terms=run(self.terms),
            indicators=run(self.indicators),
            raw=places.get(self.raw, -1),
            normal=places.get(self.normal, -1),
            responses=tuple(places[term] for term in self.responses),
            dithered=tuple(places[term] for term in self.dithered),
        )


@dataclass(frozen=True)
class Terms:
    forms: tuple[Form, ...]
    values: np.ndarray  # [term, row]: first all ``Form.terms``, in the order of the columns
    states: np.ndarray  # [column, row]

    @property
    def n_rows(self) -> int:
        return int(self.states.shape[1])

    def take(self, rows: np.ndarray) -> "Terms":
        return Terms(self.forms, self.values.take(rows, axis=1), self.states.take(rows, axis=1))

    def of_columns(self, columns: Sequence[int]) -> "Terms":
        own = [self.forms[x] for x in columns]
        kept = [*dict.fromkeys(t for form in own for t in (*form.terms, *form.dithered))]
        places = {term: place for place, term in enumerate(kept)}
        forms = tuple(form.moved(places) for form in own)
        return Terms(forms, self.values[kept], self.states[list(columns)])

    def leading(self) -> "Terms":
        """Of a table of numbers, only the first term of each."""
        columns = range(len(self.forms))
        forms = (Form(True, 1, range(x, x + 1), range(0), x, x, (x,), (x,)) for x in columns)
        return Terms(tuple(forms), self.values[[f.terms.start for f in self.forms]], self.states)


def covariances(values: np.ndarray) -> np.ndarray:
    """Sums over blocks of rows, in double precision."""
    n_rows, products = max(values.shape[1], 1), np.zeros((len(values), len(values)))
    for start in range(0, n_rows, 4096):
        block = values[:, start : start + 4096].astype(np.float64)
        products += block @ block.T
    means = values.sum(axis=1, dtype=np.float64) / n_rows
    return np.asarray(products / n_rows - np.outer(means, means))


@dataclass
class _Column:
    states: np.ndarray
    numbers: np.ndarray | None = None
    has_masses: bool = False
    scales: Sequence[int] = ()
    leading: int = RAW

    @property
    def ordinary(self) -> np.ndarray:
        return self.states == 0 if self.has_masses else np.ones(len(self.states), bool)


def terms_of(cells: Sequence[np.ndarray]) -> tuple[Terms, np.ndarray]:
    """Numbers are floats, with NaN for a blank, and categories are whole codes. Also gives the
    cells that were imputed, as [column, row]."""
    # Its draws are a part of the score, which is one for all seeds of the search.
    rng = np.random.default_rng(0)
    columns, n_rows = [_read(each) for each in cells], len(cells[0])
    most = max(_MOST_TERMS // len(columns), 4)
    indicators = [_indicators(each.states, min(most, _MOST_INDICATORS)) for each in columns]
    of_categories = [own for c, own in zip(columns, indicators, strict=True) if c.numbers is None]
    numbers = {x: c.numbers for x, c in enumerate(columns) if c.numbers is not None}
    if numbers:
        others = np.vstack([np.zeros((0, n_rows)), *of_categories])
        _complete([columns[x] for x in numbers], np.array([*numbers.values()]), others, rng)

    is_drawn = np.zeros((len(columns), n_rows), bool)
    for x, seen in numbers.items():
        is_drawn[x] = columns[x].numbers != seen

    # A curve needs some 40 rows a coefficient.
    n_splines = min(max(n_rows // 40, 2), 8 + n_rows // 600, _MOST_SPLINES, most - 3)
    forms, blocks, start = [], [], 0
    for column, own in zip(columns, indicators, strict=True):
        form, block = _form(column, own, start, n_splines)
        forms.append(form)
        blocks.append(block.astype(np.float32))
        start += len(block)
    for x in numbers:
        forms[x], block = _with_responses(columns[x], forms[x], start, rng)
        blocks.append(block.astype(np.float32))
        start += len(block)
    states = np.array([column.states for column in columns], np.uint8)
    return Terms(tuple(forms), np.vstack(blocks), states), is_drawn


def _read(cells: np.ndarray) -> _Column:
    distinct, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    is_value = ~np.isnan(distinct)
    if cells.dtype.kind != "f" or is_value.sum() <= _FEW_VALUES:
        return _Column(np.argsort(np.argsort(-counts, kind="stable"))[codes])
    masses = scales.point_masses(distinct[is_value], counts[is_value])
    states = np.where(np.isnan(cells), len(masses) + 1, 0)
    for state, mass in enumerate(masses, 1):
        states[cells == mass] = state
    # A power of two loses no digit, and keeps squares finite.
    return _Column(states, np.ldexp(cells, -np.frexp(np.nanmax(abs(cells)))[1]), len(masses) > 0)


def _indicators(states: np.ndarray, most: int) -> np.ndarray:
    """Uncorrelated terms for all states but the first. Rare ones count as the first."""
    kept = 1 + np.flatnonzero(np.bincount(states)[1:] >= _FEWEST_ROWS)[:most]
    return _orthonormal(states == kept[:, None])


def _orthonormal(terms: np.ndarray) -> np.ndarray:
    """Each term without what the earlier ones explain. One that adds nothing is zero."""
    basis = terms - terms.mean(axis=1, keepdims=True)
    for place, term in enumerate(basis):
        before = term.std()
        term -= (basis[:place] @ term / len(term)) @ basis[:place]
        term *= 1 / after if (after := term.std()) > 1e-5 * before else 0
    return np.asarray(basis)


def _complete(
    columns: list[_Column], numbers: np.ndarray, indicators: np.ndarray, rng: np.random.Generator
) -> None:
    """Choose each number's scales, and fill in its blanks and the outliers that are errors."""
    scores = np.nan_to_num([_with_blanks(each, scales.NORMAL_SCORES) for each in numbers])
    n_errors = np.zeros(len(columns), int)
    for x, (column, own) in enumerate(zip(columns, numbers, strict=True)):
        low, high = scales.fences(own[column.states == 0])
        wild = np.flatnonzero(((own < low) | (own > high)) & (column.states == 0))
        signs, others = np.where(own[wild] > high, 1.0, -1.0), np.delete(scores[:, wild], x, 0)
        if len(wild) and not are_explained(signs, others, indicators[:, wild]):
            own[wild], n_errors[x] = np.nan, len(wild)
        column.scales = scales.scales_of(own[(column.states == 0) & ~np.isnan(own)])
    leading = _leading(columns, numbers, indicators)
    for column, own, seen, filled in zip(
        columns, numbers, leading, impute(leading, n_errors, indicators, rng), strict=True
    ):
        if (blank := filled != seen).any():
            order = np.argsort(own[~blank])
            own[blank] = np.interp(filled[blank], seen[~blank][order], own[~blank][order])
        column.numbers = own


def _with_blanks(values: np.ndarray, scale: int) -> np.ndarray:
    result, seen = values.copy(), ~np.isnan(values)
    result[seen] = rescaled(values[seen], scale)
    return result


def _leading(columns: list[_Column], numbers: np.ndarray, indicators: np.ndarray) -> np.ndarray:
    """Each number on the scale that is most nearly linear in its three closest columns.

    Normal scores alone would bend the relations of skewed columns that are linear as they are.
    """
    owners = np.repeat(range(len(columns)), [len(column.scales) for column in columns])
    starts = np.searchsorted(owners, range(len(columns)))
    options = np.array(
        [_with_blanks(own, s) for c, own in zip(columns, numbers, strict=True) for s in c.scales]
    )
    filled = np.nan_to_num(options)
    squares = (filled @ filled.T / filled.shape[1]) ** 2 * (owners != owners[:, None])
    squares = np.c_[
        np.maximum.reduceat(squares, starts, axis=1), (filled @ indicators.T / len(filled.T)) ** 2
    ]
    fits = -np.log(np.maximum(1 - np.sort(squares)[:, -3:], 1e-9)).sum(axis=1)
    chosen = []
    for column, start in zip(columns, starts, strict=True):
        own = fits[start : start + len(column.scales)]
        own[-1] += 10 / len(filled.T)  # A lead that chance could give is none.
        column.leading = column.scales[own.argmax()]
        chosen.append(start + own.argmax())
    return np.asarray(options[chosen])


def _order(column: _Column) -> list[int]:
    return [column.leading, *(scale for scale in column.scales if scale != column.leading)]


def _form(
    column: _Column, indicators: np.ndarray, start: int, n_splines: int
) -> tuple[Form, np.ndarray]:
    n_states = int(column.states.max()) + 1
    if column.numbers is None:
        own = range(start, start + len(indicators))
        return Form(False, n_states, own, own), indicators
    order = _order(column)
    lines = [rescaled(column.numbers, scale) for scale in order]
    raw, normal = lines[order.index(RAW)], lines[order.index(column.scales[-1])]
    # Powers of a long tail would describe only its last few rows.
    curves = scales.splines(raw if np.mean(np.square(raw * raw)) < 6 else normal, n_splines)
    straight = np.vstack([lines[0], indicators, *lines[1:]])
    block = np.vstack([straight, _orthonormal(np.vstack([straight, *curves]))[len(straight) :]])
    places = [start, *range(start + 1 + len(indicators), start + len(straight))]
    is_positive = column.numbers.min() > 1e-4 * column.numbers.mean() > 0 and raw.any()
    form = Form(
        True,
        n_states,
        range(start, start + len(block)),
        range(start + 1, start + 1 + len(indicators)),
        places[order.index(RAW)],
        places[order.index(column.scales[-1])],
        has_masses=column.has_masses,
        zero=-column.numbers.mean() / column.numbers.std() if is_positive else np.nan,
    )
    return form, block


def _with_responses(
    column: _Column, form: Form, start: int, rng: np.random.Generator
) -> tuple[Form, np.ndarray]:
    """Also gives the rows that a number needs only as a child."""
    assert column.numbers is not None
    places = [form.terms.start, *range(form.indicators.stop, form.terms.stop)]
    responses = tuple(places[_order(column).index(scale)] for scale in column.scales)
    ordinary = column.ordinary
    values = scales.dithered(own := column.numbers[ordinary], rng)
    if values is own and not column.has_masses:
        return replace(form, responses=responses, dithered=responses), np.zeros((0, len(ordinary)))
    block = np.zeros((len(column.scales), len(ordinary)))
    block[:, ordinary] = [rescaled(values, scale) for scale in column.scales]
    added = tuple(range(start, start + len(block)))
    return replace(form, responses=added if column.has_masses else responses, dithered=added), block
