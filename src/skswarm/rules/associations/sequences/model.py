"""Sequence rules as plain data: their measures, their text and their frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skswarm.core.data.frames import new_frame
from skswarm.core.data.table import Category
from skswarm.rules.associations.sequences.gaps import Gaps
from skswarm.rules.associations.sequences.log import Roles, read_log
from skswarm.rules.formats.text import format_value
from skswarm.rules.model.notebook import rules_html

MEASURES = (
    *("support", "confidence", "base_rate", "lift", "leverage"),
    *("n_occasions", "n_hits", "p_value"),
)


@dataclass(frozen=True)
class SequenceRule:
    """The events of ``antecedent``, in that order, tend to be followed by ``consequent``.

    It was so on ``n_hits`` of ``n_occasions``, and ``n_both`` of the ``n_cases`` hold the whole
    sequence. ``base_rate`` is the confidence that any event has as an antecedent.
    """

    antecedent: tuple[Category, ...]
    consequent: Category
    n_cases: int
    n_both: int
    n_occasions: int
    n_hits: int
    base_rate: float
    p_value: float

    @property
    def support(self) -> float:
        return self.n_both / self.n_cases

    @property
    def confidence(self) -> float:
        return self.n_hits / self.n_occasions

    @property
    def lift(self) -> float:
        return self.confidence / self.base_rate

    @property
    def leverage(self) -> float:
        return (self.n_hits - self.n_occasions * self.base_rate) / self.n_cases

    @property
    def antecedent_text(self) -> str:
        return " -> ".join(map(format_value, self.antecedent))

    def __str__(self) -> str:
        return f"{self.antecedent_text} => {format_value(self.consequent)}"


@dataclass(frozen=True, repr=False)
class SequenceRules:
    """Rules in falling order of leverage, from a log whose columns had these ``roles``.

    ``significance`` is the level of their tests, or None if they were not tested.
    """

    rules: tuple[SequenceRule, ...]
    n_cases: int
    n_events: int
    gaps: Gaps
    roles: Roles
    significance: float | None

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[SequenceRule]:
        return iter(self.rules)

    def __getitem__(self, number: int) -> SequenceRule:
        return self.rules[number]

    def __repr__(self) -> str:
        return f"<SequenceRules: {len(self)} from {self.source}>"

    def _repr_html_(self) -> str:
        return rules_html(self)

    def __str__(self) -> str:
        level = self.significance
        if not self.rules:
            verdict = "meets the limits" if level is None else "stands out from chance"
            return f"# No rule was found that {verdict} in {self.source}."
        test = "not tested" if level is None else f"significant at {level:g}"
        digits, plural = len(str(len(self) - 1)), "s" * (len(self) > 1)
        return "\n".join(
            [
                f"# {len(self)} rule{plural} from {self.source}, by leverage; {test}.",
                f"# Each event of a rule comes {self.gaps}.",
                f"{'':{digits}}  support  occasions  confidence     lift  leverage  rule",
                *(
                    f"{number:>{digits}}  {rule.support:7.2%}  {rule.n_occasions:9,}  "
                    f"{rule.confidence:10.1%}  {rule.lift:7.2f}  {rule.leverage:8.4f}  {rule}"
                    for number, rule in enumerate(self)
                ),
            ]
        )

    @property
    def source(self) -> str:
        events = f"{self.n_events:,} event{'s' * (self.n_events != 1)}"
        return f"{events} of {self.n_cases:,} case{'s' * (self.n_cases != 1)}"

    def to_frame(self) -> Any:
        """A frame of the rules and their measures.

        ``antecedents`` and ``consequents`` hold frozensets, as for association rules, and
        ``sequence`` holds all of a rule's events in order.
        """
        return new_frame(
            {
                "sequence": [(*rule.antecedent, rule.consequent) for rule in self],
                "antecedents": [frozenset(rule.antecedent) for rule in self],
                "consequents": [frozenset([rule.consequent]) for rule in self],
                **self.measures(),
            }
        )

    def measures(self) -> dict[str, np.ndarray]:
        """The frame's numeric columns."""
        return {name: np.array([getattr(rule, name) for rule in self]) for name in MEASURES}

    def matches(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The cases that hold each rule's antecedent, and those in which its consequent follows.

        Both arrays are boolean, with a column for each rule. Their rows are the lists in order,
        or a table's cases in order of their ids.
        """
        # Showing rules needs no compiler.
        from skswarm.rules.associations.sequences.counting import cases_with, index_log

        log, gaps = read_log(X, self.roles), self.gaps
        if log.clock != gaps.clock and (gaps.min_gap or gaps.max_gap):
            raise ValueError(f"The rules' gaps are between {gaps.clock}s, and not {log.clock}s.")
        left, both = np.zeros((2, log.n_cases, len(self)), bool)
        sequences = [(*rule.antecedent, rule.consequent) for rule in self]
        names = list(dict.fromkeys(event for events in sequences for event in events))
        # A file's events are text, where a frame's may be numbers.
        spelled = {str(name): name for name in log.names}
        index = index_log(log, [spelled.get(str(name), name) for name in names], gaps)
        for number, events in enumerate(sequences):
            codes = list(map(names.index, events))
            left[:, number] = cases_with(index, log.starts, codes[:-1])
            both[:, number] = cases_with(index, log.starts, codes)
        return left, both
