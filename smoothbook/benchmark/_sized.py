"""Learners for real tables, each held to a number of tests: the yes-or-no questions in its model.

A tree's tests are its inner nodes, and a term's are its factors; a main effect is one more.
Every learner is offered the same questions, those of `BitEncoder`.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

import smoothbook as sb
from smoothbook.benchmark._entrants import combinations, lightgbm_model
from smoothbook.benchmark._monomial_lasso import MonomialLasso
from smoothbook.benchmark._tuning import Tuned

Sized = Iterator[tuple[str, Any]]
_TESTS = (4, 16, 64)


def _on_bits(estimator: Any, candidates: list[dict[str, Any]], **tuning: Any) -> Pipeline:
    return make_pipeline(sb.BitEncoder(), Tuned(estimator, candidates, **tuning))


def _interactions(regression: bool) -> Sized:
    kind = sb.InteractionRegressor if regression else sb.InteractionClassifier
    for terms in (2, 8):
        yield f"{terms} terms", kind(max_terms=terms, weak_terms=False)
    yield "none", kind()


def _tree(regression: bool) -> Sized:
    kind = sb.TopDownTreeRegressor if regression else sb.TopDownTreeClassifier
    criteria = ["squared_error"] if regression else ["gini", "entropy"]
    sizes: dict[str, list[int | None]] = {f"{tests} tests": [tests + 1] for tests in _TESTS}
    for limit, leaves in {**sizes, "none": [None, 128, 32, 8]}.items():
        shapes = combinations(min_samples_leaf=[1, 5], criterion=criteria, max_leaf_nodes=leaves)
        yield limit, _on_bits(kind(), shapes, rows=0, fewest_fits=16, regression=regression)


def _graph(regression: bool) -> Sized:
    kind = sb.DecisionGraphRegressor if regression else sb.DecisionGraphClassifier
    shapes = combinations(tests=["layer", "node"])
    yield "none", _on_bits(kind(), shapes, rows=0, regression=regression)


def _lightgbm(regression: bool) -> Sized:
    model = lightgbm_model(regression, min_child_samples=5)
    for tests in (*_TESTS, 256):
        shapes = [
            {"num_leaves": each + 1, "n_estimators": tests // each, "learning_rate": rate}
            for rate in (1.0, 0.5)
            for each in (1, 4, 16)
            if each <= tests
        ]
        yield (
            f"{tests} tests",
            _on_bits(model, shapes, rows=0, fewest_fits=6, regression=regression),
        )
    shapes = combinations(
        min_child_samples=[5, 20], learning_rate=[0.1, 0.03], num_leaves=[8, 31, 4]
    )
    long = lightgbm_model(regression, n_estimators=400)
    yield "none", _on_bits(long, shapes, rows=100_000, regression=regression)


def _lasso(regression: bool) -> Sized:
    for tests in (*_TESTS, math.inf):
        model = MonomialLasso(max_tests=tests, regression=regression)
        relaxed = [False, True] if tests == math.inf else [True]
        shapes = combinations(relaxed=relaxed, degree=[1, 2, 3])
        limit = "none" if tests == math.inf else f"{tests} tests"
        yield limit, _on_bits(model, shapes, rows=0, fewest_fits=len(shapes), regression=regression)


def _figs(regression: bool) -> Sized:
    from imodels import FIGSClassifier, FIGSRegressor

    model = FIGSRegressor() if regression else FIGSClassifier()
    for tests in _TESTS:
        shapes = [{"max_rules": tests}]
        yield f"{tests} tests", _on_bits(model, shapes, rows=0, regression=regression)


SIZED: dict[str, Callable[[bool], Sized]] = {
    "interaction learner": _interactions,
    "top-down tree": _tree,
    "decision graph": _graph,
    "LightGBM": _lightgbm,
    "lasso": _lasso,
    "FIGS": _figs,
}


def count_tests(fitted: Any, split: Any = None) -> int:
    """Count the tests in a model of `SIZED`, each as often as it appears."""
    if not isinstance(fitted, Pipeline):
        return sum(score.n_tests for score in fitted._scores)
    model = fitted[-1].model_
    if isinstance(model, MonomialLasso):
        return model.n_tests_
    if hasattr(model, "booster_"):
        return int(model.booster_.feature_importance("split").sum())
    if hasattr(model, "complexity_"):
        return model.complexity_
    return (model.graph_ if hasattr(model, "graph_") else model.tree_).n_tests
