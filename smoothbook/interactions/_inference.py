"""Intervals for terms that were fixed before the rows were seen."""

import numpy as np
import pandas as pd
from scipy import stats

from smoothbook.interactions._losses import LogisticLoss, Loss

_TINY = 1e-10


def estimate_effects(values: np.ndarray, loss: Loss) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficient of each line of `values`, and its standard error.

    The errors are the sandwich kind (HC3), which needs neither a true model nor constant noise.
    A logistic fit has Firth's correction, which keeps it finite when a rule is never wrong.
    A coefficient that these rows cannot tell from a mix of the others is NaN.
    """
    eigenvalues, directions = np.linalg.eigh(values @ values.T)
    visible = directions[:, eigenvalues > _TINY * eigenvalues[-1]]
    is_estimable = (visible**2).sum(axis=1) > 1 - 1e-6
    design = values.T @ visible
    is_logistic = isinstance(loss, LogisticLoss)
    coefficients = np.zeros(design.shape[1])
    for _ in range(200):
        score = design @ coefficients
        curvature, mean = np.maximum(loss.curvature(score), _TINY), loss.mean(score)
        influence = design @ np.linalg.inv((design.T * curvature) @ design)
        leverage = curvature * (influence * design).sum(axis=1)
        firth = is_logistic * loss.dispersion(score, 1) * leverage * (0.5 - mean)
        step = (loss.pull(score) + firth) @ influence
        largest_change = np.abs(design @ step).max()
        coefficients += step / max(1.0, is_logistic * largest_change / 3)
        if largest_change < 1e-7:
            break
    influence = influence @ visible.T
    variance = (loss.pull(score) / np.maximum(1 - leverage, _TINY)) ** 2 @ influence**2
    # The sandwich collapses where the few rows of a term happen to agree; the model's does not.
    variance = np.maximum(variance, loss.dispersion(score, 1) * curvature @ influence**2)
    unknown = np.where(is_estimable, 0, np.nan)
    return visible @ coefficients + unknown, np.sqrt(variance) + unknown


def add_intervals(table: pd.DataFrame, freedom: int, confidence: float) -> pd.DataFrame:
    """Add interval ends and p-values to a table of effects and their standard errors."""
    effect, error = table["effect"].to_numpy(), table["std_error"].to_numpy()
    reach = stats.t.ppf((1 + confidence) / 2, freedom) * error
    p_values = 2 * stats.t.sf(np.abs(effect) / error, freedom)
    order = np.argsort(p_values)
    holm = np.empty(len(order))
    holm[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return table.assign(
        low=effect - reach, high=effect + reach, p_value=p_values, p_holm=np.minimum(holm, 1)
    )
