"""The optimal trees of pystreed."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from smoothbook._support import TooLargeError
from smoothbook.benchmark.baselines._tuning import Tuned

NAME = "optimal tree"
# Rows × bits^depth: depth 4 on 50 bits up to 8,000 rows, some seconds a fit.
_MOST_WORK = 5e10


class OptimalTree(BaseEstimator):
    """The most accurate tree of a given depth, less a penalty for each test.

    pystreed's own time limit would make the result depend on the machine, so size is limited.
    """

    def __init__(self, max_depth: int = 3, penalty: float = 0.0) -> None:
        self.max_depth = max_depth
        self.penalty = penalty

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Solve exactly, or refuse."""
        from pystreed import STreeDClassifier

        m, n = X.shape
        if m * n**self.max_depth > _MOST_WORK:
            raise TooLargeError(
                f"{m:,} rows × {n}^{self.max_depth} tests is over {_MOST_WORK:.0e}."
            )
        self.solver_ = STreeDClassifier(
            "cost-complex-accuracy", max_depth=self.max_depth, cost_complexity=self.penalty
        ).fit(X.astype(np.int32), y.astype(np.int32))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict the class numbers."""
        return self.solver_.predict(X.astype(np.int32))


def for_bits() -> Tuned:
    import pystreed  # noqa: F401  If it is missing, say so now and not in every row.

    shapes = [(4, 0.002), (3, 0.002), (2, 0.002), (4, 0.01)]
    candidates = [{"max_depth": depth, "penalty": penalty} for depth, penalty in shapes]
    return Tuned(OptimalTree(), candidates, rows=11_000)
