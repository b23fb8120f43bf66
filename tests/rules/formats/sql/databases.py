"""Each database, holding the table of cases. A server has a folder and a socket of its own."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from ..derived_cases import ROWS
from .cases import N_ROWS, TABLE

TYPES = {
    "double": "DOUBLE PRECISION",
    "single": "REAL",
    "decimal": "DECIMAL(9, 2)",
    "integer": "BIGINT",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
}


@dataclass
class Database:
    dialect: str | None
    execute: Callable  # runs a statement, and gives any rows
    table: list  # the cases that it holds

    def select(self, expressions):
        rows = self.execute(f"SELECT {', '.join(expressions)} FROM t ORDER BY n")
        return list(zip(*rows, strict=True))

    def on_derived_cases(self, expression):
        """The rows are made in the query, as not every engine here can store a table."""
        double = "DOUBLE" if self.dialect in ("mysql", "spark") else "DOUBLE PRECISION"
        whole = "SIGNED" if self.dialect == "mysql" else "INTEGER"
        times = {"mysql": "DATETIME(6)", "spark": "TIMESTAMP_NTZ", "sqlite": "TEXT", None: "TEXT"}
        time = times.get(self.dialect, "TIMESTAMP")
        types = {"a": double, "b": double, "opened": time, "closed": time}

        def typed(name, cell):
            text = "NULL" if cell is None else f"'{cell}'"
            return f"CAST({text} AS {types.get(name, whole)}) AS {name}"

        rows = " UNION ALL ".join(
            f"SELECT {n} AS n, {', '.join(map(typed, row, row.values()))}"
            for n, row in enumerate(ROWS)
        )
        return [row[0] for row in self.execute(f"SELECT {expression} FROM ({rows}) r ORDER BY n")]

    def without(self, *names):
        kept = [each for each in self.table if each.column.name not in names]
        return Database(self.dialect, self.execute, kept)


def held(types, adapt=lambda cell: cell):
    """The cases for which there is a type, and their rows, each after its number."""
    table = [each for each in TABLE if each.storage in types]
    columns = ([adapt(cell) for cell in each.rows(True)] for each in table)
    return table, list(zip(range(N_ROWS), *columns, strict=True))


def definition(table, types, mark='"'):
    names = (mark + each.column.name.replace(mark, mark * 2) + mark for each in table)
    typed = (f"{name} {types[each.storage]}" for name, each in zip(names, table, strict=True))
    return f"n INTEGER, {', '.join(typed)}"


def loaded(dialect, cursor, types, placeholder, mark='"', **options):
    def execute(statement):
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None

    table, rows = held(types, **options)
    execute(f"CREATE TABLE t ({definition(table, types, mark)})")
    row = f"({', '.join([placeholder] * len(rows[0]))})"
    cells = [cell for each in rows for cell in each]
    cursor.execute(f"INSERT INTO t VALUES {', '.join([row] * len(rows))}", cells)
    return Database(dialect, execute, table)


@contextmanager
def in_sqlite():
    def adapt(cell):
        return str(cell) if isinstance(cell, date | Decimal) else cell

    texts = {"text": "TEXT COLLATE NOCASE", "char": "TEXT COLLATE RTRIM", "zoned": "TIMESTAMP"}
    with closing(sqlite3.connect(":memory:")) as connection:
        yield loaded("sqlite", connection.cursor(), TYPES | texts, "?", adapt=adapt)


@contextmanager
def in_duckdb(zone="Europe/Berlin", text="VARCHAR COLLATE NOCASE.NOACCENT"):
    import duckdb

    def adapt(cell):  # as a parameter, NaN would become NULL
        return None if cell is None else str(cell)

    types = TYPES | {"text": text, "char": "CHAR(6)", "zoned": "TIMESTAMPTZ"}
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        yield loaded("duckdb", connection, types, "?", adapt=adapt)


def program(name, folders, package):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *folders]))
    return found or pytest.skip(f"There is no {name}: install Debian's package {package}.")


@contextmanager
def server(command, folder, connect, stop, **account):
    log = Path(folder, "log")
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, cwd=folder, **account)
    try:
        deadline = time.monotonic() + 120
        while not (connection := connect()):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        with closing(connection):
            yield connection.cursor()
    finally:
        process.send_signal(stop)
        process.wait()


@contextmanager
def in_postgresql():
    initdb = program("initdb", sorted(glob("/usr/lib/postgresql/*/bin"))[::-1], "postgresql")
    import psycopg

    def connect():
        try:
            place = {"host": folder, "hostaddr": "", "port": 5432}  # the port names the socket
            return psycopg.connect(**place, user="test", dbname="postgres", autocommit=True)
        except psycopg.OperationalError:
            return None

    # It refuses to run as root. pytest's folders are closed to others, and too long for a socket.
    account = {"user": "nobody"} if os.geteuid() == 0 else {}
    with TemporaryDirectory() as folder:
        if account:
            shutil.chown(folder, **account)
        options = ["-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([initdb, *options], cwd=folder, check=True, capture_output=True, **account)
        postgres = Path(initdb).resolve().with_name("postgres")
        command = [postgres, "-D", "data", "-h", "", "-k", folder, "-p", "5432", "-F"]
        with server(command, folder, connect, signal.SIGINT, **account) as cursor:
            cursor.execute(
                "CREATE COLLATION loose "
                "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
            )
            texts = {"text": "TEXT COLLATE loose", "char": "CHAR(6)", "zoned": "TIMESTAMPTZ"}
            yield loaded("postgresql", cursor, TYPES | texts, "%s")


@contextmanager
def in_mariadb():
    mariadbd = program("mariadbd", ["/usr/sbin"], "mariadb-server")
    import pymysql

    def connect():
        if not socket.exists():
            return None
        try:
            return pymysql.connect(unix_socket=str(socket), autocommit=True, ssl_disabled=True)
        except pymysql.OperationalError:
            return None

    def adapt(cell):
        if isinstance(cell, float) and not abs(cell) < float("inf"):
            return None  # it holds no NaN or infinity
        return cell.astimezone(UTC) if isinstance(cell, datetime) and cell.tzinfo else cell

    types = TYPES | {"single": "FLOAT", "timestamp": "DATETIME(6)", "zoned": "TIMESTAMP(6) NULL"}
    types |= {"text": "VARCHAR(40)", "char": "CHAR(6) CHARACTER SET latin1", "bit": "BIT(1)"}
    with TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        # Only this account can enter the folder, so the server needs no accounts of its own.
        command = [mariadbd, "--no-defaults", f"--datadir={folder}", f"--socket={socket}"]
        command += ["--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M"]
        command += ["--user=root"] * (os.geteuid() == 0)
        with server(command, folder, connect, signal.SIGTERM) as cursor:
            cursor.execute("CREATE DATABASE loose COLLATE utf8mb4_general_ci")
            cursor.execute("USE loose")
            cursor.execute("SET time_zone = '+00:00'")
            yield loaded("mysql", cursor, types, "%s", "`", adapt=adapt)


@contextmanager
def in_spark():
    sql = pytest.importorskip("pyspark.sql", reason="Spark's SQL is run by .ci/install-check.")
    import pyarrow as pa
    from pyarrow import parquet

    types = TYPES | {"double": "DOUBLE", "timestamp": "TIMESTAMP_NTZ", "zoned": "TIMESTAMP"}
    types |= {"text": "STRING COLLATE UNICODE_CI_AI", "char": "STRING COLLATE UTF8_LCASE"}
    table, rows = held(types, lambda cell: None if cell is None else str(cell))
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        texts = {f"c{k}": cells for k, cells in enumerate(zip(*rows, strict=True))}
        parquet.write_table(pa.table(texts), f"{folder}/texts.parquet")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.master": "local[1]",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.session.timeZone": "Europe/Berlin",
            "spark.sql.shuffle.partitions": "1",
        }
        with sql.SparkSession.builder.config(map=settings).getOrCreate() as spark:
            texts = spark.read.parquet(f"{folder}/texts.parquet")
            casts = [
                texts[f"c{k}"].cast(types[each.storage]).alias(each.column.name)
                for k, each in enumerate(table, 1)
            ]
            typed = texts.select(texts.c0.alias("n"), *casts).localCheckpoint()
            typed.createOrReplaceTempView("t")
            yield Database("spark", lambda statement: spark.sql(statement).collect(), table)
