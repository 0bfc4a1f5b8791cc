"""The smooth curves that an ordered column may add to its line."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import BSpline

from smoothbook.interactions.design._atoms import Line

_INTERVALS = 11
_MOST_ROWS = 5000


@dataclass(frozen=True)
class Curves:
    """Splines in a column's line, each with no straight part, and each smaller than the last.

    Equal, independent priors on their coefficients penalise a spline's second differences.
    """

    spline: BSpline

    @classmethod
    def of(cls, line: Line, values: np.ndarray) -> Self:
        """Make the curves, given the line's value on each training row."""
        values = values[:: 1 + len(values) // _MOST_ROWS].astype(np.float64)
        ends = line.ask(np.array([line.low, line.high]))
        if line.few_values:
            knots, degree = line.ask(np.array(line.few_values)), 1
        else:
            knots, degree = spread_knots(np.append(values, ends), _INTERVALS + 1, 0.75), 3
        knots = np.concatenate([knots[:1].repeat(degree), knots, knots[-1:].repeat(degree)])
        identity = np.eye(len(knots) - degree - 1)
        slopes, bends = (np.diff(identity, order, axis=0) for order in (1, 2))
        roughness, shapes = np.linalg.eigh(bends.T @ bends + 0.02 * slopes.T @ slopes)
        shapes = shapes[:, 1:] / np.sqrt(roughness[1:])
        basis = BSpline(knots, shapes, degree)(values)
        straight = np.column_stack([np.ones(len(values)), values])
        level, slope = np.linalg.lstsq(straight, basis)[0]
        # With these as its coefficients, a spline is the line itself.
        centres = np.convolve(knots[1:-1], np.ones(degree) / degree, "valid")
        shapes = shapes - level - np.outer(centres, slope)
        _, sizes, mixes = np.linalg.svd(shapes, full_matrices=False)
        shapes = shapes @ mixes[: len(sizes) - 1].T
        size = np.sqrt((BSpline(knots, shapes, degree)(values) ** 2).mean(axis=0).sum())
        return cls(BSpline(knots, shapes / max(size, 1e-3), degree))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return a line of numbers for each curve, given the values of the column's line."""
        return self.spline(values).T


def spread_knots(values: np.ndarray, count: int, by_rank: float) -> np.ndarray:
    """Space knots evenly in a mix of rank and value, so that neither crowd nor tail lacks any."""
    low, step = values.min(), np.ptp(values) / 2**20  # Values that differ by rounding are one.
    distinct, counts = np.unique(low + step * np.rint((values - low) / step), return_counts=True)
    ranks = counts.cumsum() - counts / 2
    ranks, places = ((part - part[0]) / (part[-1] - part[0]) for part in (ranks, distinct))
    return np.interp(np.linspace(0, 1, count), by_rank * ranks + (1 - by_rank) * places, distinct)
