"""Decide what one column is."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real

import numpy as np
import pandas as pd

from smoothbook.tables._identifiers import row_names, row_numbers
from smoothbook.tables._readings import UNSEEN_LEVEL, Levels, Numbers, Reading, tidy
from smoothbook.tables._text import disguised
from smoothbook.tables._times import DATE_TYPES, DURATION_TYPES, Dates, Durations

_NUMERIC_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def recognise(values: pd.Series, observations_per_row: float = 1.0) -> Reading:
    """Return the reading of a column, or raise an error that names it and the way out."""
    is_categorical = isinstance(values.dtype, pd.CategoricalDtype)
    if is_categorical and values.cat.ordered:
        return Levels(_distinct(values.cat.categories.tolist()), is_ordered=True)
    present = values.dropna() if values.dtype == object else values
    inferred = pd.api.types.infer_dtype(present)
    if inferred == "boolean":
        return Numbers(is_boolean=True)
    if inferred in DATE_TYPES:
        return Dates.of(values)
    if inferred in DURATION_TYPES:
        return Durations.of(values)
    if inferred in _NUMERIC_TYPES:
        return row_numbers(values) or Numbers()
    if not is_categorical and inferred != "string":
        _refuse_other_objects(present)
        if not any(isinstance(value, str) for value in present):
            return Numbers()
    counts = values.value_counts(sort=False)
    counts, unused = counts[counts > 0], counts.index[counts == 0]
    if not is_categorical and (reading := row_numbers(values) or disguised(values, counts)):
        return reading
    if identifier := row_names(len(counts), observations_per_row * counts.sum()):
        return identifier
    found = counts.index.tolist()
    if not (levels := _distinct(found)):
        return Numbers()
    # With no missing value in fit, a new level and a missing one both follow most rows.
    has_missing = counts.sum() < len(values) or any(tidy(value) is None for value in found)
    return Levels(
        # One order, however the table was typed, so that results do not depend on it.
        tuple(sorted(levels, key=lambda v: (0, v) if isinstance(v, Real) else (1, str(v)))),
        unseen=UNSEEN_LEVEL if has_missing else math.nan,
        unused=_distinct(unused.tolist()),
    )


def _distinct(values: Iterable[Hashable]) -> tuple[Hashable, ...]:
    return tuple(level for level in dict.fromkeys(map(tidy, values)) if level is not None)


def _refuse_other_objects(values: pd.Series) -> None:
    for value in values:
        if not isinstance(value, str | Real | np.bool_):
            raise TypeError(
                f"Column {values.name!r} holds a {type(value).__name__}, but each value in the X "
                "argument must be a string, a date or a real number. Convert the column, or drop "
                "it."
            )
