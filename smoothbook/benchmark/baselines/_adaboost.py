"""scikit-learn's AdaBoost."""

from typing import Any

from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from smoothbook.benchmark.baselines._tuning import Tuned

NAME = "scikit-learn AdaBoost"


def tuned_booster(kind: Any, tree: Any, rows: int) -> Tuned:
    """Tune a booster of trees, which the book's own is too."""
    shapes = [(16, 0.2, 100), (2, 1.0, 200), (8, 0.5, 100), (32, 0.1, 100)]
    candidates = [
        {"estimator": tree(max_leaf_nodes=leaves), "learning_rate": rate, "n_estimators": rounds}
        for leaves, rate, rounds in shapes
    ]
    return Tuned(kind(), candidates, rows)


def for_bits() -> Tuned:
    return tuned_booster(AdaBoostClassifier, DecisionTreeClassifier, 7000)
