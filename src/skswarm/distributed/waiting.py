"""Waiting for a round, without waiting for ever: Dask itself would, for a worker that is gone."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from secrets import token_hex
from typing import Any

from skswarm.distributed.extra import import_dask

_POLL_SECONDS = 0.5


def current_client() -> Any:
    """Dask's default client, or None."""
    try:
        return import_dask("distributed").get_client()
    except ValueError:
        return None


def patience() -> float:
    """The seconds for which a worker may be away, as it is when it restarts."""
    return float(import_dask("dask").config.get("skswarm.patience", 20))


def results(client: Any, futures: Sequence[Any]) -> list[Any]:
    """The futures' results, as long as the scheduler has a worker that answers."""
    address = client.scheduler.address if client.scheduler else "its address"
    last, since = None, time.monotonic()
    try:
        while not _are_settled(futures):
            beat = _last_heartbeat(client, address)
            # A worker that is still connected may only be too busy to say so.
            limit = patience() * (1 if beat is None else 3)
            if beat is not None and beat != last:
                last, since = beat, time.monotonic()
            elif time.monotonic() - since > limit:
                raise ConnectionError(
                    f"The scheduler at {address} has had no worker for {limit:g} seconds, so "
                    "there is no model."
                )
        failed = [future for future in futures if future.status == "error"]
        return list(client.gather(failed or futures))
    except CancelledError:
        raise _lost_scheduler(address) from None
    finally:
        for future in futures:
            future.release()


def in_order(work: Callable[[Any], Any], items: Iterable[Any], client: Any) -> Iterator[Any]:
    """As ``map``, on the workers of any client, which keep only a few results ahead."""
    if client is None:
        yield from map(work, items)
        return
    ahead, futures = 2 * sum(client.nthreads().values()), deque[Any]()
    for item in items:
        futures.append(client.submit(partial(work, item), key=f"part-{token_hex(8)}"))
        if len(futures) > ahead:
            yield from results(client, [futures.popleft()])
    while futures:
        yield from results(client, [futures.popleft()])


def _are_settled(futures: Sequence[Any]) -> bool:
    """Whether all have finished, or one has failed."""
    try:
        if pending := [future for future in futures if not future.done()]:
            import_dask("distributed").wait(pending, _POLL_SECONDS)
    except TimeoutError:
        pass
    statuses = {future.status for future in futures}
    return statuses == {"finished"} or bool(statuses & {"error", "cancelled"})


def _last_heartbeat(client: Any, address: str) -> float | None:
    try:
        cluster = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=patience())
    except (OSError, AttributeError):  # a client that has given up has no `scheduler`
        raise _lost_scheduler(address) from None
    return max((worker["last_seen"] for worker in cluster["workers"].values()), default=None)


def _lost_scheduler(address: str) -> ConnectionError:
    return ConnectionError(f"The scheduler at {address} no longer answers, so there is no model.")
