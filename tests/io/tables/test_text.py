import pytest

from skswarm.io.tables.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_text(tmp_path, encoding):
    (tmp_path / "t").write_bytes("IF é <= 5 €\r\n>>> {}\r".encode(encoding))
    assert read_text(tmp_path / "t") == "IF é <= 5 €\n>>> {}\n"
