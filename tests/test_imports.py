"""Imports point one way, as docs/architecture.md draws them, between packages and inside them.

Every import counts: in a function, under ``TYPE_CHECKING``, or by name on first use.
"""

import ast
import re
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import networkx as nx
import pytest

SOURCE = Path(__file__).parent.parent / "src" / "skswarm"
# Each may import only from the tiers above it. `__init__` is the top level's `load` and `save`,
# and a package that is listed with its subpackages stands for the rest of itself.
TIERS = [
    "__version__ kinds",
    "core",
    "io.tables",
    "distributed optimize metrics datasets",
    "rules maps cluster bayes models",
    "io.model_file",
    "io evaluation",
    "study pooling",
    "report __init__",
    "cli",
    "__main__",
]
LEVELS = {name: level for level, tier in enumerate(TIERS) for name in tier.split()}
# Folders that share only what lies beside them.
INDEPENDENT = [
    "maps.ants maps.som maps.swarm",
    "report.associations report.comparisons report.maps report.monitoring report.networks "
    "report.rules",
]
DASK = {"dask", "distributed"}
IMPORTER = re.compile(r"import\w*$")


def named(nodes, package):
    """The dotted names that these nodes, of a module in that package, import."""
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Call) and node.args and IMPORTER.search(ast.unparse(node.func)):
            match = re.match(r"f?'(\w+(\.\w+)*)", ast.unparse(node.args[0]))
            yield from [match[1]] if match else []


class Tree:
    """A package's modules, as ``{"rules.base": source}``, and what is wrong with their imports."""

    def __init__(self, sources):
        self.modules = {*sources, "__version__"}
        self.names = {
            module: set(named(ast.walk(ast.parse(text)), f"skswarm.{module}".rpartition(".")[0]))
            for module, text in sources.items()
        }
        self.edges = {
            (module, other)
            for module, names in self.names.items()
            for name in names
            if name.split(".")[0] == "skswarm" and (other := self._module(name)) != module
        }

    def _module(self, name):
        parts = name.split(".")[1:]
        heads = (parts[:n] for n in range(len(parts), -1, -1))
        found = (".".join(path) for head in heads for path in (head, [*head, "__init__"]))
        return next(module for module in found if module in self.modules)

    def untiered(self):
        return sorted(module for module in self.modules if within(module, LEVELS) is None)

    def upward(self):
        parts = {edge: [within(end, LEVELS) for end in edge] for edge in self.edges}
        return sorted(
            edge
            for edge, (own, other) in parts.items()
            if own and other and own != other and LEVELS[other] >= LEVELS[own]
        )

    def sideways(self):
        return sorted(
            edge
            for edge in self.edges
            for folders in map(str.split, INDEPENDENT)
            if len({within(end, folders) for end in edge} - {None}) == 2
        )

    def circles(self):
        """In each folder, among its modules and folders. A circle is given by its imports."""
        graphs = defaultdict(nx.DiGraph)
        for edge in sorted(self.edges):
            own, other = (end.split(".") for end in edge)
            depth = next(n for n in range(len(own)) if own[n] != other[n])
            if depth:  # At the top, the tiers rule circles out.
                graphs[*own[:depth]].add_edge(own[depth], other[depth], by=edge)
        return [
            sorted(by for *_, by in graph.subgraph(members).edges(data="by"))
            for graph in graphs.values()
            for members in nx.strongly_connected_components(graph)
            if len(members) > 1
        ]

    def dask_users(self):
        return sorted(
            module
            for module, names in self.names.items()
            if not within(module, ["distributed"]) and DASK & {n.split(".")[0] for n in names}
        )


def within(module, packages):
    """The innermost of the packages that holds the module."""
    return max((p for p in packages if f"{module}.".startswith(f"{p}.")), key=len, default=None)


CHECKS = ["untiered", "upward", "sideways", "circles", "dask_users"]


@pytest.fixture(scope="module")
def tree():
    paths = SOURCE.rglob("*.py")
    return Tree(
        {".".join(p.relative_to(SOURCE).with_suffix("").parts): p.read_bytes() for p in paths}
    )


@pytest.mark.parametrize("check", CHECKS)
def test_imports_point_one_way(tree, check):
    assert len(tree.edges) > len(tree.modules)
    assert getattr(tree, check)() == []


def test_the_top_level_imports_no_package_until_it_is_used():
    # Every package imports it first, so that would be a circle.
    statements = ast.parse((SOURCE / "__init__.py").read_bytes()).body
    eager = [
        node
        for statement in statements
        if not isinstance(statement, ast.FunctionDef)
        and not ast.unparse(statement).startswith("if TYPE_CHECKING:")
        for node in ast.walk(statement)
    ]
    assert [name for name in named(eager, "skswarm") if name.startswith("skswarm")] == []


SOUND = {
    "__init__": "from skswarm.io.model_file.document import load",
    "core.grid": "import numpy\ngetLogger('skswarm.log')\nfrom skswarm import __version__",
    "io.tables.reading": "from skswarm.core.grid import Grid",
    "io.model_file.document": "from skswarm import maps",
    "distributed.frames": "import dask.dataframe\nimport skswarm.io.tables.reading",
    "rules.base": "from skswarm.distributed import frames",
    "maps.__init__": "from .som.esom import ESOM",
    "maps.base": "",
    "maps.ants.atta": "from ..base import BaseMap",
    "maps.som.batch": "",
    "maps.som.esom": "from . import batch\nfrom skswarm.maps.base import BaseMap",
}


@pytest.mark.parametrize(
    ("module", "source", "faults"),
    [
        ("maps.base", "", ""),
        ("plugins.plan", "", "untiered"),
        ("maps.base", "from skswarm.rules.base import Rule", "upward"),
        ("maps.base", "from ..rules import base", "upward"),
        ("maps.base", "import_module(f'skswarm.rules.base.{name}')", "upward"),
        ("rules.base", "from skswarm import load", "upward"),
        ("rules.base", "import skswarm", "upward"),
        ("io.tables.reading", "import skswarm.maps.base as base", "upward"),
        ("maps.ants.atta", "from skswarm.maps.som import batch", "sideways"),
        ("maps.som.batch", "def late():\n    from .esom import ESOM", "circles"),
        ("maps.base", "if TYPE_CHECKING:\n    from .som.batch import train", "circles"),
        ("maps.som.batch", "from skswarm.maps import ESOM", "circles"),
        ("rules.base", "def late():\n    import dask.dataframe", "dask_users"),
        ("rules.base", "import_dask('distributed.system')", "dask_users"),
    ],
)
def test_each_kind_of_fault_is_seen(module, source, faults):
    tree = Tree(SOUND | {module: source})
    assert [check for check in CHECKS if getattr(tree, check)()] == faults.split()
