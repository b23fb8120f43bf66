"""Most of a first run is compiling, so no two processes should compile the same kernels."""

import gc
import signal
from pathlib import Path

import pytest

# Each of these is tested by one process. The other folders come last, and find the kernels cached.
WITH_KERNELS = ["rules", "bayes", "maps", "optimize", "cluster", "models", "regression"]
REGRESSION = {"test_regression_kernels", "test_swarm_regressor"}
# These call the most kernels of other packages, so they wait longest.
LAST = ["evaluation", "study", "report", "distributed", "cli"]

gc.set_threshold(100_000, 20, 50)  # Numba makes millions of objects that live long


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_interrupts():
    """A shell starts a background job with SIGINT ignored, and its children inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(autouse=True, scope="session")
def no_signs_of_life():
    """What a command prints must not depend on how busy the machine is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("skswarm.cli.shared.console._QUIET_SECONDS", 3600)
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    def folder(item):
        parts = item.path.relative_to(Path(__file__).parent).parts
        return "regression" if item.path.stem in REGRESSION else parts[0] if parts[1:] else "cli"

    order = [*WITH_KERNELS, None, *LAST]
    items.sort(key=lambda item: order.index(name if (name := folder(item)) in order else None))
    for item in items:
        group = name if (name := folder(item)) in WITH_KERNELS else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))
