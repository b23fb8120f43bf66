import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shoppers(tmp_path):
    """shoppers.csv: three segments in three columns, beside a coin flip."""
    rng, segment = np.random.default_rng(0), np.repeat([0, 1, 2], [120, 100, 80])
    frame = pd.DataFrame(
        {
            "spend": rng.lognormal(2 + 2 * segment, 0.25).round(2),
            "joined": np.datetime64("2020-01-01") + 400 * (segment % 2) + rng.integers(0, 90, 300),
            "shop": np.array(["web", "<b>app</b>", "O'Neil"])[segment],
            "coin": rng.choice(["heads", "tails"], 300),
        }
    )
    frame.to_csv(tmp_path / "shoppers.csv", index=False)
    return pd.read_csv(tmp_path / "shoppers.csv")


def clusters(result, column="cluster"):
    return [int(row[column]) for row in result.rows]


def test_a_map_is_profiled_and_exported(run, shoppers):
    mapped = run("map shoppers.csv --jobs 1 -o map.json --rules r.json --rules r.sql --rules r.txt")
    assert "Cluster 0: 120 rows (40.0%)\n" in mapped.err
    assert "  shop is web in 100%, against 40% overall\n" in mapped.err
    assert "after taking logarithms of 'spend'" in mapped.err
    assert "go with no other column: 'coin'" in mapped.err
    assert "Ignored" not in mapped.err
    assert "on 300 rows held out" in mapped.err
    assert clusters(run("predict r.json shoppers.csv"), "prediction") == clusters(mapped)
    sql = Path("r.sql").read_text()
    assert sql.endswith(run("show r.json --format sql").out)
    assert Path("r.txt").read_text().startswith(run("show r.json").out)
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect()
    shoppers.to_sql("shoppers", lite)
    duck.execute("CREATE TABLE shoppers AS FROM 'shoppers.csv'")
    for database in lite, duck:
        found = database.execute(f"SELECT {sql} FROM shoppers").fetchall()
        assert [row[0] for row in found] == clusters(mapped)
        database.close()

    shown = run("show map.json")
    assert "'coin': dropped out" in shown.out
    assert "--rules" in shown.err
    assert "--rules" in run("show map.json --format sql", fails=True).err
    assert "Found 2 clusters" in run("show map.json --clusters 2").out
    coarse = clusters(run("predict map.json shoppers.csv --clusters 2"))
    assert (len(set(coarse)), len(set(zip(coarse, clusters(mapped), strict=True)))) == (2, 3)
    assert "is for a SwarmMap" in run("predict r.json shoppers.csv --clusters 2", fails=True).err


def test_rules_do_not_replace_the_table(run, shoppers):
    assert "also an input" in run("map shoppers.csv --rules shoppers.csv", fails=True).err


def test_compare_needs_no_target(run, shoppers):
    line = "--jobs 1 --repeats 1 --method ward --method KMeans(n_clusters=1)"
    result = run(f"compare shoppers.csv --ignore coin {line} -o fits.csv --report page.html")
    fits = pd.read_csv("fits.csv", index_col="method")
    assert fits["size"].tolist() == [3, 1]
    assert fits.score.tolist() == pytest.approx((fits.silhouette * fits.bits_saved**0.5).tolist())
    assert result.out.splitlines()[1].startswith("ward")
    assert "Bits saved" in Path("page.html").read_text()
    run(f"compare shoppers.csv {line} --set n_clusters=2 -o two.csv")
    assert pd.read_csv("two.csv")["size"].tolist() == [2, 2]
    assert "needs a --target" in run("compare shoppers.csv --task regression", fails=True).err


def test_counted_rows_are_compared_as_repeated_ones(run, shoppers):
    times = np.arange(300) % 3
    shoppers.assign(n=times).to_csv("counted.csv", index=False)
    shoppers.loc[shoppers.index.repeat(times)].to_csv("repeated.csv", index=False)
    run("compare counted.csv repeated.csv --count n --method ward --repeats 1 --jobs 1 -o fits.csv")
    counted, repeated = pd.read_csv("fits.csv").score
    assert counted == pytest.approx(repeated)
