"""What every command that fits a model is given, and the steps that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from skswarm.cli.shared.arguments.settings import parse_order, parse_settings, set_by_flag
from skswarm.cli.shared.tables.columns import find_column, refuse_ignored
from skswarm.core.data.table import Column, Table
from skswarm.io.tables.options import ReadOptions

Data = TypeVar("Data", Path, Sequence[Path])


@dataclass(frozen=True, kw_only=True)
class Job(Generic[Data]):
    data: Data
    options: ReadOptions
    settings: Sequence[str]
    seed: int
    jobs: int
    use: Sequence[str]
    ordinal: Sequence[str]

    def _checked_orders(self) -> list[Column]:
        """The columns of --ordinal. Neither they nor those of --use may be ignored."""
        orders = [parse_order(item) for item in self.ordinal]
        refuse_ignored("--ordinal", [order.name for order in orders], self.options)
        refuse_ignored("--use", self.use, self.options)
        return orders

    def _used(self, table: Table) -> list[str]:
        """The columns of --use, as the table names them."""
        return [find_column(name, table, "--use") for name in self.use]

    def _parameters(self, model: Any, flags: Mapping[str, tuple[str, Any]]) -> dict[str, Any]:
        """Give a model its seed and cores, and return the parameters that the user set.

        ``flags`` holds the parameter and the value of each option that stands for one.
        """
        known = model.get_params(deep=False)
        model.set_params(random_state=self.seed, n_jobs=self.jobs)
        settings = parse_settings(self.settings, known)
        for flag, (parameter, value) in flags.items():
            set_by_flag(settings, flag, parameter, value)
        return settings
