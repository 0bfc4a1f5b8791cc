"""Evaluate a polynomial on many rows."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from smoothbook._support import kernel, kernel_input, spans
from smoothbook.bits import WORD, Bits, unpack_signs, word_count
from smoothbook.fourier._formula import Terms
from smoothbook.targets import ProductDistribution

_MOST_ROWS = 2048
_PRODUCTS_PER_CALL = 2**27


def evaluate_packed(terms: Terms, distribution: ProductDistribution, bits: Bits) -> np.ndarray:
    """Evaluate on packed rows."""

    def read(used: np.ndarray, rows: slice) -> np.ndarray:
        words = bits.columns[used, rows.start // WORD : word_count(rows.stop)]
        return unpack_signs(words, rows.stop - rows.start)

    return _evaluate(terms, distribution, bits.n_rows, read)


def evaluate_points(terms: Terms, distribution: ProductDistribution, X: np.ndarray) -> np.ndarray:
    """Evaluate on rows of real numbers."""
    return _evaluate(terms, distribution, len(X), lambda used, rows: X[rows, used])


def _evaluate(
    terms: Terms,
    distribution: ProductDistribution,
    n_rows: int,
    read: Callable[[np.ndarray, slice], np.ndarray],
) -> np.ndarray:
    sets = sorted(terms)
    used, members = np.unique(np.fromiter(chain.from_iterable(sets), np.int64), return_inverse=True)
    starts = np.cumsum([0, *map(len, sets)])
    coefficients = np.array([terms[bits] for bits in sets], np.float64)
    mu, sigma = distribution.mu[used, None], distribution.sigma[used, None]
    block = min(_MOST_ROWS, WORD * word_count(_PRODUCTS_PER_CALL // (len(sets) + 1) + 1))
    prefixes = np.ones((max(map(len, sets), default=0) + 1, block))
    values = np.zeros(n_rows)
    for rows in spans(n_rows, block):
        z = (np.ascontiguousarray(read(used, rows).T) - mu) / sigma
        _add_terms(kernel_input(z), members, starts, coefficients, prefixes, values[rows])
    return values


@kernel
def _add_terms(
    z: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    coefficients: np.ndarray,
    prefixes: np.ndarray,
    values: np.ndarray,
) -> None:
    """Add up terms in dictionary order, where each reuses the product it shares with the last."""
    for term in range(len(coefficients)):
        bits = members[starts[term] : starts[term + 1]]
        previous = members[starts[max(term - 1, 0)] : starts[term]]
        shared = 0
        while shared < min(len(bits), len(previous)) and bits[shared] == previous[shared]:
            shared += 1
        for k in range(shared, len(bits)):
            shorter, longer, factor = prefixes[k], prefixes[k + 1], z[bits[k]]
            for row in range(len(values)):
                longer[row] = shorter[row] * factor[row]
        product, coefficient = prefixes[len(bits)], coefficients[term]
        for row in range(len(values)):
            values[row] += coefficient * product[row]
