"""The Ant-Miner that draws its thresholds and categories from archives."""

from dataclasses import dataclass
from typing import Any, ClassVar

from skswarm.core.parameters import SEARCH_PARAMETERS, optional
from skswarm.optimize.settings import SWITCH
from skswarm.rules import parts
from skswarm.rules.parameters import documented
from skswarm.rules.parts.covering.stopping import ROWS_OR_SHARE
from skswarm.rules.parts.miner import Preset


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AntMinerMA(Preset):
    """Ant-MinerMA (Helal and Otero 2016, "A mixed-attribute approach in ant-miner classification
    rule discovery algorithm"), in the form and with the defaults of its authors' MYRA.

    Nothing is cut by entropy. An ant walks from column to column by pheromone, and at each draws a
    category, or a threshold and its side, from an archive of those that the best rules had. Its
    rule is pruned to the beginning with the highest sensitivity × specificity. The ants share one
    thread.

    Parameters
    ----------
    whole_list : bool, default=False
        Each ant builds a whole list, which is judged by C4.5's estimate of its errors, and each
        position in the list has its own trail and archives. Otherwise a colony finds each rule.
    n_ants, max_iter : int, optional
        By default 60 and 1500 for each rule, or 100 and 500 for a whole list.
    patience : int or None, default=10
    evaporation : float, default=0.1
    archive_size : int, default=20
    q : float, default=0.05099
    xi : float, default=0.6795
        As for :class:`skswarm.rules.parts.ArchiveColony`.
    max_uncovered : int or float, optional
        The rows that may be left to the default rule; below one, a share of the table. By default
        10, or 0.01 for a whole list.
    {min_samples_rule}
    {shared}

    Notes
    -----
    Departures:

    - As in MYRA, each column has its own archive, and pheromone chooses the columns. The paper
      keeps one archive of whole rules.
    - A drawn threshold moves to the nearest of the cuts between the column's values, or for more
      than 255 values at their quantiles and where the classes change sharply. MYRA truncates it to
      two decimals. Ordinal columns and dates are cut as numbers are.
    - Each rule's search starts with empty archives. MYRA carries them over.
    - MYRA 5.0's pruner scores a beginning only on the rows that reach its last term, and its
      archive of sides stores other codes than it draws. Neither is copied, and so rules found one
      at a time are fewer and shorter than MYRA's.

    Examples
    --------
    >>> X = [[age] for age in range(20, 60)]
    >>> y = ["young" if age < 35 else "old" for [age] in X]
    >>> AntMinerMA(random_state=0).fit(X, y).predict([[34], [35]]).tolist()
    ['young', 'old']
    """

    _PARAMETERS: ClassVar = {
        "whole_list": SWITCH,
        "n_ants": optional(SEARCH_PARAMETERS["n_ants"]),
        "max_iter": optional(SEARCH_PARAMETERS["max_iter"]),
        "max_uncovered": optional(ROWS_OR_SHARE),
    }

    whole_list: bool = False
    n_ants: int | None = None
    max_iter: int | None = None
    patience: int | None = 10
    evaporation: float = 0.1
    archive_size: int = 20
    q: float = 0.05099
    xi: float = 0.6795
    max_uncovered: float | None = None
    min_samples_rule: float = 10

    def _parts(self) -> dict[str, Any]:
        given = self.n_ants, self.max_iter, self.max_uncovered
        usual = (100, 500, 0.01) if self.whole_list else (60, 1500, 10)
        n_ants, max_iter, most = (b if a is None else a for a, b in zip(given, usual, strict=True))
        archives = self.archive_size, self.q, self.xi
        return {
            "strategy": parts.WholeList()
            if self.whole_list
            else parts.SequentialCovering(tidy=True),
            "search": parts.ArchiveColony(
                int(n_ants), int(max_iter), self.patience, self.evaporation, *archives
            ),
            "stopping": parts.Uncovered(most),
        }
