"""Where ``skswarm rules`` works: in memory, on a cluster or at sites."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skswarm.cli.cluster import Cluster
from skswarm.cli.console import note
from skswarm.cli.memory import exceeds_memory
from skswarm.cli.rule_job import RuleJob

_OF_CLUSTERS = "site", "scheduler", "workers", "worker_memory", "checkpoint", "min_group_size"


def choose_job(given: Mapping[str, Any], data: Path | None, **options: Any) -> RuleJob:
    """``given`` holds all the command's options, and ``options`` those of any job."""
    if given["site"] and given["scheduler"] is None:
        raise ValueError("--site needs --scheduler: each site is a named worker of that scheduler.")
    if given["min_group_size"] is not None and not given["site"]:
        raise ValueError("--min-group-size is for sites. Name them with --site NAME=PATH.")
    is_asked = bool(_flags(given))
    if data is not None and not is_asked and not exceeds_memory(data):
        return RuleJob(data=data, **options)
    from skswarm.cli.rule_partitions import PartitionedJob, parse_sites

    job = PartitionedJob(
        data=data or Path("the sites"),
        cluster=Cluster(given["scheduler"], given["workers"], given["worker_memory"]),
        checkpoint=given["checkpoint"],
        sites=parse_sites(given["site"] or []),
        min_group_size=given["min_group_size"] or 5,
        **options,
    )
    if is_asked:
        return job
    if obstacle := job.obstacle():
        note(f"{data} may not fit in memory, but {obstacle} needs it there.")
        return RuleJob(data=job.data, **options)
    note(f"{data} is too large for this machine's memory, so it is read in parts.")
    return job


def refuse_with_stream(given: Mapping[str, Any]) -> None:
    if flags := _flags(given):
        raise ValueError(f"--stream reads each batch into memory, so it takes no {flags[0]}.")


def _flags(given: Mapping[str, Any]) -> list[str]:
    return [f"--{n.replace('_', '-')}" for n in _OF_CLUSTERS if given[n] not in (None, (), [])]
