import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from skswarm.core.files import atomic_write, write_files
from skswarm.distributed.checkpoints import CheckpointStore, checkpoint

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@contextmanager
def room_for(n_bytes):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_failure_leaves_every_file_as_it_was(tmp_path, failure):
    def chunks():
        yield "half"
        raise failure

    (tmp_path / "old").write_text("old")
    with pytest.raises(failure):
        write_files({tmp_path / "old": "new", tmp_path / "fresh": chunks()})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


@posix
@pytest.mark.parametrize(
    "content", ["x" * 200, b"x" * 10**5, ["x" * 5000] * 9], ids=["short", "bytes", "chunks"]
)
def test_a_full_disk_leaves_every_file_as_it_was_and_names_the_one_that_failed(tmp_path, content):
    (tmp_path / "old").write_text("old")
    with room_for(100), pytest.raises(OSError, match=r"too large: '.*long'"):
        write_files({tmp_path / "old": "new", tmp_path / "long": content, tmp_path / "z": ""})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


@posix
def test_a_full_disk_leaves_a_checkpoint_its_whole_rounds(tmp_path):
    def rounds(*answers):
        journal = CheckpointStore()
        return [journal.answer(i, lambda a=answer: a) for i, answer in enumerate(answers)]

    with checkpoint(tmp_path):
        with room_for(100), pytest.raises(OSError, match=r"too large: '.*\.round'"):
            rounds("survey", "kept", "x" * 200)
        assert len(list(tmp_path.iterdir())) == 1
        assert rounds("survey", "not asked", "asked") == ["survey", "kept", "asked"]


def test_files_hold_exactly_the_text(tmp_path):
    write_files({tmp_path / "a": "é\r\n", tmp_path / "b": iter(["x\n", "y"])})
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert written == {"a": "é\r\n".encode(), "b": b"x\ny"}


def test_errors_name_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"out\.csv"):
        write_files({tmp_path / "absent" / "out.csv": "x"})


@posix
def test_links_and_permissions_survive(tmp_path):
    real, link, fresh, plain = (tmp_path / name for name in ("real", "link", "fresh", "plain"))
    real.touch(0o600)
    plain.touch()
    link.symlink_to(real)
    with atomic_write(link) as handle, atomic_write(fresh):
        handle.write("new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)
    assert fresh.stat().st_mode == plain.stat().st_mode


@posix
def test_devices_are_written_in_place(tmp_path):
    code = "from skswarm.core.files import *; write_files({'/dev/stdout': 'b', '/dev/null': 'c'})"
    (tmp_path / "log").write_text("a")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "ab"


@posix
@pytest.mark.parametrize("before", [None, 0o644])
def test_only_the_owner_can_read_a_private_file_or_its_draft(tmp_path, before):
    rows, rules, drafts = tmp_path / "rows", tmp_path / "rules", []
    if before:
        rows.touch()
        rows.chmod(before)

    def text():
        drafts.extend(sorted(draft.stat().st_mode & 0o777 for draft in tmp_path.glob(".*")))
        yield "a row"

    umask = os.umask(0o022)
    try:
        write_files({rows: text(), rules: "a rule"}, private=[rows])
    finally:
        os.umask(umask)
    assert drafts == [path.stat().st_mode & 0o777 for path in (rows, rules)] == [0o600, 0o644]
