"""The probability of what is known of each row, with all else summed out."""

import math
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.special import softmax

from skswarm.bayes.densities.terms import Values
from skswarm.bayes.inference.elimination import MAX_EXACT_CELLS, Elimination
from skswarm.bayes.inference.importance import log_integrals
from skswarm.bayes.network import Network

_CELLS_AT_ONCE = 2**22
_DRAWS, _MOST_DRAWS, _MOST_DRAWN_CELLS = 64, 2**14, 2**21
_FEWEST_EFFECTIVE = 8


@dataclass(frozen=True)
class Evidence:
    """Rows' ``values``, of which those that are ``unknown`` [variable, row] are not read.

    ``bins`` has the state of any number of which only that is known, in all rows alike.
    ``effort`` multiplies the draws, where a sum is not exact.
    """

    values: Values
    unknown: np.ndarray
    bins: Mapping[int, int]
    effort: int = 1


def log_likelihoods(network: Network, evidence: Evidence) -> np.ndarray:
    plan = _Plan(network, evidence.unknown, evidence.bins, None)
    logs, noise = plan.log_probabilities(evidence)
    _warn_if_rough(noise)
    return logs


def posteriors(network: Network, evidence: Evidence, asked: int) -> np.ndarray:
    """[row, state]. Whatever the evidence holds of the asked variable is ignored."""
    is_number, unknown = network.nodes[asked].margin is not None, evidence.unknown.copy()
    unknown[asked] = is_number
    plan = _Plan(network, unknown, [*evidence.bins, *[asked] * is_number], asked)
    answers = []
    for state in range(len(network.nodes[asked].variable.states)):
        values = {**evidence.values, asked: np.full(unknown.shape[1], state)}
        bins = {**evidence.bins, asked: state} if is_number else evidence.bins
        answers.append(plan.log_probabilities(Evidence(values, unknown, bins, evidence.effort)))
    logs, noise = (np.column_stack(each) for each in zip(*answers, strict=True))
    chances = np.asarray(softmax(logs, axis=1))
    _warn_if_rough((noise * np.minimum(chances, 1 - chances) * 2).sum(axis=1))
    return chances


def _warn_if_rough(noise: np.ndarray) -> None:
    if (is_rough := noise > 1 / _FEWEST_EFFECTIVE).any():
        which = f" for {is_rough.sum():,} of {len(noise):,} rows" * (len(noise) > 1)
        warnings.warn(
            f"The answer is rough{which}: the unknown values are summed out by sampling, and few "
            "draws agree with the known ones.",
            stacklevel=2,
        )


class _Plan:
    """Which factors each row needs: all or, if one variable is ``asked``, those that it moves.

    An unknown variable with nothing known below it sums to 1, and is dropped. The others are
    *hidden*, and those that share factors are summed out together.
    """

    def __init__(
        self, network: Network, unknown: np.ndarray, binned: Collection[int], asked: int | None
    ) -> None:
        self.network, self.n_rows = network, unknown.shape[1]
        needed, hidden = ~unknown, np.zeros_like(unknown)
        needed[list(binned)] = True
        for x in reversed(network.order):
            hidden[x] = unknown[x] & needed[network.children[x]].any(axis=0)
            needed[x] |= hidden[x]
        self.plain = {
            y: needed[y] & ~hidden[list(family)].any(axis=0)
            for y, family in enumerate(network.families)
            if asked is None or asked in family
        }
        rows_of: dict[tuple[frozenset[int], frozenset[int]], list[int]] = defaultdict(list)
        gappy = np.flatnonzero(hidden.any(axis=0))
        patterns = defaultdict(list)
        packed = np.packbits(np.vstack([hidden[:, gappy], needed[:, gappy]]), axis=0).T
        for row, pattern in zip(gappy.tolist(), packed, strict=True):
            patterns[pattern.tobytes()].append(row)
        for rows in patterns.values():
            for own, factors in _components(network, hidden[:, rows[0]], needed[:, rows[0]]):
                if not factors.isdisjoint(self.plain):
                    rows_of[own, factors] += rows
        self.sums = [(_Sum(network, *key), np.array(rows)) for key, rows in rows_of.items()]

    def log_probabilities(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Also each row's sum of one over the effective draws, which is 0 if it is exact."""
        network, logs, noise = self.network, np.zeros(self.n_rows), np.zeros(self.n_rows)
        for y, is_plain in self.plain.items():
            for rows in _batches(np.flatnonzero(is_plain), network.width(y)):
                known = set(network.families[y]) - evidence.bins.keys()
                values = {x: evidence.values[x][rows] for x in known}
                logs[rows] += _log_factor(network, y, values, evidence.bins)
        for each, its_rows in self.sums:
            for rows in _batches(its_rows, each.cells_a_row(evidence.effort)):
                own, effective = each.log_total(evidence, rows)
                logs[rows] += own
                noise[rows] += 1 / effective
        return logs, noise


def _components(
    network: Network, hidden: np.ndarray, needed: np.ndarray
) -> Iterator[tuple[frozenset[int], frozenset[int]]]:
    """Each set of hidden variables that factors join, and the children of those factors."""
    left = set(np.flatnonzero(hidden).tolist())
    while left:
        members, factors = [left.pop()], set()
        for x in members:
            for y in (x, *network.children[x]):
                if needed[y] and y not in factors:
                    factors.add(y)
                    members += (joined := left.intersection(network.families[y]))
                    left -= joined
        yield frozenset(members), frozenset(factors)


class _Sum:
    """One product of factors, summed over its hidden variables."""

    def __init__(self, network: Network, hidden: frozenset[int], factors: frozenset[int]) -> None:
        self.network, self.hidden = network, hidden
        self.factors = [y for y in network.order if y in factors]
        self.known = {x for y in factors for x in network.families[y]} - hidden
        self.scopes = [
            tuple(sorted(hidden.intersection(network.families[y]))) for y in self.factors
        ]
        self.sizes = {x: len(network.nodes[x].variable.states) for x in sorted(hidden)}
        self.n_dimensions = sum(network.locals[x].n_uniforms for x in hidden)

    @cached_property
    def exact(self) -> Elimination | None:
        if any(self.network.nodes[x].margin is not None for x in self.hidden):
            return None
        plan = Elimination(self.scopes, self.sizes)
        return plan if max(plan.n_cells, self._factor_cells) <= MAX_EXACT_CELLS else None

    @cached_property
    def _factor_cells(self) -> int:
        return max(
            math.prod(self.sizes[x] for x in scope) * self.network.width(y)
            for y, scope in zip(self.factors, self.scopes, strict=True)
        )

    def n_draws(self, effort: int) -> int:
        wanted = min(_DRAWS * effort * self.n_dimensions, _MOST_DRAWN_CELLS // self.n_dimensions)
        return min(1 << (wanted - 1).bit_length(), _MOST_DRAWS * (1 + (effort > 1)))

    def cells_a_row(self, effort: int) -> int:
        if self.exact:
            return self.exact.n_cells + self._factor_cells * len(self.factors)
        widest = max(len(self.network.nodes[x].variable.states) for x in self.hidden)
        widest = max(widest, *map(self.network.width, self.factors))
        return self.n_draws(effort) * (widest + 4 * self.n_dimensions)

    def log_total(self, evidence: Evidence, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = {x: evidence.values[x][rows] for x in self.known - evidence.bins.keys()}
        if self.exact:
            logs = self.exact.log_total(partial(self._table, known, evidence.bins), len(rows))
            return logs, np.full(len(rows), np.inf)
        weights = partial(self._log_weights, known, evidence.bins)
        return log_integrals(weights, len(rows), self.n_dimensions, self.n_draws(evidence.effort))

    def _table(self, known: Values, bins: Mapping[int, int], i: int) -> np.ndarray:
        y, scope = self.factors[i], self.scopes[i]
        _, *states = np.ix_([0], *(range(self.sizes[x]) for x in scope))
        values = dict(zip(scope, states, strict=True))
        for x in known.keys() & self.network.families[y]:
            values[x] = known[x].reshape(-1, *[1] * len(scope))
        return _log_factor(self.network, y, values, bins)

    def _log_weights(
        self, known: Values, bins: Mapping[int, int], rows: np.ndarray, uniforms: np.ndarray
    ) -> np.ndarray:
        """Likelihood weighting: draw what is hidden, parents first, and weigh by the rest."""
        network, values = self.network, {x: own[rows, None] for x, own in known.items()}
        logs = np.zeros((len(rows), uniforms.shape[1]))
        for y in self.factors:
            if y in bins or y not in self.hidden:
                logs += _log_factor(network, y, values, bins)
            if y in self.hidden:
                own, uniforms = np.split(uniforms, [network.locals[y].n_uniforms], axis=-1)
                if y in bins:
                    ends = network.nodes[y].variable.ends(bins[y])
                    values[y] = network.number(y).draw_within(ends, own, values)
                else:
                    values[y] = network.locals[y].draw(own, values)
        return logs


def _log_factor(network: Network, y: int, values: Values, bins: Mapping[int, int]) -> np.ndarray:
    if y in bins:
        return network.number(y).log_mass(network.nodes[y].variable.ends(bins[y]), values)
    return network.locals[y].log_density(values[y], values)


def _batches(rows: np.ndarray, cells_a_row: int) -> Iterator[np.ndarray]:
    step = max(_CELLS_AT_ONCE // cells_a_row, 1)
    return (rows[start : start + step] for start in range(0, len(rows), step))
