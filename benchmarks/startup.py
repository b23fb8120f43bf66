"""Small jobs from the command line, against the time that importing scikit-learn takes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from learners import timed
from sklearn.datasets import load_iris

PEER = ("-c", "import sklearn.ensemble")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, model = str(Path(folder, "iris.csv")), str(Path(folder, "model.json"))
        load_iris(as_frame=True).frame.to_csv(data, index=False)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "empty-cache"))}

        def run(*arguments: str) -> None:
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)

        def compare(name: str, *job: str, repeats: int = 9) -> None:
            command = ("-m", "skswarm", *job)
            pairs = [(timed(run, *command), timed(run, *PEER)) for _ in range(repeats)]
            ours, theirs = np.median(pairs, axis=0)
            print(f"{name}: {ours:.2f} s; {PEER[1]}: {theirs:.2f} s; {ours / theirs:.2f} x")

        learn = ("rules", data, "--target", "target")
        compare("first rules, compiling", *learn, "--output", model, repeats=1)
        compare("rules, compiled", *learn)
        compare("predict", "predict", model, data)


if __name__ == "__main__":
    main()
