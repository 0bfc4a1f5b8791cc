"""Choose terms from a pool by adding, swapping and dropping, under a quadratic loss."""

import numpy as np

from smoothbook.interactions._losses import Loss, Model, ridge_of
from smoothbook.interactions._price import Prices
from smoothbook.interactions._sample import Gram

_PATIENCE = 12  # Moves in a row that look good by estimate and fail when tried.
_LEAST_GAIN = 0.05


class Stepwise:
    """The loss as a parabola around `model`, whose terms are the first of the pool."""

    def __init__(
        self,
        pool: np.ndarray,
        gram: Gram,
        prices: Prices,
        loss: Loss,
        model: Model,
        dispersion: float,
        curvature: np.ndarray,
    ) -> None:
        gram.weigh(curvature)
        self._gram, self._prices, self._dispersion = gram, prices, dispersion
        self._ridge = ridge_of(pool, loss, dispersion)
        self._diagonal = gram.diagonal() + self._ridge
        self._current = list(range(len(model.terms)))
        residual = loss.pull(model.score)
        self._gradient = gram.project(residual)
        self._pull = self._gradient + model.coefficients @ gram.rows(self._current)
        self._gain_limit = np.full(len(pool), np.inf)
        if not loss.known_dispersion:
            self._gain_limit = _self_normalised_gains(gram, loss, residual, self._gradient)

    def gains(self) -> np.ndarray:
        """Return what adding each term to the current model would gain, net of its price."""
        return self._additions(self._current)[0] - self._prices.of_adding(self._current)

    def improve(self, chosen: list[int], most_terms: int, most_moves: int, drop: bool) -> list[int]:
        """Make the best move until none helps. Without `drop`, terms are only added."""
        chosen = self._prune(chosen) if drop else chosen
        objective = self._objective(chosen)
        for _ in range(most_moves):
            gains, losses = self._additions(chosen)
            prices = self._prices.of_adding(chosen)
            savings = self._prices.savings(chosen, losses) if drop else np.zeros(len(gains))
            may_grow = (self._gain_limit > prices) & (len(chosen) <= most_terms)
            benefits = np.where(may_grow | (savings > 0), gains - prices + savings, -np.inf)
            benefits[chosen] = -np.inf
            hopeful = np.flatnonzero(benefits > _LEAST_GAIN)
            for term in hopeful[np.argsort(-benefits[hopeful], kind="stable")][:_PATIENCE]:
                trial = [*chosen, int(term)]
                trial = self._prune(trial, spare_last=True) if drop else trial
                trial_objective = self._objective(trial)
                allowed = may_grow[term] or len(trial) <= len(chosen)
                if allowed and trial_objective < objective - _LEAST_GAIN:
                    chosen, objective = trial, trial_objective
                    break
            else:
                break
        return chosen

    def coefficients(self, chosen: list[int]) -> np.ndarray:
        """Return the best coefficients for the chosen terms."""
        return np.linalg.solve(self._block(chosen), self._pull[chosen])

    def drop_margins(self, chosen: list[int]) -> np.ndarray:
        """Return how much the objective would rise without each of the chosen terms."""
        inverse = np.linalg.inv(self._block(chosen))
        losses = (inverse @ self._pull[chosen]) ** 2 / (inverse.diagonal() * self._dispersion)
        return losses - self._prices.refunds(chosen)

    def _block(self, chosen: list[int]) -> np.ndarray:
        return self._gram.block(chosen) + np.diag(self._ridge[chosen])

    def _objective(self, chosen: list[int]) -> float:
        explained = self._pull[chosen] @ self.coefficients(chosen)
        return self._prices.total(chosen) - explained / self._dispersion

    def _additions(self, chosen: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return each term's gain, and what dropping each chosen term would lose after it."""
        rows, inverse = self._gram.rows(chosen), np.linalg.inv(self._block(chosen))
        coefficients = inverse @ self._pull[chosen]
        overlap = inverse @ rows
        novelty = np.maximum(self._diagonal - np.einsum("kc,kc->c", rows, overlap), self._ridge)
        added = (self._pull - coefficients @ rows) / novelty
        losses = (coefficients[:, None] - overlap * added) ** 2
        losses /= (inverse.diagonal()[:, None] + overlap**2 / novelty) * self._dispersion
        return added**2 * novelty / self._dispersion, losses

    def _prune(self, chosen: list[int], spare_last: bool = False) -> list[int]:
        chosen = list(chosen)
        while True:
            margins = self.drop_margins(chosen)[: -1 if spare_last else None]
            if margins.min() >= 0:
                return chosen
            del chosen[int(margins.argmin())]


def _self_normalised_gains(
    gram: Gram, loss: Loss, residual: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """Score each term against the spread of its own examples, so that outliers buy no term."""
    mean = gram.project(loss.weigh(np.ones(len(residual)))) / loss.size
    squares = residual**2
    spread = gram.project(squares, squared=True) - 2 * mean * gram.project(squares)
    return gradient**2 / np.maximum(spread + mean**2 * squares.sum(), 1e-300)
