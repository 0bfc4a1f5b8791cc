"""The numbered atoms that terms are made of, and how long it takes to name each."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from smoothbook.interactions.design import terms
from smoothbook.interactions.design._atoms import Atom, LevelSet, Line
from smoothbook.interactions.design.terms import CENTRED, IF_PLUS, NONE
from smoothbook.tables import BitEncoder, Question


class Vocabulary:
    """Atoms in order: the bits that may be searched, the covariates' bits, lines, sets of levels.

    Sets are added as the search names them. `main_atoms` are those that the background is linear
    in: each ordered column's line, each level, each two-valued column, each "is missing",
    and a covariate's thresholds.
    """

    def __init__(self, encoder: BitEncoder, matrix: np.ndarray, covariates: np.ndarray) -> None:
        self.columns = columns = encoder._columns
        self.is_covariate = np.isin(np.arange(len(columns.names)), covariates)
        usable = np.flatnonzero(~columns.is_constant[encoder.bit_columns_])
        is_adjusting = self.is_covariate[encoder.bit_columns_[usable]]
        self.encoder_bits = usable[np.argsort(is_adjusting, kind="stable")]
        questions: list[Question] = [encoder._questions[bit] for bit in self.encoder_bits]
        self.n_bits, self.n_free_bits = len(questions), int((~is_adjusting).sum())
        self.is_coarse = np.array([q.is_searched for q in questions[: self.n_free_bits]], bool)

        ordered = np.flatnonzero(columns.ranges.has_more & (columns.n_levels == 0)).tolist()
        made = (Line.of(j, columns.labels[j], columns.readings[j], matrix[:, j]) for j in ordered)
        lines = [line for line in made if line is not None]
        self.atoms: list[Atom] = [*questions, *lines]
        self.first_set = len(self.atoms)
        self.column = np.array([atom.column for atom in self.atoms], np.intp)
        self.line_of = np.full(len(columns.names), -1)
        self.line_of[self.column[self.n_bits :]] = np.arange(self.n_bits, self.first_set)

        self.has_few_values = np.zeros(len(columns.names), bool)
        self.has_few_values[[line.column for line in lines if line.few_values]] = True

        bit_column = self.column[: self.n_bits]
        is_missing = np.array([question.test == "missing" for question in questions], bool)
        is_step = (self.line_of[bit_column] >= 0) & ~is_missing
        is_main = ~is_step | self.is_covariate[bit_column]
        self.main_atoms = np.flatnonzero(np.pad(is_main, (0, len(lines)), constant_values=True))
        self.is_main_step = np.pad(is_step, (0, len(lines)))[self.main_atoms]
        self.main_columns = self.column[self.main_atoms]
        self._n_bits_in = np.bincount(bit_column, minlength=len(columns.names))
        self.n_free_columns = int(((self._n_bits_in > 0) & ~self.is_covariate).sum())
        has_levels = (columns.n_levels > 2) & (self._n_bits_in > 2)
        self.is_level = has_levels[bit_column] & ~is_missing
        self.nats = self._nats_within_columns(lines)
        self._sets: dict[tuple[int, ...], int] = {}

    def line(self, atom: int) -> Line:
        """Return an atom that is known to be a line."""
        line = self.atoms[atom]
        assert isinstance(line, Line)
        return line

    def is_line(self, atoms: np.ndarray) -> np.ndarray:
        """Mark the lines."""
        return (atoms >= self.n_bits) & (atoms < self.first_set)

    def columns_of(self, listed: np.ndarray) -> np.ndarray:
        """Return the column of each factor of some terms, and -1 in the empty places."""
        columns, present = np.full(listed.shape, -1), listed != NONE
        columns[present] = self.column[listed[present] // 4]
        return columns

    def singles(self, atoms: np.ndarray, width: int) -> np.ndarray:
        """Make a term of each atom."""
        return terms.singles(4 * atoms + np.where(self.is_line(atoms), CENTRED, IF_PLUS), width)

    def mains_in(self, term: np.ndarray) -> np.ndarray:
        """Return the places of the main atoms that add up to a term, if there are such."""
        factors = term[term != NONE]
        if len(factors) != 1:
            return np.empty(0, np.intp)
        atom = self.atoms[factors[0] // 4]
        atoms = np.array(atom.bits if isinstance(atom, LevelSet) else [factors[0] // 4])
        places = np.searchsorted(self.main_atoms, atoms)
        return places[self.main_atoms.take(places, mode="clip") == atoms]

    def levels_of(self, column: int) -> np.ndarray:
        """Return the bits of an unordered column's levels."""
        return np.flatnonzero(self.is_level & (self.column[: self.n_bits] == column))

    def set_of(self, levels: Sequence[int]) -> int:
        """Return the atom that holds at any of these levels of one column, adding it if new."""
        bits = tuple(sorted(levels))
        if len(bits) > 1 and bits not in self._sets:
            questions = tuple(q for bit in bits if isinstance(q := self.atoms[bit], Question))
            column = questions[0].column
            name, reading = self.columns.labels[column], self.columns.readings[column]
            listed = "{" + ", ".join(reading.show(question.value) for question in questions) + "}"
            words = f"{name} in {listed}", f"{name} not in {listed}"
            self._sets[bits] = len(self.atoms)
            self.atoms.append(LevelSet(column, bits, questions, *words))
            self.column = np.append(self.column, column)
            self.nats = np.append(self.nats, set_nats(int(self._n_bits_in[column]), len(bits)))
        return self._sets.get(bits, bits[0])

    def ask(self, matrix: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        """Return a line of values for each atom, on the rows of an encoded table."""
        table = np.empty((len(atoms), len(matrix)))
        for values, atom in zip(table, atoms.tolist(), strict=True):
            values[:] = self.atoms[atom].ask(matrix[:, self.column[atom]])
        return table

    def _nats_within_columns(self, lines: list[Line]) -> np.ndarray:
        """Share each column's probability among its atoms."""
        n_bits = self._n_bits_in
        # A line counts as one more bit beside a few values, and as all the thresholds beside many.
        line_weight = np.zeros(len(n_bits))
        for line in lines:
            line_weight[line.column] = 1 if line.few_values else n_bits[line.column]
        weight = np.append(np.ones(self.n_bits), line_weight[self.column[self.n_bits :]])
        nats = np.log((n_bits + line_weight)[self.column] / np.maximum(weight, 1))
        for bit in np.flatnonzero(self.is_level):
            nats[bit] = set_nats(int(n_bits[self.column[bit]]), 1)
        return nats


@cache
def set_nats(n_levels: int, size: int) -> float:
    """Return the length of the name of a set of levels. Half of the probability is for single ones.

    A set and its complement are one atom, so sizes run to half of the levels.
    """
    size, largest = min(size, max(n_levels - size, 1)), n_levels // 2
    members = math.log(math.comb(n_levels, size))
    if largest < 2:
        return members
    return members + math.log(2 if size == 1 else 2 * (largest - 1))
