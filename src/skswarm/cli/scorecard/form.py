"""What the job of ``skswarm rules`` does differently for a scorecard."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from skswarm.cli.rules.forms import Costs
from skswarm.cli.rules.rule_files import respelled
from skswarm.core.messages import listing
from skswarm.evaluation.estimates import Estimate
from skswarm.evaluation.guidance import clear_lead
from skswarm.evaluation.sample import Sample, ValueSample
from skswarm.report.rules.text import lead_text
from skswarm.rules.formats.derived_syntax import derived_column
from skswarm.rules.formats.scorecard_syntax import read_card
from skswarm.rules.model.scorecard import ClassScorecard, Scorecard
from skswarm.rules.model.scorecard_text import parse_terms

_SCALE = "base_score", "base_odds", "points_to_double_odds"


@dataclass(frozen=True)
class CardForm:
    """As ``rules.forms.Form``, with the command's own options."""

    no_slopes: bool
    base_score: float | None
    base_odds: float | None
    points_to_double_odds: float | None

    other_command, has_methods, has_rival = "rules", False, True

    @property
    def flags(self) -> Mapping[str, tuple[str, Any]]:
        given = {f"--{name.replace('_', '-')}": (name, getattr(self, name)) for name in _SCALE}
        given["--no-slopes"] = "slopes", False if self.no_slopes else None
        return {flag: setting for flag, setting in given.items() if setting[1] is not None}

    @property
    def described(self) -> dict[str, Any]:
        return {
            flag.removeprefix("--"): "" if isinstance(value, bool) else f"{value:g}"
            for flag, (_, value) in self.flags.items()
        }

    def class_parameters(self, labels: list[Any], positive: Any) -> dict[str, Any]:
        if self.base_score is not None and len(labels) != 2:
            raise ValueError(f"--base-score needs two classes, but the target has {len(labels)}.")
        return {} if positive is None else {"pos_label": positive}

    def search_text(self, text: str, names: Collection[str], of_numbers: bool) -> str:
        return respelled(text, read_card(text).column_names(), names)

    def written(
        self, text: str, sample: Sample | ValueSample, target: str, for_search: bool, costs: Costs
    ) -> tuple[Any, list[str]]:
        text = self.search_text(text, sample.X.names, isinstance(sample, ValueSample))
        if for_search:  # The terms need no points, and so stay text.
            outline, own = read_card(text), {column.name: column for column in sample.X.columns}
            derived = [derived_column(each, own) for each in outline.derivations.values()]
            parse_terms(text, [*sample.X.columns, *derived])
            return text, [name.text for name in outline.column_names()]
        of_classes = isinstance(Scorecard.parse(text, sample.X), ClassScorecard)
        if of_classes != isinstance(sample, Sample):
            raise ValueError(
                "This card predicts classes, not numbers. Pass --task classification."
                if of_classes
                else "This card predicts numbers, not classes. Pass --task regression."
            )
        card = Scorecard.parse(text, sample.X, sample.labels, sample.weights_in_rows)
        if isinstance(sample, Sample) and len(card.classes) > len(sample.classes):
            raise ValueError(
                f"The card has the classes {listing(card.classes.tolist())}, but the target only "
                f"{listing(sample.classes.tolist())}."
            )
        return card.with_target(target), [column.name for column in card.source_columns]

    def advice(self, estimate: Estimate) -> str | None:
        # A tree ranks coarsely, as a list does, so only its decisions can speak for a list.
        if not (lead := estimate.rival and clear_lead(estimate.rival, estimate.scores, False)):
            return None
        return (
            f"A decision tree is clearly ahead of this card ({lead_text(lead)}). "
            "A rule list joins conditions as a tree does, and should suit this table better"
        )
