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
from smoothbook.trees._criteria import SQUARED_ERROR, TIE, Labels
from smoothbook.trees._presort import RANK_SHIFT, ROW_MASK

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
    centre = np.zeros(n_sums)
    mean_square = 0.0
    for k in range(n_sums):
        centre[k] = 0.0 if is_real and k == 1 else total[k] / leaf.weight
        mean_square += centre[k] * centre[k]
    # For each level: Σ w·u and Σ w·u·r², where u is the weight of one observation and r a residual.
    own = np.zeros((n_levels, 2))
    level, n_observed = 0, 0.0
    for position in range(len(entries)):
        level += entries[position] >> RANK_SHIFT != entries[max(position - 1, 0)] >> RANK_SHIFT
        row = entries[position] & ROW_MASK
        y, share = labels.y[row], labels.weight[row] / leaf.weight
        square = (y - leaf.centre) ** 2 if is_real else 1 - 2 * centre[int(y)] + mean_square
        own[level, 0] += share * share / labels.n_observed[row]
        own[level, 1] += share * share / labels.n_observed[row] * square
        n_observed += labels.n_observed[row]

    best, best_between, best_size = 0.0, 1.0, 0.0
    for size in _POOLED_BELOW:
        between = by_chance = variance = 0.0
        for level in range(n_levels):
            weight = table[level, n_sums] / leaf.weight
            if weight * weight > size * own[level, 0]:
                for k in range(n_sums):
                    between += (table[level, k] / leaf.weight - weight * centre[k]) ** 2 / weight
                alone = own[level, 1] / weight
                by_chance += alone
                variance += 2 * alone * alone * max(1 - own[level, 0] / (weight * weight), 0.0)
        surplus = between * (1 - TIE) - by_chance - _STANDARD_ERRORS * math.sqrt(variance)
        if surplus > 0 and surplus >= best * (1 - TIE):
            best, best_between, best_size = surplus, between, size

    n_groups, pool = 0, -1
    for level in range(n_levels):
        is_thin = (table[level, n_sums] / leaf.weight) ** 2 < best_size * own[level, 0]
        if is_thin and pool < 0:
            pool = n_groups
        group[level] = pool if is_thin else n_groups
        n_groups += group[level] == n_groups
    if best == 0 and n_observed < _WELL_FILLED * n_levels:
        return NOT_ALLOWED
    return best / best_between
