"""A generated table of loans, whose dependences are known."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import expit

from skswarm.core.jit.random import root_seed
from skswarm.core.parameters import check_parameters, whole

_TODAY = np.datetime64("2025-01-01")
_USUAL_INCOME = {"permanent": 46_000, "self-employed": 40_000, "temporary": 27_000}
_USUAL_AMOUNT = {"car": 11_000, "home": 20_000, "study": 6_000, "travel": 3_000}


def make_credit(n_samples: int = 4000, *, random_state: Any = None) -> list[dict[str, Any]]:
    """A generated table of loans, of which about a tenth default. It describes no real people.

    The log-odds of default is a sum of one term for each of five columns. It rises with
    ``debt_ratio``, with ``late_payments`` and with a later ``customer_since``, falls with
    ``income``, and is higher where ``employment`` is temporary. ``age``, ``sex``, ``housing``,
    ``purpose`` and ``amount`` have no term, and ``id`` only names the row. A cell that is missing
    still had its effect.

    Parameters
    ----------
    n_samples : int, default=4000
    random_state : int, RandomState or Generator, optional

    Returns
    -------
    list of dict
        One for each loan, with None for a missing cell. ``outcome`` is "default" or "repaid".
        ``pandas.DataFrame``, ``polars.DataFrame`` and ``csv.DictWriter`` take such a list as it is.

    Examples
    --------
    >>> from skswarm.datasets import make_credit
    >>> loans = make_credit(100, random_state=0)
    >>> len(loans), loans[0]["id"], sorted({loan["outcome"] for loan in loans})
    (100, 'L00001', ['default', 'repaid'])
    """
    check_parameters(SimpleNamespace(n_samples=n_samples), {"n_samples": whole(1)})
    rng, n = np.random.default_rng(root_seed(random_state)), n_samples

    age = np.rint(rng.triangular(20, 34, 70, n)).astype(int)
    sex = rng.choice(["female", "male"], n)
    housing = np.where(rng.random(n) < expit((age - 40) / 7), "own", "rent")
    years = rng.beta(1.2, 2.5, n) * (age - 18)
    employment = rng.choice(list(_USUAL_INCOME), n, p=[0.65, 0.15, 0.2])
    income = np.round([_USUAL_INCOME[kind] for kind in employment] * rng.lognormal(0, 0.3, n), -2)
    purpose = rng.choice(list(_USUAL_AMOUNT), n, p=[0.4, 0.25, 0.15, 0.2])
    amount = np.round([_USUAL_AMOUNT[kind] for kind in purpose] * rng.lognormal(0, 0.35, n), -2)
    debt_ratio = np.round(0.3 * amount / income + 0.6 * rng.beta(2, 4, n), 2)
    late_payments = rng.negative_binomial(0.5, 0.5, n)

    log_odds = (
        -4.5
        + 3.2 * expit((debt_ratio - 0.45) / 0.03)
        + 1.2 * np.minimum(late_payments, 3)
        + 2.0 * np.exp(-years / 1.5)
        - 1.2 * np.log(income / 40_000)
        + 0.6 * (employment == "temporary")
    )
    undeclared = rng.random(n) < np.where(employment == "self-employed", 0.3, 0.02)
    columns = {
        "id": np.array([f"L{number:05}" for number in range(1, n + 1)]),
        "age": age,
        "sex": sex,
        "housing": housing,
        "employment": employment,
        "income": np.ma.array(income.astype(int), mask=undeclared),
        "customer_since": _TODAY - (years * 365.25).astype("timedelta64[D]"),
        "purpose": purpose,
        "amount": amount.astype(int),
        "debt_ratio": debt_ratio,
        "late_payments": np.ma.array(late_payments, mask=rng.random(n) < 0.04),
        "outcome": np.where(rng.random(n) < expit(log_odds), "default", "repaid"),
    }
    rows = zip(*(cells.tolist() for cells in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
