"""Choose terms from a pool by adding, swapping and dropping, under a quadratic loss."""

from dataclasses import dataclass

import numpy as np

from smoothbook.interactions.objective import Penalties

_PATIENCE = 12  # Moves in a row that look good by estimate and fail when tried.
_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class Stepwise:
    """The objective as a parabola in the effects of a pool, with the background refitted.

    `rows` holds the first rows of its matrix, and only those terms can be chosen. A term may
    lengthen the list only if its entry in `limits` is above its penalty.
    """

    rows: np.ndarray
    diagonal: np.ndarray
    least_novelty: np.ndarray
    pull: np.ndarray
    limits: np.ndarray
    penalties: Penalties

    def benefits(self, chosen: list[int], may_grow: bool, may_drop: bool) -> np.ndarray:
        """Estimate the fall in the objective from adding each term, and any drops that then pay."""
        gains, losses = self.additions(chosen)
        penalties = self.penalties.of_adding(chosen)
        savings = self.penalties.savings(chosen, losses) if may_drop else np.zeros(len(gains))
        is_allowed = (savings > 0) | may_grow & (self.limits > penalties)
        benefits = np.where(is_allowed, gains - penalties + savings, -np.inf)
        benefits[chosen] = -np.inf
        return benefits

    def improve(self, chosen: list[int], most_terms: int, most_moves: int, drop: bool) -> list[int]:
        """Make the best move until none helps. Without `drop`, terms are only added."""
        chosen = self._prune(chosen) if drop else chosen
        objective = self._objective(chosen)
        for _ in range(most_moves):
            has_room = len(chosen) <= most_terms
            benefits = self.benefits(chosen, has_room, drop)
            may_grow = has_room & (self.limits > self.penalties.of_adding(chosen))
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

    def effects(self, chosen: list[int]) -> np.ndarray:
        """Return the best effects for the chosen terms."""
        return np.linalg.solve(self._block(chosen), self.pull[chosen])

    def drop_margins(self, chosen: list[int]) -> np.ndarray:
        """Return how much the objective would rise without each of the chosen terms."""
        inverse = np.linalg.inv(self._block(chosen))
        losses = (inverse @ self.pull[chosen]) ** 2 / inverse.diagonal()
        return losses - self.penalties.refunds(chosen)

    def additions(self, chosen: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return each term's gain, and what dropping each chosen term would lose after it."""
        rows, inverse = self.rows[chosen], np.linalg.inv(self._block(chosen))
        effects, overlap = inverse @ self.pull[chosen], inverse @ rows
        novelty = self.diagonal - np.einsum("kc,kc->c", rows, overlap)
        novelty = np.maximum(novelty, self.least_novelty)
        added = (self.pull - effects @ rows) / novelty
        losses = (effects[:, None] - overlap * added) ** 2
        return added**2 * novelty, losses / (inverse.diagonal()[:, None] + overlap**2 / novelty)

    def _block(self, chosen: list[int]) -> np.ndarray:
        return self.rows[np.ix_(chosen, chosen)]

    def _objective(self, chosen: list[int]) -> float:
        return self.penalties.total(chosen) - self.pull[chosen] @ self.effects(chosen)

    def _prune(self, chosen: list[int], spare_last: bool = False) -> list[int]:
        chosen = list(chosen)
        while True:
            margins = self.drop_margins(chosen)[: -1 if spare_last else None]
            if margins.min() >= 0:
                return chosen
            del chosen[int(margins.argmin())]
