import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skswarm

CALLEE = "from skswarm.core.jit.compiling import kernel\n@kernel\ndef inner():\n    return {}\n"
CALLER = """
from skswarm.core.jit.compiling import kernel
from skswarm.probe.callee import inner
@kernel
def outer():
    return inner()
"""
PROGRAM = """
from skswarm.core.jit.compiling import on_first_compile
from skswarm.probe.caller import outer
with on_first_compile(lambda: print("compiling", end=" ")):
    print(outer())
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with two more kernels."""
    source = Path(skswarm.__file__).parent
    copy = shutil.copytree(source, tmp_path / "skswarm", ignore=lambda *_: ["__pycache__"])
    (copy / "probe").mkdir()
    (copy / "probe/callee.py").write_text(CALLEE.format(1))
    (copy / "probe/caller.py").write_text(CALLER)
    return copy


def run(package, program=PROGRAM, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    return subprocess.check_output(
        [sys.executable, "-B", "-c", program], cwd=package.parent, env=inherited | environment
    ).decode()


def test_the_cache_serves_the_next_process_until_a_callee_changes(package):
    assert [run(package), run(package)] == ["compiling 1\n", "1\n"]
    (package / "probe/callee.py").write_text(CALLEE.format(2))
    assert run(package) == "compiling 2\n"


def test_the_cache_follows_a_constant_from_a_module_without_kernels(package):
    source = "from skswarm.probe.limits import MOST\n" + CALLEE.format("MOST")
    (package / "probe/callee.py").write_text(source)
    for most in 3, 4:
        (package / "probe/limits.py").write_text(f"MOST = {most}\n")
        assert run(package) == f"compiling {most}\n"


@pytest.mark.parametrize("kept", [0, 500])
def test_a_cut_file_is_compiled_again(package, kept):
    run(package)
    for path in (package / "__pycache__/kernels").iterdir():
        path.write_bytes(path.read_bytes()[:kept])
    assert [run(package), run(package)] == ["compiling 1\n", "1\n"]


def test_kernels_run_where_no_cache_can_be_written(package):
    # A file in each folder's place stops even root.
    (blocker := package / "__pycache__").touch()
    homes = {"HOME": str(blocker), "XDG_CACHE_HOME": str(blocker)}
    assert [run(package, **homes), run(package, **homes)] == ["compiling 1\n"] * 2


def test_a_failed_write_costs_only_the_time_to_compile_again(package):
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(package, full_disk + PROGRAM, HOME=str(package.parent)) == "compiling 1\n"
    assert [run(package), run(package)] == ["compiling 1\n", "1\n"]


def test_importing_compiles_nothing(package):
    program = PROGRAM.replace("print(outer())", "import skswarm.rules, skswarm.io; print('done')")
    assert run(package, program) == "done\n"
