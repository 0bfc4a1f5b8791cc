"""The counting engine: sums of y·x_T over a packed sample, as exact integers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import numpy as np

from smoothbook._support import kernel, kernel_input, map_threads, spans
from smoothbook.bits._popcount import popcount

# Four products and two columns of this many words fit in the first-level cache together.
BLOCK_WORDS = 512
_TILE = 4
_WORDS_PER_TASK = 2**19
_WORD_PAIRS_PER_TASK = 2**26

Statistic = Callable[["PackedSample", int | None], np.ndarray]


class Examples(Protocol):
    """Labelled examples that can be summed over, whether held in memory or read in chunks."""

    @property
    def n_bits(self) -> int:
        """The number of bits in an example."""

    @property
    def n_examples(self) -> int:
        """The number of examples."""

    def total(self, statistic: Statistic, n_jobs: int | None) -> np.ndarray:
        """Add up `statistic(part, threads)` over parts that hold each example once."""


@dataclass(frozen=True, eq=False)
class PackedSample:
    """Examples in memory: `columns` has a row of words per bit, and `labels` is one such row."""

    columns: np.ndarray
    labels: np.ndarray
    n_examples: int

    @property
    def n_bits(self) -> int:
        """The number of bits in an example."""
        return len(self.columns)

    def total(self, statistic: Statistic, n_jobs: int | None) -> np.ndarray:
        """Compute `statistic` on the whole sample."""
        return statistic(self, n_jobs)


def sum_bits(sample: PackedSample, n_jobs: int | None = 1) -> np.ndarray:
    """Return Σ x_i for each bit i."""
    unlabelled = PackedSample(sample.columns, np.zeros_like(sample.labels), sample.n_examples)
    return count_parities([()], unlabelled, n_jobs)[0, :-1]


def count_parities(
    sets: Sequence[Sequence[int]], sample: PackedSample, n_jobs: int | None = 1
) -> np.ndarray:
    """Return a row of int64 per set T: Σ y·x_T·x_i for each bit i, and last Σ y·x_T itself."""
    columns, labels = kernel_input(sample.columns), kernel_input(sample.labels)
    n, n_words = columns.shape
    members = np.fromiter(chain.from_iterable(sets), np.int64)
    starts = np.cumsum([0, *map(len, sets)])
    words_per_task = min(n_words, BLOCK_WORDS * max(1, _WORDS_PER_TASK // (BLOCK_WORDS * n)))
    # Short rows cost more than their length suggests, and a task's output must stay small.
    sets_per_task = _TILE * max(1, _WORD_PAIRS_PER_TASK // (_TILE * n * max(words_per_task, 256)))

    def count(task: tuple[slice, slice]) -> tuple[slice, np.ndarray]:
        words, rows = task
        ones = np.zeros((rows.stop - rows.start, n + 1), np.int64)
        _count_ones(columns, labels, members, starts[rows.start :], words.start, words.stop, ones)
        return rows, ones

    tasks = (
        (words, rows)
        for words in spans(n_words, words_per_task)
        for rows in spans(len(sets), sets_per_task)
    )
    sums = np.full((len(sets), n + 1), sample.n_examples, np.int64)
    for rows, ones in map_threads(count, tasks, n_jobs):
        sums[rows] -= 2 * ones
    return sums


@kernel
def _count_ones(
    columns: np.ndarray,
    labels: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    first_word: int,
    last_word: int,
    ones: np.ndarray,
) -> None:
    """Add to `ones[t, i]` the popcount of y XOR x_T XOR x_i over a range of words."""
    n_sets, n = len(ones), len(columns)
    products = np.zeros((_TILE, BLOCK_WORDS), np.uint64)
    tile = np.empty((_TILE, n + 1), np.int64)
    for low in range(first_word, last_word, BLOCK_WORDS):
        high = min(low + BLOCK_WORDS, last_word)
        for first in range(0, n_sets, _TILE):
            height = min(_TILE, n_sets - first)
            for k in range(height):
                factors = members[starts[first + k] : starts[first + k + 1]]
                tile[k, n] = _multiply(columns, labels, factors, low, high, products[k])
            if height == 1:
                _count_row(products[0], columns, low, high, tile[0])
            else:
                _count_tile(products, columns, low, high, tile)
            for k in range(height):
                for i in range(n + 1):
                    ones[first + k, i] += tile[k, i]


@kernel
def _multiply(
    columns: np.ndarray,
    labels: np.ndarray,
    factors: np.ndarray,
    low: int,
    high: int,
    product: np.ndarray,
) -> int:
    """Write y·x_T into `product`, and return its popcount."""
    y = labels[low:high]
    for w in range(len(y)):
        product[w] = y[w]
    for i in factors:
        x = columns[i, low:high]
        for w in range(len(x)):
            product[w] ^= x[w]
    total = 0
    for w in range(len(y)):
        total += popcount(product[w])
    return total


@kernel
def _count_row(
    product: np.ndarray, columns: np.ndarray, low: int, high: int, row: np.ndarray
) -> None:
    """Count one product against each column, as the first and last rounds of a search do."""
    for i in range(len(columns)):
        x = columns[i, low:high]
        total = 0
        for w in range(len(x)):
            total += popcount(product[w] ^ x[w])
        row[i] = total


@kernel
def _count_tile(
    products: np.ndarray, columns: np.ndarray, low: int, high: int, tile: np.ndarray
) -> None:
    """Count four products against two columns at a time: six loads feed eight popcounts."""
    a, b, c, d = products[0], products[1], products[2], products[3]
    n = len(columns)
    for i in range(0, n, 2):
        j = min(i + 1, n - 1)
        x, z = columns[i, low:high], columns[j, low:high]
        ax = bx = cx = dx = az = bz = cz = dz = 0
        for w in range(len(x)):
            ax += popcount(a[w] ^ x[w])
            bx += popcount(b[w] ^ x[w])
            cx += popcount(c[w] ^ x[w])
            dx += popcount(d[w] ^ x[w])
            az += popcount(a[w] ^ z[w])
            bz += popcount(b[w] ^ z[w])
            cz += popcount(c[w] ^ z[w])
            dz += popcount(d[w] ^ z[w])
        tile[0, i], tile[1, i], tile[2, i], tile[3, i] = ax, bx, cx, dx
        tile[0, j], tile[1, j], tile[2, j], tile[3, j] = az, bz, cz, dz
