import time
from threading import Event

import pytest

from skswarm.core.jit.threads import stop_if_cancelled, thread_map


def test_a_long_task_ends_when_its_map_is_left():
    started, finished = Event(), Event()

    def task(_):
        started.set()
        for _ in range(1000):
            stop_if_cancelled()
            time.sleep(0.01)
        finished.set()

    def interrupted():
        with thread_map(2) as map_:
            map_(task, [0])
            started.wait()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert not finished.is_set()
    with thread_map(2) as map_:
        assert list(map_(lambda _: stop_if_cancelled(), [0])) == [None]
