"""From a table as it comes to bits."""

import warnings
from collections.abc import Container
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from smoothbook._support import TooLargeError, all_or_nothing, check_integer
from smoothbook.tables._columns import Columns
from smoothbook.tables._frames import as_table
from smoothbook.tables._learner import TableLearner
from smoothbook.tables._questions import FEWEST_ROWS_PER_LEVEL, Question, Questioner

_QUANTILES, _MOST_THRESHOLDS = 31, 255
# A large table gets fewer thresholds and levels, to stay near these sizes.
_THRESHOLD_CELLS, _LEVEL_CELLS = 200_000_000, 500_000_000
_LEVELS_AT_ANY_SIZE = 64
_MOST_CELLS = 2_000_000_000
_FALSE_STEPS = 0.01  # At most this share of tables gets a threshold from noise in its labels.


class BitEncoder(TransformerMixin, TableLearner):
    """Turn any table into bits, each the answer to a question about one column.

    ======================================  ====================================================
    Column                                  Its bits
    ======================================  ====================================================
    Two values, of any type                 One; the larger value is +1
    Unordered levels                        One per level; of over 20, those with 5 rows or more
    Up to eight integers or ordered levels  One per threshold, and one per value between the ends
    Other numbers, dates, ordered levels    One per threshold
    With missing values                     One more, for "is missing"
    Constant, or an identifier              None
    ======================================  ====================================================

    If every column is a bit or a constant, a constant gets a bit too, so that bit i is column i.

    Thresholds lie at quantiles, on both sides of a spike such as a mass of zeros, and beside a
    repeated end value. The interaction learners add those at which their labels clearly change.

    In a column that had missing values in ``fit``, a missing value or a new level answers no to
    every other question. In any other column it answers as most rows did. The bits of one column
    depend on each other, so they do not follow a product distribution.

    Parameters
    ----------
    max_thresholds : int, optional
        The most thresholds for a column. By default 31 are quantiles, and the limit is 255. A
        table of over 800,000 cells has a lower limit, which keeps it near 200 million bits.
    max_levels : int, optional
        The most levels of a column that get a bit. Rarer ones are treated as one, with a warning.
        By default the only limit is about 500 million bits in all.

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

    def __init__(self, max_thresholds: int | None = None, max_levels: int | None = None) -> None:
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
        return self._learn(*Columns.learn(as_table(X)))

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
        signs = self._ask(self._encode(X)).view(np.int8)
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

    def _learn(
        self,
        columns: Columns,
        matrix: np.ndarray,
        labels: np.ndarray | None = None,
        in_full: Container[int] = (),
    ) -> Self:
        """Choose the questions about an encoded table; `labels` are class indices or reals.

        The columns `in_full` get a bit for every level, however thin.
        """
        n_quantiles, max_thresholds, max_levels = self._limits(columns, len(matrix))
        significance = _FALSE_STEPS / matrix.shape[1]
        is_constant = columns.is_constant
        all_bits = not columns.identifiers and (columns.is_bit | is_constant).all()
        self._questions: list[Question] = []
        set_aside = {}
        for index in np.flatnonzero(all_bits | ~is_constant).tolist():
            name, values = columns.labels[index], np.ascontiguousarray(matrix[:, index])
            questioner = Questioner(index, name, columns.readings[index], values)
            if is_constant[index]:
                questions = [questioner.about_constant()]
            elif columns.n_levels[index]:
                questions, lost = questioner.about_levels(max_levels, index in in_full)
                if lost:
                    _warn_of_lost_levels(name, columns.n_levels[index], max_levels, lost)
                if not questions:
                    set_aside[index] = f"none of its levels has {FEWEST_ROWS_PER_LEVEL} rows"
            else:
                questions = questioner.about_order(
                    n_quantiles, max_thresholds, labels, significance
                )
            self._questions += questions
        self._remember(replace(columns, set_aside=set_aside))
        self.bit_columns_ = np.array([question.column for question in self._questions], np.intp)
        return self

    def _limits(self, columns: Columns, n_rows: int) -> tuple[int, int, int]:
        """Return the number of quantiles, the most thresholds and the most levels, per column."""
        n_quantiles, max_thresholds = _QUANTILES, _MOST_THRESHOLDS
        if self.max_thresholds is not None:
            n_quantiles = max_thresholds = check_integer("max_thresholds", self.max_thresholds, 1)
        n_ordered = max(1, int((columns.ranges.has_more & (columns.n_levels == 0)).sum()))
        max_thresholds = min(max_thresholds, max(1, _THRESHOLD_CELLS // (n_rows * n_ordered)))
        n_long = max(1, int((columns.n_levels > _LEVELS_AT_ANY_SIZE).sum()))
        max_levels = max(_LEVELS_AT_ANY_SIZE, _LEVEL_CELLS // (n_rows * n_long))
        if self.max_levels is not None:
            max_levels = check_integer("max_levels", self.max_levels, 2)
        return min(n_quantiles, max_thresholds), max_thresholds, max_levels

    def _ask(self, matrix: np.ndarray, bits: np.ndarray | None = None) -> np.ndarray:
        """Return a line of answers for each bit, or for each of the listed ones."""
        questions = self._questions if bits is None else [self._questions[bit] for bit in bits]
        check_room_for_bits(len(matrix), len(questions))
        answers = np.empty((len(questions), len(matrix)), bool)
        for line, question in zip(answers, questions, strict=True):
            line[:] = question.ask(matrix[:, question.column])
        return answers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def check_room_for_bits(n_rows: int, n_bits: int) -> None:
    """Refuse a table of bits that is too large to hold."""
    if n_rows * n_bits > _MOST_CELLS:
        raise TooLargeError(
            f"{n_rows:,} rows of {n_bits:,} bits would take {n_rows * n_bits / 1e9:.1f} GB, and "
            f"the limit is {_MOST_CELLS / 1e9:g} GB. Use fewer rows, columns or levels."
        )


def _warn_of_lost_levels(name: str, n_levels: int, n_kept: int, lost: float) -> None:
    warnings.warn(
        f"Column {name!r} has {n_levels:,} levels. The {n_kept:,} most frequent are told apart, "
        f"and the rest ({lost:.0%} of rows) are treated as one. Raise the encoder's max_levels.",
        stacklevel=2,
    )
