"""The Dask cluster that a command works on: the user's, or a local one that it starts and stops."""

import asyncio
import logging
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from skswarm.distributed.extra import import_dask

_PACKAGE = "scikit-swarm"
_CONNECT_SECONDS = 5
_LEAST_WORKER_MEMORY = 1_000_000_000
# A local worker that paused for memory would never go on, as it holds little that it can spill.
_LOCAL = {"distributed.worker.memory.pause": False, "distributed.scheduler.allowed-failures": 1}


@dataclass(frozen=True)
class Cluster:
    scheduler: str | None = None
    workers: int | None = None
    worker_memory: str | None = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and self.is_sized:
            raise ValueError(
                "--workers and --worker-memory size a local cluster. Drop --scheduler."
            )

    @property
    def is_sized(self) -> bool:
        return self.workers is not None or self.worker_memory is not None

    @contextmanager
    def connected(self, note: Callable[[str], None]) -> Iterator[Any]:
        """Dask's default client, for as long as the block lasts."""
        try:
            distributed = import_dask("distributed")
        except ImportError as error:
            raise ValueError(str(error)) from None
        with ExitStack() as stack:
            stack.enter_context(_quiet())
            stack.enter_context(handling(signal.SIGTERM, signal.default_int_handler))
            address = self._start(stack, note) if self.scheduler is None else self.scheduler
            client = stack.enter_context(_client(address))
            if not client.nthreads():
                note(
                    f"The scheduler at {address} has no worker yet. Start one: dask worker ADDRESS"
                )
            if self.scheduler is not None:
                _check_versions(client)
            try:
                yield client
            except distributed.KilledWorker:
                remedy = "--worker-memory" if self.scheduler is None else "its --memory-limit"
                raise ValueError(
                    f"Each worker that took on one of the tasks died, most likely for want of "
                    f"memory. Raise {remedy}."
                ) from None
            except (ImportError, AttributeError, RuntimeError):
                if self.scheduler is not None:  # A worker may have joined since.
                    _check_versions(client, has_failed=True)
                raise

    def _start(self, stack: ExitStack, note: Callable[[str], None]) -> Any:
        distributed, dask = import_dask("distributed"), import_dask("dask")
        budget, cores = int(0.8 * machine_memory()), import_dask("dask.system").CPU_COUNT
        memory = None if self.worker_memory is None else _size(self.worker_memory)
        n_workers = self.workers or max(1, min(cores, budget // (memory or 1_500_000_000)))
        memory = memory or budget // n_workers
        note(
            f"Starting a local cluster of {n_workers} worker{'s' * (n_workers != 1)} with "
            f"{memory / 1e9:.3g} GB each, which only this machine can reach."
        )
        folder = stack.enter_context(TemporaryDirectory(prefix="skswarm-"))
        stack.enter_context(dask.config.set({**_LOCAL, "temporary-directory": folder}))
        # The workers inherit this, so that Ctrl-C reaches only the command, which stops them.
        with handling(signal.SIGINT, signal.SIG_IGN):
            cluster = distributed.LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                memory_limit=memory,
                host="127.0.0.1",
                # Without an address, even a disabled dashboard listens on every interface.
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL + 1,
                env={"TMPDIR": folder},
            )
            return stack.enter_context(cluster)


def machine_memory() -> int:
    try:
        return import_dask("distributed.system").MEMORY_LIMIT  # It knows a container's limit.
    except ImportError:
        pages = hasattr(os, "sysconf") and os.sysconf("SC_PHYS_PAGES")
        return pages * os.sysconf("SC_PAGE_SIZE") if pages else 2**63


def _check_versions(client: Any, has_failed: bool = False) -> None:
    """Steps travel as pickles, which name this version's private functions.

    A process without a version may run from a source folder, so it is blamed only for a failure.
    """
    ours = import_dask("distributed.versions").get_versions([_PACKAGE])["packages"][_PACKAGE]
    for name, found in _versions(client).items():
        theirs = found["packages"].get(_PACKAGE)
        if ours and theirs != ours and (theirs or has_failed):
            has = f"{_PACKAGE} {theirs}" if theirs else f"no {_PACKAGE}"
            raise ValueError(
                f"{name} has {has}, and this command is {ours}. Install the same version "
                "on the workers and the scheduler."
            ) from None


def _versions(client: Any) -> dict[str, Any]:
    """Of the processes that answer in time. ``Client.get_versions`` would wait for a silent one."""
    found, scheduler = {}, client.scheduler
    if scheduler is not None:
        with suppress(OSError):
            found["The scheduler"] = client.sync(
                scheduler.versions, packages=[_PACKAGE], callback_timeout=_CONNECT_SECONDS
            )
            question = {"op": "versions", "packages": [_PACKAGE]}
            workers = client.sync(
                scheduler.broadcast,
                msg=question,
                on_error="ignore",
                callback_timeout=_CONNECT_SECONDS,
            )
            found |= {f"The worker at {address}": each for address, each in workers.items()}
    return found


@contextmanager
def handling(number: signal.Signals, handler: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def _size(text: str) -> int:
    try:
        size = import_dask("dask.utils").parse_bytes(text)
    except ValueError:
        size = 0
    if size < _LEAST_WORKER_MEMORY:
        raise ValueError(f"--worker-memory takes a size of 1GB or more, but got {text!r}.")
    return size


def _client(address: Any) -> Any:
    distributed = import_dask("distributed")

    async def greet() -> None:
        security = distributed.Security().get_connection_args("client")
        await (await distributed.comm.connect(address, _CONNECT_SECONDS, **security)).close()

    try:
        if isinstance(address, str):  # A client waits for ever at a port that is open but silent.
            asyncio.run(asyncio.wait_for(greet(), _CONNECT_SECONDS))
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, MemoryError):  # Another kind of server's words can read as a huge length.
        raise ConnectionError(
            f"No scheduler answered at {address} within {_CONNECT_SECONDS} seconds. "
            "Give the address that `dask scheduler` printed."
        ) from None
    except (ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise ValueError(
            f"--scheduler takes an address such as tcp://127.0.0.1:8786, and cannot use "
            f"{address!r}: {error}"
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for faults that it mends, or that reach us as errors anyway."""
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph|Port .* is already in use")
            yield
    finally:
        logging.disable(logging.NOTSET)
