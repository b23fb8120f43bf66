"""The tests run from the checkout, where a file that the wheel leaves out would not be missed."""

from pathlib import Path
from zipfile import ZipFile

from hatchling.build import build_wheel

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_every_source_file_and_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        names = wheel.namelist()
        [entry_points] = [wheel.read(name) for name in names if name.endswith("entry_points.txt")]
    sources = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src" / "skswarm").rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in names if ".dist-info/" not in name} == sources
    assert {"skswarm/py.typed", "skswarm/report/templates/base.html"} <= sources
    assert b"skswarm = skswarm.cli:main" in entry_points
