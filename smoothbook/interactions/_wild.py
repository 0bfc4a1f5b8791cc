"""Find target values so far from the rest that least squares would see nothing else."""

import warnings

import numpy as np

_MOST_SHARE = 0.05
_FEWEST_ROWS = 20
_FAR, _GAP = 10.0, 3.0  # Times the root mean square of the rest, and times the farthest of them.
_FAR_BOTH_WAYS = 5.0  # Trimming two heavy tails leaves the mean where it was, so no gap is needed.
_MOST_NAMED = 10


def far_values(values: np.ndarray) -> np.ndarray:
    """Mark the largest group, of at most one value in 20, that lies far beyond the rest."""
    deviations = values / 2 - np.median(values / 2)
    if len(values) < _FEWEST_ROWS or not deviations.any():
        return np.zeros(len(values), bool)
    order = np.argsort(-np.abs(deviations), kind="stable")
    typical = np.median(np.abs(deviations[deviations != 0]))
    with np.errstate(over="ignore"):
        sizes = np.minimum(np.abs(deviations[order]) / typical, 1e100)
    counts = np.arange(1, int(_MOST_SHARE * len(values)) + 1)
    rest = np.sqrt((sizes[::-1] ** 2).cumsum()[::-1][counts] / (len(values) - counts))
    last, following = sizes[counts - 1], sizes[counts]
    n_high = (deviations[order] > 0).cumsum()[counts - 1]
    is_both_ways = np.minimum(n_high, counts - n_high) >= np.maximum(counts / 3, 2)
    is_both_ways &= (sizes**2).cumsum()[counts - 1] > rest**2 * (len(values) - counts)
    is_apart = (last > _FAR * rest) & (last > _GAP * following)
    is_far = (rest > 0) & (
        is_apart | is_both_ways & (last > _FAR_BOTH_WAYS * rest) & (last > following)
    )
    return np.isin(np.arange(len(values)), order[: counts[is_far].max(initial=0)])


def reined_in(values: np.ndarray, is_far: np.ndarray) -> np.ndarray:
    """Move the far values to just beyond the others, where a rule behind them still shows."""
    low, high = values[~is_far].min(), values[~is_far].max()
    return np.clip(values, low - (high - low), high + (high - low))


def is_explained(values: np.ndarray, is_far: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Mark the values that a fit to `reined_in` values places beyond most others, on their side."""
    low, middle, high = np.quantile(values[~is_far], [0.02, 0.5, 0.98])
    return np.where(values > middle, predicted > high, predicted < low)


def name_wild_rows(given: np.ndarray, wild_values: np.ndarray) -> np.ndarray:
    """Return the positions of the wild values among those given, and warn if there are any."""
    rows = np.flatnonzero(np.isin(given, wild_values))
    if len(rows):
        named = ", ".join(f"row {row} ({given[row]:g})" for row in rows[:_MOST_NAMED])
        more = f" and {len(rows) - _MOST_NAMED} more" if len(rows) > _MOST_NAMED else ""
        warnings.warn(
            f"y is wild in {named}{more}, counting from 0: far from all other values, and not "
            "explained by the columns. Such rows are left out. Correct or drop them to silence "
            "this warning.",
            stacklevel=2,
        )
    return rows
