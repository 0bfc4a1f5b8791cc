"""The monotone function between the score and the expected target."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from smoothbook._support import kernel, kernel_input


@dataclass(frozen=True)
class Bend:
    """A rising quadratic spline: its slope is linear between the knots, and constant beyond."""

    knots: np.ndarray
    slopes: np.ndarray
    start: float

    @cached_property
    def heights(self) -> np.ndarray:
        """The value at each knot."""
        rises = np.diff(self.knots) * (self.slopes[1:] + self.slopes[:-1]) / 2
        return self.start + np.append(0, rises.cumsum())

    def __call__(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the value and the slope at each score."""
        values, slopes = np.empty((2, np.size(score)))
        _evaluate(
            self.knots, self.slopes, self.heights, kernel_input(np.ravel(score)), values, slopes
        )
        return values.reshape(np.shape(score)), slopes.reshape(np.shape(score))

    @staticmethod
    def basis(knots: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Return the change in the value at each score (a column) per unit of each knot's slope."""
        return np.array([Bend(knots, slopes, 0.0)(score)[0] for slopes in np.eye(len(knots))])


@dataclass(frozen=True)
class Link:
    """An optional bend. For classes the logistic follows it, and runs from `floor` to `ceiling`.

    `penalty` is what the link adds to the objective, and is 0 for the plain link.
    """

    bend: Bend | None = None
    floor: float = 0.0
    ceiling: float = 1.0
    penalty: float = 0.0
    shift: float = 0.0  # Added to the score first.

    @property
    def has_floor(self) -> bool:
        """Whether the probability of a class stops short of 0 or 1."""
        return self.floor > 0 or self.ceiling < 1

    @property
    def is_plain(self) -> bool:
        """Whether this is the identity, or for classes the logistic."""
        return self.bend is None and not self.has_floor

    def bent(self, score: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """Return the score after the bend, and the slope there."""
        return (score + self.shift, 1.0) if self.bend is None else self.bend(score + self.shift)

    def held(self, score: np.ndarray) -> np.ndarray:
        """Return the score after the bend, which is taken to be flat where no row has been."""
        if self.bend is None:
            return score + self.shift
        return self.bend(np.clip(score + self.shift, *self.bend.knots[[0, -1]]))[0]

    def of_scaled(self, scale: float, shift: float) -> "Link":
        """Return the link that gives at a score what this one gives at scale * score + shift."""
        assert self.bend is not None
        knots, slopes = (self.bend.knots - shift) / scale, self.bend.slopes * scale
        return replace(self, bend=Bend(knots, slopes, self.bend.start))

    def moved(self, distance: float) -> "Link":
        """Return the link for a score to which `distance` has been added."""
        return replace(self, shift=self.shift - distance)

    def chances(self, bent: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the probability of the class and of its absence, and the slope of the first."""
        odds = np.exp(np.clip(bent, -300, 300))
        against = (self.ceiling - self.floor) / (1 + odds)
        towards = odds * against
        return self.floor + towards, 1 - self.ceiling + against, towards / (1 + odds)

    def even_score(self) -> float:
        """Return the score at which a class is as likely as not."""
        bent = float(logit((0.5 - self.floor) / (self.ceiling - self.floor)))
        if self.bend is None:
            return bent
        scores = np.linspace(self.bend.knots[0], self.bend.knots[-1], 4097)
        return float(np.interp(bent, self.bend(scores)[0], scores))


@kernel
def _evaluate(
    knots: np.ndarray,
    slopes: np.ndarray,
    heights: np.ndarray,
    scores: np.ndarray,
    values_out: np.ndarray,
    slopes_out: np.ndarray,
) -> None:
    changes = np.zeros(len(knots))
    for left in range(len(knots) - 1):
        changes[left] = (slopes[left + 1] - slopes[left]) / (knots[left + 1] - knots[left])
    for index in range(len(scores)):
        score, left = scores[index], 0
        for knot in range(1, len(knots)):  # Counting has no branch to mispredict, as bisection has.
            left += knots[knot] < score
        along = score - knots[left]
        slopes_out[index] = slopes[left] + changes[left] * max(along, 0.0)
        values_out[index] = heights[left] + along * (slopes[left] + slopes_out[index]) / 2
