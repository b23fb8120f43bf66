"""A table, its test table, its rules and its new rows may each be saved in their own way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FAST = "--jobs 1 --set max_iter=2"


@pytest.fixture(autouse=True)
def frame(tmp_path):
    """clean.csv: the label is None for branch 007, or from February on."""
    rng = np.random.default_rng(0)
    days = rng.integers(0, 62, 80)
    frame = pd.DataFrame(
        {
            "branch": rng.choice(["007", "012", "110"], 80),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "pay": rng.normal(2500, 900, 80).round(2),
            "owner": rng.choice(["yes", "no"], 80),
        }
    )
    frame["label"] = np.where((frame.branch == "007") | (days >= 31), "None", "NA")
    frame.to_csv(tmp_path / "clean.csv", index=False)
    (tmp_path / "rules.txt").write_text(
        'IF branch = "007" THEN None\nIF opened >= 2024-02-01 THEN None\nELSE NA\n'
    )
    return frame


def through_a_spreadsheet(frame):
    """As it comes back from a German spreadsheet: without zeros, and with serial dates."""
    changed = frame.assign(
        branch=frame.branch.astype(int),
        opened=(frame.opened - pd.Timestamp("1899-12-30")).dt.days,
        owner=frame.owner.str.upper(),
    )
    rows = changed.rename(columns=str.upper).iloc[:, ::-1].to_csv(sep=";", decimal=",")
    Path("other.csv").write_text(f"Übersicht\n\n{rows}\nQuelle: Büro\n", "cp1252")


@pytest.mark.parametrize(
    "fit",
    [
        "rules clean.csv --target label",
        "rules clean.csv --target pay --score pay.txt",
        "map clean.csv --label label",
        "network clean.csv",
    ],
)
def test_each_model_gives_the_clean_file_s_answers(run, frame, fit):
    Path("pay.txt").write_text("IF opened < 2024-02-01 AND owner = yes THEN 1 ELSE 2")
    run(f"{fit} {'' if '--score' in fit else FAST} -o model.json")
    through_a_spreadsheet(frame)
    clean = run("predict model.json clean.csv").rows
    assert len({str(row) for row in clean}) > 1
    assert run("predict model.json other.csv").rows == clean


def test_labels_and_kept_cells_come_back_as_typed_and_dates_print_as_dates(run, frame):
    assert "2024-02-01" in run("rules clean.csv --target label --score rules.txt -o m.json").out
    rows = run("predict m.json clean.csv --keep branch --keep owner --keep label").rows
    for name, own in (("branch",) * 2, ("owner",) * 2, ("label",) * 2, ("prediction", "label")):
        assert [row[name] for row in rows] == frame[own].tolist()


def test_serial_dates_and_another_letter_case_serve_written_rules(run, frame):
    through_a_spreadsheet(frame)
    Path("tree.txt").write_text(
        "IF opened < 2024-02-01\n|  IF branch = 7 THEN None\n|  ELSE NA\nELSE None"
    )
    Path("list.txt").write_text(
        "```\nIF 'Branch' = 7 THEN None IF opened > 2024-01-31 THEN None\n```"
    )
    for name in ("tree.txt", "list.txt"):
        result = run(f"rules other.csv --target label --date opened --score {name}")
        assert result.figure("Accuracy") == 100
        assert "OPENED" in result.out
    Path("value.txt").write_text("IF owner = YES THEN 2*branch ELSE 0")
    assert "2 * BRANCH" in run("rules other.csv --target pay --score value.txt").out


def test_the_test_table_has_options_of_its_own(run, frame):
    with pd.ExcelWriter("book.xlsx") as book:
        frame[:50].to_excel(book, sheet_name="Old", index=False)
        frame[50:].to_excel(book, sheet_name="New", index=False)
    line = "rules book.xlsx --sheet old --target label --score rules.txt --test"
    result = run(f"{line} book.xlsx --test-option sheet=new")
    assert result.figure("Accuracy") == 100
    assert "the 30 rows" in result.out
    assert "also the training table" not in result.err
    frame.to_excel("later.xlsx", index=False)
    assert "--test-option" in run(f"{line} later.xlsx", fails=True).err
    assert "the 80 rows" in run(f"{line} later.xlsx --test-option sheet=").out
    assert "Did you mean 'sheet'" in run(f"{line} later.xlsx --test-option shet=1", fails=True).err


def test_rows_without_a_target_are_counted_and_placed(run, frame):
    frame.assign(label=frame.label.mask(frame.index.isin([4, 9]))).to_csv("gaps.csv", index=False)
    err = run("rules gaps.csv --target label --score rules.txt").err
    assert "Left out 2 rows of gaps.csv without a target. The first is data row 5." in err


def test_predictions_line_up_with_the_input_or_say_so(run):
    Path("pay.txt").write_text("IF pay > 9 THEN None\nELSE NA\n")
    run("rules clean.csv --target label --score pay.txt -o model.json")
    Path("new.csv").write_text("pay,id\n12,a\n,\n3,b\n")
    for data in ("new.csv", "new*.csv"):
        short = run(f"predict model.json {data}")
        assert len(short.rows) == 2
        assert "no longer lines up with the input. Use --keep" in short.err
        whole = run(f"predict model.json {data} --all-rows")
        assert [row["prediction"] for row in whole.rows] == ["None", "NA", "NA"]
        assert "lines up" not in whole.err
