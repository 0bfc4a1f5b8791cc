"""The book's own learners, with the functions that `baselines` describes."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

import smoothbook as sb
from smoothbook.benchmark.baselines import (
    TEST_LIMITS,
    Tuned,
    combinations,
    on_encoded_bits,
    tuned_booster,
    tuned_tree,
)

INTERACTION_LEARNER = "interaction learner"


def interaction_learner(regression: bool, **settings: Any) -> Any:
    """Return the classifier or the regressor."""
    return (sb.InteractionRegressor if regression else sb.InteractionClassifier)(**settings)


class CoreInteractions(BaseEstimator):
    """Reports the learner's core terms on two columns or more. It ranks nothing that it rejects."""

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit the learner, and read its terms."""
        found = self.learner.fit(X, y).terms_.query("core")["variables"]
        self.reported_ = list(dict.fromkeys(tuple(sorted(one)) for one in found if len(one) > 1))
        self.first_ = self.reported_[0] if self.reported_ else None
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict with the learner."""
        return self.learner.predict(X)


def for_finding(regression: bool) -> CoreInteractions:
    """Leave out weak terms to save time, since they never change the core."""
    return CoreInteractions(interaction_learner(regression, weak_terms=False))


def _interactions_by_size(regression: bool) -> Iterator[tuple[str, Any]]:
    for terms in (2, 8):
        yield f"{terms} terms", interaction_learner(regression, max_terms=terms, weak_terms=False)
    yield "none", interaction_learner(regression)


def _tree_by_size(regression: bool) -> Iterator[tuple[str, Any]]:
    kind = sb.TopDownTreeRegressor if regression else sb.TopDownTreeClassifier
    criteria = ["squared_error"] if regression else ["gini", "entropy"]
    sizes: dict[str, list[int | None]] = {f"{tests} tests": [tests + 1] for tests in TEST_LIMITS}
    for limit, leaves in {**sizes, "none": [None, 128, 32, 8]}.items():
        shapes = combinations(min_samples_leaf=[1, 5], criterion=criteria, max_leaf_nodes=leaves)
        yield limit, on_encoded_bits(kind(), shapes, rows=0, fewest_fits=16, regression=regression)


def _graph_by_size(regression: bool) -> Iterator[tuple[str, Any]]:
    kind = sb.DecisionGraphRegressor if regression else sb.DecisionGraphClassifier
    shapes = combinations(tests=["layer", "node"])
    yield "none", on_encoded_bits(kind(), shapes, rows=0, regression=regression)


BY_SIZE = {
    INTERACTION_LEARNER: _interactions_by_size,
    "top-down tree": _tree_by_size,
    "decision graph": _graph_by_size,
}
FOR_BITS: dict[str, Callable[[], Any]] = {
    "InteractionClassifier": sb.InteractionClassifier,
    "OptimalTreeClassifier": lambda: sb.OptimalTreeClassifier(4),
    "Algorithm L": sb.AlgorithmL,
    "top-down tree": lambda: tuned_tree(sb.TopDownTreeClassifier, 100_000),
    "AdaBoost": lambda: tuned_booster(sb.AdaBoost, sb.TopDownTreeClassifier, 6000),
    "boosting tree": lambda: Tuned(
        sb.BoostingTree(), combinations(max_leaf_nodes=[64, 16, 128]), rows=0
    ),
    "decision graph": lambda: Tuned(
        sb.DecisionGraphClassifier(), combinations(tests=["layer", "node"]), rows=0
    ),
    "low-degree algorithm": lambda: Tuned(
        sb.LowDegreeAlgorithm(threshold="noise"), combinations(max_degree=[1, 2, 3, 4]), 0, 4
    ),
    "DNF learner": sb.DNFLearner,
    "agnostic tree learner": sb.AgnosticTreeLearner,
    "Ehrenfeucht-Haussler": lambda: sb.EhrenfeuchtHaussler(max_work=1e9),
    "Gaussian elimination": lambda: sb.GaussianElimination(max_trials=2000),
}
