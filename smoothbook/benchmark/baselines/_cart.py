"""scikit-learn's decision tree."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier

from smoothbook.benchmark.baselines._tuning import Tuned, combinations

NAME = "scikit-learn tree"


def tuned_tree(kind: Any, rows: int) -> Tuned:
    """Tune a greedy tree, which the book's own is too."""
    candidates = combinations(
        min_samples_leaf=[1, 3, 6, 12],
        criterion=["gini", "entropy"],
        max_leaf_nodes=[64, 16, 256, 32, 128, 8, 512],
    )
    return Tuned(kind(), candidates, rows)


def for_bits() -> Tuned:
    return tuned_tree(DecisionTreeClassifier, 800_000)
