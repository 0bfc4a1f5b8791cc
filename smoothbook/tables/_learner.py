"""The base of every estimator: it remembers the columns of `fit`, and expects them later."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from smoothbook.tables._columns import Columns
from smoothbook.tables._frames import as_table


class TableLearner(BaseEstimator):
    """An estimator whose `fit` calls `_remember`."""

    _columns: Columns

    @property
    def columns_(self) -> pd.DataFrame:
        """How ``fit`` :doc:`read each column </book/reference/tables>`, and why it left any out."""
        check_is_fitted(self)
        return self._columns.summary()

    def _remember(self, columns: Columns) -> None:
        self._columns, self.n_features_in_ = columns, len(columns.names)
        self.__dict__.pop("feature_names_in_", None)
        if columns.named and all(type(name) is str for name in columns.names):
            self.feature_names_in_ = np.array(columns.names, dtype=object)

    def _same_columns(self, X: Any) -> Any:
        """Return `as_table(X)`, if it has the columns of `fit`."""
        check_is_fitted(self)
        table = as_table(X)
        is_frame = isinstance(table, pd.DataFrame)
        if is_frame and self._columns.named and tuple(table.columns) == self._columns.names:
            return table
        validate_data(self, table, reset=False, skip_check_array=True)
        if is_frame and self._columns.named:  # scikit-learn compares only names that are strings.
            for expected, found in zip(self._columns.names, table.columns, strict=True):
                if expected != found:
                    raise ValueError(f"X has column {found!r} where fit saw column {expected!r}.")
        return table

    def _encode(self, X: Any) -> np.ndarray:
        """Read `X` as `fit` read its table."""
        table = self._same_columns(X)
        return self._columns.encode(table)
