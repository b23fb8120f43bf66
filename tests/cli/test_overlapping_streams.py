import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import skswarm
from skswarm.cli import main


@pytest.mark.parametrize("command", ["rules --target risk", "map --rows /dev/null"])
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")
def test_every_batch_of_overlapping_runs_counts(run, loans, command):
    line = f"{command} loans.csv --stream s.json --set max_iter=2 --jobs 1"

    def status(_):
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        return exit.value.code

    # Each thread opens the lock for itself, as a process does.
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(status, range(3))) == [0, 0, 0]
    model = skswarm.load("s.json")
    assert (model.n_batches_ if "map" in command else model.n_samples_seen_ / len(loans)) == 3
    assert Path("s.json").stat().st_mode & 0o777 == 0o600
    assert not list(Path().glob(".*"))
