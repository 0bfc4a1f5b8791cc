"""What the search minimises: the loss of the leaves, plus a cost for each.

The loss of a set of rows is ``scale * (base - gain)``. The base is a sum over the rows, which no
test changes, and the gain is a function of a few other sums, here called planes:

=========  ==========================  ================  =========================  =====
kind       planes                      gain              base                       scale
=========  ==========================  ================  =========================  =====
SIGNED     d, one class less the other |d|               weight                     1/2
CLASSES    each class's weight         the largest       weight                     1
REALS      weight w, and sum of y, s   s² / w            sum of y²                  1
=========  ==========================  ================  =========================  =====

Where leaves have a least size, one more plane counts the rows. Every term of a plane is a whole
multiple of one unit, so sums are exact: a sibling found by subtraction has no rounding error.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from smoothbook._support import inlined_kernel, kernel, kernel_input, lanes
from smoothbook.tables import unit_of
from smoothbook.trees.top_down import TIE

SIGNED, CLASSES, REALS = range(3)
_EXACT_BITS = 51


class Goal(NamedTuple):
    """Labels, whole-number weights, and penalties in the units of the weighted loss.

    `y` holds class indices, or real labels if `n_classes` is 0. `like` has the dtype of the planes.
    `level_cost` is charged for each nat that names a division of a column with many levels.
    """

    y: np.ndarray
    weight: np.ndarray
    like: np.ndarray
    n_classes: int
    leaf_cost: float = 0.0
    level_cost: float = 0.0

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray, n_classes: int) -> "Goal":
        """Describe rows of positive weight. Real labels must be of a size that can be squared."""
        dtype: Any = np.float64
        if weight.min() == weight.max():
            weight = np.ones(len(y))
            if n_classes:
                dtype = np.int16 if len(y) <= np.iinfo(np.int16).max else np.int32
        else:
            weight = weight / unit_of(weight)
            weight = np.maximum(np.rint(weight * (2.0**_EXACT_BITS / unit_of(weight.sum()))), 1)
        return cls(kernel_input(y, np.float64), kernel_input(weight), np.empty(0, dtype), n_classes)


class Summands(NamedTuple):
    """What each row of a subproblem adds to the planes.

    A row adds `values[0]` to the plane of its `label`, or to the only plane if SIGNED. For REALS it
    adds `values[0]` and `values[1]` to the two planes, and its label is 0.
    `stake` is the most that the row can add to the loss of any tree. Costs within `slack` are tied.
    """

    kind: int
    n_labels: int
    n_planes: int
    min_rows: int
    label: np.ndarray
    values: np.ndarray
    base: np.ndarray
    stake: np.ndarray
    scale: float
    leaf_loss: float
    slack: float


@kernel
def leaf_loss(
    y: np.ndarray, weight: np.ndarray, n_classes: int, rows: np.ndarray, sums: np.ndarray
) -> float:
    """Return the loss of a leaf. Fill `sums` with class weights, or weight and mean."""
    for k in range(len(sums)):
        sums[k] = 0.0
    total = 0.0
    if n_classes:
        most = 0.0
        for row in rows:
            sums[int(y[row])] += weight[row]
        for k in range(len(sums)):
            total, most = total + sums[k], max(most, sums[k])
        return total - most
    first, excess, squares = y[rows[0]], 0.0, 0.0
    for row in rows:
        total += weight[row]
        excess += weight[row] * (y[row] - first)
    mean = first + excess / total
    for row in rows:
        squares += weight[row] * (y[row] - mean) * (y[row] - mean)
    sums[0], sums[1] = total, mean
    return squares


@kernel
def summands_of(goal: Goal, rows: np.ndarray, min_rows: int) -> Summands:
    """Number the classes that are present, or measure real labels from their own mean."""
    y, weight, m = goal.y, goal.weight, len(rows)
    sums = np.empty(max(goal.n_classes, 2))
    loss = leaf_loss(y, weight, goal.n_classes, rows, sums)
    label, values = np.empty(m, np.int32), np.empty((2, m), goal.like.dtype)
    base = stake = np.empty(m)
    if goal.n_classes:
        number, n_labels = np.empty(len(sums), np.int32), 0
        for k in range(len(sums)):
            number[k] = n_labels
            n_labels += sums[k] > 0
        n_labels = max(n_labels, 2)
        kind = SIGNED if n_labels == 2 and min_rows == 1 else CLASSES
        n_planes = 1 if kind == SIGNED else n_labels
        for i in range(m):
            label[i], base[i] = number[int(y[rows[i]])], weight[rows[i]]
            values[0, i] = base[i] * (1 - 2 * label[i]) if kind == SIGNED else base[i]
    else:
        kind, n_labels, n_planes, stake = REALS, 2, 2, np.empty(m)
        mean, low, high, size = sums[1], np.inf, -np.inf, 0.0
        for row in rows:
            low, high = min(low, y[row]), max(high, y[row])
            size += weight[row] * abs(y[row] - mean)
        unit = max(math.ldexp(1.0, math.frexp(size)[1] - _EXACT_BITS), 1e-300)
        for i in range(m):
            w, value = weight[rows[i]], y[rows[i]]
            label[i], base[i] = 0, w * (value - mean) * (value - mean)
            values[0, i], values[1, i] = w, np.rint(w * (value - mean) / unit) * unit
            stake[i] = w * max(value - low, high - value) * max(value - low, high - value)
    n_planes += min_rows > 1
    scale, slack = 0.5 if kind == SIGNED else 1.0, TIE * (loss + goal.leaf_cost)
    return Summands(
        kind, n_labels, n_planes, min_rows, label, values, base, stake, scale, loss, slack
    )


@inlined_kernel
def split_gains(
    sums: np.ndarray, step: int, at: tuple[int, int, int, int], shape: tuple[int, int, Any]
) -> tuple[Any, Any]:
    """Return the gain of a second test on each side of 32 first tests; 0 where a leaf is too small.

    Planes lie `step` apart in `sums`. `at` says where a plane has the lanes of the rows that both
    tests send left, the lanes of the first tests' left rows, the sum of the second test's, and the
    total. `shape` is the kind, the number of labels, and the least size of a leaf.
    """
    kind, n_labels, min_rows = shape
    zero = lanes.full(sums, 0)
    a, b, c, d = _quadrants(sums, 0, at)
    if kind == SIGNED:
        left = lanes.larger(a, zero - a) + lanes.larger(b, zero - b)
        return left, lanes.larger(c, zero - c) + lanes.larger(d, zero - d)
    if isinstance(sums[0], float) and kind == REALS:
        a, b, c, d = lanes.larger(a, 1), lanes.larger(b, 1), lanes.larger(c, 1), lanes.larger(d, 1)
        p, q, r, s = _quadrants(sums, step, at)
        left, right = (p * p * b + q * q * a) / (a * b), (r * r * d + s * s * c) / (c * d)
    else:
        for plane in range(1, n_labels):
            p, q, r, s = _quadrants(sums, plane * step, at)
            a, b = lanes.larger(a, p), lanes.larger(b, q)
            c, d = lanes.larger(c, r), lanes.larger(d, s)
        left, right = a + b, c + d
    if min_rows > 1:
        a, b, c, d = _quadrants(sums, n_labels * step, at)
        left = lanes.where(lanes.smaller(a, b) >= min_rows, left, zero)
        right = lanes.where(lanes.smaller(c, d) >= min_rows, right, zero)
    return left, right


@inlined_kernel
def signed_split_gain(high: Any, low: Any, total: Any) -> Any:
    """Return the most that |d| + |total - d| reaches, given the extremes of d."""
    return lanes.larger(high - (total - high), (total - low) - low)


@inlined_kernel
def _quadrants(sums: np.ndarray, plane: int, at: tuple[int, int, int, int]) -> Any:
    both, first = lanes.load(sums, plane + at[0]), lanes.load(sums, plane + at[1])
    second_only = lanes.full(sums, sums[np.uint64(plane + at[2])]) - both
    not_first = lanes.full(sums, sums[np.uint64(plane + at[3])]) - first
    return both, first - both, second_only, not_first - second_only
