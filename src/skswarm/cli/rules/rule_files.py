"""The file of rules that --start, --fixed or --score names."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from skswarm.io.model_file.document import load_for_use
from skswarm.io.tables import header
from skswarm.io.tables.text import read_text
from skswarm.kinds import kind_of
from skswarm.rules.formats.syntax import Token, quote, read_rules, read_value_rules
from skswarm.rules.model.base import Rule, RuleModel
from skswarm.rules.model.class_rules import ClassRules
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_tree import RuleTree

_UNREADABLE = re.compile(r"^(?:(?P<fuzzy>TERMS .*:|# Fuzzy rules:)|AT THE TOP)", re.MULTILINE)
_TREE_BRANCH = re.compile(r"^[ \t\d]*\|", re.MULTILINE)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)


def read_rule_file(path: Path) -> str:
    """The text, with accents in the form that a table's cells get."""
    saved = saved_rules(path)
    text = read_text(path) if saved is None else str(saved)
    text = _FENCE.sub("", unicodedata.normalize("NFC", text))
    if found := _UNREADABLE.search(text):
        raise ValueError(
            f"{'Fuzzy' if found['fuzzy'] else 'Hierarchical'} rules cannot be read from "
            "text. Save them with -o, and use skswarm predict."
        )
    return text


def saved_rules(path: Path) -> RuleModel | None:
    """The rules of a model file, which is known by its ending."""
    if path.suffix.lower() != ".json":
        return None
    if not isinstance(model := load_for_use(path), RuleModel):
        raise ValueError(f"{path} holds {kind_of(model).noun}, and no rules that predict.")
    return model


def with_saved_rates(written: Any, path: Path) -> Any:
    """Typed rules take the rates of the rows at hand. A saved model is judged on its own."""
    if not isinstance(saved := saved_rules(path), ClassRules):
        return written
    own, labels = list(map(str, saved.classes.tolist())), list(map(str, written.classes.tolist()))

    def restated(rule: Rule, said: Rule) -> Rule:
        rates = dict(zip(own, said.consequent.probabilities, strict=True))
        probabilities = tuple(rates.get(label, 0.0) for label in labels)
        return Rule(rule.conditions, replace(rule.consequent, probabilities=probabilities))

    if not {*own} <= {*labels} or len(saved) != len(written):
        return written
    return written.with_rules(list(map(restated, written, saved)))


def is_tree(text: str) -> bool:
    return bool(_TREE_BRANCH.search(text))


def as_list(text: str) -> str:
    """A tree as the list of its leaves."""
    if not is_tree(text):
        return text
    tree = RuleTree.parse(text)
    return str(RuleList(tree.rules, tree.classes))


def with_names(text: str, names: Collection[str], of_numbers: bool) -> str:
    """The rules with the table's spelling of each column. A tree that needs it becomes a list."""
    try:
        listed = as_list(text)
        tokens = (read_value_rules if of_numbers else read_rules)(listed).column_names()
    except ValueError:  # The parser will point at the fault, in the user's own text.
        return text
    return text if (own := respelled(listed, tokens, names)) == listed else own


def respelled(text: str, tokens: Collection[Token], names: Collection[str]) -> str:
    """The text, with the table's spelling at each of these names of columns."""
    spelled = {token.text for token in tokens}.difference(names)
    own = {typed: name for typed in spelled for name in header.match([typed], names)}
    pieces, at = [], 0
    for token in sorted({t for t in tokens if t.text in own}, key=lambda token: token.start):
        quotes = token.kind == "quoted"
        if text.startswith(token.text, token.start + quotes):
            pieces += [text[at : token.start], quote(own[token.text])]
            at = token.start + len(token.text) + 2 * quotes
    return "".join([*pieces, text[at:]])
