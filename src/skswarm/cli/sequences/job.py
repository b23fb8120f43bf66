"""The work of ``skswarm sequences``: from its options to its rules and files."""

from dataclasses import dataclass
from pathlib import Path

from skswarm.cli.sequences.options import SequenceOptions
from skswarm.cli.shared.arguments.paths import contents
from skswarm.cli.shared.arguments.settings import trying_settings
from skswarm.cli.shared.console import note, print_result
from skswarm.cli.shared.errors import blaming
from skswarm.cli.shared.fitting.job import Job
from skswarm.cli.shared.fitting.steps import fit
from skswarm.core.data.parse_numbers import tidy
from skswarm.core.data.table import Table, categorical
from skswarm.core.files import write_files
from skswarm.core.messages import listing
from skswarm.io.model_file.document import dumps
from skswarm.io.tables import header
from skswarm.io.tables.columns.read_warnings import remarks_on_text
from skswarm.io.tables.reading import read_names, read_table
from skswarm.report.associations.sequences import sequence_csv, sequence_page
from skswarm.rules import SequenceRuleMiner
from skswarm.rules.associations.sequences.log import ROLES, Roles, find_roles
from skswarm.rules.associations.sequences.model import SequenceRules

# The parameters that have a flag of their own name.
_FLAGS = (
    *ROLES,
    *("consequent", "max_gap", "min_gap", "max_steps", "max_rules", "max_len", "min_support"),
    *("min_confidence", "max_overlap", "max_time"),
)
_FEW_EVENTS = 500


@dataclass(frozen=True, kw_only=True)
class SequenceJob(SequenceOptions, Job[Path]):
    def run(self) -> None:
        model = SequenceRuleMiner()
        flags = {"--" + name.replace("_", "-"): (name, getattr(self, name)) for name in _FLAGS}
        model.set_params(**self._parameters(model, flags))
        case, event, time = roles = self._roles((model.case, model.event, model.time))
        table = self._read(roles)
        if model.consequent is not None and event is not None:
            typed, events = str(model.consequent), map(str, table.column(event)[0].categories)
            model.consequent = next(iter(header.match([typed], list(events))), typed)
        with trying_settings(self.settings), blaming(self.data):
            fit(model.set_params(case=case, event=event, time=time), table)
        files = contents(
            (self.output, lambda: dumps(model)),
            (self.report, lambda: sequence_page(model, self.data.name)),
            (self.csv, lambda: sequence_csv(model.rules_)),
        )
        write_files(files)
        print_result([str(model.rules_), "\n"])
        _advise(model.rules_)

    def _roles(self, given: Roles) -> Roles:
        if None not in given:  # A pipe can be read only once.
            return given
        names = read_names(self.data, self.options)
        typed = header.match([name for name in given if name is not None], names)
        names = [typed.get(name, name) for name in names]
        if given[1] is None and not header.match(["event"], names):
            raise ValueError(
                "Name the log's columns with --case, --event and --time. "
                f"{self.data} has {listing(names)}."
            )
        case, _, time = roles = find_roles(given, names)
        if case is None:
            note("The log is read as one long case. If it has several, pass --case COLUMN.")
        if time is None:
            note("The events are taken in the order of the rows. To sort them, pass --time COLUMN.")
        return roles

    def _read(self, roles: Roles) -> Table:
        named = list(dict.fromkeys(name for name in roles if name is not None))
        texts = [name for name in roles[:2] if name is not None]
        table = read_table(self.data, self.options, only=named, as_text=texts, note=note)
        columns, missing = list(map(table.column, named)), set(map(tidy, self.options.missing))
        for position, (column, codes) in enumerate(columns):
            if column.name in texts:
                values = ["" if v in missing else v for v in map(tidy, column.categories)]
                columns[position] = column, _ = categorical(column.name, values, codes)
                if column.name == roles[1]:
                    for remark in remarks_on_text(list(map(str, column.categories))):
                        note(f"In {column.name!r}, {remark}.")
        return Table.of(columns, len(table))


def _advise(rules: SequenceRules) -> None:
    if len(rules) or rules.significance is None:
        return
    if rules.n_events < _FEW_EVENTS:
        note("So few events can prove little. To see untested rules, pass --set significance=none.")
    elif not rules.gaps.is_bounded:
        note("In long cases, most events follow sooner or later. Try --max-gap or --max-steps.")
