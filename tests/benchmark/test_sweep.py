import random
import time
from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import smoothbook as sb
from smoothbook._support import interruptibly
from smoothbook.benchmark import (
    FamilyTask,
    Split,
    TableTask,
    TargetTask,
    Task,
    examples_needed,
    plot_curves,
    sweep,
)

TASKS = {
    "tree": FamilyTask("tree", 3, n=12, c=0.3, noise=0.1, m_test=500),
    "own": TargetTask(lambda X: X[:, 0] * X[:, 1], n=12, c=0.3, m_test=500),
}
LEARNERS = {
    "forest": make_pipeline(FunctionTransformer(lambda X: -X), RandomForestClassifier(3)),
    "L": sb.AlgorithmL(),
    "broken": DecisionTreeClassifier(max_depth=-1),
}
GRID = {"m": [60, 200]}


def outcomes(results):
    return results.drop(columns="seconds")


@pytest.fixture(scope="module")
def local():
    return sweep(TASKS, LEARNERS, GRID, seeds=2)


def test_a_row_holds_the_error_of_a_fit_made_by_hand(local):
    assert list(local) == ["task", "learner", "m", "seed", "status", "error", "seconds", "message"]
    assert len(local) == 2 * 3 * 2 * 2
    split = FamilyTask("tree", 3, n=12, m=200, c=0.3, noise=0.1, m_test=500).draw(1)
    model = RandomForestClassifier(3, random_state=1).fit(-split.X, split.y)
    row = local.query("task == 'tree' and learner == 'forest' and m == 200 and seed == 1")
    assert row["error"].item() == pytest.approx(1 - model.score(-split.X_test, split.y_test))


def test_order_does_not_matter(local):
    tasks, learners = (dict(reversed(things.items())) for things in (TASKS, LEARNERS))
    backwards = sweep(tasks, learners, {"m": [200, 60]}, seeds=[1, 0])
    pd.testing.assert_frame_equal(outcomes(backwards[::-1]).reset_index(drop=True), outcomes(local))


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_give_the_local_result(local, backend):
    with joblib.parallel_config(backend=backend):
        parallel = sweep(TASKS, LEARNERS, GRID, seeds=2, n_jobs=2)
    pd.testing.assert_frame_equal(outcomes(parallel), outcomes(local))


def test_a_dask_cluster_gives_the_local_result(local, tmp_path):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        local_directory=str(tmp_path),
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        remote = sweep(TASKS, LEARNERS, GRID, seeds=2, path=tmp_path / "sweep.csv")
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(executed.values()) >= len(local)
    pd.testing.assert_frame_equal(outcomes(remote), outcomes(local))


def test_a_learner_that_overwrites_its_input_harms_no_other():
    def wipe(X):
        X[:] = 0
        return X

    X = np.arange(40).reshape(-1, 1)
    vandal = make_pipeline(FunctionTransformer(wipe), DummyClassifier())
    results = sweep(
        TableTask(X, X[:, 0] % 2),
        {"vandal": vandal, "next": DummyClassifier()},
        seeds=1,
        measures={"total": lambda model, split: split.X.sum() + split.X_test.sum()},
    )
    assert results["total"].tolist() == [0, 780]
    assert X.sum() == 780


@pytest.mark.filterwarnings("error")
def test_a_fit_has_one_thread_and_draws_no_warning():
    learners = {
        "linear": make_pipeline(OneHotEncoder(), LogisticRegression()),
        "forest": RandomForestClassifier(3, n_jobs=4),
        "ours": sb.AlgorithmL(n_jobs=-1),
    }
    measures = {"jobs": lambda model, _: joblib.effective_n_jobs(getattr(model, "n_jobs", None))}
    with joblib.parallel_config(backend="threading", n_jobs=2):
        results = sweep(TASKS["own"], learners, seeds=1, measures=measures, n_jobs=1)
    assert results["jobs"].tolist() == [1, 1, 1]


def test_a_learner_that_counts_in_the_type_of_its_labels_does_not_overflow():
    results = sweep(FamilyTask("majority", 3, n=8, m=2000), BernoulliNB(), seeds=1)
    assert results["error"].tolist() == [0]


def test_failures_become_rows(local):
    broken = local[local["learner"] == "broken"]
    assert set(broken["status"]) == {"raised"}
    assert broken["error"].isna().all()
    assert broken["message"].str.contains("max_depth").all()
    failed = sweep(TASKS["tree"], sb.AlgorithmL(threshold=0.001), {"m": [30]}, seeds=1)
    assert failed["status"].item() == "FAIL"


def test_ctrl_c_is_not_a_row():
    class Interrupted(DummyClassifier):
        def fit(self, X, y):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(TASKS, Interrupted())


def test_seconds_leave_out_waiting():
    class Sleepy(DummyClassifier):
        def fit(self, X, y):
            time.sleep(0.3)
            return super().fit(X, y)

    assert 0 <= sweep(TASKS["own"], Sleepy(), seeds=1)["seconds"].item() < 0.25


def test_seconds_count_a_search_that_runs_on_a_helper_thread():
    def work():
        start = time.thread_time()
        while time.thread_time() < start + 0.1:
            pass

    class Searching(DummyClassifier):
        def fit(self, X, y):
            interruptibly(work, lambda: None, lambda: None)
            return super().fit(X, y)

    for n_jobs in (1, 2):
        with joblib.parallel_config(backend="threading"):
            results = sweep(TASKS["own"], Searching(), seeds=2, n_jobs=n_jobs)
        assert results["seconds"].min() >= 0.1


def test_a_setting_goes_only_to_those_that_have_it():
    learners = {"tree": DecisionTreeClassifier(), "constant": DummyClassifier()}
    measures = {"depth": lambda model, split: model.get_depth()}
    results = sweep(TASKS["tree"], learners, {"max_depth": np.array([1, 2])}, 1, measures=measures)
    np.testing.assert_array_equal(results["max_depth"], [1, 2, np.nan])
    np.testing.assert_array_equal(results["depth"], [1, 2, np.nan])
    assert results["status"].tolist() == ["ok"] * 3
    assert results["message"][2].startswith("depth: AttributeError")
    assert learners["tree"].get_params() == DecisionTreeClassifier().get_params()


def test_regression_is_scored_by_r_squared_and_tables_arrive_whole():
    X = pd.DataFrame({"kind": list("abc") * 20})
    task = TableTask(X, X["kind"].map({"a": 0.5, "b": 1, "c": 4}))
    learners = [make_pipeline(OneHotEncoder(), LinearRegression()), DummyRegressor()]
    exact, constant = sweep(task, learners, seeds=1)["error"]
    split = task.draw(0)
    assert exact == pytest.approx(0, abs=1e-9)
    assert 1 - constant == pytest.approx(
        DummyRegressor().fit(split.X, split.y).score(split.X_test, split.y_test)
    )


def test_a_regressor_given_classes_answers_with_the_nearest():
    assert sweep(FamilyTask("majority", 3, n=5), LinearRegression())["error"].max() == 0


def test_until_error_stops_each_series_at_its_first_success():
    learners = {"tree": DecisionTreeClassifier(), "constant": DummyClassifier(), **LEARNERS}
    grid = {"m": [800, 10, 50, 200], "c": [0.1, 0.5]}
    full = sweep(TASKS["own"], learners, grid, seeds=2)
    short = sweep(TASKS["own"], learners, grid, seeds=2, until_error=0.05)
    series = ["learner", "c", "seed"]
    needed, expected = (
        examples_needed(table).set_index(series).sort_index() for table in (short, full)
    )
    assert needed["examples"].to_dict() == expected["examples"].to_dict()
    assert (needed["most_tried"] == needed["examples"].clip(upper=800)).all()
    assert np.isinf(needed.loc[["constant", "broken"], "examples"]).all()
    assert np.isfinite(needed["examples"]["tree"]).all()
    assert len(short) < len(full)


@dataclass(frozen=True)
class Cliff(Task):
    """Its labels can be learned from a number of examples that depends on the seed."""

    m: int = 1

    def draw(self, seed):
        X, is_enough = np.zeros((self.m, 1)), self.m >= [20, 1, 23, 18, 99][seed]
        return Split(X, np.full(self.m, is_enough), X, np.full(self.m, True), False)


def test_a_search_near_the_crossing_finds_it_with_fewer_fits(tmp_path):
    setup = {"grid": {"m": range(1, 33)}, "until_error": 0.05, "path": tmp_path / "sweep.csv"}
    results = sweep(Cliff(), DummyClassifier(), **setup, near_crossing=True)
    assert examples_needed(results).sort_values("seed")["examples"].tolist() == [
        20,
        1,
        23,
        18,
        np.inf,
    ]
    tried = results.groupby("seed")["m"].agg(list)
    assert len(tried[0]) == 5
    assert tried[[2, 3]].tolist() == [[20, 21, 22, 23], [17, 18, 19, 20]]
    assert sweep(Cliff(), DummyClassifier(), **setup, near_crossing=True).equals(results)


def test_a_setting_of_none_keeps_its_rows_and_its_place_in_a_plot():
    grid = {"max_depth": [1, None], "m": [50, 400]}
    needed = examples_needed(sweep(TASKS["own"], DecisionTreeClassifier(), grid, seeds=1))
    assert needed["max_depth"].tolist() == [1, None]
    ax = plot_curves(needed, "max_depth", "examples")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["1", "None"]


def test_a_learner_that_uses_the_global_generators_is_seeded_and_leaves_them_alone():
    measures = {"draw": lambda model, split: np.random.rand() + random.random()}  # noqa: NPY002
    state = random.getstate()
    first, second = (sweep(Cliff(), DummyClassifier(), measures=measures)["draw"] for _ in "12")
    assert first.equals(second)
    assert first.is_unique
    assert random.getstate() == state


def test_a_classifier_is_not_scored_as_a_regressor():
    X = np.arange(260).reshape(-1, 1) % 26
    tasks = {"unsaid": TableTask(X, X[:, 0]), "said": TableTask(X, X[:, 0], regression=False)}
    results = sweep(tasks, DecisionTreeClassifier(), seeds=1)
    assert "regression=False" in results["message"][0]
    assert results["error"][1] == 0


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False)])
def test_the_progress_bar(progress, shown, monkeypatch, capsys):
    monkeypatch.setattr("smoothbook._support._progress.QUIET_SECONDS", 0)
    sweep(TASKS, DummyClassifier(), progress=progress)
    assert ("Sweeping" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tasks": sb.parity([0])}, "Wrap a function in TargetTask"),
        ({"tasks": list(TASKS.values()) * 2}, "share a name"),
        ({"learners": DummyClassifier}, "must be an instance"),
        ({"learners": {}}, "learners is empty"),
        ({"grid": {"depth": [1]}}, "'depth' is not a parameter"),
        ({"grid": {"distribution": [None]}}, "both a task and a learner"),
        ({"grid": {"m": 100}}, r"such as \[100\]"),
        ({"grid": {"m": [5, 5]}}, "appears twice"),
        ({"grid": {"m": [0]}}, "m must be"),
        ({"seeds": 0}, "seeds must be"),
        ({"measures": {"error": len}}, "two columns"),
        ({"until_error": 0.1}, "needs sample sizes"),
    ],
)
def test_bad_arguments_are_refused_before_a_file_is_made(change, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        sweep(**{"tasks": TASKS, "learners": LEARNERS, **change}, path=tmp_path / "sweep.csv")
    assert not list(tmp_path.iterdir())
