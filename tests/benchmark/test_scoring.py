"""A sweep's score is right, or absent, however a task holds its labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from smoothbook.benchmark import Split, Task, examples_needed, load_sweep, plot_curves, sweep

pytestmark = pytest.mark.filterwarnings("ignore:A column-vector")


@dataclass
class Signs(Task):
    hold: Any = np.asarray
    regression: bool = False
    m: int = 200

    def draw(self, seed):
        X, X_test = np.random.default_rng(seed).normal(size=(2, 700, 1))
        y, y_test = (x[:, 0] if self.regression else (x[:, 0] > 0) * 1 for x in (X, X_test))
        return Split(X[: self.m], y[: self.m], X_test, self.hold(y_test), self.regression)


@pytest.mark.parametrize("hold", [list, pd.Series, pd.DataFrame, lambda y: y[:, None]])
@pytest.mark.parametrize("regression", [False, True])
def test_labels_score_the_same_in_any_container(hold, regression):
    learner = LinearRegression() if regression else DecisionTreeClassifier()
    tasks = {"plain": Signs(regression=regression), "held": Signs(hold, regression)}
    plain, held = sweep(tasks, learner, seeds=1)["error"]
    assert held == plain < 0.05


@pytest.mark.parametrize(
    ("hold", "message"),
    [
        (lambda y: np.append(y[1:], np.nan), "test labels are missing"),
        (lambda y: y.astype(str), "only one is text"),
        (lambda y: np.c_[y, y], "1d array"),
    ],
)
def test_labels_that_cannot_be_scored_fail_with_the_cause(hold, message):
    row = sweep(Signs(hold), DecisionTreeClassifier(), seeds=1).loc[0]
    assert row["status"] == "raised"
    assert message in row["message"]


@pytest.mark.parametrize(("near_crossing", "error"), [(False, 0.05), (True, 0.05), (True, 0.4)])
def test_examples_are_not_counted_for_an_error_that_was_not_searched(near_crossing, error):
    grid, search = {"m": [2, 10, 200]}, {"until_error": 0.3, "near_crossing": near_crossing}
    results = sweep(Signs(), DecisionTreeClassifier(), grid, **search).query("seed > 0")
    assert np.isfinite(examples_needed(results, 0.3)["examples"]).all()
    with pytest.raises(ValueError, match=r"Pass error=0\.3"):
        examples_needed(results, error)


def test_rounding_is_named_as_a_cause_beside_the_learner(tmp_path):
    arguments = {"seeds": 1, "path": tmp_path / "sweep.csv"}
    (error,) = sweep(Signs(m=5), DecisionTreeClassifier(), **arguments)["error"]
    text = arguments["path"].read_text(encoding="utf-8")
    arguments["path"].write_text(text.replace(repr(error), f"{error:.2f}"), encoding="utf-8")
    assert load_sweep(arguments["path"])["error"][0] != error
    with pytest.raises(ValueError, match=r"has been rounded.*DecisionTreeClassifier has changed"):
        sweep(Signs(m=5), DecisionTreeClassifier(), **arguments)


@pytest.mark.parametrize("value", [1, None])
def test_the_selection_that_a_plot_advises_keeps_every_learner(value):
    learners = [DecisionTreeClassifier(), LinearRegression()]
    results = sweep(Signs(), learners, {"m": [20, 80], "max_depth": [1, None]}, seeds=1)
    with pytest.raises(ValueError, match="as in") as refusal:
        plot_curves(results)
    advice = str(refusal.value).partition("as in ")[2].partition(". ")[0]
    chosen = eval(advice, {"results": results, "np": np, "value": value})
    assert chosen["learner"].value_counts().tolist() == [2, 2]


def test_a_class_is_not_taken_for_a_task():
    with pytest.raises(TypeError, match=r"an instance, as Signs\(\)"):
        sweep(Signs, DecisionTreeClassifier())
