"""The file of rules that --start, --fixed or --score names."""

import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from skswarm.io.tables import header
from skswarm.io.tables.text import read_text
from skswarm.rules.formats.syntax import Token, quote, read_rules, read_value_rules
from skswarm.rules.model.rule_list import RuleList
from skswarm.rules.model.rule_tree import RuleTree

_UNREADABLE = re.compile(r"^(?:(?P<fuzzy>TERMS .*:|# Fuzzy rules:)|AT THE TOP)", re.MULTILINE)
_TREE_BRANCH = re.compile(r"^[ \t\d]*\|", re.MULTILINE)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)


def read_rule_file(path: Path) -> str:
    """The text, with accents in the form that a table's cells get."""
    text = _FENCE.sub("", unicodedata.normalize("NFC", read_text(path)))
    if found := _UNREADABLE.search(text):
        raise ValueError(
            f"{'Fuzzy' if found['fuzzy'] else 'Hierarchical'} rules cannot be read from "
            "text. Save them with -o, and use skswarm predict."
        )
    return text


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
