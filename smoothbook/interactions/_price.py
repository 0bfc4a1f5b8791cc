"""The price of a list of terms: twice the nats that it takes to write the list down.

A term is kept when it lowers the deviance by more than it raises the price. The prices of all
possible terms obey Kraft's inequality, so by a union bound chance alone rarely pays for one.
Columns are drawn from a Pólya urn, which makes a column cheap once the model uses it.
"""

import math

import numpy as np
from scipy.special import gammaln

from smoothbook._support import kernel
from smoothbook.interactions import _terms
from smoothbook.interactions._sample import Sample
from smoothbook.interactions._terms import SIGN

TOLL = 2.5  # Added to every term, to bring false alarms to about one fit in twenty.
_URN_SIZE = 12.0  # The starting weight of all columns together; each use of a column adds 1.


class Prices:
    """Prices for models made from a pool of terms, given by lists of indices into the pool."""

    def __init__(
        self, sample: Sample, terms: np.ndarray, toll: float, discount: float = 1.0
    ) -> None:
        self._discount = discount
        bits_in_column = np.bincount(sample.column)
        self._n_columns = len(bits_in_column)
        self._urn = min(_URN_SIZE, self._n_columns)
        self._prior = self._urn / self._n_columns
        self._columns = sample.columns_of(terms)
        self._degrees = _terms.degrees(terms)
        self._bit_nats = np.append(np.log(np.maximum(bits_in_column, 1)), 0)
        nats = _shape_nats(terms) + self._bit_nats[self._columns].sum(axis=1)
        self._fixed = np.where(self._degrees > 0, 2 * nats + toll, 0.0)

    def total(self, model: list[int]) -> float:
        """Price a model whose first term is the constant."""
        uses = self._uses(model)
        nats = gammaln(uses.sum() + self._urn) - gammaln(self._urn) - gammaln(len(model))
        nats -= (gammaln(uses[uses > 0] + self._prior) - gammaln(self._prior)).sum()
        return self._discount * float(2 * nats + self._fixed[model].sum())

    def of_adding(self, model: list[int]) -> np.ndarray:
        """Return what each term of the pool would add to the price of `model`."""
        uses = self._uses(model)
        draws = np.append(0, np.log(uses.sum() + self._urn + np.arange(self._columns.shape[1])))
        weights = np.append(np.log(uses + self._prior), 0)
        nats = draws.cumsum()[self._degrees] - weights[self._columns].sum(axis=1)
        return self._discount * (self._fixed + 2 * (nats - math.log(len(model))))

    def of_columns(self, model: list[int]) -> np.ndarray:
        """Return the price of one more factor from each column."""
        uses = self._uses(model)
        share = (uses + self._prior) / (uses.sum() + self._urn)
        return 2 * (self._bit_nats[:-1] - np.log(share))

    def refunds(self, model: list[int]) -> np.ndarray:
        """Return what dropping each term of `model` would take off its price."""
        refunds = np.empty(len(model))
        urn = self._uses(model), self._prior, self._urn
        _refunds(self._columns, self._fixed, np.array(model), *urn, refunds)
        return self._discount * refunds

    def savings(self, model: list[int], losses: np.ndarray) -> np.ndarray:
        """Estimate, for each term added to `model`, the saving from the drops that then pay.

        ``losses[k, c]`` is the rise in deviance from dropping ``model[k]`` once term c is in.
        """
        savings = np.zeros(losses.shape[1])
        urn = self._uses(model), self._prior, self._urn
        hopeful = np.nonzero((losses < self.refunds(model)[:, None] + 6).T)
        pairs = np.ascontiguousarray(hopeful)
        _savings(
            self._columns,
            self._fixed,
            np.array(model),
            *urn,
            pairs,
            losses / self._discount,
            savings,
        )
        return self._discount * savings

    def _uses(self, model: list[int]) -> np.ndarray:
        return np.bincount(self._columns[model].ravel() + 1, minlength=self._n_columns + 1)[1:]


def _shape_nats(terms: np.ndarray) -> np.ndarray:
    """Price the degree and the kinds of the factors, less the order in which they are listed."""
    degree = np.maximum(_terms.degrees(terms), 1)
    signs = _terms.is_kind(terms, SIGN).sum(axis=1)
    conditions = degree - signs
    # Parities, conjunctions and mixed terms each get a third of the probability.
    mixed = np.log(np.maximum(degree - 1, 1)) + gammaln(degree + 1)
    mixed -= gammaln(signs + 1) + gammaln(conditions + 1)
    kinds = math.log(3) + conditions * math.log(2) + np.where(signs * conditions > 0, mixed, 0)
    return np.log(degree * (degree + 1)) - gammaln(degree + 1) + np.where(degree > 1, kinds, 0)


@kernel
def _count_uses(columns: np.ndarray, uses: np.ndarray, change: np.int64) -> int:
    degree = 0
    for column in columns:
        if column >= 0:
            uses[column] += change
            degree += 1
    return degree


@kernel
def _urn_refund(columns: np.ndarray, uses: np.ndarray, prior: float, size: float, k: int) -> float:
    odds = 1.0 / k
    for column in columns:
        if column >= 0:
            uses[column] -= 1
            size -= 1
            odds *= size / (uses[column] + prior)
    _count_uses(columns, uses, np.int64(1))
    return 2 * math.log(odds)


@kernel
def _refunds(
    columns: np.ndarray,
    fixed: np.ndarray,
    model: np.ndarray,
    uses: np.ndarray,
    prior: float,
    urn: float,
    out: np.ndarray,
) -> None:
    size = uses.sum() + urn
    out[0] = -np.inf  # The constant stays.
    for k in range(1, len(model)):
        out[k] = fixed[model[k]] + _urn_refund(columns[model[k]], uses, prior, size, len(model) - 1)


@kernel
def _savings(
    columns: np.ndarray,
    fixed: np.ndarray,
    model: np.ndarray,
    uses: np.ndarray,
    prior: float,
    urn: float,
    pairs: np.ndarray,
    losses: np.ndarray,
    out: np.ndarray,
) -> None:
    size = uses.sum() + urn
    for pair in range(pairs.shape[1]):
        added, k = pairs[0, pair], pairs[1, pair]
        degree = _count_uses(columns[added], uses, np.int64(1))
        refund = _urn_refund(columns[model[k]], uses, prior, size + degree, len(model))
        _count_uses(columns[added], uses, np.int64(-1))
        out[added] += max(fixed[model[k]] + refund - losses[k, added], 0.0)
