"""What the learners that read independent bits and answer with a polynomial's sign share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from scipy.special import rel_entr
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from smoothbook._support import all_or_nothing
from smoothbook.bits import SAW_ZERO, Examples, PackedSample, pack_signs, read_bits, sum_bits
from smoothbook.fourier._polynomial import BitSet, Polynomial
from smoothbook.streams import Opened, Stream, refuse_bare_chunks
from smoothbook.tables import Columns, TableLearner, as_table, column_names, read_two_classes
from smoothbook.targets import (
    ProductDistribution,
    check_distribution,
    check_width,
    from_sums,
)

# A supplied distribution is refused only if it gives the sample's means less chance than this.
_IMPLAUSIBLE = 1e-12
_ROUNDING = 1e-12


class PolynomialClassifier(ClassifierMixin, TableLearner, ABC):
    """A subclass has `distribution` and `n_jobs` among its parameters, and finds the terms."""

    distribution: ProductDistribution | None
    n_jobs: int | None
    progress: bool = True

    @abstractmethod
    def _find_terms(
        self, examples: Examples, distribution: ProductDistribution, usable: np.ndarray
    ) -> dict[BitSet, float]:
        """Return the coefficients, on sets of the bits that the mask `usable` allows."""

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a table of bits (±1, 0/1 or bool) and labels of two classes.

        `X` may instead be a :class:`Stream`, which holds its own labels.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(5)
        >>> print(sb.AlgorithmL().fit(X, X[:, 2]).polynomial_.truncate(threshold=0.1))
        1 z2
        """
        if isinstance(X, Stream):
            if y is not None:
                raise ValueError("A Stream holds its own labels: call fit(stream), without y.")
            return self._fit_examples(X._source.open(self, self.n_jobs, self.progress))
        if y is None:
            refuse_bare_chunks(X)
        table = as_table(X)
        bits = read_bits(table, self.n_jobs)
        classes, labels = read_two_classes(y, bits.n_rows, self)
        sample = PackedSample(bits.columns, pack_signs(labels), bits.n_rows)
        return self._fit_examples(Opened(sample, table, classes, bits.coding))

    def _fit_examples(self, data: Opened) -> Self:
        """Fit on examples in memory or in a stream."""
        examples, table, classes = data.examples, data.table, data.classes
        distribution, means = self._settle_distribution(data)
        columns = Columns.of_bits(table, data.coding == SAW_ZERO, means)
        self._remember(columns)
        usable = ~columns.is_constant
        terms = self._find_terms(examples, distribution, usable & (len(classes) == 2))
        names = columns.labels if columns.named else None
        self.polynomial_ = Polynomial._of(terms, distribution, names)
        self.distribution_, self.relevant_bits_ = distribution, self.polynomial_.relevant_bits
        self.classes_, self._coding = classes, data.coding
        return self

    def _settle_distribution(self, data: Opened) -> tuple[ProductDistribution, np.ndarray | None]:
        """Check the distribution that was supplied, or estimate it and give the sample's means."""
        given = None if self.distribution is None else check_distribution(self.distribution)
        if given is None or given != data.drawn_from:
            m, sums = data.examples.n_examples, data.bit_sums
            if sums is None:
                sums = data.examples.total(sum_bits, self.n_jobs)
            if given is None:
                return from_sums(sums, m), sums / m
            _check_plausible(given, sums, m, column_names(data.table))
        return given, None

    def decision_function(self, X: Any) -> np.ndarray:
        """Evaluate the polynomial, which is positive for the second class.

        Examples
        --------
        >>> import smoothbook as sb
        >>> X = sb.cube(3)
        >>> sb.AlgorithmL().fit(X, X[:, 0]).decision_function([[1, -1, -1]]).tolist()
        [1.0]
        """
        table = self._same_columns(X)
        return settle_zeros(self.polynomial_._on_bits(read_bits(table, self.n_jobs, self._coding)))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the second class where the polynomial is positive, and the first elsewhere.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.AlgorithmL().fit([[0], [1]], ["off", "on"]).predict([[1]]).tolist()
        ['on']
        """
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.view(np.int8)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each class a probability, reading (1 + p(x))/2, cut to [0, 1], as the second's.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.AlgorithmL().fit([[0], [1]], ["off", "on"]).predict_proba([[1]]).tolist()
        [[0.0, 1.0]]
        """
        second = np.clip((1 + self.decision_function(X)) / 2, 0, 1)
        return np.column_stack([1 - second, second])[:, : len(self.classes_)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def settle_zeros(values: np.ndarray) -> np.ndarray:
    """Make what is zero but for rounding exactly zero, so that its sign is not left to chance."""
    return np.where(np.abs(values) > _ROUNDING, values, 0.0)


def _check_plausible(
    distribution: ProductDistribution, sums: np.ndarray, m: int, names: tuple[Hashable, ...]
) -> None:
    """Refuse means that the sample contradicts, by Chernoff's bound on each bit."""
    check_width(distribution, len(sums))
    seen, claimed = (m + sums) / (2 * m), distribution.probabilities
    surprise = m * (rel_entr(seen, claimed) + rel_entr(1 - seen, 1 - claimed))
    bit = int(surprise.argmax())
    if surprise[bit] > math.log(2 * len(sums) / _IMPLAUSIBLE):
        raise ValueError(
            f"The sample contradicts the distribution: column {names[bit]!r} has mean "
            f"{sums[bit] / m:.4g} on the ±1 scale, but mu is {distribution.mu[bit]:.4g}. For means "
            "of 0/1 bits use ProductDistribution.from_probabilities; to estimate the means, pass "
            "distribution=None."
        )
