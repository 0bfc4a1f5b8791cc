import gzip
import re

import numpy as np
import pandas as pd
import pytest

from smoothbook.benchmark import TableTask, load_results, sweep
from smoothbook.benchmark.measurements import main
from smoothbook.benchmark.measurements._folder import read_tasks
from smoothbook.benchmark.measurements._tables import LEARNERS, count_tests
from smoothbook.tables import Columns
from tests.benchmark.libraries import skip_without_library

TEXT = "dose,town,target\n" + "0.5,Zürich,ill\n1.25,Leeds,well\n,Leeds,well\n2.5,Zürich,ill\n" * 15
DOSE = re.compile(r"^[\d.]+", re.MULTILINE)


def task_of(folder, content, **flags):
    (folder / "trial.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tasks(folder, **flags)[0]["trial"]


def read(folder, content, **flags):
    task = task_of(folder, content, **flags)
    return task.X.assign(target=task.y)


COPIES = {
    "plain": (TEXT, {}),
    "windows": ("\ufeff" + TEXT.replace("\n", "\r\n"), {}),
    "padded": (TEXT.replace(",", " , "), {}),
    "quoted": (re.sub(r"[^,\n]+", r'"\g<0>"', TEXT), {}),
    "empty edges": ("\n" + TEXT.replace("\n", ",\n") + ",,,\n\n", {}),
    "capital header": (TEXT.replace("target", "Target"), {}),
    "n/a": (TEXT.replace("\n,", "\nn/a,"), {}),
    "question marks": (TEXT.replace("\n,", "\n?,"), {}),
    "dashes": (TEXT.replace("\n,", "\n-,"), {"missing": ["-"]}),
    "dollars": (DOSE.sub(r"$\g<0>", TEXT), {}),
    "percent": (DOSE.sub(r"\g<0> %", TEXT), {}),
    "tabs": (TEXT.replace(",", "\t"), {"separator": r"\t"}),
    "european": (TEXT.replace(",", ";").replace(".", ","), {"separator": ";", "decimal": ","}),
    "cp1252": (TEXT.encode("cp1252"), {"encoding": "cp1252"}),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, copy):
    content, flags = COPIES[copy]
    table = read(tmp_path, content, **flags)
    assert table.shape == (60, 3)
    columns, matrix = Columns.learn(table)
    np.testing.assert_array_equal(matrix[:4, 0], [0.5, 1.25, np.nan, 2.5])
    assert columns.summary()["values"].tolist()[1:] == ["Leeds, Zürich", "ill, well"]
    if flags:
        with pytest.raises(ValueError, match=rf"trial\.csv.*--{next(iter(flags))}"):
            read(tmp_path, content)


@pytest.mark.parametrize("levels", [("None", "NA"), ("01", "1"), ("null", "mild"), ("<5", "5-9")])
def test_levels_stay_as_they_were_typed(tmp_path, levels):
    content = TEXT.replace("Zürich", levels[0]).replace("Leeds", levels[1])
    table = read(tmp_path, content.replace("ill", levels[0]).replace("well", levels[1]))
    assert tuple(table["town"][:2]) == tuple(table["target"][:2]) == levels


def test_the_flags_settle_what_is_doubtful(tmp_path):
    assert read(tmp_path, TEXT + '"1,250.5",Leeds,ill\n', thousands=",")["dose"][60] == 1250.5
    assert read(tmp_path, TEXT + "high,Leeds,ill\n", text=["dose"])["dose"].nunique() == 4
    for case, n_classes in (("keep", 3), ("ignore", 2)):
        assert read(tmp_path, TEXT + "1,Leeds,Ill\n", case=case)["target"].nunique() == n_classes


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y"])
def test_dates_are_read_in_the_form_that_is_given(tmp_path, form):
    days = pd.Series(pd.date_range("2021-02-01", periods=8).repeat(5)).mask(lambda d: d.index == 7)
    table = pd.DataFrame({"day": days, "target": [0, 1] * 20})
    content = table.to_csv(index=False, date_format=form, na_rep="NA")
    assert read(tmp_path, content, dates=form)["day"].tolist() == days.tolist()
    for flags in ({}, {"dates": "%Y%m%d"}):
        with pytest.raises(ValueError, match=r"'day' holds dates, but line 2 .*--dates"):
            read(tmp_path, content, **flags)


def test_many_whole_labels_must_be_called_classes_or_quantities(tmp_path):
    letters = "x,target\n" + "".join(f"{row % 5},{row % 26}\n" for row in range(260))
    with pytest.raises(ValueError, match="--classes 'trial' or --quantities 'trial'"):
        task_of(tmp_path, letters)
    assert task_of(tmp_path, letters, classes=[]).regression is False
    assert task_of(tmp_path, letters, classes=[], quantities=["trial"]).regression is True
    with pytest.raises(ValueError, match="has no table 'trail'"):
        task_of(tmp_path, letters, classes=["trail"])
    prices = "x,target\n" + "".join(f"{row % 5},{row**2}\n" for row in range(260))
    assert task_of(tmp_path, prices).regression is True


def test_a_saved_index_is_dropped_for_every_learner(tmp_path):
    with pytest.warns(UserWarning, match="'Unnamed: 0' is left out"):
        table = read(tmp_path, read(tmp_path, TEXT).to_csv())
    assert list(table) == ["dose", "town", "target"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A title\n" + TEXT, "first line must be the header"),
        (TEXT.replace("target", "outcome"), "--label"),
        (TEXT + "#DIV/0!,Leeds,ill\n", "'dose' looks numeric, but line 62 has '#DIV/0!'"),
        (TEXT + "inf,Leeds,ill\n", "line 62 has 'inf'"),
        (TEXT + '"1,5",Leeds,ill\n', "--decimal"),
        (TEXT + "15%,Leeds,ill\n", "looks numeric"),
        (DOSE.sub(r"\g<0> mg", TEXT), "looks numeric"),
        (TEXT + "1,Leeds,Ill\n", "--case"),
        (TEXT + "1,Leeds,ill.\n", "look alike"),
        ("A title,,\n" + TEXT, "remove any lines above the header"),
        (TEXT + "1,Leeds,\n", "line 62 has no 'target'"),
        (TEXT + "1,Leeds,ill,extra\n", "line 62 has 4 cells"),
        (TEXT + "1,ill\n", "line 62 has 2 cells"),
        (TEXT + TEXT, "repeats the header"),
        (TEXT.replace("town", "target"), "two columns are named 'target'"),
        (TEXT[:17], "it has 0 rows"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"trial\.csv.*{message}"):
        read(tmp_path, content)


def test_the_command_stores_resumes_and_reruns_one_learner(tmp_path, capsys):
    folder, first, second = tmp_path / "tables", tmp_path / "first.csv", tmp_path / "second.csv"
    folder.mkdir()
    with pytest.raises(SystemExit):
        main(["tables", str(folder)])
    assert "holds no .csv" in capsys.readouterr().err
    (folder / "trial.v2.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    command = ["tables", str(folder), "--seeds", "1", "--journal", str(tmp_path / "journal")]
    for output in (first, second):
        main([*command, "--learners", "top-down tree", "--output", str(output)])
    assert first.read_text(encoding="utf-8") == second.read_text(encoding="utf-8")
    assert str(tmp_path) not in first.read_text(encoding="utf-8")
    main([*command, "--learners", "decision graph", "--base", str(first), "--output", str(second)])
    both = load_results(second)
    pd.testing.assert_frame_equal(both[:4], load_results(first))
    assert both["learner"][4] == "decision graph"
    assert both[["task", "m", "error", "tests"]].drop_duplicates().to_numpy().tolist() == [
        ["trial.v2", 45, 0, 1]
    ]


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("learner", ["top-down tree", "lasso", "LightGBM", "FIGS"])
def test_a_learner_keeps_to_its_number_of_tests(learner, regression):
    skip_without_library(learner)
    X = np.random.default_rng(0).integers(2, size=(300, 8))
    score = X @ 0.7 ** np.arange(8)
    limit, model = next(LEARNERS[learner](regression))
    task = TableTask(X, score if regression else score > 1.5)
    row = sweep(task, model, seeds=1, measures={"tests": count_tests}).loc[0]
    assert limit == "4 tests"
    assert 1 <= row["tests"] <= 4
    assert row["error"] < (0.5 if regression else 0.3)


def test_an_interaction_has_a_test_for_each_bit():
    X = np.random.default_rng(0).choice([-1, 1], (300, 8))
    _, model = next(LEARNERS["interaction learner"](False))
    assert count_tests(model.fit(X, X[:, :3].prod(axis=1))) == 3


@pytest.mark.parametrize("labels", [("0", "1"), ("2.5", "7.25"), ("-3", "8")])
def test_a_line_of_totals_is_not_taken_for_a_row(tmp_path, labels):
    content = TEXT.replace("ill", labels[0]).replace("well", labels[1])
    total = read(tmp_path, content)["target"].astype(float).sum()
    with pytest.raises(ValueError, match="line 62 holds the total"):
        read(tmp_path, content + f"63.75,Total,{total}\n")


def test_signs_that_happen_to_add_up_to_the_last_are_rows(tmp_path):
    content = TEXT.replace("ill", "-1").replace("well", "1") + "0.5,Leeds,1\n" * 2
    assert len(read(tmp_path, content)) == 62
