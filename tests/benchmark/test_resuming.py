import csv
import itertools
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import smoothbook as sb
from smoothbook.benchmark import FamilyTask, TableTask, TargetTask, load_sweep, sweep

VERSION_1 = Path(__file__).with_name("sweep_version_1.csv")
TABLE = pd.DataFrame({"a": np.arange(40) % 7, "b": np.arange(40) / 8})
SETUP = {
    "tasks": {
        "tree": FamilyTask("tree", 2, n=8, c=0.3, m_test=200),
        "parity": TargetTask(sb.parity([0, 1]), n=8, m_test=200),
        "table": TableTask(TABLE, ["no", "yes"] * 20),
    },
    "learners": {"small": DecisionTreeClassifier(max_depth=2), "L": sb.AlgorithmL()},
    "grid": {"m": [10, 30]},
    "seeds": 2,
}

SCRIPT = """
import sys
import time
from sklearn.tree import DecisionTreeClassifier
from smoothbook.benchmark import FamilyTask, sweep

STALL_AT = None

class Announcing(DecisionTreeClassifier):
    def fit(self, X, y):
        print(len(X), self.random_state, flush=True)
        if (len(X), self.random_state) == STALL_AT:
            time.sleep(600)
        return super().fit(X, y)

def run(path):
    task = FamilyTask(lambda n, size, rng: lambda X: X[:, size], 2, n=9, noise=0.3)
    return sweep(task, Announcing(), {"m": [10, 20]}, seeds=3, path=path)

if __name__ == "__main__":
    STALL_AT = (20, 1)
    run(sys.argv[1])
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sweep.csv"


def test_a_sweep_locks_its_file_and_resumes_after_a_kill(tmp_path, path, capsys):
    script = tmp_path / "experiment.py"
    script.write_text(SCRIPT)
    with subprocess.Popen([sys.executable, script, path], stdout=subprocess.PIPE, text=True) as job:
        started = [job.stdout.readline().strip() for _ in range(5)]
        with pytest.raises(BlockingIOError, match="Another sweep is running"):
            sweep(**SETUP, path=tmp_path / "." / path.name)
        assert len(load_sweep(path)) == 4
        job.kill()
    assert started == ["10 0", "10 1", "10 2", "20 0", "20 1"]
    saved = load_sweep(path)
    assert len(saved) == 4

    run = runpy.run_path(str(script))["run"]
    resumed = run(path)
    repeated, *new = capsys.readouterr().out.splitlines()
    assert repeated in started[:4]
    assert new == ["20 1", "20 2"]
    pd.testing.assert_frame_equal(resumed[:4], saved)
    pd.testing.assert_frame_equal(resumed, load_sweep(path))
    assert resumed["error"].tolist() == run(None)["error"].tolist()


@pytest.mark.parametrize("lost_bytes", [2, 14, 40])
def test_a_half_written_line_is_run_again(path, lost_bytes):
    first = sweep(**SETUP, path=path)
    path.write_bytes(path.read_bytes()[:-lost_bytes])
    assert len(load_sweep(path)) == len(first) - 1
    second = sweep(**SETUP, path=path)
    pd.testing.assert_frame_equal(second[:-1], first[:-1])
    assert len(path.read_text().splitlines()) == len(first) + 2


def test_a_last_line_that_lacks_only_its_newline_is_kept(path):
    first = sweep(**SETUP, path=path)
    path.write_bytes(path.read_bytes()[:-1])
    pd.testing.assert_frame_equal(load_sweep(path), first)
    assert len(sweep(**{**SETUP, "seeds": 3}, path=path)) == len(load_sweep(path)) == 36


def test_a_version_1_file_loads_resumes_and_grows(path):
    old = load_sweep(VERSION_1)
    as_released = pd.read_csv(VERSION_1, skiprows=1).drop(columns="key").fillna({"message": ""})
    pd.testing.assert_frame_equal(old, as_released)
    assert set(old["status"]) == {"ok", "FAIL", "raised"}
    shutil.copy(VERSION_1, path)
    pd.testing.assert_frame_equal(sweep(**SETUP, path=path), old)
    assert path.read_bytes() == VERSION_1.read_bytes()
    grown = sweep(**{**SETUP, "seeds": 3}, path=path)
    assert path.read_text().startswith("# format: smoothbook.sweep 2\n")
    pd.testing.assert_frame_equal(load_sweep(path)[: len(old)], old)
    pd.testing.assert_frame_equal(sweep(**{**SETUP, "seeds": 3}, path=path), grown)


def test_version_1_spelled_every_value_as_text(path):
    task, steps = SETUP["tasks"]["tree"], [None, np.negative, lambda X: X]
    learners = {"007": make_pipeline(FunctionTransformer(), DecisionTreeClassifier())}
    grid = {"functiontransformer__func": steps, "decisiontreeclassifier__max_features": [3, "sqrt"]}
    table = sweep(task, learners, grid, seeds=1)
    table["functiontransformer__func"] = np.repeat([str(step) for step in steps], 2)
    table["key"] = [f"k{row:016x}" for row in range(6)]
    path.write_text("# format: smoothbook.sweep 1\n" + table.to_csv(index=False))
    assert load_sweep(path).iloc[0, 1:4].tolist() == ["007", None, 3]
    assert sweep(task, learners, grid, seeds=1, path=path)["seconds"].equals(table["seconds"])


@pytest.mark.parametrize(
    ("kind", "name", "thing"),
    [
        ("learners", "small", DummyClassifier()),
        ("learners", "small", DecisionTreeClassifier(max_depth=1)),
        ("tasks", "parity", TargetTask(sb.parity([0, 2]), n=8, m_test=200)),
    ],
)
def test_a_version_1_file_is_refused_if_a_repeated_fit_disagrees(path, kind, name, thing):
    shutil.copy(VERSION_1, path)
    with pytest.raises(ValueError, match=f"the {kind[:-1]} {name},"):
        sweep(**{**SETUP, **changed(kind, name, thing)}, path=path)
    assert path.read_bytes() == VERSION_1.read_bytes()


def test_a_sweep_can_grow(path):
    first = sweep(**SETUP, path=path)
    learners = {"constant": DummyClassifier(), **SETUP["learners"]}
    grown = sweep(SETUP["tasks"], learners, {"m": [10, 20, 30]}, seeds=3, path=path)
    assert len(grown) == len(load_sweep(path)) == 3**4
    assert len(grown.merge(first)) == len(first)


def changed(kind, name, thing):
    return {kind: {**SETUP[kind], name: thing}}


@pytest.mark.parametrize(
    "change",
    [
        changed("tasks", "tree", FamilyTask("tree", 2, n=8, c=0.31, m_test=200)),
        changed("tasks", "parity", TargetTask(sb.parity([0, 2]), n=8, m_test=200)),
        changed("tasks", "table", TableTask(TABLE.replace(0.125, 0.126), ["no", "yes"] * 20)),
        changed("tasks", "table", TableTask(TABLE, ["yes", "no"] * 20)),
        changed("learners", "small", DecisionTreeClassifier(max_depth=3)),
        changed("learners", "small", sb.TopDownTreeClassifier(max_depth=2)),
        {"learners": {"L": sb.AlgorithmL()}},
        {"grid": {"m": [10, 20]}},
        {"grid": {"m": [10, 30], "max_depth": [2]}},
        {"seeds": [1, 2]},
        {"measures": {"one": lambda model, split: 1}},
    ],
)
def test_another_sweeps_file_is_refused_and_left_intact(path, change):
    sweep(**SETUP, path=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="holds a different sweep"):
        sweep(**{**SETUP, **change}, path=path, retry=True)
    assert path.read_bytes() == before


def experiment(source, **changes):
    """Run code as a user's script would, with the sweep's functions reading its globals."""
    scope = {"bit": 0, "columns": 3, "scale": 1, **changes}
    exec(source, scope)
    learner = make_pipeline(FunctionTransformer(scope["select"]), DecisionTreeClassifier())
    task = TargetTask(scope["target"], n=6, m=60, noise=0.2, m_test=300)
    return {"tasks": task, "learners": {"mine": learner}, "measures": {"size": scope["size"]}}


FUNCTIONS = """
def target(X):
    return X[:, bit]
def select(X):
    return X[:, :columns]
def size(model, split):
    return scale * model[-1].get_n_leaves()
"""


@pytest.mark.parametrize(
    ("change", "culprit"),
    [({"bit": 1}, "task TargetTask"), ({"columns": 5}, "learner mine"), ({"scale": 2}, "measure")],
)
def test_a_changed_global_is_refused_by_what_it_changes(path, change, culprit):
    sweep(**experiment(FUNCTIONS), path=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"left as it is: the {culprit}"):
        sweep(**experiment(FUNCTIONS, **change), path=path)
    assert path.read_bytes() == before


def test_code_that_is_written_differently_but_does_the_same_resumes(path):
    first = sweep(**experiment(FUNCTIONS), path=path)
    rewritten = FUNCTIONS.replace("    return", '    "A docstring."\n    return 1 *')
    pd.testing.assert_frame_equal(sweep(**experiment(rewritten), path=path), first)


def test_a_measure_that_never_repeats_does_not_block_a_resume(path):
    clock = itertools.count()
    setup = {**SETUP, "measures": {"time": lambda model, split: next(clock)}, "path": path}
    pd.testing.assert_frame_equal(sweep(**setup), sweep(**setup))


def test_failures_of_a_learner_that_has_been_mended_are_not_returned_again(path):
    sweep(**experiment(FUNCTIONS.replace(":columns", "99")), path=path)
    with pytest.raises(ValueError, match="retry=True"):
        sweep(**experiment(FUNCTIONS), path=path)
    assert set(sweep(**experiment(FUNCTIONS), path=path, retry=True)["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: "a,b\n1,2\n", "not the file of a sweep"),
        (lambda text: "no newline", "not the file of a sweep"),
        (lambda text: text.replace("sweep 1", "sweep 3"), "version 3.*Upgrade"),
        (lambda text: text.replace(",ok,", ",", 1), "damaged at line 3"),
        (lambda text: text.replace(",ok,0.", ",ok,O.", 1), "damaged at line 3"),
        (lambda text: text.replace(",ok,", ",OK,", 1), "damaged at line 3"),
        (lambda text: text + "Total,,,,,4.2,9.1,,\n", "damaged at line 27"),
        (lambda text: text.replace(",key", ""), "lacks the column 'key'"),
        (lambda text: text.replace(",", "|"), "commas, semicolons or tabs"),
        (lambda text: text.replace(",ok,", f",{'k' * 200_000},", 1), "damaged at line 3"),
        (lambda text: text.replace(",ok,", ',"ok,', 1), "damaged at line 3"),
    ],
)
def test_a_foreign_or_damaged_file_is_refused_and_left_intact(path, edit, message):
    text = edit(VERSION_1.read_text())
    path.write_text(text)
    with pytest.raises(ValueError, match=message):
        sweep(**SETUP, path=path)
    assert path.read_text() == text


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(("divider", "mark"), [(",", "."), (";", ","), (";", "."), ("\t", ",")])
@pytest.mark.parametrize("version", [1, 2])
def test_a_file_saved_again_by_a_spreadsheet_opens_and_resumes(
    path, version, divider, mark, quoting
):
    setup = SETUP if version == 1 else {**SETUP, "grid": {"m": [30], "c": [0.0, 0.25]}}
    shutil.copy(VERSION_1, path) if version == 1 else sweep(**setup, path=path)
    expected, rows = load_sweep(path), list(csv.reader(path.read_text().splitlines()))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for row in [*rows, []]:
            cells = [re.sub(r"^(\d+)\.(\d+)$", rf"\1{mark}\2", c.removesuffix(".0")) for c in row]
            padded = cells + [""] * (len(rows[1]) - len(row))
            csv.writer(file, delimiter=divider, quoting=quoting).writerow(padded)
    pd.testing.assert_frame_equal(load_sweep(path), expected)
    pd.testing.assert_frame_equal(sweep(**setup, path=path), expected)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_in_another_encoding_is_refused_with_the_cause(path, encoding):
    path.write_text(VERSION_1.read_text().replace("small", "größe"), encoding=encoding)
    with pytest.raises(ValueError, match="not UTF-8"):
        load_sweep(path)


@pytest.mark.parametrize(
    "values", [[3, 0.5, "sqrt"], [1, 1.0], [None, 2], ["3", 3, "None"], [True, (1, "a")], ["", "-"]]
)
def test_grid_values_come_back_with_their_types(path, values):
    setup = SETUP["tasks"]["tree"], DummyClassifier(), {"constant": values}, 1
    for table in (sweep(*setup, path=path), load_sweep(path), sweep(*setup, path=path)):
        assert list(map(repr, table["constant"])) == list(map(repr, values))


def test_retry_runs_only_the_failures_again(path):
    class Flaky(DummyClassifier):
        failing_seed = 1

        def fit(self, X, y):
            if self.random_state == Flaky.failing_seed:
                raise MemoryError('two\nlines, "quoted"')
            return super().fit(X, y)

    task = SETUP["tasks"]["tree"]
    first = sweep(task, Flaky(), seeds=2, path=path)
    assert first["message"].tolist() == ["", 'MemoryError: two lines, "quoted"']
    Flaky.failing_seed = None
    assert sweep(task, Flaky(), seeds=2, path=path).equals(first)
    assert sweep(task, Flaky(), seeds=2, path=path, retry=True)["status"].tolist() == ["ok", "ok"]


def test_names_come_back_as_typed(path):
    names = ["NA", "007", 'a"b, é', "# x", " <b> ", "=1+1", "'a'", "two\nlines", "", "TRUE"]
    sweep(SETUP["tasks"]["tree"], dict.fromkeys(names, DummyClassifier()), seeds=1, path=path)
    assert load_sweep(path)["learner"].tolist() == names
    cells = pd.read_csv(path, skiprows=1, keep_default_na=False)["learner"]
    assert not cells.str.match(r"[-+=@]|\d+$").any()
