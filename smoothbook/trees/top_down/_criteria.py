"""Impurity: what a set of rows costs as one leaf, computed from a few sums over them.

The sums are the weight of each class or, for real labels, the weight and the weighted sum of the
labels. A loss is the rows' weight times their impurity. Every loss is concave in the sums.
"""

import math
from typing import NamedTuple

import numpy as np

from smoothbook._support import kernel, kernel_input
from smoothbook.tables import unit_of

SQUARED_ERROR, GINI, ENTROPY, KEARNS_MANSOUR, ERROR_RATE = range(5)
CLASS_CRITERIA = {"gini": GINI, "entropy": ENTROPY, "kearns_mansour": KEARNS_MANSOUR}
# Losses that differ by less than this fraction are tied, so that rounding decides nothing.
TIE = 2.0**-40


class Labels(NamedTuple):
    """Labels and weights in the form that the split search reads.

    `y` holds class indices, or real labels divided by `y_unit`. `n_observed` holds the observations
    in each row; if it is empty, no split pays for its levels.
    """

    y: np.ndarray
    weight: np.ndarray
    n_observed: np.ndarray
    criterion: int
    n_sums: int
    unweighted: bool
    y_unit: float

    @classmethod
    def of_classes(
        cls,
        codes: np.ndarray,
        n_classes: int,
        weight: np.ndarray,
        criterion: int,
        counts: np.ndarray | None = None,
    ) -> "Labels":
        """Describe class indices from 0 to `n_classes - 1`."""
        weight, unweighted = _rescale_weights(weight)
        y = kernel_input(codes, np.float64)
        return cls(y, weight, _or_empty(counts), criterion, max(n_classes, 2), unweighted, 1.0)

    @classmethod
    def of_reals(
        cls, y: np.ndarray, weight: np.ndarray, counts: np.ndarray | None = None
    ) -> "Labels":
        """Describe real labels, to be fitted by squared error."""
        weight, unweighted = _rescale_weights(weight)
        y = np.where(weight > 0, y, 0.0)
        unit = unit_of(y)
        y = kernel_input(y / unit)
        return cls(y, weight, _or_empty(counts), SQUARED_ERROR, 2, unweighted, unit)

    def take(self, rows: np.ndarray) -> "Labels":
        """Return the labels of some of the rows."""
        y, weight = kernel_input(self.y[rows]), kernel_input(self.weight[rows])
        n_observed = (
            kernel_input(self.n_observed[rows]) if len(self.n_observed) else self.n_observed
        )
        return self._replace(y=y, weight=weight, n_observed=n_observed)


def _or_empty(counts: np.ndarray | None) -> np.ndarray:
    return kernel_input(() if counts is None else counts, np.float64)


def _rescale_weights(weight: np.ndarray) -> tuple[np.ndarray, bool]:
    largest = weight.max()
    unweighted = bool(np.count_nonzero(weight == largest) == np.count_nonzero(weight != 0))
    unit = largest if unweighted else unit_of(largest)
    return kernel_input(weight if unit == 1 else weight / unit, float), unweighted


@kernel
def pair_loss(criterion: int, a: float, b: float) -> float:
    """Return the loss of two sums: two class weights, or a weight and a sum of labels.

    The squared error leaves out the sum of the labels' squares, which no split changes. Sums
    found by subtraction may round to just below zero, and count as zero.
    """
    if criterion == SQUARED_ERROR:
        return -b * (b / a) if a > 0 else 0.0
    if a <= 0 or b <= 0:
        return 0.0
    if criterion == GINI:
        return 2 * a * (b / (a + b))
    if criterion == ERROR_RATE:
        return min(a, b)
    return _class_loss(criterion, a, b) + _class_loss(criterion, b, a)


@kernel
def _class_loss(criterion: int, own: float, others: float) -> float:
    if own <= 0 or others <= 0:
        return 0.0
    if criterion == GINI:
        return own * (others / (own + others))
    if criterion == ENTROPY:
        return -own * math.log2(max(own / (own + others), 1e-300))
    return math.sqrt(own) * math.sqrt(others)


@kernel
def split_loss(criterion: int, left: np.ndarray, total: np.ndarray) -> float:
    """Return the loss of both sides, when rows with sums `total` send the sums `left` left."""
    if len(total) == 2:
        on_left = pair_loss(criterion, left[0], left[1])
        return on_left + pair_loss(criterion, total[0] - left[0], total[1] - left[1])
    left_weight = right_weight = left_most = right_most = 0.0
    for k in range(len(total)):
        left_weight += left[k]
        right_weight += total[k] - left[k]
        left_most = max(left_most, left[k])
        right_most = max(right_most, total[k] - left[k])
    if criterion == ERROR_RATE:
        return left_weight - left_most + right_weight - right_most
    loss = 0.0
    for k in range(len(total)):
        right = total[k] - left[k]
        loss += _class_loss(criterion, left[k], left_weight - left[k])
        loss += _class_loss(criterion, right, right_weight - right)
    return loss


@kernel
def add_row(sums: np.ndarray, criterion: int, y: float, weight: float, mean: float) -> None:
    """Add one row to `sums`. Real labels are measured from `mean`, so that offsets cancel."""
    if criterion == SQUARED_ERROR:
        sums[0] += weight
        sums[1] += weight * (y - mean)
    else:
        sums[int(y)] += weight
