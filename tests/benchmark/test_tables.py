import gzip

import numpy as np
import pandas as pd
import pytest

from smoothbook.benchmark import TableTask, load_results, sweep
from smoothbook.benchmark._command_line import main
from smoothbook.benchmark._folder import read_folder
from smoothbook.benchmark._sized import SIZED, count_tests
from smoothbook.tables import Columns

TEXT = "dose,town,target\n" + "0.5,Zürich,ill\n1.25,Leeds,well\n,Leeds,well\n2.5,Zürich,ill\n" * 15


def read(folder, content, **dialect):
    (folder / "trial.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    X, y = read_folder(folder, "target", **dialect)["trial"]
    return X.assign(target=y).reset_index(drop=True)


@pytest.mark.parametrize(
    ("content", "dialect"),
    [
        (TEXT, {}),
        ("\ufeff" + TEXT.replace("\n", "\r\n"), {}),
        (TEXT.replace(",", " , ").replace("\n , ", "\n,").replace("5 ,", "5,"), {}),
        (TEXT.replace("\n", ",\n") + ",,,\n\n", {}),
        (TEXT.replace("\n,", "\nn/a,"), {}),
        (TEXT.replace(",", ";").replace(".", ","), {"sep": ";", "decimal": ","}),
        (TEXT.encode("cp1252"), {"encoding": "cp1252"}),
    ],
    ids=["plain", "windows", "padded", "empty edges", "n/a", "european", "cp1252"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content, dialect):
    table = read(tmp_path, content, **dialect)
    assert table.shape == (60, 3)
    columns, matrix = Columns.learn(table)
    np.testing.assert_array_equal(matrix[:4, 0], [0.5, 1.25, np.nan, 2.5])
    assert columns.summary()["values"].tolist()[1:] == ["Leeds, Zürich", "ill, well"]


def test_a_saved_index_is_dropped_for_every_learner(tmp_path):
    with pytest.warns(UserWarning, match="'Unnamed: 0' is left out"):
        table = read(tmp_path, read(tmp_path, TEXT).to_csv())
    assert list(table) == ["dose", "town", "target"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.replace(",", ";"), "--separator"),
        ("A title\n" + TEXT, "first line must be the header"),
        (TEXT.replace("target", "outcome"), "--label"),
        (TEXT.encode("cp1252"), "--encoding"),
        (TEXT + "#DIV/0!,Leeds,ill\n", "'dose' looks numeric .* '#DIV/0!'"),
        (TEXT + "inf,Leeds,ill\n", "'dose' holds infinity"),
        (TEXT + '"1,5",Leeds,ill\n', "--decimal"),
        (TEXT + "1,Leeds,\n", "row 61 .* has no 'target'"),
        (TEXT + "1,Leeds,ill,extra\n", "line 62"),
        (TEXT + TEXT, "repeats the header"),
        (TEXT.replace("town", "target"), "two columns are named 'target'"),
        (TEXT[:17], "it has 0 rows"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=rf"trial\.csv.*{message}"):
        read(tmp_path, content)


def test_labels_that_look_alike_get_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="'ill', 'Ill'"):
        read(tmp_path, TEXT + "1,Leeds,Ill\n")


def test_the_command_records_resumes_and_reruns_one_learner(tmp_path, capsys):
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
@pytest.mark.parametrize(
    ("learner", "library"),
    [("top-down tree", None), ("lasso", None), ("LightGBM", "lightgbm"), ("FIGS", "imodels")],
)
def test_a_learner_keeps_to_its_number_of_tests(learner, library, regression):
    pytest.importorskip(library or "numpy")
    X = np.random.default_rng(0).integers(2, size=(300, 8))
    score = X @ 0.7 ** np.arange(8)
    limit, model = next(SIZED[learner](regression))
    task = TableTask(X, score if regression else score > 1.5)
    row = sweep(task, model, seeds=1, measures={"tests": count_tests}).loc[0]
    assert limit == "4 tests"
    assert 1 <= row["tests"] <= 4
    assert row["error"] < (0.5 if regression else 0.3)


def test_an_interaction_has_a_test_for_each_bit():
    X = np.random.default_rng(0).choice([-1, 1], (300, 8))
    _, model = next(SIZED["interaction learner"](False))
    assert count_tests(model.fit(X, X[:, :3].prod(axis=1))) == 3
