"""Fit a polynomial's coefficients to a convex loss, adding the sets that its gradient points to."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from smoothbook._support import TooLargeError
from smoothbook.bits import row_blocks
from smoothbook.fourier import BitSet, noise_threshold
from smoothbook.rivals import group_rows
from smoothbook.targets import ProductDistribution

# From labels and the polynomial's values to each row's loss, and its residual: minus the slope.
Loss: TypeAlias = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
MAX_DESIGN_CELLS = 2**27
_MOST_STEPS = 300


class Design:
    """The values of z_S on a sample. Rows that agree on the label and on every S are held once."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, distribution: ProductDistribution, sets: list[BitSet]
    ) -> None:
        self._X, self._distribution, self.sets = X, distribution, sets
        bits = sorted(set().union(*sets))
        first, self._group = group_rows(np.column_stack([X[:, bits], y]))
        if len(sets) * len(first) > MAX_DESIGN_CELLS:
            raise TooLargeError(
                f"{len(sets):,} terms on {len(first):,} distinct rows need "
                f"{len(sets) * len(first):.2g} values; the limit is {MAX_DESIGN_CELLS:.2g} (1 GB). "
                "Lower max_terms or max_degree, or use fewer examples."
            )
        self.labels = y[first].astype(np.float64)
        self.shares = np.bincount(self._group) / len(y)
        mu, sigma = distribution.mu, distribution.sigma
        z = {bit: (X[first, bit] - mu[bit]) / sigma[bit] for bit in bits}
        self.features = np.ones((len(sets), len(first)))
        for row, S in zip(self.features, sets, strict=True):
            for bit in S:
                row *= z[bit]

    def minimise(self, loss: Loss, start: np.ndarray, tolerance: float) -> np.ndarray:
        """Lower the mean loss until no set's coefficient in the residual is above `tolerance`."""

        def objective(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            losses, residuals = loss(self.labels, coefficients @ self.features)
            return float(self.shares @ losses), -self.features @ (self.shares * residuals)

        options = {"gtol": tolerance, "ftol": 0, "maxiter": _MOST_STEPS}
        return minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x

    def find_additions(
        self, residuals: np.ndarray, usable: np.ndarray, max_degree: int, tolerance: float
    ) -> list[BitSet]:
        """List the new sets, one bit away, where the residual stands out; the clearest first.

        A coefficient must pass both `tolerance` and its own sampling noise, which falls as the fit
        improves. So later rounds see sets that were too faint for the labels themselves to show.
        """
        m, n = self._X.shape
        totals = np.zeros((len(residuals), n))
        for rows in row_blocks(m, n):
            group = self._group[rows]
            shape = (len(residuals), len(group))
            members = sparse.csc_array(
                (np.ones(len(group)), group, np.arange(len(group) + 1)), shape
            )
            totals += members @ self._X[rows]
        mu, sigma, shares = self._distribution.mu, self._distribution.sigma, self.shares[:, None]
        # Each group's part of the sample means of residual·z_i and of its square.
        first = residuals[:, None] * (totals / m - shares * mu) / sigma
        second = residuals[:, None] ** 2 * (shares * (1 + mu**2) - 2 * mu * totals / m) / sigma**2
        sizes = np.abs(self.features @ first)
        blocks = row_blocks(len(residuals), len(self.sets))
        variances = sum(self.features[:, rows] ** 2 @ second[rows] for rows in blocks) / m
        scores = np.zeros_like(sizes)
        np.divide(sizes**2, variances, out=scores, where=usable & (sizes > tolerance))
        parents, bits = np.nonzero(scores > noise_threshold(scores.size, m=1) ** 2)
        order = np.argsort(-scores[parents, bits], kind="stable")
        found = (
            tuple(sorted({*self.sets[parent], bit}))
            for parent, bit in zip(parents[order].tolist(), bits[order].tolist(), strict=True)
        )
        known = set(self.sets)
        return [S for S in dict.fromkeys(found) if S not in known and len(S) <= max_degree]
