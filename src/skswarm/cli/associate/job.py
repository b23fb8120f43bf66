"""The work of ``skswarm associate``: from its options to its rules and files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from skswarm.cli.associate.options import AssociationOptions
from skswarm.cli.shared.arguments.paths import contents
from skswarm.cli.shared.arguments.settings import (
    trying_settings,
    without_ignored,
)
from skswarm.cli.shared.console import note, print_result
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.fitting.steps import fit, screen
from skswarm.cli.shared.tables.columns import read_ordered, refuse_ignored
from skswarm.core.data.table import Table
from skswarm.core.files import write_files
from skswarm.evaluation.screening import named_as_identifier, unusable_columns
from skswarm.evaluation.times import name_words, named_as_time
from skswarm.io.model_file.document import dumps
from skswarm.io.tables import header
from skswarm.io.tables.reading import read_names, read_table
from skswarm.report.associations.page import association_csv, association_page
from skswarm.rules import AssociationRuleMiner
from skswarm.rules.associations.basket_files import (
    has_basket_lines,
    read_basket_cells,
    read_basket_lines,
    read_transactions,
    repeated_identifier,
)
from skswarm.rules.associations.baskets import Baskets, is_one_hot
from skswarm.rules.associations.cells import holds_baskets, lists_items

# The parameters that have a flag of their own name.
_FLAGS = (
    *("layout", "consequent", "max_rules", "max_len", "min_support", "min_confidence"),
    *("max_overlap", "rank_by", "max_time"),
)
_is_transaction = re.compile(
    r"(transaction|tid|basket|order|invoice|receipt|session)[\W_]*(id|no|number)?", re.I
).fullmatch
_FEW_ROWS = 200


@dataclass(frozen=True, kw_only=True)
class AssociationJob(AssociationOptions, Job[Path]):
    def run(self) -> None:
        model, ignored = self._fitted()
        files = contents(
            (self.output, lambda: dumps(model)),
            (self.report, lambda: association_page(model, self.data.name, ignored)),
            (self.csv, lambda: association_csv(model.rules_)),
        )
        write_files(files)
        print_result([str(model.rules_), "\n"])

    def _fitted(self) -> tuple[AssociationRuleMiner, dict[str, str]]:
        """The fitted miner, and the ignored columns with the reasons."""
        model = AssociationRuleMiner()
        flags = {"--" + name.replace("_", "-"): (name, getattr(self, name)) for name in _FLAGS}
        settings = self._parameters(model, flags)
        layout = settings.get("layout", "auto")
        data, ignored = self._read(layout), dict.fromkeys(self.options.ignore, "--ignore")

        names = data.names if isinstance(data, Table) else list(map(str, data.items))
        if isinstance(typed := settings.get("consequent"), str):
            refuse_ignored("--consequent", [typed], self.options)
            settings["consequent"] = next(iter(header.match([typed], names)), typed)
        if isinstance(data, Table):
            wanted, dates = self._used(data), [c.name for c in data.columns if c.kind == "date"]
            ignored |= screen(data, [*wanted, settings.get("consequent", "")])
            _point_to_sequences([n for n in ignored if n in dates or _names_a_time(n)])
            if len(names := [name for name in names if name not in ignored]) < 2:
                raise ValueError(
                    f"A rule needs two columns, and {self.data} has {len(names)} to use. If each "
                    "line is a basket, pass --layout baskets and, if need be, --delimiter."
                )
            data = data.select(names)
            if layout == "auto" and is_one_hot(data):
                note("Each column is read as an item. To use absences too, pass --layout table.")

        model.set_params(**without_ignored(settings, ignored, names))
        with trying_settings(self.settings):
            fit(model, data)
        if not len(model.rules_) and model.significance is not None and len(data) < _FEW_ROWS:
            note(
                "So few rows can prove little. To see untested rules, pass --set significance=none."
            )
        return model, ignored

    def _read(self, layout: str) -> Table | Baskets:
        if self.transaction is None and self.item is not None and layout in ("auto", "baskets"):
            table = read_table(
                self.data, self.options, only=[self.item], as_text=[self.item], note=note
            )
            if lists_items(table, table.names[0]):
                return read_basket_cells(table, self.options, note)
        if self.transaction is not None or self.item is not None:
            if self.transaction is None or self.item is None or self.transaction == self.item:
                raise ValueError(
                    "--transaction and --item go together, and name two columns, unless each "
                    "cell of --item lists a whole basket."
                )
            if layout not in ("auto", "baskets"):
                raise ValueError(f"--transaction conflicts with --layout {layout}.")
            baskets = read_transactions(self.data, self.options, self.transaction, self.item, note)
            if self.data.is_file():  # A pipe can be read only once.
                names = read_names(self.data, self.options)
                used = header.match([self.transaction, self.item], names)
                _point_to_sequences([n for n in names if n not in used and _names_a_time(n)])
            return baskets
        names_columns = self.use or self.ordinal or self.options.ignore or self.options.categorical
        if layout == "auto" and not names_columns and has_basket_lines(self.data, self.options):
            note("Each line is read as a basket. If this is a table, pass --layout table.")
            layout = "baskets"
        if layout == "baskets":
            with blaming(self.data):
                return read_basket_lines(self.data, self.options, note)

        orders = self._checked_orders()
        try:
            table = read_ordered(self.data, self.options, orders)
        except ValueError as error:
            if layout != "auto" or not any(w in str(error) for w in ("--header-row", "both named")):
                raise
            raise ValueError(f"{error} If each line is a basket, pass --layout baskets.") from None
        return self._table_or_transactions(table) if layout == "auto" else table

    def _table_or_transactions(self, table: Table) -> Table | Baskets:
        """An id that repeats marks a row for each item. Only beside one other column is it sure."""
        if not (self.use or self.ordinal) and holds_baskets(table):
            note("Each row is read as a basket. If this is a table, pass --layout table.")
            return read_basket_cells(table, self.options, note)
        if listing := next((name for name in table.names if lists_items(table, name)), None):
            if not self.use and len(table.names) - len(unusable_columns(table)) < 2:
                note(f"Each cell of {listing!r} is read as a basket.")
                return read_basket_cells(table.select([listing]), self.options, note)
            note(
                f"This is read as a table, though the cells of {listing!r} list items. "
                "To read them as baskets, name that column with --item."
            )
            return table
        ids = [
            name
            for name in table.names
            if (named_as_identifier(name) or _is_transaction(name))
            and repeated_identifier(table, name)
        ]
        # A quantity that is always 1, say, is no third column.
        pairs = zip(table.names, table.arrays, strict=True)
        names = [n for n, cells in pairs if np.unique(cells).size > 1]
        if len(names) == 2 and ids:
            # Of two ids, the transaction's is the one called so, or else the first.
            transaction, item = sorted(names, key=lambda n: (n not in ids, not _is_transaction(n)))
            note(
                f"Each row is read as one {item!r} of the basket {transaction!r}. "
                "To overrule this, pass --layout table, or --transaction and --item."
            )
            return read_transactions(self.data, self.options, transaction, item, note)
        if len(names) == 2 and repeated_identifier(table, names[0]):
            ids = names
        if ids:
            note(
                f"This is read as a table, though {ids[0]!r} repeats. If each row is one item of "
                "a basket, name the columns with --transaction and --item."
            )
            _point_to_sequences(
                [c.name for c in table.columns if c.kind == "date" or _names_a_time(c.name)]
            )
        elif _repeats_header(table):
            note(
                "The first row is read as a header, though its cells occur below too. "
                "If each line is a basket, pass --layout baskets."
            )
        return table


def _names_a_time(name: str) -> bool:
    return named_as_time(name) or bool({"time", "at", "when"} & set(name_words(name).split()[-1:]))


def _point_to_sequences(times: list[str]) -> None:
    if times:
        note(
            f"Association rules take no account of the order that {times[0]!r} gives. For what "
            "follows what, run skswarm sequences with --case, --event and --time."
        )


def _repeats_header(table: Table) -> bool:
    names = set(table.names)
    return sum(not names.isdisjoint(column.categories) for column in table.columns) > len(names) / 2
