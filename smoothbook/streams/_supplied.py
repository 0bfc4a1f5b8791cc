"""A user's chunks, checked and packed again on every pass."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import delayed

from smoothbook._support import spans
from smoothbook.bits import WORD, Bits, PackedSample, Statistic, pack_signs, read_bits
from smoothbook.streams._passes import Opened, add_up, examples_bar
from smoothbook.tables import as_table, column_names, read_two_classes

REREAD = (
    "Every round reads the examples again. Give Stream.from_chunks a list of (X, y) chunks, or a "
    "function that starts the same chunks afresh each time: `read`, and not `read()`."
)
_CELLS_PER_PIECE = 2**24
_MOST_ROWS_PER_PIECE = 2**19


class _Piece(NamedTuple):
    """Some rows of one chunk. Their `labels` are set for the first of the `classes` they hold."""

    table: Any
    bits: Bits
    classes: np.ndarray
    labels: np.ndarray

    def sample(self, all_classes: np.ndarray) -> PackedSample:
        """Pack the labels as the whole stream codes them."""
        is_all_second = len(self.classes) == 1 and self.classes[0] != all_classes[0]
        labels = np.zeros_like(self.labels) if is_all_second else self.labels
        return PackedSample(self.bits.columns, labels, self.bits.n_rows)


@dataclass(frozen=True, eq=False)
class SuppliedChunks:
    """`start()` gives the (X, y) chunks from the beginning."""

    start: Callable[[], Iterable[Any]]

    def open(self, learner: object, n_jobs: int | None, progress: bool) -> Opened:
        """Read everything once, to learn the length, the classes and the coding of the bits."""
        first_row, classes, tally = None, np.empty(0), _Tally()
        with examples_bar(progress, None) as bar:
            for piece in self.pieces(learner, n_jobs):
                if first_row is None:
                    first_row, classes = _rows(piece.table, slice(1)).copy(), piece.classes
                classes, coding = _unite(classes, piece.classes, learner), piece.bits.coding
                tally.add(piece)
                bar.update(piece.bits.n_rows)
        if first_row is None:
            raise ValueError(f"The stream has no examples. {REREAD}")
        examples = _SurveyedExamples(self, learner, classes, tally, progress)
        return Opened(examples, first_row, classes, coding, tally.n_rows - 2 * tally.ones)

    def pieces(self, learner: object, n_jobs: int | None) -> Iterator[_Piece]:
        """Pack a bounded number of rows at a time, before the source can reuse their memory."""
        names, coding, row = None, None, 0
        for X, y in cut_chunks(self):
            try:
                table = as_table(X)
                names = names or column_names(table)
                _check_names(column_names(table), names)
                bits = read_bits(table, n_jobs, coding)
                classes, labels = read_two_classes(y, bits.n_rows, learner)
            except ValueError as error:
                raise ValueError(f"In the chunk that starts at row {row:,}: {error}") from None
            coding, row = bits.coding, row + bits.n_rows
            yield _Piece(table, bits, classes, pack_signs(labels))

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return iter(self.start())

    def __str__(self) -> str:
        return "supplied chunks"


class _Tally:
    """Counts that no reordering of the rows changes, and that other rows would hardly repeat."""

    def __init__(self) -> None:
        self.n_rows = 0
        self.ones: Any = 0
        self.by_class: dict[Any, np.ndarray] = {}

    def add(self, piece: _Piece) -> None:
        """Count the rows, the low values in each column, and how the columns go with each class.

        The last counts are of the running XOR along a row, which changes if the labels, or any of
        the columns, have moved against the rest.
        """
        columns = piece.bits.columns
        self.n_rows += piece.bits.n_rows
        self.ones += _count_ones(columns)
        every_row = pack_signs(np.zeros(piece.bits.n_rows, np.int8))
        running = np.bitwise_xor.accumulate(np.vstack([every_row, columns]))
        masks = piece.labels, piece.labels ^ every_row
        for label, mask in zip(piece.classes.tolist(), masks, strict=False):
            self.by_class[label] = self.by_class.get(label, 0) + _count_ones(running & mask)

    def check_same(self, first: "_Tally") -> None:
        """Refuse a pass that differs from the first: counts from the two would not combine."""
        if self.n_rows != first.n_rows:
            raise ValueError(
                f"The stream gave {first.n_rows:,} examples on its first reading and "
                f"{self.n_rows:,} on a later one. {REREAD}"
            )
        if self.by_class.keys() != first.by_class.keys() or (self.ones != first.ones).any():
            raise ValueError(
                "The stream gave different examples on two readings. If they are random, seed "
                f"them inside the function. {REREAD}"
            )
        if any((counts != first.by_class[label]).any() for label, counts in self.by_class.items()):
            raise ValueError(
                "The stream gave different examples on two readings: its rows and labels do not "
                "line up as they did. Shuffle X and y together, and seed any noise in the labels "
                f"inside the function. {REREAD}"
            )


@dataclass(frozen=True, eq=False)
class _SurveyedExamples:
    """The chunks are read and packed here, and only packed words travel to the workers."""

    chunks: SuppliedChunks
    learner: object
    classes: np.ndarray
    tally: _Tally
    progress: bool

    @property
    def n_bits(self) -> int:
        """The number of bits in an example."""
        return len(self.tally.ones)

    @property
    def n_examples(self) -> int:
        """The number of examples."""
        return self.tally.n_rows

    def total(self, statistic: Statistic, n_jobs: int | None) -> np.ndarray:
        """Add up `statistic` over the chunks, if they are still the same."""
        tally = _Tally()

        def tasks() -> Iterator[Any]:
            for piece in self.chunks.pieces(self.learner, n_jobs):
                tally.add(piece)
                yield delayed(_sum_sample)(statistic, piece.sample(self.classes))

        # A task carries its examples, so larger batches would hold more of them in memory.
        sums = add_up(tasks(), self.n_examples, n_jobs, self.progress, batch_size=1)
        tally.check_same(self.tally)
        return sums


def cut_chunks(chunks: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """Cut long chunks into views of a bounded size, and drop empty ones."""
    for index, chunk in enumerate(chunks):
        X, y = check_pair(chunk, f"Chunk {index}")
        if len(X):
            n_words = _CELLS_PER_PIECE // (WORD * max(1, np.shape(_rows(X, slice(1)))[-1]))
            for rows in spans(len(X), min(WORD * max(1, n_words), _MOST_ROWS_PER_PIECE)):
                yield _rows(X, rows), _rows(y, rows)


def check_pair(chunk: Any, name: str) -> tuple[Any, Any]:
    """Return a chunk's table and labels, if it is such a pair and their lengths agree."""
    is_pair = isinstance(chunk, tuple | list) and len(chunk) == 2
    if not is_pair or not all(hasattr(part, "__len__") for part in chunk):
        raise TypeError(
            f"{name} must be a pair (X, y) of a table and its labels, got {type(chunk).__name__}. "
            "For one large table, use Stream.from_arrays(X, y)."
        )
    X, y = chunk
    if len(X) != len(y):
        raise ValueError(f"{name} has {len(X):,} rows in X but {len(y):,} in y.")
    return X, y


def _rows(table: Any, rows: slice) -> Any:
    return table.iloc[rows] if isinstance(table, pd.DataFrame | pd.Series) else table[rows]


def _count_ones(words: np.ndarray) -> np.ndarray:
    return np.bitwise_count(words).sum(axis=1, dtype=np.int64)


def _sum_sample(statistic: Statistic, sample: PackedSample) -> tuple[int, np.ndarray]:
    return sample.n_examples, statistic(sample, 1)


def _check_names(found: tuple[Any, ...], expected: tuple[Any, ...]) -> None:
    if len(found) != len(expected):
        raise ValueError(f"X has {len(found)} columns, but the first chunk had {len(expected)}.")
    for name, first in zip(found, expected, strict=True):
        if name != first:
            raise ValueError(f"X has column {name!r} where the first chunk had column {first!r}.")


def _unite(classes: np.ndarray, more: np.ndarray, learner: object) -> np.ndarray:
    """Merge two sets of classes, refusing a third, or text beside numbers."""
    both = np.concatenate([classes.astype(object), more.astype(object)])
    read_two_classes(both, len(both), learner)
    return np.union1d(classes, more)
