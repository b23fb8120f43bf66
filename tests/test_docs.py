"""The manual's examples run and print what it shows. docs/extending.md gives the conventions."""

import doctest
import io
import re
import runpy
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from skswarm.cli import main

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src"
TEXTS = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
BLOCK = re.compile(
    r'^```(?P<language>\w*)(?: title="(?P<file>.+?)")?\n(?P<body>.*?)^```\n'
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
CASES = "docs/cases.md"  # It needs real files, so benchmarks/cases.py runs it.
RUNNABLE = re.compile(r"```python\n[^`]*print\(|```console\n")


def module_name(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


def check(printed, shown):
    """Compare a program's output with a page's, in which "…" stands for any text."""
    printed = re.sub(r"Note: Compiling.*\n", "", printed)
    printed, shown = (re.sub(r" +$", "", text, flags=re.M) for text in (printed, shown))
    if not re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed, re.DOTALL):
        assert printed == shown


def run_command(line):
    """Run a line in this process, where the kernels are loaded already."""
    program, *arguments = shlex.split(line.replace("\\\n", ""))
    if program == "head":
        count, name = arguments
        lines = Path(name).read_text(encoding="utf-8").splitlines()
        print(*lines[: int(count.lstrip("-"))], sep="\n")
    elif program == "python":
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
    else:
        assert program == "skswarm"
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        assert not exit.value.code, sys.stderr.getvalue()


def output_of(function, *arguments):
    with redirect_stdout(io.StringIO()) as stream, redirect_stderr(stream):
        function(*arguments)
    return stream.getvalue()


def run_page(text):
    """Yield what each example prints, and what the page shows of that or else None."""
    names = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if block["file"]:
            Path(block["file"]).write_text(block["body"], encoding="utf-8")
        elif block["language"] == "python":
            yield output_of(exec, block["body"], names), block["shown"]
        elif block["language"] == "console":
            _, *pieces = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block["body"], flags=re.M)
            for line, shown in zip(pieces[::2], pieces[1::2], strict=True):
                yield output_of(run_command, line), shown


@pytest.mark.parametrize(
    "page", [page for page in TEXTS if RUNNABLE.search(TEXTS[page]) and page != CASES]
)
def test_a_page_s_examples_print_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = list(run_page(TEXTS[page]))
    plt.close("all")
    assert any(printed for printed, _ in outputs)
    for printed, shown in outputs:
        if shown is not None:
            check(printed, shown)


@pytest.mark.parametrize(
    "page",
    [
        "```python\nprint(1 + 1)\n```\n\n```text\n3\n```\n",
        "```python\nprint('a', 'b', sep='\\n')\n```\n\n```text\n…\na\n```\n",
        "```console\n$ skswarm \\\n    --version\nskswarm 0.0.…\n```\n",
        "```console\n$ skswarm --version\n```\n",
        "```console\n$ skswarm show absent.json\n…\n```\n",
    ],
)
def test_a_wrong_example_is_caught(page):
    with pytest.raises(AssertionError):
        check(*next(run_page(page)))


@pytest.mark.parametrize(
    "module", sorted(module_name(p) for p in SOURCE.rglob("*.py") if b"    >>> " in p.read_bytes())
)
def test_docstring_examples(module):
    result = doctest.testmod(import_module(module))
    assert result.attempted
    assert not result.failed


def test_the_cases_commands_lack_only_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = re.findall(r"^\$ ((?:.*\\\n)*.*)", TEXTS[CASES], re.M)
    assert lines
    for line in lines:
        name = shlex.split(line.replace("\\\n", ""))[2]
        with pytest.raises(AssertionError, match=re.escape(name)):
            output_of(run_command, line)


def test_the_reference_has_every_package():
    listed = set(re.findall(r"^::: (\S+)", "".join(TEXTS.values()), re.M))
    packages = {module_name(path) for path in SOURCE.glob("skswarm/*/__init__.py")}
    private = {"skswarm.core", "skswarm.evaluation", "skswarm.cli"}
    assert listed == packages - private | {"skswarm.rules.parts"}


def test_the_readme_links_to_every_page_and_to_nothing_that_is_absent():
    # `make docs` checks the links of the other pages.
    links = set(re.findall(r"\]\(([^)#:]+)[)#]", TEXTS["README.md"]))
    assert {link for link in links if not (ROOT / link).exists()} == set()
    assert {page for page in TEXTS if page.count("/") == 1} - links == set()


def test_the_home_page_links_to_every_page():
    links = {f"docs/{link}" for link in re.findall(r"\]\(([^)#:]+)[)#]", TEXTS["docs/index.md"])}
    assert set(TEXTS) - links == {"README.md", "docs/index.md"}


def test_the_pages_that_the_code_names_exist():
    named = {
        page
        for folder in ("src", "tests", "benchmarks", "examples")
        for path in (ROOT / folder).rglob("*.py")
        for page in re.findall(r"docs/[\w/-]+\.md", path.read_text(encoding="utf-8"))
    }
    assert "docs/limits.md" in named
    assert named - set(TEXTS) == set()
