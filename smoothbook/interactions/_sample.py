"""A table of bits, held in the forms in which the learner counts."""

from collections.abc import Iterator

import numpy as np

from smoothbook._support import kernel_input, map_threads, spans
from smoothbook.interactions import _kernels
from smoothbook.interactions._terms import NONE

_CALL_WORK = 2e7  # Work is counted in units of a nanosecond or two on one current core.
_MOST_CELLS = 2**19


def factor_levels(mean: np.ndarray) -> np.ndarray:
    """Return the value of every factor where its bit is -1, and where it is +1."""
    levels = np.empty((len(mean), 4, 2), np.float32)
    levels[:, :3] = [[-1, 1], [0, 1], [1, 0]]
    spread = np.sqrt(np.maximum(1 - mean**2, 1e-12))
    levels[:, 3] = (np.array([-1, 1]) - mean[:, None]) / spread[:, None]
    return levels.reshape(-1, 2)


def term_values(is_plus: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return the value of each term (a line) on each example, given a line per bit."""
    values = np.empty((len(terms), is_plus.shape[1]))
    levels = factor_levels(np.zeros(len(is_plus)))
    _kernels.multiply_out(kernel_input(is_plus, np.uint8), levels, kernel_input(terms), values)
    return values


class Sample:
    """Examples of `n` bits; `is_plus` has a line per bit, and `column` says where each is from.

    `weights` are those of the loss, and are used here only for `moments`.
    """

    def __init__(
        self,
        is_plus: np.ndarray,
        column: np.ndarray,
        n_jobs: int | None = 1,
        weights: np.ndarray | None = None,
    ) -> None:
        self.n, self.m = is_plus.shape
        self.column, self.n_jobs, self.weights = column, n_jobs, weights
        self.n_words = 4 * -(-self.m // 256)
        padded = np.zeros((self.n, 64 * self.n_words), np.uint8)
        padded[:, : self.m] = is_plus
        self._is_plus = kernel_input(padded)
        self._words = np.empty((self.n, self.n_words), np.uint64)
        for octets, words in zip(padded.view(np.uint64), self._words, strict=True):
            _kernels.pack_plane(octets, 0, words)
        self._lines = np.zeros((self.n_words, _in_lanes(self.n)), np.uint64)
        self._lines[:, : self.n] = self._words.T
        self.n_plus = np.bitwise_count(self._words).sum(axis=1, dtype=np.int64)
        self._levels = factor_levels(2 * self.n_plus / self.m - 1)
        # Adding these before rounding down makes the rounding unbiased.
        self.dither = np.random.default_rng(0).random(self.m) * 0.999

    def of_examples(self, examples: np.ndarray) -> "Sample":
        """Keep the examples marked True."""
        is_plus = self._is_plus[:, : self.m].compress(examples, axis=1)
        weights = None if self.weights is None else self.weights[examples]
        return Sample(is_plus, self.column, self.n_jobs, weights)

    def of_bits(self, bits: np.ndarray) -> "Sample":
        """Keep the listed bits."""
        if len(bits) == self.n:
            return self
        return Sample(self._is_plus[bits, : self.m], self.column[bits], self.n_jobs, self.weights)

    def values(self, terms: np.ndarray) -> np.ndarray:
        """Return the value of each term (a line) on each example."""
        values = np.empty((len(terms), self.m))
        _kernels.multiply_out(self._is_plus, self._levels, kernel_input(terms), values)
        return values

    def score(self, terms: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return the weighted sum of the terms on each example."""
        score = np.zeros(self.m)
        for span in spans(len(terms), _MOST_CELLS // self.m):
            score += coefficients[span] @ self.values(terms[span])
        return score

    def moments(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the mean square of each term; the first must be the constant."""
        gram = Gram(self, terms)
        if self.weights is not None:
            shares = self.weights / self.weights.sum()
            return gram.project(shares), gram.project(shares, squared=True)
        gram.weigh(np.ones(self.m))
        return gram.rows([0])[0] / self.m, gram.diagonal() / self.m

    def row_work(self, share_of_bits: float = 1.0) -> float:
        """Estimate the work of extending one term by every bit, or by a share of the bits."""
        return 300 + 24 * self.n_words + self.n * (2 + 0.3 * self.n_words * share_of_bits)

    def extension_sums(self, vector: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, ...]:
        """Estimate the sums of vector * term where each bit is +1, and over all examples."""
        step = _typical_size(vector) / 1.5
        inputs = self._padded(vector / step), self._padded(self.dither)

        def count(span: slice) -> tuple[np.ndarray, np.ndarray]:
            sums, moments = self._count(*inputs, terms[span], np.zeros(len(terms[span]), np.int64))
            return sums[:, : self.n] - 4 * self.n_plus, moments[:, :1]

        parts = list(map_threads(count, self._spans(len(terms)), self._jobs(len(terms))))
        return tuple(np.concatenate(part) * np.float32(step) for part in zip(*parts, strict=True))

    def extension_scores(
        self, vector: np.ndarray, terms: np.ndarray, starts: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield squared z-scores of vector * term * centred bit, for a span of terms at a time.

        The products are clipped and the score divides by their own spread, so a rare bit, whose
        centred value is huge on a few examples, scores no higher by chance than a common one.
        Bits before a term's start, and those of the columns that it reads, score 0.
        """
        inputs = self._padded(1.4 * vector / _typical_size(vector)), self._padded(0.5)
        column_start = np.searchsorted(self.column, self.column)
        column_stop = np.searchsorted(self.column, self.column, side="right")

        def score(span: slice) -> tuple[slice, np.ndarray]:
            sums, moments = self._count(*inputs, terms[span], starts[span])
            scores = np.zeros((len(sums), self.n), np.float32)
            _kernels.score_extensions(sums, moments, self.n_plus, self.m, starts[span], scores)
            _kernels.clear_own_columns(kernel_input(terms[span]), column_start, column_stop, scores)
            return span, scores

        return map_threads(score, self._spans(len(terms)), self._jobs(len(terms)))

    def planes(self, integers: np.ndarray) -> np.ndarray:
        """Pack a nonnegative integer per example, a line for each binary digit."""
        planes = np.empty((int(integers.max()).bit_length(), self.n_words), np.uint64)
        digits = np.zeros(64 * self.n_words, np.uint8)
        for plane, words in enumerate(planes):
            if plane % 8 == 0:
                digits[: self.m] = (integers >> plane) & 255
            _kernels.pack_plane(digits.view(np.uint64), plane % 8, words)
        return planes

    def pack(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pack where each term is not 0, and where its parity is -1."""
        nonzero, negative = np.zeros((2, self.n_words, _in_lanes(len(terms))), np.uint64)
        _kernels.pack_terms(self._words, kernel_input(terms), nonzero, negative)
        return nonzero, negative

    def columns_of(self, terms: np.ndarray) -> np.ndarray:
        """Return the column of each factor, and -1 in the empty places."""
        return np.append(self.column, -1)[np.where(terms == NONE, self.n, terms // 4)]

    def _count(
        self, vector: np.ndarray, dither: np.ndarray, terms: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        sums = np.zeros((len(terms), self._lines.shape[1]), np.int64)
        moments = np.empty((len(terms), 2), np.int64)
        aligned = starts // _kernels.LANES * _kernels.LANES
        tables = self._is_plus, self._levels, self._lines
        _kernels.count_extensions(
            *tables, vector, dither, kernel_input(terms), aligned, sums, moments
        )
        return sums, moments

    def _padded(self, vector: np.ndarray | float) -> np.ndarray:
        padded = np.zeros(64 * self.n_words, np.float32)
        padded[: self.m] = vector
        return padded

    def _spans(self, n_terms: int) -> Iterator[slice]:
        return spans(n_terms, int(min(_CALL_WORK / self.row_work(), _MOST_CELLS / self.n)))

    def _jobs(self, n_terms: int) -> int | None:
        return self.n_jobs if n_terms * self.row_work() > _CALL_WORK else 1


class Gram:
    """Weighted inner products among terms, the first of which is the constant.

    The weights are rounded to 32 levels, or to 1,024 for a weighted sample. That is exact for
    equal weights, and otherwise it only changes the steps that a fit takes, not where it stops.
    """

    def __init__(self, sample: Sample, terms: np.ndarray) -> None:
        self._sample, self._n_terms = sample, len(terms)
        self._packed = sample.pack(terms)
        self._top_level = 31 if sample.weights is None else 1023
        self._no_signs = np.zeros(self._packed[1].shape, np.uint64)  # Squares the terms.

    def weigh(self, weights: np.ndarray) -> None:
        """Set the weights of the examples."""
        largest = max(weights.max(), 1e-300)
        self._unit = largest if weights.min() == largest else largest / self._top_level
        rounded = (weights / self._unit + self._sample.dither).astype(np.int64)
        self._planes = self._sample.planes(rounded)
        self._rows, self._n_rows = np.empty((0, self._n_terms)), 0
        self._slots = np.full(self._n_terms, -1)

    def rows(self, indices: list[int]) -> np.ndarray:
        """Return the inner products of the listed terms with all terms."""
        slots = self._slots_of(indices)
        return self._rows[slots]

    def block(self, indices: list[int]) -> np.ndarray:
        """Return the inner products among the listed terms."""
        slots = self._slots_of(indices)
        return self._rows[slots[:, None], indices]

    def diagonal(self) -> np.ndarray:
        """Return the inner product of each term with itself."""
        return self._unit * self._products(self._no_signs, self._planes, [0])[0]

    def project(self, vector: np.ndarray, squared: bool = False) -> np.ndarray:
        """Return the sum of vector * term (or * term squared), good to about six digits."""
        negative = self._no_signs if squared else self._packed[1]
        low = vector.min()
        unit = max(vector.max() - low, 1e-300) / (2**20 - 1)
        levels = np.rint((vector - low) / unit).astype(np.int64)
        above = self._products(negative, self._sample.planes(levels), [0])[0]
        counts = self._products(negative, self._sample.planes(np.ones_like(levels)), [0])[0]
        return unit * above + low * counts

    def _slots_of(self, indices: list[int]) -> np.ndarray:
        """Count the rows that have not been asked for before, and say where each row is kept."""
        slots = self._slots[indices]
        if slots.min() >= 0:
            return slots
        missing = np.array(indices)[slots < 0].tolist()
        start, self._n_rows = self._n_rows, self._n_rows + len(missing)
        if self._n_rows > len(self._rows):
            spare = np.empty((self._n_rows + 16, self._n_terms))
            self._rows = np.concatenate([self._rows, spare])
        sums = self._products(self._packed[1], self._planes, missing)
        self._rows[start : self._n_rows] = self._unit * sums
        self._slots[missing] = np.arange(start, self._n_rows)
        return self._slots[indices]

    def _products(self, negative: np.ndarray, planes: np.ndarray, rows: list[int]) -> np.ndarray:
        nonzero = self._packed[0]
        sums = np.zeros((len(rows), nonzero.shape[1]), np.int64)
        indices, row_work = np.array(rows), 0.15 * nonzero.size * max(len(planes), 1)

        def add(span: slice) -> None:
            _kernels.add_inner_products(nonzero, negative, planes, indices[span], sums[span])

        parts = list(spans(len(rows), int(_CALL_WORK / row_work)))
        list(map_threads(add, parts, self._sample.n_jobs if len(parts) > 1 else 1))
        return sums[:, : self._n_terms]


def _in_lanes(count: int) -> int:
    return -(-count // _kernels.LANES) * _kernels.LANES


def _typical_size(vector: np.ndarray) -> float:
    """Return the size of the entries that carry the weight, however many others are near 0."""
    total = np.abs(vector).sum()
    return float(vector @ vector / total) if total > 1e-100 else 1.0
