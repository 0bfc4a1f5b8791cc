"""Read the weights of rows and of classes, and say how much evidence weighted rows hold."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.special import xlogy

from smoothbook._support import check_real

ClassWeight: TypeAlias = Mapping[Any, float] | Literal["balanced"] | None
_SCANT_SIZE, _SCANT_SHARE = 60, 0.05


def unit_of(values: np.ndarray) -> float:
    """Return a power of two near the largest magnitude.

    Dividing by it is exact, and keeps sums and squares clear of overflow and underflow.
    """
    return math.ldexp(0.5, math.frexp(max(values.max(), -values.min()))[1])


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return a new float64 array of one weight per row: finite, nonnegative, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight).astype(np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if not np.isfinite(weights).all():
        raise ValueError("sample_weight contains NaN or infinity.")
    if (weights < 0).any():
        row = int(np.argmax(weights < 0))
        raise ValueError(f"sample_weight must not be negative, but row {row} has {weights[row]}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be positive.")
    return weights


def weigh_classes(
    weights: np.ndarray, class_weight: ClassWeight, classes: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """Multiply each row's weight by that of its class. Only the ratios of the results matter."""
    if class_weight is None:
        return weights
    weights = weights / unit_of(weights)
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(codes, weights)
        return weights / np.where(totals > 0, totals, 1)[codes]
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, got {class_weight!r}.")
    labels = classes.tolist()
    # A class may be absent from a fold. Beside a class that has no weight, it is a misspelling.
    if not set(labels) <= set(class_weight) and not set(class_weight) <= set(labels):
        raise ValueError(f"class_weight names {list(class_weight)}, but y holds {labels}.")
    factors = np.array(
        [
            check_real(f"class_weight[{label!r}]", class_weight.get(label, 1), 0, np.inf, "[)")
            for label in labels
        ]
    )
    weights = weights * (factors / unit_of(factors))[codes]
    if not weights.any():
        raise ValueError("class_weight leaves no row with a positive weight.")
    return weights


def effective_weights(
    weights: np.ndarray, counts: np.ndarray, labels: np.ndarray, n_classes: int
) -> np.ndarray:
    """Scale the weights to sum to the effective sample size. Row i is `counts[i]` observations.

    Kish's size, (Σw)² / Σw², is right for a mean. A test weighs each row by its squared residual
    too, and is less sure than that when the heavy rows are of a rare class. The least size holds.
    """
    weights = weights / weights.max()
    each = weights / counts
    if np.ptp(each) <= 1e-12 * each.max():
        return counts
    squares = weights * each
    sums = [(squares.sum(), weights.sum())]
    if n_classes:
        by_class = [np.bincount(labels, part, n_classes) for part in (squares, weights)]
        share = by_class[1] / weights.sum()
        spread = [own * (1 - share) ** 2 + (own.sum() - own) * share**2 for own in by_class]
        sums += zip(*spread, strict=True)
        # Nor may a run of rows from one class look less likely under the weights than it is.
        seen = np.bincount(labels, counts, n_classes)
        surprises = -xlogy(by_class[1], share), -xlogy(seen, seen / seen.sum())
        sums += zip(*surprises, strict=True)
    else:
        scaled = labels / unit_of(labels)
        deviations = (scaled - np.average(scaled, weights=weights)) ** 2
        sums.append((squares @ deviations, weights @ deviations))
    return weights / max(top / bottom for top, bottom in sums if bottom > 0)


def warn_of_scant_evidence(n_rows: int, effective_size: float) -> None:
    """Explain why a large table may give an empty model."""
    if effective_size < min(_SCANT_SIZE, _SCANT_SHARE * n_rows):
        warnings.warn(
            f"These {n_rows:,} rows hold the evidence of about {effective_size:.0f}, so the model "
            "may find little. Either a few rows carry most of the weight, as those of a very rare "
            "class do when classes are balanced, or most rows are copies. If repeated rows are "
            "independent observations, pass counts=True.",
            stacklevel=2,
        )
