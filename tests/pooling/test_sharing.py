import json
import math
from itertools import count

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import norm

from skswarm.pooling import Plan, Summary, make_plan, share
from skswarm.pooling.plan import PlannedColumn, PlannedTarget
from skswarm.pooling.privacy import composed_epsilon, deviations, noise_multiplier

COLUMNS = (
    PlannedColumn("age", "numeric", 18, 90, True, (30, 45, 60), (45,), missing=(-9,)),
    PlannedColumn("job", "nominal", categories=("clerk", "café", "vet"), pair_categories=1),
    PlannedColumn("day", "date", "2024-01-01", "2024-12-31", False, ("2024-06-01",)),
)
PLAN = Plan(PlannedTarget("risk", ("bad", "good")), COLUMNS)
NUMBERS = Plan(PlannedTarget("loss", None, 0, 10), COLUMNS)


def people(n_rows=200, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": np.arange(n_rows) + 1,
            "age": rng.choice([-9, 20, 30, 30.5, 50, 70, 500, np.nan], n_rows),
            "job": rng.choice(["clerk", "café", "vet", "spy", None], n_rows),
            "day": pd.to_datetime(rng.choice(["2024-05-31", "2024-06-01", "2030-01-20"], n_rows)),
            "risk": rng.choice(["bad", "good", "unsure"], n_rows),
            "loss": rng.uniform(-2, 12, n_rows).round(2),
        }
    )


def distance(plan, one, other):
    """In units of the noise, over the most that the accounting allows."""
    noise = deviations(plan, 1.0)
    pairs = zip(one, other, strict=True)
    return math.hypot(*(np.linalg.norm(a - b) / noise[a.ndim - 1] for a, b in pairs))


def test_the_tables_are_those_of_pandas(exact):
    frame = people()
    target, age, job, day, age_by_job, *_ = exact(PLAN, frame)
    assert target.tolist() == frame.risk.value_counts().sort_index().tolist()
    frame = frame[frame.risk != "unsure"].replace({"age": {-9: np.nan}})

    def crossed(*columns):
        return pd.crosstab(frame.risk, list(columns)).to_numpy().tolist()

    ages = pd.cut(frame.age, [-np.inf, 30, 45, 60, np.inf], labels=False).fillna(4)
    jobs = frame.job.map({"clerk": 0, "café": 1, "vet": 2, "spy": 3}).fillna(4)
    assert age.tolist() == crossed(ages)
    assert job.tolist() == crossed(jobs)
    assert day[:, :2].tolist() == crossed(frame.day >= "2024-06-01")
    joined = ages // 2, jobs.map({0: 0, 1: 1, 2: 1, 3: 1, 4: 2})
    assert age_by_job.reshape(2, -1).tolist() == crossed(*joined)


def test_a_number_s_tables_tell_its_mean_and_variance(exact, seeded):
    frame = people(2000)
    counts, shares = seeded(NUMBERS, [frame], 1000)[0].counts(), frame.loss.clip(0, 10) / 10
    assert counts.outcome_totals[1] == pytest.approx(shares.sum(), abs=0.2)
    assert counts.variance == pytest.approx(shares.var(ddof=0), abs=2e-4)


SAVED = {
    "semicolons": lambda f, p: f.to_csv(p, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "windows": lambda f, p: f.to_csv(p, index=False, encoding="cp1252", lineterminator="\r\n"),
    "upper": lambda f, p: p.write_text(f.to_csv(index=False).upper()),
    "title": lambda f, p: p.write_text(f"Loans\n\n{f.to_csv(index=False)}\nSource: the bank\n"),
    "rows.parquet": lambda f, p: f.to_parquet(p),
    "rows.xlsx": lambda f, p: f.to_excel(p, index=False),
}


@pytest.mark.parametrize("plan", [PLAN, NUMBERS])
@pytest.mark.parametrize("name", SAVED)
def test_a_file_counts_as_its_frame_however_it_is_saved(exact, tmp_path, plan, name):
    frame, path = people(), tmp_path / (name if "." in name else "rows.csv")
    SAVED[name](frame, path)
    for own, expected in zip(exact(plan, path)[1:], exact(plan, frame)[1:], strict=True):
        assert own.tolist() == expected.tolist()


def test_polars_and_a_folder_count_as_pandas(exact, tmp_path):
    frame = people().assign(id=lambda rows: rows.id % 70)
    frame[:90].to_csv(tmp_path / "a.csv", index=False)
    frame[90:].to_parquet(tmp_path / "b.parquet")
    for other in (pl.from_pandas(frame), tmp_path):
        assert distance(PLAN, exact(PLAN, other, "id"), exact(PLAN, frame, "id")) == 0


ODD_ROWS = [
    b"0,25,clerk,2024-01-05,bad,0",
    b'0,"1,5",SPY,13/01/2024,good,inf',
    b"0,secret,caf\xe9,01/13/2024,bad,1e999",  # has the whole file read as Windows-1252
    b"Total,12%,,45306,good,$5",
    b"0,1e300",
]


@pytest.mark.parametrize("plan", [PLAN, NUMBERS])
@pytest.mark.parametrize("n_rows", [3, 200, 3000])
@pytest.mark.parametrize("row", ODD_ROWS)
def test_no_row_moves_the_tables_further_than_is_accounted_for(exact, tmp_path, plan, n_rows, row):
    text, path = people(n_rows).to_csv(index=False).encode(), tmp_path / "rows.csv"
    path.write_bytes(text)
    without = exact(plan, path)
    path.write_bytes(text + row + b"\n")
    assert 0 < distance(plan, exact(plan, path), without) <= 1


@pytest.mark.parametrize("plan", [PLAN, NUMBERS])
@pytest.mark.parametrize("n_rows", [1, 3, 500])
def test_nor_does_a_person_of_many_rows(exact, plan, n_rows):
    frame = people()
    same = frame[:1].assign(risk="bad", loss=10).loc[[0] * n_rows]
    ids = np.resize(["P7", "p7", " p7"], n_rows)
    alike, varied = (
        distance(
            plan,
            exact(plan, pd.concat([rows.assign(id=ids), frame]), "id"),
            exact(plan, frame, "id"),
        )
        for rows in (same, people(n_rows, 1))
    )
    assert 0.999 < alike <= 1
    assert varied <= 1


@pytest.mark.parametrize("epsilon", [0.1, 1, 3, 10])
def test_the_noise_meets_the_exact_bound_for_a_gaussian(epsilon):
    def delta(scale, epsilon):  # Balle and Wang 2018, Theorem 8
        ahead, behind = (norm.cdf(side / (2 * scale) - epsilon * scale) for side in (1, -1))
        return ahead - math.exp(epsilon) * behind

    scale = noise_multiplier(epsilon, 1e-6)
    assert delta(scale, epsilon) <= 1e-6 < delta(0.85 * scale, epsilon)
    twice = composed_epsilon([scale, scale], 1e-6)
    assert delta(scale / 2**0.5, twice) <= 1e-6 < delta(scale / 2**0.5, 0.85 * twice)


def test_every_count_gets_fresh_noise_of_the_stated_size(exact, tmp_path):
    frame, errors = people(), [[], [], []]
    tables = exact(PLAN, frame)
    for run in range(150):
        np.random.seed(0)  # noqa: NPY002
        summary = share(PLAN, frame, ledger=tmp_path / str(run))
        for table, own in zip(summary.tables, tables, strict=True):
            errors[own.ndim - 1].append((table.counts - own).ravel())
    assert np.ptp([each[0] for each in errors[0]]) > 0
    for own, stated in zip(errors, summary.noise, strict=True):
        own = np.concatenate(own) / stated
        assert abs(own.mean()) < 6 / len(own) ** 0.5
        assert abs(own.std() - 1) < 6 / (2 * len(own)) ** 0.5


def test_only_the_counts_depend_on_the_rows(tmp_path):
    documents = []
    for name, frame in {"none": people(0), "many": people(5000)}.items():
        frame.to_csv(path := tmp_path / f"{name}.csv", index=False)
        documents.append(document := json.loads(share(PLAN, path).dumps()))
        del document["site"], document["checksum"]
        for table in document["tables"]:
            table["counts"] = np.shape(table["counts"])
    assert documents[0] == documents[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("7,41,SECRET,2024-01-05,bad\n8,42,SECRET,2024-01-05,good\n", "no column 'age'"),
        ("age,job,day,risk\n" + "41,vet,,bad\n" * 9 + "41,SECRET,,bad,SECRET\n", "Line 11 has 5"),
        ("age;job;day;risk\n1,234;SECRET;;bad\n", "--decimal"),
        ("age,job,day,risk\n41,SECRET,01/02/2024,bad\n", "--date-order"),
        ("age,job,day,risk,age\n41,SECRET,,bad,5\n", "Two columns are named 'age'"),
    ],
)
def test_a_refusal_names_its_cause_and_no_cell_and_spends_nothing(tmp_path, text, cause):
    (path := tmp_path / "rows.csv").write_text(text)
    with pytest.raises(ValueError, match=cause) as caught:
        share(PLAN, path)
    assert not any(cell in str(caught.value) for cell in ("SECRET", "1,234", "01/02"))
    assert not (tmp_path / "skswarm-ledger.json").exists()


def test_a_fault_of_the_whole_file_keeps_its_cause(tmp_path):
    (path := tmp_path / "rows.csv.gz").write_text("age,job,day,risk\n")
    with pytest.raises(ValueError, match=r"^rows\.csv\.gz: This is not a whole gzip file\."):
        share(PLAN, path)


def test_the_ledger_knows_a_table_by_its_name_or_its_bytes(tmp_path):
    seeds = count()

    def written(name):
        people(20, next(seeds)).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    first = share(PLAN, north := written("north.csv"), epsilon=2)
    (copy := tmp_path / "copy.csv").write_bytes(north.read_bytes())
    for again in (copy, written("north.csv"), written("North.csv.gz"), tmp_path):
        with pytest.raises(ValueError, match="past the budget of 2"):
            share(NUMBERS, again, epsilon=0.01)
    assert share(PLAN, written("south.csv")).site != first.site
    assert share(PLAN, north, epsilon=2, budget=3).site == first.site  # together they are 2.9
    with pytest.raises(ValueError, match="past the budget of 3"):
        share(PLAN, north, epsilon=1)


def test_every_entry_of_a_named_ledger_counts_and_a_damaged_one_stops_all(tmp_path):
    ledger = tmp_path / "ledger.json"
    with pytest.raises(ValueError, match="Name a ledger"):
        share(PLAN, people())
    with pytest.raises(ValueError, match="more than the budget"):
        share(PLAN, people(), epsilon=2, budget=1, ledger=ledger)
    share(PLAN, people(), ledger=ledger)
    with pytest.raises(ValueError, match="past the budget of 1"):
        share(PLAN, people(seed=1), ledger=ledger)
    ledger.write_text("")
    with pytest.raises(ValueError, match=r"ledger\.json is damaged"):
        share(PLAN, people(), ledger=ledger)


@pytest.mark.parametrize("name", ["epsilon", "delta", "budget"])
@pytest.mark.parametrize("value", [0, -1, math.inf, math.nan])
def test_privacy_out_of_range_is_refused(tmp_path, name, value):
    with pytest.raises(ValueError, match=f"{name} must be from"):
        share(PLAN, people(), ledger=tmp_path / "ledger", **{name: value})


def test_a_drafted_plan_and_a_summary_open_as_they_were_saved(tmp_path):
    frame = people().assign(job=lambda rows: rows.job.replace("spy", 'a "[\n, ]'))
    plan = make_plan(frame[["age", "job", "day"]], frame.risk)
    plan.save(tmp_path / "plan.json")
    assert Plan.load(tmp_path / "plan.json") == plan
    summary = share(plan, frame, ledger=tmp_path / "ledger")
    summary.save(tmp_path / "north.json")
    assert Summary.load(tmp_path / "north.json").dumps() == summary.dumps()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[30, 45, 60]", "[45, 30]", "in 'age', its cuts must rise"),
        ("[30, 45, 60]", "[30, 60]", "'pair_cuts' must be one of"),
        ("[30, 45, 60]", "[30, 45, 99]", "between 'low' and 'high'"),
        ("[30, 45, 60]", '["30", 45]', "without quotes"),
        ("[30, 45, 60]", "[NaN, 45]", "finite"),
        ('"2024-06-01"', '"June"', "in 'day'"),
        ('"vet"', '"clerk"', "distinct"),
        ('"job"', '"risk"', "a name of its own"),
        ('"pair_categories"', '"code"', "unknown field"),
        ('["bad", "good"]', '["bad"]', "2 or more"),
        ('"format_version": 1', '"format_version": 2', "newer"),
        ("pooling plan", "model", "It is a scikit-swarm model"),
        ("}\n ]", "},\n ]", "not valid JSON"),
    ],
)
def test_a_wrong_edit_of_a_plan_is_named(tmp_path, old, new, message):
    assert old in PLAN.dumps()
    (path := tmp_path / "plan.json").write_text(PLAN.dumps().replace(old, new))
    with pytest.raises(ValueError, match=rf"plan\.json.*{message}"):
        Plan.load(path)
