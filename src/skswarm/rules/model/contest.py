"""What the models share in which rules compete for a row, and no order settles it."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import narwhals.stable.v2 as nw

from skswarm.core.data.table import Column
from skswarm.core.messages import suggestion
from skswarm.rules.formats import python
from skswarm.rules.formats.sql import check_names
from skswarm.rules.model.conditions import Condition
from skswarm.rules.model.rule_list import Rule, RuleList


class ContestedRules(RuleList):
    """A subclass says which rule wins each row: in ``_deciding``, ``_sql`` and ``_python``."""

    @classmethod
    def parse(cls, text: str, X: Any = None, y: Any = None, sample_weight: Any = None) -> NoReturn:
        raise TypeError(f"{cls.__name__} cannot be read from text. Use skswarm.save and load.")

    def to_sql(self, output: str = "prediction", label: Any = None) -> str:
        """One expression, for DuckDB and SQLite alike.

        It gives each row's prediction, the number of its rule, or the probability of ``label``.
        """
        check_names({column.name for column in self.columns})
        labels = self.classes.tolist()
        if output == "probability":
            if label not in labels:
                raise ValueError(f"label={label!r} is not a class. {suggestion(label, labels)}")
            return self._sql(self._probabilities()[:, labels.index(label)].tolist())
        if output not in ("prediction", "rule") or label is not None:
            raise ValueError("output must be 'prediction', 'rule', or 'probability' with a label.")
        return self._sql(range(len(self)) if output == "rule" else self._predictions().tolist())

    def to_python(self) -> str:
        """The source of a function ``predict(row)`` on a mapping, which needs no other package."""
        return self._python(self._predictions().tolist())

    def _frame(self, **described: Sequence[Any]) -> Any:
        """The frame of a plain list with these consequents, with columns replaced or added."""
        stand_in = (Condition(Column("", "numeric"), "is missing"),)
        plain = [Rule(stand_in, rule.consequent) for rule in self.rules[:-1]]
        plain.append(Rule((), self.rules[-1].consequent))
        frame = nw.from_native(RuleList(plain, self.classes).to_frame(), eager_only=True)
        backend = nw.get_native_namespace(frame)
        added = [nw.new_series(name, cells, backend=backend) for name, cells in described.items()]
        return frame.with_columns(added).to_native()

    def _sql(self, results: Sequence[Any]) -> str:
        raise NotImplementedError

    def _python(self, results: Sequence[Any]) -> str:
        raise NotImplementedError


def sql_aliases(rules: RuleList, *wanted: str) -> list[str]:
    """Names for a subquery's columns that hide none of the table's."""
    taken = {column.name.lower() for column in rules.columns}
    while taken.intersection(wanted):
        wanted = tuple(f"{name}_" for name in wanted)
    return list(wanted)


def sql_table(aliases: Sequence[str], rows: Iterable[Sequence[int]], indent: str) -> str:
    """Rows of numbers as a subquery. SQLite can name columns only in a SELECT."""
    first, *others = rows
    named = ", ".join(f"{cell} AS {alias}" for cell, alias in zip(first, aliases, strict=True))
    listed = ", ".join(f"({', '.join(map(str, row))})" for row in others)
    text = f"SELECT {named}" + f" UNION ALL VALUES {listed}" * bool(others)
    lines = textwrap.indent(textwrap.fill(text, 90, break_on_hyphens=False), f"{indent}  ")
    return f"(\n{lines}\n{indent})"


def python_module(body: Sequence[str], *definitions: str) -> str:
    """A module with this body for ``predict(row)``, and the functions that read cells."""
    imports = "from datetime import datetime, timedelta, timezone\nfrom decimal import Decimal\n"
    head = ["def predict(row):", '    """The class of a row: a mapping from column to value."""']
    return "\n\n".join([imports, "\n".join([*head, *body, ""]), *definitions, *python.CELL_READERS])
