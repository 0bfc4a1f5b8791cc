"""Estimate the variance of a real target's noise, which may change with the score."""

from dataclasses import replace

import numpy as np

from smoothbook.interactions.design import spread_knots
from smoothbook.interactions.objective import LEAST_NOISE, ClassLoss, Model, Objective

_ROWS_PER_KNOT, _MOST_KNOTS = 100, 8
_LEAST_FREE_SHARE = 0.2
_FLEXIBLE = 0.1  # A mean leverage.


def renoise(objective: Objective, model: Model, may_vary: bool = True) -> Model:
    """Set one variance for all rows, or one that follows the score if that pays."""
    loss, settings = objective.loss, objective.settings
    if isinstance(loss, ClassLoss):
        return model
    left, score, background = objective.size, model.score, model.background
    if background.spread is not None:
        pull, curvature = objective.linearise(model)
        leverage = curvature * background.spread
        # A flexible background puts a row's own residual into its score, so it is taken out. Under
        # a stiff one, that would only sort rows of equal score by their residuals.
        if leverage.sum() > _FLEXIBLE * objective.size:
            score = score - background.spread * pull / np.maximum(1 - leverage, 0.1)
        left -= leverage.sum()
        if remainder := background.remainder:  # Its spread is meant for the noise to be found here.
            left += remainder.spread * curvature.sum() - remainder.leverage * objective.size
        left = max(left, 1.0)
    used = 1 + settings.freedom_per_term * (len(model.terms) - 1)
    squares = (loss.y - loss.mean(model.score, model.link)) ** 2
    squares *= objective.size / max(left - used, _LEAST_FREE_SHARE * left)
    level = max(float(np.average(squares, weights=loss.weights)), LEAST_NOISE)
    even = replace(model, noise=level, noise_penalty=0.0)
    if not may_vary or np.ptp(model.score) < 1e-9 or level == LEAST_NOISE:
        return even
    knots, variances = local_variance(score, squares, loss.weights)
    least = max(settings.least_noise_ratio * level, LEAST_NOISE)
    noise = np.exp(np.interp(score, knots, np.log(np.maximum(variances, least))))
    penalty = settings.link_penalty + settings.freedom_penalty * len(knots)
    gain = loss.weights @ (squares / level - squares / noise + np.log(level / noise))
    return replace(model, noise=noise, noise_penalty=penalty) if gain > penalty else even


def local_variance(
    score: np.ndarray, squares: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return knots along the score, and the mean of the squared residuals near each."""
    count = int(np.clip(weights.sum() / _ROWS_PER_KNOT, 3, _MOST_KNOTS))
    knots = spread_knots(score, count, 0.8)
    nearness = np.array([np.interp(score, knots, peak) for peak in np.eye(count)]) * weights
    is_near = nearness.sum(axis=1) > 0
    return knots[is_near], (nearness @ squares)[is_near] / nearness.sum(axis=1)[is_near]
