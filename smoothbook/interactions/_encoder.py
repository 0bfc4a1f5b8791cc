"""From a table as it comes to bits."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import TooLargeError, all_or_nothing, check_integer
from smoothbook.interactions._questions import Question, about_levels, about_numbers, about_truth
from smoothbook.tables import Columns, as_table, read_table

_THRESHOLD_CELLS = 200_000_000  # A large table gets fewer thresholds, to stay near this size.
_MOST_CELLS = 2_000_000_000


class BitEncoder(TransformerMixin, BaseEstimator):
    """Turn any table into bits, each the answer to a question about one column.

    ======================================  ====================================================
    Column                                  Its bits
    ======================================  ====================================================
    Two values, of any type                 One; the larger value is +1
    Strings or categories                   One per level
    Up to eight integers, as in genotypes   One per threshold, and one per value between the ends
    Other numbers                           One per threshold, at quantiles
    With missing values                     One more, for "is missing"
    Constant, or an identifier in text      None; the identifier with a warning
    ======================================  ====================================================

    A missing value, or a level that ``fit`` did not see, answers no to every other question.
    The bits of one column depend on each other, so they do not follow a product distribution.

    Parameters
    ----------
    max_thresholds : int, default=31
        The most thresholds for a numeric column. A table of over six million cells gets fewer.
    max_levels : int, default=64
        The most levels of a categorical column that get a bit. Rarer ones are treated as one,
        with a warning.

    Attributes
    ----------
    bit_columns_ : ndarray of shape (n_bits,)
        The position of the column that each bit comes from.

    Examples
    --------
    >>> import pandas as pd
    >>> import smoothbook as sb
    >>> table = pd.DataFrame({"smoker": ["no", "yes", "no"], "genotype": [0, 1, 2]})
    >>> encoder = sb.BitEncoder().fit(table)
    >>> encoder.get_feature_names_out().tolist()
    ['smoker = yes', 'genotype > 0', 'genotype > 1', 'genotype = 1']
    """

    _columns: Columns

    def __init__(self, max_thresholds: int = 31, max_levels: int = 64) -> None:
        self.max_thresholds = max_thresholds
        self.max_levels = max_levels

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the questions.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            The table.
        y : None
            Ignored.

        Returns
        -------
        BitEncoder
            This encoder.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BitEncoder().fit([["a", 0], ["b", 1], ["c", 1]]).bit_columns_
        array([0, 0, 0, 1])
        """
        table = as_table(X)
        self._learn(read_table(self, table, reset=True), _truth_columns(table))
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Answer the questions.

        Parameters
        ----------
        X : DataFrame or array of shape (m, n_columns)
            A table with the columns seen in ``fit``.

        Returns
        -------
        ndarray of shape (m, n_bits)
            +1 for yes and -1 for no, as int8.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BitEncoder().fit([["a"], ["b"], ["c"]]).transform([["b"]])
        array([[-1,  1, -1]], dtype=int8)
        """
        signs = self._ask(read_table(self, X, reset=False)).view(np.int8)
        signs *= 2
        signs -= 1
        return signs.T

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return what each bit says when it is +1.

        Parameters
        ----------
        input_features : sequence of str, optional
            Names for the columns, if ``fit`` saw an array.

        Returns
        -------
        ndarray of shape (n_bits,)
            One string per bit.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BitEncoder().fit([[0.5], [1.5], [4.0]]).get_feature_names_out(["dose"]).tolist()
        ['dose > 1', 'dose > 3']
        """
        check_is_fitted(self)
        labels = self._columns.labels
        names = labels if input_features is None else tuple(map(str, input_features))
        if len(names) != len(labels):
            raise ValueError(f"input_features should have length equal to {len(labels)}.")
        if self._columns.named and names != labels:
            raise ValueError("input_features is not equal to feature_names_in_.")
        texts = [names[q.column] + q.yes.removeprefix(labels[q.column]) for q in self._questions]
        return np.array(texts, dtype=object)

    def _learn(self, matrix: np.ndarray, is_truth: list[bool]) -> None:
        max_thresholds = check_integer("max_thresholds", self.max_thresholds, 1)
        max_levels = check_integer("max_levels", self.max_levels, 2)
        n_thresholds = min(max_thresholds, max(1, _THRESHOLD_CELLS // matrix.size))
        self._questions: list[Question] = []
        described = zip(self._columns.labels, self._columns.levels, strict=True)
        for index, (name, levels) in enumerate(described):
            values = np.ascontiguousarray(matrix[:, index])
            if levels is None and is_truth[index]:
                self._questions += about_truth(index, name, values)
            elif levels is None:
                self._questions += about_numbers(index, name, values, n_thresholds)
            else:
                self._questions += about_levels(index, name, values, levels, max_levels)
        self.bit_columns_ = np.array([question.column for question in self._questions], np.intp)

    def _ask(self, matrix: np.ndarray, bits: np.ndarray | None = None) -> np.ndarray:
        """Return a line of answers for each bit, or for each of the listed ones."""
        questions = self._questions if bits is None else [self._questions[bit] for bit in bits]
        if len(questions) * len(matrix) > _MOST_CELLS:
            raise TooLargeError(
                f"{len(matrix):,} rows of {len(questions):,} bits would take "
                f"{len(questions) * len(matrix) / 1e9:.1f} GB, and the limit is "
                f"{_MOST_CELLS / 1e9:g} GB. Use fewer rows, columns or levels."
            )
        answers = np.empty((len(questions), len(matrix)), bool)
        for line, question in zip(answers, questions, strict=True):
            line[:] = question.ask(matrix[:, question.column])
        return answers

    def __sklearn_tags__(self) -> Any:
        tags = accept_any_table(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = []
        return tags


def _truth_columns(table: Any) -> list[bool]:
    columns = pd.DataFrame(table, copy=False).items()
    return [pd.api.types.infer_dtype(column) == "boolean" for _, column in columns]


def accept_any_table(tags: Any) -> Any:
    """Tell scikit-learn that missing values are welcome."""
    tags.input_tags.allow_nan = True
    return tags
