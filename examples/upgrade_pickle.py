"""Rewrite a pickle of scikit-swarm 0.1.0, such as a pipeline, so that later releases open it.

Run it where 0.1.0 is installed. Each fitted estimator goes into the new pickle as a model file, and
everything else of ours by its public name. Loading a pickle runs its code, so use only your own.

Usage: python upgrade_pickle.py OLD.pkl NEW.pkl
"""

import argparse
import dataclasses
import importlib
import io
import operator
import os
import pickle
import pkgutil
import tempfile
from functools import partial
from pathlib import Path

import joblib

import skswarm

PACKAGES = "rules rules.parts maps cluster bayes models optimize metrics core io study"
PUBLIC_NAMES = {
    id(getattr(module, name)): f"{module.__name__}:{name}"
    for module in (importlib.import_module(f"skswarm.{each}") for each in PACKAGES.split())
    for name in module.__all__
}


class Loads:
    """Unpickles as a function that 0.1.0 does not have."""

    def __reduce__(self):
        return pkgutil.resolve_name, ("skswarm.io:loads",)


class Upgrader(pickle.Pickler):
    def reducer_override(self, value):
        if id(value) in PUBLIC_NAMES and callable(value):
            return pkgutil.resolve_name, (PUBLIC_NAMES[id(value)],)
        ours = [kind for kind in type(value).__mro__ if kind.__module__.startswith("skswarm.")]
        if not ours:
            return NotImplemented
        if hasattr(value, "get_params") and not hasattr(value, "n_features_in_"):
            return partial(type(value), **value.get_params(deep=False)), ()
        if hasattr(value, "get_params") or hasattr(value, "to_frame"):
            return operator.call, (Loads(), model_file(value))
        if dataclasses.is_dataclass(value) and id(ours[0]) in PUBLIC_NAMES:
            fields = [field.name for field in dataclasses.fields(value) if field.init]
            return partial(type(value), **{name: getattr(value, name) for name in fields}), ()
        raise SystemExit(f"A {type(value).__name__} cannot be carried over. Leave it out.")


def model_file(model) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        try:
            skswarm.save(model, path, stream_state=hasattr(model, "n_samples_seen_"))
        except (TypeError, ValueError) as error:
            raise SystemExit(f"A {type(model).__name__} cannot be carried over: {error}") from None
        return path.read_text(encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("old", type=Path, help="written by pickle or joblib")
    parser.add_argument("new", type=Path, help="must not exist yet")
    paths = parser.parse_args()
    if paths.new.exists():
        parser.error(f"{paths.new} exists.")
    Upgrader(rewritten := io.BytesIO()).dump(joblib.load(paths.old))
    # It may hold rows, so it gets the old file's permissions.
    opener = partial(os.open, mode=paths.old.stat().st_mode & 0o666)
    with open(paths.new, "xb", opener=opener) as handle:
        handle.write(rewritten.getvalue())


if __name__ == "__main__":
    main()
