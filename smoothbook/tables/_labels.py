"""Read what comes beside a table: class labels, real targets and sample weights."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d


def read_classes(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes of `y`, and each row's index into them."""
    labels = _read_vector(y, n_rows)
    if labels.dtype == object:
        kind = pd.api.types.infer_dtype(labels)
        if kind in ("integer", "boolean", "floating", "mixed-integer-float"):
            labels = np.array(labels.tolist())
        elif kind != "string":
            raise ValueError("Unknown label type: y must hold only strings or only numbers.")
    # Hashing finds a few classes among many rows much faster than sorting does.
    classes = np.sort(pd.unique(labels).astype(labels.dtype))
    if classes.dtype.kind == "f":
        _refuse_infinite(classes, "y")
        if type_of_target(classes) == "continuous":
            raise ValueError("Unknown label type: y is continuous, which needs a regressor.")
    if len(classes) <= 2:
        return classes, (labels != classes[0]).view(np.int8)
    return classes, np.searchsorted(classes, labels)


def read_two_classes(y: Any, n_rows: int, learner: object) -> tuple[np.ndarray, np.ndarray]:
    """Return the classes of `y`, and int8 labels: -1 for the first class, +1 for the second."""
    classes, codes = read_classes(y, n_rows)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported by {type(learner).__name__}, but y has "
            f"{len(classes)} classes. Wrap it in sklearn.multiclass.OneVsRestClassifier."
        )
    return classes, 2 * codes - 1


def read_target(y: Any, n_rows: int) -> np.ndarray:
    """Return `y` as finite float64 numbers."""
    values = _read_vector(y, n_rows)
    try:
        target = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers for regression: {error}.") from None
    _refuse_infinite(target, "y")
    return target


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return a new float64 array of one weight per row: finite, nonnegative, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight).astype(np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    _refuse_infinite(weights, "sample_weight")
    if (weights < 0).any():
        row = int(np.argmax(weights < 0))
        raise ValueError(f"sample_weight must not be negative, but row {row} has {weights[row]}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; at least one must be positive.")
    return weights


def _read_vector(y: Any, n_rows: int) -> np.ndarray:
    if y is None:
        raise ValueError("This learner requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if isinstance(y, list | tuple) and values.dtype.kind == "U":
        _refuse_missing(np.array(y, dtype=object))  # NumPy would turn a NaN into the class "nan".
    _refuse_missing(values)
    values = column_or_1d(values, warn=True)
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows} rows but y has {len(values)}: inconsistent lengths.")
    return values


def _refuse_missing(values: np.ndarray) -> None:
    missing = np.atleast_1d(pd.isna(values))
    if missing.any():
        row = int(np.nonzero(missing)[0][0])
        raise ValueError(f"y is missing (NaN) in row {row}. Drop the rows that have no label.")


def _refuse_infinite(values: np.ndarray, name: str) -> None:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} contains NaN or infinity.")
