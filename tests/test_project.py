"""The promises of the docs: their examples run, and imports point one way."""

import ast
import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src" / "skswarm"
TIERS = [
    "core",
    "optimize metrics datasets",
    "rules maps cluster bayes models",
    "io",
    "study",
    "report distributed",
    "cli",
]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if re.search(r"```python\n[^`]*print\(", path.read_text(encoding="utf-8"))
]
LAYERS = {package: level for level, tier in enumerate(TIERS) for package in tier.split()}


@pytest.mark.parametrize("package", sorted(p.parent.name for p in SOURCE.glob("*/__init__.py")))
def test_a_package_imports_only_lower_ones(package):
    imported = set()
    for path in (SOURCE / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
    others = {name.split(".")[1] for name in imported if name.startswith("skswarm.")} - {package}
    assert {other for other in others if LAYERS.get(other, -1) >= LAYERS[package]} == set()


@pytest.mark.parametrize("page", PAGES)
def test_a_page_s_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out


PUBLISHED = [f"rules.published.{p.stem}" for p in sorted(SOURCE.glob("rules/published/[a-z]*.py"))]


@pytest.mark.parametrize(
    "module", ["rules.rule_list", "rules.swarm_classifier", "maps.swarm_map", *PUBLISHED]
)
def test_docstring_examples(module):
    result = doctest.testmod(import_module(f"skswarm.{module}"))
    assert result.attempted
    assert not result.failed
