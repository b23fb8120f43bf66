"""Where ``skswarm rules`` works: in memory or on a cluster."""

from pathlib import Path
from typing import Any

from skswarm.cli.rules.job import RuleJob
from skswarm.cli.rules.options import ClusterOptions
from skswarm.cli.shared.console import note
from skswarm.cli.shared.tables.memory import exceeds_memory


def choose_job(given: ClusterOptions, data: Path, **options: Any) -> RuleJob:
    """``options`` are those of any job."""
    is_asked = bool(_flags(given))
    if not is_asked and not exceeds_memory(data):
        return RuleJob(data=data, **options)
    from skswarm.cli.rules.on_cluster import ClusterJob
    from skswarm.distributed.cluster import Cluster

    job = ClusterJob(
        data=data,
        cluster=Cluster(given.scheduler, given.workers, given.worker_memory),
        checkpoint=given.checkpoint,
        **options,
    )
    if is_asked:
        return job
    if obstacle := job.obstacle():
        note(f"{data} may not fit in memory, but {obstacle} needs it there.")
        return RuleJob(data=job.data, **options)
    note(f"{data} is too large for this machine's memory, so it is read in parts.")
    return job


def refuse_cluster(given: ClusterOptions, reason: str) -> None:
    if flags := _flags(given):
        raise ValueError(f"{reason}, so it takes no {flags[0]}.")


def _flags(given: ClusterOptions) -> list[str]:
    return [f"--{n.replace('_', '-')}" for n, value in vars(given).items() if value is not None]
