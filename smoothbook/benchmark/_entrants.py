"""The learners of the races on synthetic targets, with the settings that each may choose from.

Candidates are listed with the most promising first, as judged on seeds that no race uses. Each
peer's allowance of work gives it about as long as `InteractionClassifier` takes on a typical
target. Outside libraries are imported only when their learner is asked for.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import smoothbook as sb
from smoothbook.benchmark._monomial_lasso import MonomialLasso
from smoothbook.benchmark._tuning import Tuned

# Rows × bits^depth: depth 4 on 50 bits up to 8,000 rows, some seconds a fit.
MOST_TREE_WORK = 5e10


class OptimalTree(BaseEstimator):
    """pystreed's most accurate tree of a given depth, less a price for each test.

    Its own time limit would make the result depend on the machine, so size is limited instead.
    """

    def __init__(
        self, max_depth: int = 3, price: float = 0.0, max_work: float = MOST_TREE_WORK
    ) -> None:
        self.max_depth = max_depth
        self.price = price
        self.max_work = max_work

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Solve exactly, or refuse."""
        from pystreed import STreeDClassifier

        m, n = X.shape
        if m * n**self.max_depth > self.max_work:
            raise sb.TooLargeError(
                f"{m:,} rows × {n}^{self.max_depth} tests is over {self.max_work:.0e}."
            )
        self.solver_ = STreeDClassifier(
            "cost-complex-accuracy", max_depth=self.max_depth, cost_complexity=self.price
        ).fit(X.astype(np.int32), y.astype(np.int32))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict the class numbers."""
        return self.solver_.predict(X.astype(np.int32))


def combinations(**values: list[Any]) -> list[dict[str, Any]]:
    """List every way to give each name one of its values, the last name varying fastest."""
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]


def lightgbm_model(regression: bool = False, **settings: Any) -> Any:
    """Return a quiet LightGBM whose result does not depend on its own timing of the machine."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMRegressor if regression else LGBMClassifier
    return kind(n_jobs=1, verbose=-1, deterministic=True, force_row_wise=True, **settings)


def _lightgbm() -> Tuned:
    shapes = [
        *[(16, 0.1, 2), (8, 0.1, 5), (6, 0.3, 5), (2, 0.3, 5), (31, 0.1, 20)],
        *[(12, 0.3, 2), (24, 0.05, 2), (4, 0.3, 2), (12, 0.03, 2), (8, 0.6, 5)],
    ]
    names = ("num_leaves", "learning_rate", "min_child_samples")
    candidates = [dict(zip(names, shape, strict=True)) for shape in shapes]
    return Tuned(lightgbm_model(n_estimators=600), candidates, rows=34_000, fewest_fits=4)


def _optimal_tree() -> Tuned:
    shapes = [(4, 0.002), (3, 0.002), (2, 0.002), (4, 0.01)]
    candidates = [{"max_depth": depth, "price": price} for depth, price in shapes]
    return Tuned(OptimalTree(), candidates, rows=11_000)


def deep_optimal_tree() -> Tuned:
    """Return the optimal tree of depth 5, with no limit on its work: too slow to tune or race."""
    return Tuned(OptimalTree(5, price=0.002, max_work=math.inf), [{}], rows=0)


def _figs() -> Tuned:
    from imodels import FIGSClassifier

    return Tuned(FIGSClassifier(), combinations(max_rules=[48, 24, 64, 12, 6]), rows=5000)


def _lasso() -> Tuned:
    candidates = [
        *combinations(relaxed=[True, False], degree=[3, 1]),
        *combinations(relaxed=[True, False], degree=[2]),
    ]
    return Tuned(MonomialLasso(), candidates, rows=24_000, fewest_fits=4)


def _forest() -> Tuned:
    candidates = combinations(min_samples_leaf=[3, 1, 10], max_features=[1.0, 0.4, "sqrt"])
    return Tuned(RandomForestClassifier(100), candidates, rows=14_000)


def _boosted(kind: Any, tree: Any, rows: int) -> Tuned:
    shapes = [(16, 0.2, 100), (2, 1.0, 200), (8, 0.5, 100), (32, 0.1, 100)]
    candidates = [
        {"estimator": tree(max_leaf_nodes=leaves), "learning_rate": rate, "n_estimators": rounds}
        for leaves, rate, rounds in shapes
    ]
    return Tuned(kind(), candidates, rows)


def _single_tree(kind: Any, rows: int) -> Tuned:
    candidates = combinations(
        min_samples_leaf=[1, 3, 6, 12],
        criterion=["gini", "entropy"],
        max_leaf_nodes=[64, 16, 256, 32, 128, 8, 512],
    )
    return Tuned(kind(), candidates, rows)


PEERS: dict[str, Callable[[], Any]] = {
    "LightGBM": _lightgbm,
    "optimal tree": _optimal_tree,
    "lasso": _lasso,
    "FIGS": _figs,
    "random forest": _forest,
    "scikit-learn AdaBoost": lambda: _boosted(AdaBoostClassifier, DecisionTreeClassifier, 7000),
    "scikit-learn tree": lambda: _single_tree(DecisionTreeClassifier, 800_000),
}
OURS: dict[str, Callable[[], Any]] = {
    "InteractionClassifier": sb.InteractionClassifier,
    "Algorithm L": sb.AlgorithmL,
    "top-down tree": lambda: _single_tree(sb.TopDownTreeClassifier, 100_000),
    "AdaBoost": lambda: _boosted(sb.AdaBoost, sb.TopDownTreeClassifier, 6000),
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
ENTRANTS = OURS | PEERS
