"""A frame of floats and categories as the matrix that most outside learners need."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin


class Standardised(TransformerMixin, BaseEstimator):
    """Scale each number, and give each level a 0/1 column. `owners_` numbers their source columns.

    A missing number becomes the mean, beside a column that marks it.
    """

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Learn the scales, and which columns have missing values."""
        numbers = X.select_dtypes("number")
        self.means_, self.scales_ = numbers.mean(), numbers.std().replace(0, 1)
        self.has_missing_ = numbers.isna().any()
        self.owners_ = np.repeat(np.arange(X.shape[1]), [len(one.T) for one in self._blocks(X)])
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Return the matrix."""
        return np.hstack(self._blocks(X))

    def _blocks(self, X: pd.DataFrame) -> list[np.ndarray]:
        blocks = []
        for name, values in X.items():
            if name in self.means_:
                scaled = ((values - self.means_[name]) / self.scales_[name]).fillna(0)
                blocks.append(
                    np.column_stack([scaled, values.isna()][: 1 + self.has_missing_[name]])
                )
            else:
                blocks.append(pd.get_dummies(values).to_numpy(float))
        return blocks
