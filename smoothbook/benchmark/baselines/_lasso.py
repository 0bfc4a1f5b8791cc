"""The lasso on products of columns."""

import itertools
import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Lasso, LassoCV, LinearRegression
from sklearn.preprocessing import StandardScaler

from smoothbook.benchmark.baselines._monomial_lasso import MonomialLasso
from smoothbook.benchmark.baselines._sizes import TEST_LIMITS, Sized, on_encoded_bits
from smoothbook.benchmark.baselines._tuning import N_FOLDS, Tuned, combinations

NAME = "lasso"


class PairLasso(RegressorMixin, BaseEstimator):
    """The lasso on the products of pairs of columns, beside main effects that have no penalty.

    Its penalty is the largest within one standard error of the best in cross-validation, which
    keeps far fewer false pairs than the best one does.
    """

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit, and report the pairs that have a weight."""
        self.scaler_ = StandardScaler().fit(X)
        self.pairs_ = list(itertools.combinations(range(X.shape[1]), 2))
        products = self._products(X)
        apart, left = (one - LinearRegression().fit(X, one).predict(X) for one in (products, y))
        path = LassoCV(cv=N_FOLDS).fit(apart, left)
        errors = path.mse_path_.mean(axis=1)
        slack = path.mse_path_[errors.argmin()].std(ddof=1) / math.sqrt(N_FOLDS)
        self.weights_ = (
            Lasso(path.alphas_[errors <= errors.min() + slack].max()).fit(apart, left).coef_
        )
        self.weights_[np.abs(self.weights_) < 1e-9 * left.std()] = 0
        self.mains_ = LinearRegression().fit(X, y - products @ self.weights_)
        self.reported_ = list(itertools.compress(self.pairs_, self.weights_))
        # If it keeps none, the next pair to enter is the one most correlated with the residual.
        self.first_ = self.pairs_[
            np.abs(self.weights_ if self.reported_ else left @ apart).argmax()
        ]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict the target."""
        return self.mains_.predict(X) + self._products(X) @ self.weights_

    def _products(self, X: np.ndarray) -> np.ndarray:
        return self.scaler_.transform(X)[:, self.pairs_].prod(axis=2)


def for_bits() -> Tuned:
    candidates = [
        *combinations(relaxed=[True, False], degree=[3, 1]),
        *combinations(relaxed=[True, False], degree=[2]),
    ]
    return Tuned(MonomialLasso(), candidates, rows=24_000, fewest_fits=4)


def by_size(regression: bool) -> Sized:
    for tests in (*TEST_LIMITS, math.inf):
        model = MonomialLasso(max_tests=tests, regression=regression)
        relaxed = [False, True] if tests == math.inf else [True]
        shapes = combinations(relaxed=relaxed, degree=[1, 2, 3])
        limit = "none" if tests == math.inf else f"{tests} tests"
        tuning = {"rows": 0, "fewest_fits": len(shapes), "regression": regression}
        yield limit, on_encoded_bits(model, shapes, **tuning)


def for_finding(regression: bool) -> Any:
    return PairLasso()
