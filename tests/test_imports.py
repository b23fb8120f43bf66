"""Imports point one way, as docs/architecture.md draws them."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent.parent / "src" / "skswarm"
# Each may import only from the tiers above it. `__init__` is the top level's `load` and `save`.
TIERS = [
    "__version__",
    "core",
    "optimize metrics datasets",
    "rules maps cluster bayes models",
    "io",
    "study",
    "report distributed __init__",
    "cli",
    "__main__",
]
LEVELS = {name: level for level, tier in enumerate(TIERS) for name in tier.split()}
PARTS = sorted({path.relative_to(SOURCE).with_suffix("").parts[0] for path in SOURCE.rglob("*.py")})


def imported(nodes, package):
    """The parts of skswarm that these nodes, of a module in that package, reach."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.Constant):  # a module that is imported by name, on first use
            match = re.match(r"skswarm\.(\w+)", str(node.value))
            names |= {match[0]} if match and match[1] in LEVELS else set()
    parts = {f"{name}.".split(".")[1] for name in names if name.split(".")[0] == "skswarm"}
    return {part if part in LEVELS else "__init__" for part in parts}


@pytest.mark.parametrize("part", PARTS)
def test_a_package_imports_only_lower_ones(part):
    assert part in LEVELS, "Give it a tier."
    upward = [
        (path.relative_to(SOURCE).as_posix(), other)
        for path in [*SOURCE.glob(f"{part}.py"), *SOURCE.glob(f"{part}/**/*.py")]
        for other in imported(
            ast.walk(ast.parse(path.read_bytes())),
            ".".join(path.parent.relative_to(SOURCE.parent).parts),
        )
        if other != part and LEVELS[other] >= LEVELS[part]
    ]
    assert upward == []


def test_the_top_level_imports_no_package_until_it_is_used():
    # Every package imports it first, so that would be a cycle.
    statements = ast.parse((SOURCE / "__init__.py").read_bytes()).body
    eager = [
        node
        for statement in statements
        if not isinstance(statement, ast.FunctionDef)
        and not ast.unparse(statement).startswith("if TYPE_CHECKING:")
        for node in ast.walk(statement)
    ]
    assert imported(eager, "skswarm") == set()


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("import skswarm.io.tables.reading as tables", {"io"}),
        ("from skswarm.io.tables.reading import read_table", {"io"}),
        ("from skswarm import maps, __version__", {"maps", "__version__"}),
        ("from skswarm import load", {"__init__"}),
        ("import skswarm", {"__init__"}),
        ("from ...maps.base import BaseMap", {"maps"}),
        ("from ... import cli", {"cli"}),
        ("from .. import base", {"rules"}),
        ("def late():\n    from skswarm.report import page", {"report"}),
        ("import_module(f'skswarm.io.{name}')", {"io"}),
        ("import numpy\ngetLogger('skswarm.log')", set()),
    ],
)
def test_every_way_to_import_is_seen(source, parts):
    assert imported(ast.walk(ast.parse(source)), "skswarm.rules.swarm.lists.classes") == parts
