"""What the learners that read bits and answer with a Boolean function share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from smoothbook._support import all_or_nothing
from smoothbook.bits import BooleanFunction, PackedSample, pack_signs, read_bits
from smoothbook.tables import Columns, TableLearner, as_table, read_two_classes


class BooleanClassifier(ClassifierMixin, TableLearner, ABC):
    """A subclass finds a function that is +1 for the second class."""

    @abstractmethod
    def _find_function(self, sample: PackedSample, columns: Columns) -> BooleanFunction:
        """Return the function, and set the attributes that describe it."""

    @all_or_nothing
    def fit(self, X: Any, y: Any) -> Self:
        """Learn from a table of bits (±1, 0/1 or bool) and labels of two classes.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(5)
        >>> sb.EhrenfeuchtHaussler().fit(X, X[:, 2]).relevant_bits_
        (2,)
        """
        table = as_table(X)
        bits = read_bits(table)
        classes, labels = read_two_classes(y, bits.n_rows, self)
        sample = PackedSample(bits.columns, pack_signs(labels), bits.n_rows)
        self._remember(bits.describe(table))
        self._function = self._find_function(sample, self._columns)
        self.classes_, self._coding = classes, bits.coding
        self.relevant_bits_ = self._function.relevant_bits
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict the second class where the learned function is +1, and the first elsewhere.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.GaussianElimination().fit([[0], [1]], ["off", "on"]).predict([[1]]).tolist()
        ['on']
        """
        bits = read_bits(self._same_columns(X), coding=self._coding)
        signs = self._function._evaluate(bits.columns[list(self.relevant_bits_)], bits.n_rows)
        return self.classes_[(signs > 0).view(np.int8)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
