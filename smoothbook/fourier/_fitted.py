"""A fitted model as a function of bits."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from smoothbook.fourier._classifier import PolynomialClassifier, settle_zeros
from smoothbook.tables import Columns, TableLearner


class FittedFunction:
    """Maps rows of ±1 to a regressor's predictions, or to +1 for a classifier's second class.

    Our own learners are shown each bit as `fit` saw it. Others are shown `low` and 1.
    """

    def __init__(self, model: Any, n_bits: int, low: int) -> None:
        check_is_fitted(model)
        self._model, self._low = model, low
        self._classes: Any = getattr(model, "classes_", ())
        if len(self._classes) > 2:
            raise ValueError(f"{type(model).__name__} must be fitted on two classes, not more.")
        self.columns: Columns | None = model._columns if isinstance(model, TableLearner) else None
        self.relevant_bits = tuple(map(int, getattr(model, "relevant_bits_", range(n_bits))))

    def refuse_other_columns(self) -> None:
        """Refuse a model that is known to read more than bits."""
        for bit in self.relevant_bits:
            if self.columns is not None and not self.columns.is_bit[bit]:
                raise ValueError(
                    f"The model reads column {self.columns.names[bit]!r}, which is not a bit. Fit "
                    "it on the bits that smoothbook.BitEncoder makes of the table."
                )

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Evaluate on each row."""
        model, classes = self._model, self._classes
        if isinstance(model, PolynomialClassifier) and len(classes) == 2:
            return np.where(settle_zeros(model.polynomial_(rows)) > 0, 1, -1)
        predicted = model.predict(self._as_in_fit(rows))
        if not len(classes):
            return predicted
        return np.where(predicted == (classes[1] if len(classes) == 2 else 1), 1, -1)

    def _as_in_fit(self, rows: np.ndarray) -> Any:
        X, columns = np.maximum(rows, self._low), self.columns
        if columns is None or len(columns.names) != X.shape[1]:
            names = getattr(self._model, "feature_names_in_", None)
            return X if names is None else pd.DataFrame(X, columns=names)
        if columns.is_signed_bit.all():
            X = np.maximum(rows, columns.ranges.low.astype(np.int8))
            return pd.DataFrame(X, columns=pd.Index(columns.names)) if columns.named else X
        table = pd.DataFrame(X)
        for index, reading in enumerate(columns.readings):
            ends = columns.ranges.low[index], columns.ranges.high[index]
            if columns.is_bit[index] or ends[0] == ends[1] or reading.kind != "number":
                values = pd.Series([reading.decode(end) for end in ends])
                table[index] = values.take((rows[:, index] > 0).astype(np.intp)).reset_index(
                    drop=True
                )
        return table.set_axis(pd.Index(columns.names), axis=1)
