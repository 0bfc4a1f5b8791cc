"""What decision trees and the other target functions have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from smoothbook._support import check_integer
from smoothbook.bits._packing import unpack_signs, word_count
from smoothbook.bits._reading import read_chosen_bits

PackedColumns: TypeAlias = np.ndarray | Mapping[int, np.ndarray]
MAX_BIT_INDEX = 2**31 - 1


class Ask(NamedTuple):
    """The bits known so far do not settle the value: read this one next."""

    bit: int


class BooleanFunction(ABC):
    """A function from rows of bits to ±1, whose structure is known."""

    @property
    @abstractmethod
    def relevant_bits(self) -> tuple[int, ...]:
        """The indices of the bits that the function reads, in increasing order."""

    @abstractmethod
    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        """Evaluate on packed columns. The unused bits of the last word may come out set."""

    @abstractmethod
    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        """Return the value, if the signs in `known` settle it."""

    def __call__(self, X: Any) -> np.ndarray:
        """Evaluate on each row of a table of bits, giving int8 values; one row gives one value."""
        if np.ndim(X) == 1:
            return self(np.asarray(X)[None])[0]
        bits = read_chosen_bits(X, self.relevant_bits)
        return self._evaluate(bits.columns, bits.n_rows)

    def _evaluate(self, relevant_columns: np.ndarray, n_rows: int) -> np.ndarray:
        columns = dict(zip(self.relevant_bits, relevant_columns, strict=True))
        return unpack_signs(self._words(columns, word_count(n_rows)), n_rows)


def check_bits(name: str, bits: Iterable[int]) -> tuple[int, ...]:
    """Return a set of bit indices as a sorted tuple, refusing repeats."""
    if not isinstance(bits, Iterable):
        raise TypeError(
            f"{name} must be a collection of bit indices, such as (0, 2), got {bits!r}."
        )
    indices = sorted(check_integer(f"Each index in {name}", bit, 0, MAX_BIT_INDEX) for bit in bits)
    if len(set(indices)) < len(indices):
        raise ValueError(f"{name} repeats a bit: {indices}.")
    return tuple(indices)


def check_names(names: Iterable[Any] | None, n_needed: int) -> tuple[str, ...] | None:
    """Return the names of bits as text, if there are at least `n_needed` of them."""
    if names is None:
        return None
    if isinstance(names, str | Mapping):
        raise TypeError(f"names must be a list with one name per bit, got {names!r}.")
    labels = tuple(map(str, names))
    if len(labels) < n_needed:
        raise ValueError(f"names has {len(labels)} entries, but {n_needed} bits need a name.")
    return labels
