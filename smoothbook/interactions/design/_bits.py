"""A table of bits, packed so that a term can be scored against all of them at once."""

from collections.abc import Iterator

import numpy as np

from smoothbook._support import kernel_input, map_threads, spans
from smoothbook.interactions.design import _kernels

CALL_WORK = 2e7  # The work of one call of a kernel, which keeps Ctrl-C prompt.
_MOST_CELLS = 2**19


class Bits:
    """Rows of `n` bits; `is_plus` has a line per bit, and `column` says where each is from."""

    def __init__(self, is_plus: np.ndarray, column: np.ndarray, n_jobs: int | None = 1) -> None:
        self.n, self.m = is_plus.shape
        self.is_plus, self.column, self.n_jobs = is_plus, column, n_jobs
        self.n_words = 4 * -(-self.m // 256)
        padded = np.zeros((self.n, 64 * self.n_words), np.uint8)
        padded[:, : self.m] = is_plus
        self._padded_bits = kernel_input(padded)
        self._words = np.empty((self.n, self.n_words), np.uint64)
        for span in spans(self.n, int(CALL_WORK / self.m)):
            _kernels.pack_bits(padded[span].view(np.uint64), self._words[span])
        self._lines = _word_lines(self._words)
        self.n_plus = np.bitwise_count(self._words).sum(axis=1, dtype=np.int64)
        mean = 2 * self.n_plus / self.m - 1
        levels = np.empty(
            (self.n, 4, 2), np.float32
        )  # Of each factor, where its bit is off and on.
        levels[:, :3] = [[-1, 1], [0, 1], [1, 0]]
        spread = np.sqrt(np.maximum(1 - mean**2, 1e-12))
        levels[:, 3] = (np.array([-1, 1]) - mean[:, None]) / spread[:, None]
        self._levels = levels.reshape(-1, 2)
        # Adding these before rounding down makes the rounding unbiased.
        self._dither = self._padded(np.random.default_rng(0).random(self.m) * 0.999)

    def only(self, bits: np.ndarray) -> "Bits":
        """Keep the listed bits."""
        if len(bits) == self.n:
            return self
        return Bits(self.is_plus[bits], self.column[bits], self.n_jobs)

    def correlations(self, holds: np.ndarray) -> np.ndarray:
        """Return each bit's correlation with another, given where that one holds."""
        both = np.bitwise_count(self._words & Bits(holds[None], self.column[:1])._words).sum(axis=1)
        share, shares = holds.mean(), self.n_plus / self.m
        sizes = np.sqrt(share * (1 - share) * shares * (1 - shares))
        return (both / self.m - share * shares) / (sizes + 1e-300)

    def row_work(self, share_of_bits: float = 1.0) -> float:
        """Estimate the work of extending one term by every bit, or by a share of the bits."""
        return 300 + 24 * self.n_words + self.n * (2 + 0.3 * self.n_words * share_of_bits)

    def sums(self, vector: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Estimate the sums of vector * each line of `values` where each bit holds, and in all."""
        step = typical_size(vector) / 1.5
        scaled = (vector / step).astype(np.float32)

        def count(span: slice) -> tuple[np.ndarray, np.ndarray]:
            planes = np.empty((len(values[span]), 3, self.n_words), np.uint64)
            _kernels.round_values(kernel_input(values[span]), scaled, self._dither, planes)
            sums, moments = self._count(planes, np.zeros(len(planes), np.int64))
            return sums[:, : self.n] - 4 * self.n_plus, moments[:, :1]

        parts = list(map_threads(count, self._spans(len(values)), self._jobs(len(values))))
        plus, total = (np.concatenate(part, dtype=np.float32) for part in zip(*parts, strict=True))
        return plus * np.float32(step), total * np.float32(step)

    def extension_scores(
        self, vector: np.ndarray, terms: np.ndarray, starts: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield squared z-scores of vector * term * centred bit, for a span of terms at a time.

        The products are clipped, and a high score is held to what its own rows support. So rare
        bits and their copies score no higher by chance than common ones. Bits before a term's
        start, and those of the columns that it reads, score 0.
        """
        scaled, halves = self._padded(1.4 * vector / typical_size(vector)), self._padded(0.5)
        column_start = np.searchsorted(self.column, self.column)
        column_stop = np.searchsorted(self.column, self.column, side="right")

        def score(span: slice) -> tuple[slice, np.ndarray]:
            part = kernel_input(terms[span])
            planes = np.empty((len(part), 3, self.n_words), np.uint64)
            _kernels.round_products(self._padded_bits, self._levels, scaled, halves, part, planes)
            sums, moments = self._count(planes, starts[span])
            scores = np.zeros((len(sums), self.n), np.float32)
            counts = sums, moments, self.n_plus, self.m
            _kernels.score_extensions(*counts, planes, self._words, starts[span], scores)
            _kernels.clear_own_columns(part, column_start, column_stop, scores)
            return span, scores

        return map_threads(score, self._spans(len(terms)), self._jobs(len(terms)))

    def _count(self, planes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = np.zeros((len(planes), self._lines.shape[1]), np.int64)
        moments = np.zeros((len(planes), 2), np.int64)
        aligned = starts // _kernels.LANES * _kernels.LANES
        _kernels.count_extensions(self._lines, planes, aligned, sums, moments)
        return sums, moments

    def _padded(self, vector: np.ndarray | float) -> np.ndarray:
        padded = np.zeros(64 * self.n_words, np.float32)
        padded[: self.m] = vector
        return padded

    def _spans(self, n_terms: int) -> Iterator[slice]:
        return spans(n_terms, int(min(CALL_WORK / self.row_work(), _MOST_CELLS / self.n)))

    def _jobs(self, n_terms: int) -> int | None:
        return self.n_jobs if n_terms * self.row_work() > CALL_WORK else 1


def pack_lines(is_plus: np.ndarray) -> np.ndarray:
    """Pack rows in their order, 64 to a word. The result has a line per word, a column per bit."""
    octets = np.packbits(is_plus, axis=1, bitorder="little")
    return _word_lines(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64))


def typical_size(vector: np.ndarray) -> float:
    """Return the size of the entries that carry the weight, however many others are near 0."""
    total = np.abs(vector).sum()
    return float(vector @ vector / total) if total > 1e-100 else 1.0


def _word_lines(words: np.ndarray) -> np.ndarray:
    n_lanes = -(-len(words) // _kernels.LANES) * _kernels.LANES
    lines = np.zeros((words.shape[1], n_lanes), np.uint64)
    lines[:, : len(words)] = words.T
    return lines
