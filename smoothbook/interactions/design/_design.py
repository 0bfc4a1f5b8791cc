"""The rows that a model is fitted to, as the values of its atoms."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from smoothbook._support import kernel, kernel_input, spans
from smoothbook.interactions.design import terms as _terms
from smoothbook.interactions.design._atoms import LevelSet
from smoothbook.interactions.design._bits import Bits
from smoothbook.interactions.design._curves import Curves
from smoothbook.interactions.design._vocabulary import Vocabulary
from smoothbook.interactions.design.terms import IF_MINUS, NONE, SIGN
from smoothbook.tables import check_room_for_bits

_BLOCK_CELLS = 2**21
_SUMMED_LINES = 2000
_BIT_SCALE = 2.0  # Gives a fair bit's main line a standard deviation of 1, as a real column's has.


class Design:
    """Evaluates terms and main effects on `m` rows. `is_plus` has a line for each bit."""

    def __init__(
        self, vocabulary: Vocabulary, is_plus: np.ndarray, lines: np.ndarray, n_jobs: int | None
    ) -> None:
        self.vocabulary, self.n_jobs, self.m = vocabulary, n_jobs, is_plus.shape[1]
        self._is_plus, self._lines = is_plus, lines
        self._means = np.append(is_plus.mean(axis=1), lines.mean(axis=1, dtype=np.float64))
        main = vocabulary.main_atoms
        self.main_scales = np.where(main < vocabulary.n_bits, _BIT_SCALE, 1.0)
        self.main_means = self._means[main]
        self._codes: dict[int, np.ndarray] = {}
        self._curves: dict[int, Curves] = {}

    @classmethod
    def of(cls, vocabulary: Vocabulary, matrix: np.ndarray, n_jobs: int | None) -> "Design":
        """Ask every bit and line of an encoded table."""
        check_room_for_bits(len(matrix), vocabulary.n_bits)
        is_plus = np.empty((vocabulary.n_bits, len(matrix)), bool)
        lines = np.empty((vocabulary.first_set - vocabulary.n_bits, len(matrix)), np.float32)
        for values, atom in zip([*is_plus, *lines], vocabulary.atoms, strict=False):
            values[:] = atom.ask(matrix[:, atom.column])
        return cls(vocabulary, is_plus, lines, n_jobs)

    def take(self, rows: np.ndarray) -> "Design":
        """Keep the listed rows."""
        is_plus, lines = (part.take(rows, axis=1) for part in (self._is_plus, self._lines))
        return Design(self.vocabulary, is_plus, lines, self.n_jobs)

    def row_hashes(self) -> np.ndarray:
        """Return a number for each row that depends only on its content."""
        hashes = np.zeros(self.m, np.uint64)
        for line in [*self._is_plus, *self._lines.view(np.uint32)]:
            hashes += line
            hashes *= np.uint64(0x9E3779B97F4A7C15)
        return hashes

    @cached_property
    def bits(self) -> Bits:
        """The bits that may be searched, packed for counting."""
        n = self.vocabulary.n_free_bits
        return Bits(self._is_plus[:n], self.vocabulary.column[:n], self.n_jobs)

    @cached_property
    def main_lines(self) -> np.ndarray:
        """A centred line for each of the vocabulary's main atoms, in single precision."""
        atoms = self.vocabulary.main_atoms
        lines = np.empty((len(atoms), self.m), np.float32)
        for span in spans(len(atoms), _BLOCK_CELLS // self.m):
            lines[span] = self.mains(np.arange(len(atoms))[span])
        return lines

    @cached_property
    def main_squares(self) -> np.ndarray:
        """The sum of the squares of each main line."""
        return np.einsum("km,km->k", self.main_lines, self.main_lines).astype(np.float64)

    @cached_property
    def row_products(self) -> np.ndarray:
        """The inner products of the rows of the table of main lines."""
        products = np.zeros((self.m, self.m))
        for span in spans(len(self.main_lines), _SUMMED_LINES):
            products += self.main_lines[span].T @ self.main_lines[span]
        return products

    def mains(self, indices: np.ndarray) -> np.ndarray:
        """Return the centred lines of some of the main atoms, by their places among those."""
        table = self.table(self.vocabulary.main_atoms[indices])
        return (table - self.main_means[indices, None]) * self.main_scales[indices, None]

    def curves(self, column: int, made: Curves | None = None) -> tuple[Curves, np.ndarray]:
        """Return an ordered column's curves, perhaps `made` before, and their values."""
        atom = self.vocabulary.line_of[column]
        values = self._lines[atom - self.vocabulary.n_bits]
        if column not in self._curves:
            self._curves[column] = made or Curves.of(self.vocabulary.line(atom), values)
        return self._curves[column], self._curves[column](values)

    def level_codes(self, column: int) -> np.ndarray:
        """Return each row's place among the levels of a column, or their number if it has none."""
        if column not in self._codes:
            holds = self._is_plus[self.vocabulary.levels_of(column)]
            self._codes[column] = np.where(holds.any(axis=0), holds.argmax(axis=0), len(holds))
        return self._codes[column]

    def table(self, atoms: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Return a line of values for each atom."""
        vocabulary = self.vocabulary
        table = np.empty((len(atoms), len(range(self.m)[rows])), np.float32)
        is_bit, is_line = atoms < vocabulary.n_bits, vocabulary.is_line(atoms)
        table[is_bit] = self._is_plus[atoms[is_bit], rows]
        table[is_line] = self._lines[atoms[is_line] - vocabulary.n_bits, rows]
        for place in np.flatnonzero(~is_bit & ~is_line):
            levels = vocabulary.atoms[atoms[place]]
            assert isinstance(levels, LevelSet)
            table[place] = self._is_plus[list(levels.bits), rows].any(axis=0)
        return table

    def values(self, terms: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """Return the value of each term (a line) on each row, in single precision."""
        atoms, terms = _terms.compacted(terms)
        return multiply_out(self.table(atoms, rows), terms)

    def blocks(self, n_lines: int) -> Iterator[slice]:
        """Cut the rows into spans on which so many lines fit in the cache."""
        return spans(self.m, max(256, _BLOCK_CELLS // max(n_lines, 1)))


def multiply_out(table: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return the value of each term, given a line of values for each atom."""
    values = np.empty((len(terms), table.shape[1]), table.dtype)
    offsets = np.zeros((len(table), 4), table.dtype)
    slopes = np.ones((len(table), 4), table.dtype)
    offsets[:, SIGN], slopes[:, SIGN] = -1, 2
    offsets[:, IF_MINUS], slopes[:, IF_MINUS] = 1, -1
    _multiply_out(kernel_input(table), offsets.ravel(), slopes.ravel(), kernel_input(terms), values)
    return values


@kernel
def _multiply_out(
    table: np.ndarray, offsets: np.ndarray, slopes: np.ndarray, terms: np.ndarray, out: np.ndarray
) -> None:
    for index in range(len(terms)):
        values = out[index]
        for row in range(len(values)):
            values[row] = 1
        for factor in terms[index]:
            if factor == NONE:
                break
            atom, offset, slope = table[factor // 4], offsets[factor], slopes[factor]
            for row in range(len(values)):
                values[row] *= offset + slope * atom[row]
