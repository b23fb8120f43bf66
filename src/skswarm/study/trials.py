"""Running a study's trials: in processes, timed alike, and kept so that the study can resume."""

import json
import math
import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import sklearn
from numba.core import event
from threadpoolctl import threadpool_limits

from skswarm import __version__
from skswarm.core.files import StrPath, atomic_write
from skswarm.evaluation.estimates import Progress

Folder = StrPath | None


@dataclass(frozen=True)
class Trial:
    """One method's run on one fold of one data set. A measure that does not apply is NaN.

    Attributes
    ----------
    method, dataset : str
    fold : int
        Counted from 0 through all the repeats. Where nothing is held out, it counts the runs.
    score, size, seconds, n_evals : float
    cut_short : bool
        Whether the study's budget ended the search.
    error : str or None
        Why the run failed, if it did.
    test_ratio : float
        The scored rows for each row that was learned from.
    silhouette, bits_saved : float
        Of a clustering that has no target.
    """

    method: str
    dataset: str
    fold: int
    score: float = math.nan
    size: float = math.nan
    seconds: float = math.nan
    n_evals: float = math.nan
    cut_short: bool = False
    error: str | None = None
    test_ratio: float = math.nan
    silhouette: float = math.nan
    bits_saved: float = math.nan


class Job(NamedTuple):
    method: str
    dataset: str
    fold: int
    run: Callable[[], dict[str, Any]]  # gives a trial's measures
    identity: Any  # all that the measures depend on


def run_jobs(
    jobs: Sequence[Job], n_jobs: int | None, checkpoint: Folder, progress: Progress | None
) -> list[Trial]:
    """A trial for each job, in their order. A failure is a warning, unless nothing succeeds."""
    files = {} if checkpoint is None else _files(jobs, Path(checkpoint))
    done = {i: trial for i, file in files.items() if (trial := _kept(jobs[i], file))}
    waiting = [(i, job.run) for i, job in enumerate(jobs) if i not in done]
    # Without memory maps, which are read-only, and so would compile the kernels again.
    parallel = joblib.Parallel(
        n_jobs if len(waiting) > 1 else 1, return_as="generator_unordered", max_nbytes=None
    )
    said = set()
    for i, measures, remarks in parallel(joblib.delayed(_attempt)(*item) for item in waiting):
        done[i] = trial = Trial(*jobs[i][:3], **measures)
        lines = [f"{trial.method}: {remark}" for remark in remarks]
        if trial.error is not None:
            lines.append(f"{trial.method} failed on {trial.dataset}: {trial.error}")
        elif files:
            _keep(files[i], measures)
        for line in lines:
            if line not in said:
                said.add(line)
                warnings.warn(line, stacklevel=3)
        if progress is not None:
            progress(len(done), len(jobs))
    trials = [done[i] for i in range(len(jobs))]
    if all(trial.error is not None for trial in trials):
        raise ValueError(f"Every run failed. The first, of {trials[0].method}: {trials[0].error}")
    return trials


def _attempt(index: int, run: Callable[[], dict[str, Any]]) -> tuple[int, dict, list[str]]:
    with warnings.catch_warnings(record=True) as caught, threadpool_limits(1):
        try:
            measures = run()
        except Exception as error:  # One method's fault must not cost the others' results.
            measures = {"error": f"{type(error).__name__}: {error}".strip().split("\n")[0]}
    return index, measures, [str(remark.message).strip().split("\n")[0] for remark in caught]


def _files(jobs: Sequence[Job], folder: Path) -> dict[int, Path]:
    if folder.is_file():
        raise ValueError(f"The checkpoint {folder} is a file, but must be a folder.")
    versions = __version__, sklearn.__version__
    files = {}
    for i, job in enumerate(jobs):
        try:
            files[i] = folder / f"{joblib.hash((versions, job.identity))}.json"
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise ValueError(
                f"A checkpoint cannot recognise {job.method}, as it does not pickle: {error}. "
                "Define its functions at the top level of a module."
            ) from None
    folder.mkdir(parents=True, exist_ok=True)
    return files


def _kept(job: Job, file: Path) -> Trial | None:
    with suppress(FileNotFoundError, ValueError, TypeError):  # A damaged one is run again.
        return Trial(*job[:3], **json.loads(file.read_text(encoding="utf-8")))
    return None


def _keep(file: Path, measures: dict[str, Any]) -> None:
    with atomic_write(file) as handle:
        json.dump(measures, handle)


class Stopwatch(event.Listener):
    """CPU seconds, less those that Numba spends on compiling kernels or loading them."""

    def __init__(self) -> None:
        self.seconds, self._depth = 0.0, 0

    def on_start(self, started: event.Event) -> None:
        if not self._depth:
            self.seconds += time.process_time()
        self._depth += 1

    def on_end(self, ended: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds -= time.process_time()

    @contextmanager
    def running(self) -> Iterator["Stopwatch"]:
        self.seconds -= time.process_time()
        with event.install_listener("numba:compiler_lock", self):
            yield self
        self.seconds += time.process_time()
