"""The ordered list of crisp rules, in which the first rule that matches a row decides it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from skswarm.core.data.frames import Source
from skswarm.core.data.validation import encode_labels, target_name
from skswarm.rules.formats.chances import format_probability
from skswarm.rules.formats.pmml.dialect import PmmlDialect
from skswarm.rules.formats.pmml.document import Document
from skswarm.rules.formats.pmml.lists import ClassRule, class_list
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.model.consequents import ClassConsequent, class_consequents
from skswarm.rules.model.matching import matched_table
from skswarm.rules.model.parsing import Stated, parse_rule_list, predicts_values
from skswarm.rules.model.policies import FirstMatch, Rule
from skswarm.rules.model.value_list import ValueList


class RuleList(ClassRules):
    """An ordered list of rules. The last is the default, and has no conditions.

    Methods that take ``X`` accept a table, a frame or an array, whose columns are called ``x0``,
    ``x1`` and so on. They find the list's columns by name and ignore the others.

    Examples
    --------
    >>> rules = RuleList.parse("if x0 > 30 then good else bad")
    >>> rules.predict([[45], [20]]).tolist()
    ['good', 'bad']
    >>> print(rules.recount([[45], [50], [20]], ["good", "bad", "bad"]))
    0  IF x0 > 30 THEN good  # 2 rows (66.7%), 44.4% chance of good (1 seen)
    1  ELSE bad              # 1 row (33.3%), 16.7% chance of good (0 seen)
    """

    def _policy(self, rules: Sequence[Rule]) -> FirstMatch:
        return FirstMatch(rules)

    @classmethod
    def parse(cls, text: str, X: Any = None, y: Any = None, sample_weight: Any = None) -> Any:
        """Read rules as they are printed, or as a person edits or types them.

        Alone, the text's literals give each column's kind, and each rule has the probability that
        is printed beside it, or else is sure of its class. With ``X``, columns and categories are
        checked against the table. With ``y`` too, the rules are counted on these rows, and an
        absent default rule predicts the majority of the rows that remain. A rule whose counts are
        still the printed ones keeps its printed probability.

        Rules that can only be a regression's, by their formulas or by fractions beside a numeric
        ``y``, give a ``ValueList``. ``ValueList.parse`` takes any numbers as values.
        """
        if cls is RuleList and predicts_values(text, y):
            return ValueList.parse(text, X, y, sample_weight)
        if (X is None and y is not None) or (y is None and sample_weight is not None):
            raise ValueError("Counting rules needs both X and y.")
        classes = None if y is None else encode_labels(y, Source(X).n_rows)[0]
        parsed, stated, classes, target = parse_rule_list(text, X, classes)
        if lacks_default := bool(parsed[-1][0]):
            parsed.append(((), 0))
        probabilities = np.zeros((len(parsed), len(classes)))
        probabilities[np.arange(len(parsed)), [label for _, label in parsed]] = 1
        consequents = class_consequents(probabilities, np.zeros_like(probabilities))
        rules = [Rule(rule[0], then) for rule, then in zip(parsed, consequents, strict=True)]
        uncounted = cls(rules, classes, target_name(y) or target)
        named = {position for position, _ in filter(None, stated)}
        positive = classes.tolist()[named.pop()] if len(named) == 1 else None
        if y is None:
            if X is not None:
                matched_table(X, uncounted.columns)
            model = uncounted
        else:
            model = uncounted._recount(X, y, sample_weight, choose_default=lacks_default)
        # Counting may reorder a set, but each rule keeps its very conditions.
        printed = {id(rule.conditions): said for rule, said in zip(rules, stated, strict=False)}
        consequents = [
            _as_printed(rule.consequent, printed.get(id(rule.conditions)), y is not None)
            for rule in model
        ]
        return model._with_consequents(consequents).with_positive(positive)

    def to_pmml(self) -> str:
        """A PMML 4.4 document that gives each row's prediction, probabilities and rule."""
        dialect = PmmlDialect(self.columns)
        rules = [
            ClassRule(
                rule.tests(dialect), label, rule.consequent.probabilities, rule.consequent.counts
            )
            for rule, label in zip(self, self.labels(), strict=True)
        ]
        return class_list(Document(dialect, self.target, self.classes.tolist()), rules)

    def _with_consequents(self, consequents: Sequence[ClassConsequent]) -> Self:
        rules = list(map(Rule, (rule.conditions for rule in self), consequents))
        return self._with(rules, self.classes)


def _as_printed(then: ClassConsequent, stated: Stated, is_counted: bool) -> ClassConsequent:
    """A learner's probability allows for its search's luck, which the same counts cannot show."""
    if stated is None:
        return then
    position, chance = stated
    is_stale = is_counted and not chance.rests_on(then.coverage, then.counts[position])
    own, printed = map(format_probability, (then.probabilities[position], chance.probability))
    return then if is_stale or own == printed else then.stating(position, chance.probability)
