"""Estimate e(S ∪ {i}), the sample mean of y·z_S·z_i, for chosen sets S and every bit i."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from smoothbook._support import TooLargeError, kernel, spans
from smoothbook.bits import WORD, Examples, PackedSample, count_parities, unpack_signs
from smoothbook.fourier._polynomial import BitSet
from smoothbook.targets import ProductDistribution

MAX_STORED_COUNTS = 2**28
_MOST_SUBSETS = 2**12


class CoefficientEstimator:
    """Turns exact counts u(T) = Σ y·x_T into estimates, and keeps the counts for later rounds.

    A set's estimate needs the counts of all its subsets. In a search that grows sets a bit at a
    time most of those are known already, so a new set costs about one row of counts.
    """

    def __init__(
        self, examples: Examples, distribution: ProductDistribution, n_jobs: int | None
    ) -> None:
        self.examples, self._n_jobs = examples, n_jobs
        # The two values of each z_i: at x_i = +1, and at x_i = -1.
        self._z = (np.array([[1.0], [-1.0]]) - distribution.mu) / distribution.sigma
        self._counts: dict[BitSet, np.ndarray] = {}

    def extend(self, sets: Sequence[BitSet]) -> np.ndarray:
        """For sets of one size, give a row each: e(S ∪ {i}) for every i, and last e(S) itself.

        The entries for bits that are already in S mean nothing.
        """
        m, n = self.examples.n_examples, self.examples.n_bits
        if 2 ** len(sets[0]) > min(max(m // WORD, 16), _MOST_SUBSETS):
            # With so many subsets, going through the examples is the cheaper way.
            return self.examples.total(partial(_sum_products, sets, self._z), self._n_jobs) / m
        self._count([T for S in sets for T in subsets(S) if T not in self._counts])
        sums = np.empty((len(sets), n + 1))
        for row, S in zip(sums, sets, strict=True):
            table = np.array([self._counts[T] for T in subsets(S)])
            weigh_cells(table, np.array(S, np.int64), self._z, row)
        return sums / m

    def _count(self, wanted: list[BitSet]) -> None:
        new = list(dict.fromkeys(wanted))
        n_stored = (len(self._counts) + len(new)) * self.examples.n_bits
        if n_stored > MAX_STORED_COUNTS:
            raise TooLargeError(
                f"The search needs {n_stored:,} stored counts; the limit is {MAX_STORED_COUNTS:,} "
                "(2 GB). Raise threshold, or lower max_degree."
            )
        if new:
            counts = self.examples.total(partial(count_parities, new), self._n_jobs)
            self._counts.update(zip(new, counts, strict=True))


def subsets(S: BitSet) -> list[BitSet]:
    """List the subsets of `S`, so that bit k of a subset's position says if it holds S[k]."""
    found: list[BitSet] = [()]
    for bit in S:
        found += [(*T, bit) for T in found]
    return found


@kernel
def weigh_cells(table: np.ndarray, S: np.ndarray, z: np.ndarray, sums: np.ndarray) -> None:
    """From the counts of S's subsets, fill in Σ y·z_S·z_i for each i, and last Σ y·z_S.

    Expanding Π(x_i − μ_i) in floats would cancel badly when a mean is near ±1. So first turn the
    counts, in integers, into the sum of y on each setting of the bits, and only then weigh by z.
    """
    n_cells, n = len(table), len(sums) - 1
    for k in range(len(S)):
        for cell in range(n_cells):
            if not cell >> k & 1:
                without, with_bit = table[cell], table[cell | 1 << k]
                for i in range(n + 1):
                    a, b = without[i], with_bit[i]
                    without[i], with_bit[i] = (a + b) >> 1, (a - b) >> 1
    sums[:] = 0.0
    for cell in range(n_cells):
        weight = 1.0
        for k in range(len(S)):
            weight *= z[cell >> k & 1, S[k]]
        counts = table[cell]
        for i in range(n):
            high, low = (counts[n] + counts[i]) >> 1, (counts[n] - counts[i]) >> 1
            sums[i] += weight * (high * z[0, i] + low * z[1, i])
        sums[n] += weight * counts[n]


def _sum_products(
    sets: Sequence[BitSet], z_values: np.ndarray, sample: PackedSample, n_jobs: int | None
) -> np.ndarray:
    """Compute the same sums as a matrix product, whose threads are BLAS's own."""
    members = np.array(sets)
    sums = np.zeros((len(sets), sample.n_bits + 1))
    for words in spans(len(sample.labels), 16):
        n_rows = min(words.stop * WORD, sample.n_examples) - words.start * WORD
        signs = unpack_signs(sample.columns[:, words], n_rows)
        z = np.ones((sample.n_bits + 1, n_rows))
        z[:-1] = np.where(signs > 0, *z_values).T
        y = unpack_signs(sample.labels[words], n_rows)
        for chosen in spans(len(sets), 128):
            products = y * z[members[chosen, 0]]
            for bits in members[chosen, 1:].T:
                products *= z[bits]
            sums[chosen] += products @ z.T
    return sums
