"""The two losses. Each takes scores with a line per quadrature node, and a column per row."""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np
from scipy.special import logit

from smoothbook.interactions.objective._link import Link

# Any lower, and on an exact fit rounding would outweigh the penalties.
LEAST_NOISE = 4e-9
Noise: TypeAlias = np.ndarray | float


@dataclass(frozen=True)
class SquaredLoss:
    """Normal noise, for a target scaled to variance 1. `weights` sum to the effective size."""

    y: np.ndarray
    weights: np.ndarray
    precision: ClassVar[float] = 0.25  # Of the prior on a term's effect, near 0.

    def intercept(self) -> float:
        """Return the best constant score."""
        return float(np.average(self.y, weights=self.weights))

    def mean(self, score: np.ndarray, link: Link) -> np.ndarray:
        """Return the expected target."""
        return link.bent(score)[0]

    def deviances(self, score: np.ndarray, link: Link, noise: Noise) -> np.ndarray:
        """Return minus twice the weighted log-likelihood, for noise of the given variance."""
        return self.weights * ((self.y - self.mean(score, link)) ** 2 / noise + np.log(noise))

    def derivatives(
        self, score: np.ndarray, link: Link, noise: Noise, bounding: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return minus half the slope of each deviance, and half its expected curvature."""
        mean, slope = link.bent(score)
        weights = self.weights / noise * slope
        return weights * (self.y - mean), np.broadcast_to(weights * slope, score.shape)


@dataclass(frozen=True)
class ClassLoss:
    """Cross-entropy, for a class coded 1 and the rest coded 0."""

    y: np.ndarray
    weights: np.ndarray
    precision: ClassVar[float] = 0.04

    def intercept(self) -> float:
        """Return about the best constant score."""
        return float(logit((self.weights @ self.y + 0.5) / (self.weights.sum() + 1)))

    def mean(self, score: np.ndarray, link: Link) -> np.ndarray:
        """Return the probability of the class."""
        return link.chances(link.bent(score)[0])[0]

    def deviances(self, score: np.ndarray, link: Link, noise: Noise) -> np.ndarray:
        """Return minus twice the weighted log-likelihood."""
        present, absent, _ = link.chances(link.bent(score)[0])
        return -2 * self.weights * np.log(np.where(self.y > 0, present, absent))

    def derivatives(
        self, score: np.ndarray, link: Link, noise: Noise, bounding: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return minus half the slope of each deviance, and half its expected curvature.

        With `bounding`, they describe the parabola that also meets the loss at the opposite score.
        That one still sees a row that the model is sure of, and has wrong.
        """
        bent, slope = link.bent(score)
        present, absent, steepness = link.chances(bent)
        variance = present * absent
        if bounding:
            steepness = (link.ceiling - link.floor) * _secant(bent)
            variance = _secant(np.log(present / absent))
        weights = self.weights * (slope * steepness / variance)
        return weights * np.where(self.y > 0, absent, -present), weights * (slope * steepness)


def _secant(log_odds: np.ndarray) -> np.ndarray:
    """Return the slope of the logistic's chord from these log-odds to their opposite."""
    size = np.maximum(np.abs(log_odds), 1e-6)
    return np.tanh(size / 2) / (2 * size)


Loss: TypeAlias = SquaredLoss | ClassLoss
