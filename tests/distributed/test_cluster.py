"""Fits on real worker processes."""

import os
import signal
import threading
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster

from skswarm.bayes import ACOB, contingency
from skswarm.distributed import rounds as pooled
from skswarm.maps import ESOM
from skswarm.rules import SwarmRuleClassifier

new = partial(SwarmRuleClassifier, max_iter=3, random_state=0, n_jobs=1)


def test_workers_give_the_map_that_one_thread_gives(client, loans, monkeypatch):
    frame = dd.from_pandas(loans(9000)[["income", "age", "debt"]], 4)
    model = ESOM((8, 10), scale="standard", max_iter=3, random_state=0)
    labels, codebook = model.fit_predict(frame).compute(), model.codebook_
    monkeypatch.setattr(pooled, "current_client", lambda: None)
    with dask.config.set(scheduler="synchronous"):
        assert model.fit_predict(frame).compute().equals(labels)
    assert np.array_equal(model.codebook_, codebook)


def test_workers_give_the_network_that_one_thread_gives(client, loans, monkeypatch):
    monkeypatch.setattr(contingency, "MAX_ROWS", 100)
    frame, model = dd.from_pandas(loans(3000), 4), ACOB(max_iter=2, random_state=0)
    strengths, score = model.fit(frame).strengths_, model.score(frame)
    monkeypatch.setattr(pooled, "current_client", lambda: None)
    with dask.config.set(scheduler="synchronous"):
        assert model.fit(frame).strengths_ == strengths != {}
    assert model.score(loans(3000)) == pytest.approx(score)


def test_a_killed_worker_costs_only_time(client, loans):
    frame = dd.from_pandas(loans(80_000), 4)
    expected = new().fit(frame, "risk").rules_

    def kill(progress):
        if progress.iteration == 1:
            holder = max(held := client.has_what(), key=lambda worker: len(held[worker]))
            assert held[holder]
            os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)

    before = set(client.nthreads())
    assert new(callback=kill).fit(frame, "risk").rules_ == expected
    assert before - set(client.nthreads())


def test_a_scheduler_without_workers_or_gone_is_named(loans):
    frame = dd.from_pandas(loans(50), 2)
    cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True)
    with cluster, Client(cluster.scheduler_address, timeout=2) as own, own.as_current():
        with (
            dask.config.set({"skswarm.patience": 1}),
            pytest.raises(ConnectionError, match="no worker"),
        ):
            new().fit(frame, "risk")
        threading.Timer(1, cluster.close).start()
        with pytest.raises(ConnectionError, match=f"{own.scheduler.address} no longer answers"):
            new().fit(frame, "risk")
