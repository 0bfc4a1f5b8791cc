"""How far a new target may fall from its prediction, judged by leaving out each training row."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from smoothbook.interactions import solvers
from smoothbook.interactions.objective import Link, Model, Objective

_MOST_KEPT = 20_000
_ROWS_IN_TAILS = 10  # A stretch of scores gets its own quantiles if they leave so many outside.
_MOST_STRETCHES = 8
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class Residuals:
    """Residuals in the order of their scores, each divided by the spread near its score."""

    scores: np.ndarray
    scaled: np.ndarray
    knots: np.ndarray
    log_spreads: np.ndarray

    @classmethod
    def of(
        cls,
        objective: Objective,
        model: Model,
        link: Link,
        fitted: np.ndarray,
        held_out: np.ndarray,
    ) -> Self:
        """Measure a link on scores that did not see their rows, given the core `model`."""
        is_known = ~np.isnan(held_out)
        # Held-out scores would sort rows of equal fitted score by their own residuals.
        score, weights = fitted[is_known], objective.loss.weights[is_known]
        residuals = (objective.loss.y - link.held(held_out))[is_known]
        # Leaving a row out does not undo its part in choosing the terms.
        chosen = (objective.settings.freedom_per_term - 1) * (len(model.terms) - 1)
        residuals /= np.sqrt(max(1 - chosen / objective.size, 0.25))
        knots, log_spreads = np.zeros(1), np.zeros(1)
        if np.ndim(model.noise) and np.ptp(score) > 0:
            knots, variances = solvers.local_variance(score, residuals**2, weights)
            log_spreads = np.log(np.maximum(variances, 1e-4 * variances.mean() + 1e-300)) / 2
        # Equal rows come sorted by target, and each stretch of scores needs a fair share of them.
        order = np.lexsort([np.arange(len(score)) * _GOLDEN_RATIO % 1, score])
        # Evenly spaced in weight, so that the kept rows count alike.
        ends, count = weights[order].cumsum(), min(len(score), _MOST_KEPT)
        kept = order[np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])]
        scaled = residuals / np.exp(np.interp(score, knots, log_spreads))
        return cls(score[kept], scaled[kept], knots, log_spreads)

    def reach(self, score: np.ndarray, confidence: float) -> np.ndarray:
        """Return the two ends of the residual's interval at each score, a row for each score."""
        tail, count = (1 - confidence) / 2, len(self.scores)
        if tail * (count + 1) < 1 - 1e-9:
            raise ValueError(
                f"A confidence of {confidence:g} needs at least {1 / tail - 1:.0f} training rows, "
                f"and there were {count}."
            )
        most = _MOST_STRETCHES if len(self.knots) > 1 else 1
        n_parts = int(np.clip(2 * tail * count / _ROWS_IN_TAILS, 1, most))
        centres = [np.median(part) for part in np.array_split(self.scores, n_parts)]
        parts = np.array_split(self.scaled, n_parts)
        ends = np.array([np.quantile(part, [tail, 1 - tail], method="weibull") for part in parts])
        spread = np.exp(np.interp(score, self.knots, self.log_spreads))
        return np.column_stack([spread * np.interp(score, centres, end) for end in ends.T])
