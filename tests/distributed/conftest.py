import pickle

import numpy as np
import pandas as pd
import pytest
from distributed import Client, Nanny, Scheduler, SpecCluster

from skswarm.distributed.rounds import DaskPartitions
from skswarm.rules import SwarmRuleClassifier


def loans(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": rng.lognormal(10, 0.5, n_rows).round(2),
            "age": rng.integers(18, 80, n_rows),
            "job": rng.choice(["cook", "clerk", "judge"], n_rows),
            "debt": np.where(rng.random(n_rows) < 0.1, np.nan, rng.random(n_rows)),
        }
    )
    bad = ((table.debt > 0.6) & (table.age < 45)) | ((table.job == "cook") & (table.income < 2e4))
    risk = np.where(bad, "bad", np.where(table.age > 65, "fair", "good"))
    table["risk"] = np.where(rng.random(n_rows) < 0.05, rng.permutation(risk), risk)
    return table


@pytest.fixture(scope="session", name="loans")
def loans_fixture():
    return loans


@pytest.fixture(scope="module")
def client():
    """Three worker processes, which are restarted if they die."""
    table = loans(200)  # so that the workers find the kernels compiled
    SwarmRuleClassifier(max_iter=1).fit(table.drop(columns="risk"), table.risk)
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = {s: {"cls": Nanny, "options": {"nthreads": 1, **where}} for s in "abc"}
    scheduler = {"cls": Scheduler, "options": {"dashboard": False, **where}}
    with SpecCluster(workers, scheduler) as cluster, Client(cluster) as connected:
        yield connected


@pytest.fixture
def rounds(monkeypatch):
    """The bytes of each round's question and answer."""
    sizes, ask = [], DaskPartitions._round

    def weighed(partitions, steps):
        answer = ask(partitions, steps)
        sizes.append(len(pickle.dumps((steps, answer))))
        return answer

    monkeypatch.setattr(DaskPartitions, "_round", weighed)
    return sizes
