import _thread
from threading import Timer

import pytest

from skswarm.io.tables.formats.database import open_database


def interrupt_a_long_query(folders):
    with open_database() as database:
        folders.append(database.folder)
        Timer(0.1, _thread.interrupt_main).start()
        # DuckDB may finish this one task before it looks for a signal, so it is only seconds long.
        database.connection.execute("SELECT sum(hash(range)) FROM range(3e8::BIGINT)").fetchall()


def test_ctrl_c_in_a_query_is_passed_on_and_leaves_no_scratch_files():
    folders = []
    with pytest.raises(KeyboardInterrupt):
        interrupt_a_long_query(folders)
    assert not folders[0].exists()


@pytest.mark.parametrize("setting", ["autoinstall_known_extensions", "autoload_known_extensions"])
def test_extensions_are_never_fetched(setting):
    query = f"SELECT current_setting('{setting}')"
    with open_database() as database:
        assert database.connection.execute(query).fetchall() == [(False,)]
