"""A Gaussian process with a length scale for each column.

scikit-learn's holds a matrix of rows by rows for each length scale. This one needs only their
weighted sums, which makes the scales affordable on tables of tens of columns.
"""

from typing import Self

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel

from smoothbook._support import TooLargeError
from smoothbook.benchmark.baselines._encoding import Standardised

NAME = "Gaussian process"
_MOST_ROWS, _MOST_TUNING_ROWS, _MOST_STEPS = 10_000, 1000, 40
_PRIOR_SPREAD = 2.0  # Of each logarithm about its start. It steadies the scales on few rows.


class GaussianProcess(BaseEstimator):
    """A squared-exponential kernel, plus a linear one, plus noise, by marginal likelihood.

    Classes are regressed on as indicators. `logs_` holds the logarithms of the three variances,
    and then those of each column's inverse squared length scale.
    """

    def __init__(self, regression: bool = True) -> None:
        self.regression = regression

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Choose the kernel on the first rows, and condition on all."""
        if len(X) > _MOST_ROWS:
            raise TooLargeError(f"A Gaussian process is limited to {_MOST_ROWS:,} rows.")
        self.encoder_ = Standardised().fit(X)
        self.rows_, n = self.encoder_.transform(X), X.shape[1]
        self.classes_ = None if self.regression else np.unique(y)
        targets = np.asarray(y[:, None] if self.regression else y[:, None] == self.classes_, float)
        self.mean_, self.scale_ = targets.mean(axis=0), targets.std() or 1.0
        targets = (targets - self.mean_) / self.scale_
        start = np.log([1.0, 0.1 / n, 0.1, *[0.5 / n] * n])

        def objective(logs: np.ndarray) -> tuple[float, np.ndarray]:
            value, slope = self.negative_log_likelihood(logs, targets[:_MOST_TUNING_ROWS])
            strain = (logs - start) / _PRIOR_SPREAD
            return value + strain @ strain / 2, slope + strain / _PRIOR_SPREAD

        bounds, options = [(-12, 8)] * len(start), {"maxiter": _MOST_STEPS, "ftol": 1e-5}
        self.logs_ = minimize(objective, start, jac=True, bounds=bounds, options=options).x
        covariance = sum(self._kernels(self.logs_, self.rows_, self.rows_))
        self.weights_ = np.linalg.solve(
            covariance + np.exp(self.logs_[2]) * np.eye(len(X)), targets
        )
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Return the posterior mean, or the class for which it is largest."""
        covariance = sum(self._kernels(self.logs_, self.encoder_.transform(X), self.rows_))
        means = self.mean_ + self.scale_ * (covariance @ self.weights_)
        return means[:, 0] if self.classes_ is None else self.classes_[means.argmax(axis=1)]

    def negative_log_likelihood(
        self, logs: np.ndarray, targets: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Return it, less a constant, and its gradient, for targets of the first rows."""
        (m, k), rows = targets.shape, self.rows_[: len(targets)]
        smooth, linear = self._kernels(logs, rows, rows)
        factor = cho_factor(smooth + linear + np.exp(logs[2]) * np.eye(m))
        inverse = cho_solve(factor, np.eye(m))
        weights = inverse @ targets
        pull = (k * inverse - weights @ weights.T) / 2
        smooth *= pull
        by_line = (rows * (smooth @ rows)).sum(axis=0) - smooth.sum(axis=1) @ rows**2
        by_column = np.exp(logs[3:]) * np.bincount(self.encoder_.owners_, by_line)
        slope = [smooth.sum(), (pull * linear).sum(), np.exp(logs[2]) * pull.trace(), *by_column]
        value = (targets * weights).sum() / 2 + k * np.log(factor[0].diagonal()).sum()
        return value, np.array(slope)

    def _kernels(self, logs: np.ndarray, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
        stretch = np.exp(logs[3:] / 2)[self.encoder_.owners_]
        smooth = rbf_kernel(a * stretch, b * stretch, gamma=0.5)
        return [np.exp(logs[0]) * smooth, np.exp(logs[1]) * (a @ b.T)]


def for_table(regression: bool) -> GaussianProcess:
    return GaussianProcess(regression)
