"""The exhaustive test of pairs, as a genetic scan makes it."""

import itertools
from typing import Self

import numpy as np
from scipy.stats import chi2
from sklearn.base import BaseEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression

NAME = "pair test"
_LEVEL = 0.05


class PairTest(BaseEstimator):
    """A score test of each product, beside all main effects, with Bonferroni's correction.

    The model is linear for quantities, and logistic for classes 0 and 1.
    """

    def __init__(self, regression: bool = True) -> None:
        self.regression = regression

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit the main effects, and test every pair."""
        m, n = X.shape
        if self.regression:
            self.model_ = LinearRegression().fit(X, y)
            residual = y - self.model_.predict(X)
            variance = np.full(m, residual @ residual / (m - n - 1))
        else:
            self.model_ = LogisticRegression(C=1e6, solver="newton-cholesky").fit(X, y)
            chance = self.model_.predict_proba(X)[:, 1]
            residual, variance = y - chance, chance * (1 - chance)
        pairs = list(itertools.combinations(range(n), 2))
        mains, root = np.column_stack([np.ones(m), X]), np.sqrt(variance)[:, None]
        products = X[:, pairs].prod(axis=2).astype(float)
        products -= mains @ np.linalg.lstsq(root * mains, root * products)[0]
        self.scores_ = (residual @ products) ** 2 / (variance @ products**2 + 1e-12)
        threshold = chi2.isf(_LEVEL / len(pairs), 1)
        self.reported_ = list(itertools.compress(pairs, self.scores_ > threshold))
        self.first_ = pairs[self.scores_.argmax()]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict from the main effects."""
        return self.model_.predict(X)


def for_finding(regression: bool) -> PairTest:
    return PairTest(regression)
