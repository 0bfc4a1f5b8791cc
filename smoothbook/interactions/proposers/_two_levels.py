"""Read a target as a class, for the searches that count mistakes."""

import numpy as np

from smoothbook.interactions.objective import ClassLoss, Objective

_LEAST_BIMODAL = 0.8  # The share of a real target's variance that its two halves must explain.
_SURE_LOG_ODDS = 2.5


def is_in_upper_half(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Mark the values that are nearer to the largest label than to the smallest."""
    return values > (y.min() + y.max()) / 2


def two_levels(objective: Objective) -> tuple[np.ndarray, np.ndarray] | None:
    """Mark the high rows, and give a score for the low and the high, if two values nearly do."""
    y = objective.loss.y
    is_high = is_in_upper_half(y, y)
    if isinstance(objective.loss, ClassLoss):
        return is_high, np.array([-_SURE_LOG_ODDS, _SURE_LOG_ODDS])
    levels = np.array([y[~is_high].mean(), y[is_high].mean()])
    return (
        (is_high, levels) if levels[is_high.astype(int)].var() > _LEAST_BIMODAL * y.var() else None
    )
