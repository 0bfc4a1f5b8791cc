"""Two weak learners that ask one question: the best stump, and the best single bit."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import all_or_nothing, spans
from smoothbook.bits import read_bits, unpack_signs
from smoothbook.boosting._stump_search import StumpSearch
from smoothbook.tables import (
    ClassWeight,
    TableLearner,
    TrainingSet,
    as_table,
    read_training_set,
    read_two_classes,
    read_weights,
    unit_of,
    weigh_classes,
)
from smoothbook.trees import ColumnTest, Nodes, TableDiagram

_CELLS_PER_PRODUCT = 2**20
_TIE = 1e-12


class StumpClassifier(ClassifierMixin, TableLearner):
    """The tree with one test and the least weighted training error.

    The test compares a number with a threshold, or divides a category's levels in two; missing
    values go to the side where they fit best. Ties go to the first column. Many thin levels pay
    for their freedom, as in ``TopDownTreeClassifier``.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" makes all classes weigh the same.
    counts : bool, default=False
        Whether weights and repeated rows are counts of independent observations. By default only
        the ratios of the weights matter, and copies of a row add no evidence.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> import smoothbook as sb
    >>> stump = sb.StumpClassifier().fit([[1], [2], [3], [4]], ["low", "low", "low", "high"])
    >>> print(stump.tree_)
    x0 ≤ 3.5
    ├─ yes: predict low (100%)
    └─ no: predict high (100%)
    """

    def __init__(self, *, class_weight: ClassWeight = None, counts: bool = False) -> None:
        self.class_weight = class_weight
        self.counts = counts

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Try every test on every column.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.StumpClassifier().fit([[0, 5], [0, 7]], [0, 1]).relevant_bits_
        array([1])
        """
        data, _ = read_training_set(self, X, y, sample_weight)
        weights = data.weights / unit_of(data.weights)
        return self._adopt(data, StumpSearch(data).best(weights / weights.sum()))

    def predict(self, X: Any) -> np.ndarray:
        """Return the heaviest class on each row's side of the test.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.StumpClassifier().fit([[1], [2]], [0, 1]).predict([[1.4], [1.6]])
        array([0, 1])
        """
        matrix = self._encode(X)
        return self.classes_[self._predict_codes(matrix)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the training weight on each row's side of the test.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.StumpClassifier().fit([[1], [2], [2]], [0, 0, 1]).predict_proba([[2]])
        array([[0.5, 0.5]])
        """
        matrix = self._encode(X)
        return self._nodes.value[self._nodes.route(matrix)]

    @property
    def tree_(self) -> TableDiagram:
        """The stump, to print or draw."""
        check_is_fitted(self)
        return TableDiagram(self._nodes, self._columns, self.classes_)

    @property
    def relevant_bits_(self) -> np.ndarray:
        """The position of the column tested, if there is a test."""
        check_is_fitted(self)
        return self._nodes.feature[~self._nodes.is_leaf].astype(np.intp)

    @property
    def feature_importances_(self) -> np.ndarray:
        """1 for the column tested, and 0 for the others."""
        return _one_at(self.relevant_bits_, self.n_features_in_)

    def _adopt(self, data: TrainingSet, nodes: Nodes) -> Self:
        self._remember(data.rows.columns)
        self.classes_, self._nodes = data.classes, nodes
        return self

    def _predict_codes(self, matrix: np.ndarray) -> np.ndarray:
        if len(self._nodes) == 1:
            return np.full(len(matrix), self._nodes.value[0].argmax())
        test = ColumnTest.at(self._nodes, 0)
        return self._codes_by_side(test.goes_left(matrix[:, test.column]))

    def _codes_by_side(self, goes_left: np.ndarray) -> np.ndarray:
        # Narrow integers make the arithmetic of each boosting round faster.
        codes = self._nodes.value.argmax(axis=1).astype(np.min_scalar_type(-len(self.classes_)))
        return codes[2] + (codes[1] - codes[2]) * goes_left

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = True
        return tags


class SingleBitClassifier(ClassifierMixin, TableLearner):
    """Predict with the one bit, never negated, that agrees with the labels most often.

    This is the weak learner for majorities. Bits are ±1, 0/1 or bool, and a high bit stands for
    the larger of two labels. For other columns or more classes, use ``StumpClassifier``.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        A factor on the weights of each class's rows. "balanced" makes all classes weigh the same.

    Attributes
    ----------
    bit_ : int
        The position of the chosen column: the first, among ties.
    classes_ : ndarray
        The labels, sorted.

    Examples
    --------
    >>> import smoothbook as sb
    >>> X = sb.cube(5)
    >>> y = sb.majority([2, 3, 4])(X)
    >>> model = sb.SingleBitClassifier().fit(X, y)
    >>> model.bit_, model.score(X, y)
    (2, 0.75)
    """

    def __init__(self, *, class_weight: ClassWeight = None) -> None:
        self.class_weight = class_weight

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the bit with the least weighted training error.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.SingleBitClassifier().fit([[1, 0], [0, 1]], [0, 1]).bit_
        1
        """
        table = as_table(X)
        bits = read_bits(table)
        self._remember(bits.describe(table))
        self.classes_, signs = read_two_classes(y, bits.n_rows, self)
        weights = read_weights(sample_weight, bits.n_rows)
        weights = weigh_classes(weights, self.class_weight, self.classes_, (signs + 1) // 2)
        weights /= unit_of(weights)
        signed = signs * weights / weights.sum()
        parts = spans(len(bits.columns), _CELLS_PER_PRODUCT // bits.n_rows)
        edges = np.concatenate([signed @ unpack_signs(bits.columns[p], bits.n_rows) for p in parts])
        self.bit_ = int(np.argmax(edges >= edges.max() - _TIE))
        self._coding = bits.coding
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the larger label where the chosen bit is high, and the smaller where it is low.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.SingleBitClassifier().fit([[0], [1]], ["no", "yes"]).predict([[1]]).tolist()
        ['yes']
        """
        bits = read_bits(self._same_columns(X), coding=self._coding)
        is_high = unpack_signs(bits.columns[[self.bit_]], bits.n_rows)[:, 0] > 0
        return self.classes_[is_high * (len(self.classes_) - 1)]

    @property
    def relevant_bits_(self) -> np.ndarray:
        """The position of the chosen bit."""
        check_is_fitted(self)
        return np.array([self.bit_])

    @property
    def feature_importances_(self) -> np.ndarray:
        """1 for the chosen bit, and 0 for the others."""
        return _one_at(self.relevant_bits_, self.n_features_in_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        return tags


def _one_at(columns: np.ndarray, n_columns: int) -> np.ndarray:
    return np.bincount(columns, minlength=n_columns).astype(np.float64)
