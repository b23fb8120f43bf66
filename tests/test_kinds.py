import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from skswarm.kinds import KINDS, Lazy, has_kind, methods
from skswarm.rules import AntMiner

SAVED = Path(__file__).parent / "io" / "saved_models"
HEAVY = {"sklearn", "numba", "llvmlite", "scipy", "pandas", "matplotlib"}


def libraries_after(code, *arguments):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    command = [sys.executable, "-c", f"{listing}\n{code}", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, set(done.stderr.splitlines()[-1].split())


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_all_that_a_kind_names_exists(kind):
    cls = kind.cls.load()
    assert cls.__name__ == kind.name
    assert hasattr(cls, "partial_fit") >= (kind.stream_codec is not None)
    for value in (getattr(kind, field.name) for field in fields(kind)):
        assert not isinstance(value, Lazy) or callable(value.load())
    for writer in kind.formats.values():
        assert callable(writer.load() if isinstance(writer, Lazy) else getattr(cls, writer))


def test_no_two_rule_models_share_their_tags():
    tags = [kind.tags for kind in KINDS.values() if kind.tags]
    assert len(set(tags)) == len(tags) > 1


def test_a_subclass_of_the_same_name_has_no_kind():
    assert has_kind(AntMiner())
    assert not has_kind(type("AntMiner", (AntMiner,), {})())


def test_a_command_lists_its_default_first():
    defaults = [next(iter(methods(command))) for command in ("rules", "map", "network")]
    assert defaults == ["swarm", "swarm", "acob"]


def test_the_table_imports_no_library():
    assert "numpy" not in libraries_after("import skswarm.kinds")[1]


@pytest.mark.parametrize(
    "name",
    [
        *("ant_miner_1", "ant_tree_miner_1", "fuzzy_ant_miner_1", "hehrs_1"),
        *("swarm_rule_regressor_1", "swarm_scorecard_classifier_2", "swarm_scorecard_regressor_2"),
    ],
)
@pytest.mark.parametrize("command", ["predict", "show"])
def test_rules_are_used_without_the_learners_libraries(name, command, tmp_path):
    (data := tmp_path / "people.csv").write_text("age,job\n25,cook\n65,nurse\n")
    more = [data, "--keep", "job"] if command == "predict" else ["--format", "sql"]
    code = "from skswarm.cli import main; main()"
    printed, imported = libraries_after(code, command, SAVED / f"{name}.json", *more)
    assert printed.startswith("job,prediction") if command == "predict" else "CASE" in printed
    assert not imported & HEAVY
