"""What a split on a column of many levels pays for its freedom.

With a level for every few rows, some division of the levels fits any labels. So a division is
credited only with the part of its gain that rests on agreement between different observations of
one level: a level seen once shows none. Where the rarer levels add nothing to that agreement, they
are kept together as one.
"""

import math
from typing import Any

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.top_down._criteria import SQUARED_ERROR, TIE, Labels
from smoothbook.trees.top_down._presort import RANK_SHIFT, ROW_MASK

_STANDARD_ERRORS = 3.0
_POOLED_BELOW = (0.0, 1.5, 3.5, 7.5, 15.5, 31.5)  # Observations in a level.
# Levels this full, on average, cannot memorise rows. A split that fails to pay is then still made
# as a last resort, as any other split without gain is.
_WELL_FILLED = 20.0
NOT_ALLOWED = -1.0


@kernel
def pool_thin_levels(
    leaf: Any,
    total: np.ndarray,
    entries: np.ndarray,
    labels: Labels,
    table: np.ndarray,
    group: np.ndarray,
) -> float:
    """Return the share of a division's gain to credit, or NOT_ALLOWED; number each level's group.

    `table` has each level's sums and then its weight. The test is an analysis of variance of the
    labels, or of the classes' indicators, whatever the criterion.
    """
    n_levels, n_sums, is_real = len(group), len(total), labels.criterion == SQUARED_ERROR
    centre, mean_square = np.zeros(n_sums), 0.0
    for k in range(n_sums):
        centre[k] = 0.0 if is_real and k == 1 else total[k] / leaf.weight
        mean_square += centre[k] * centre[k]
    # A line for each level, and a last one for the pool. With w a row's share of the weight, u that
    # of one observation in it, and r its residual, a line holds Σ w·r, Σ w, Σ w·u and Σ w·u·r².
    sums = np.zeros((n_levels + 1, n_sums + 3))
    for level in range(n_levels):
        sums[level, -3] = table[level, n_sums] / leaf.weight
        for k in range(n_sums):
            sums[level, k] = table[level, k] / leaf.weight - sums[level, -3] * centre[k]
    level, n_observed = 0, 0.0
    for position in range(len(entries)):
        level += entries[position] >> RANK_SHIFT != entries[max(position - 1, 0)] >> RANK_SHIFT
        row = entries[position] & ROW_MASK
        y, share = labels.y[row], labels.weight[row] / leaf.weight
        square = (y - leaf.centre) ** 2 if is_real else 1 - 2 * centre[int(y)] + mean_square
        sums[level, -2] += share * share / labels.n_observed[row]
        sums[level, -1] += share * share / labels.n_observed[row] * square
        n_observed += labels.n_observed[row]

    best, credit, best_size = 0.0, 0.0, 0.0
    for size in _POOLED_BELOW:
        surplus, between = _agreement(sums, size)
        if surplus > 0 and surplus >= best * (1 - TIE):
            best, credit, best_size = surplus, surplus / between, size

    n_groups, pool = 0, -1
    for level in range(n_levels):
        is_thin = _is_thin(sums[level], best_size)
        if is_thin and pool < 0:
            pool = n_groups
        group[level] = pool if is_thin else n_groups
        n_groups += group[level] == n_groups
    return NOT_ALLOWED if credit == 0 and n_observed < _WELL_FILLED * n_levels else credit


@kernel
def _agreement(sums: np.ndarray, size: float) -> tuple[float, float]:
    """Pool the levels below `size`; return the sum of squares beyond chance, and all of it."""
    pool = sums[-1]
    for k in range(len(pool)):
        pool[k] = 0.0
    between = by_chance = variance = 0.0
    for level in range(len(sums)):
        line = sums[level]
        if level < len(sums) - 1 and _is_thin(line, size):
            for k in range(len(pool)):
                pool[k] += line[k]
        elif line[-2] > 0:
            for k in range(len(pool) - 3):
                between += line[k] * line[k] / line[-3]
            alone = line[-1] / line[-3]  # What its observations add by agreeing with themselves.
            by_chance += alone
            variance += 2 * alone * alone * max(1 - line[-2] / (line[-3] * line[-3]), 0.0)
    return between * (1 - TIE) - by_chance - _STANDARD_ERRORS * math.sqrt(variance), between


@kernel
def _is_thin(line: np.ndarray, size: float) -> bool:
    """Compare a level's effective number of observations with `size`."""
    return line[-3] * line[-3] < size * line[-2]
