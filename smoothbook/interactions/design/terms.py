"""Terms as rows of an integer array, so that thousands are edited at once.

A term is a product of factors, and a factor is ``4 * atom + kind``. A row holds its factors in
increasing order and is filled up with `NONE`. A row with no factors is the constant 1.
"""

from collections.abc import Collection, Iterable

import numpy as np

SIGN = 0  # +1 where the atom holds, and -1 elsewhere.
IF_PLUS = 1  # 1 where it holds, and 0 elsewhere.
IF_MINUS = 2
CENTRED = 3  # A line. Inside the beam search, also a bit with mean 0 and variance 1.
NONE = 2**30


def constant(width: int) -> np.ndarray:
    """Return a list of one term, the constant."""
    return np.full((1, width), NONE, np.int32)


def from_lists(lists: Iterable[Collection[int]], width: int) -> np.ndarray:
    """Make a term of each list of factors, in any order."""
    rows = [sorted(factors) + [NONE] * (width - len(factors)) for factors in lists]
    return np.array(rows, np.int32).reshape(-1, width)


def singles(factors: np.ndarray, width: int) -> np.ndarray:
    """Make a term of each factor."""
    return with_factor(constant(width).repeat(len(factors), axis=0), factors)


def degrees(terms: np.ndarray) -> np.ndarray:
    """Count each term's factors."""
    return (terms != NONE).sum(axis=1)


def is_kind(terms: np.ndarray, kind: int) -> np.ndarray:
    """Mark the factors of one kind."""
    return (terms != NONE) & (terms & 3 == kind)


def atoms_of(terms: np.ndarray) -> np.ndarray:
    """Return the sorted atoms that any of the terms reads."""
    return np.unique(terms[terms != NONE] // 4)


def swings(terms: np.ndarray) -> np.ndarray:
    """Return about the range of each term's values: 1 for a conjunction, else 2."""
    return np.where((is_kind(terms, SIGN) | is_kind(terms, CENTRED)).any(axis=1), 2.0, 1.0)


def orientations(terms: np.ndarray) -> np.ndarray:
    """Return the sign that makes each term +1 where its rule holds.

    A xor holds when an odd number of its bits are +1, which an even-sized parity maps to -1.
    """
    n_signs = is_kind(terms, SIGN).sum(axis=1)
    return np.where((n_signs > 0) & (n_signs % 2 == 0), -1.0, 1.0)


def keys(terms: np.ndarray) -> np.ndarray:
    """Hash each term to 64 bits, with the mixing steps of splitmix64."""
    mixed = (terms.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed ^ (mixed >> np.uint64(31))).sum(axis=1)


def first_occurrences(terms: np.ndarray) -> np.ndarray:
    """Return the increasing indices of the terms that repeat no earlier one."""
    return np.sort(np.unique(keys(terms), return_index=True)[1])


def union(*lists: np.ndarray) -> np.ndarray:
    """Join lists of terms in order, without repeats."""
    terms = np.concatenate(lists)
    return terms[first_occurrences(terms)]


def standard_form(terms: np.ndarray) -> np.ndarray:
    """Write each one-bit term as IF_PLUS: beside a constant, its three kinds are one model."""
    terms = terms.copy()
    single = (degrees(terms) == 1) & ~is_kind(terms[:, 0], CENTRED)
    terms[single, 0] = terms[single, 0] // 4 * 4 + IF_PLUS
    return terms


def with_factor(terms: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Give one more factor to each term; each must have room for it."""
    return with_replacement(terms, np.full(len(terms), -1), factors)


def with_replacement(terms: np.ndarray, places: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Replace one factor of each term."""
    changed = terms.copy()
    changed[np.arange(len(terms)), places] = factors
    return np.sort(changed, axis=1)


def renumbered(terms: np.ndarray, new_atom: np.ndarray) -> np.ndarray:
    """Replace each atom a by ``new_atom[a]``, which must keep the atoms in order."""
    present = terms != NONE
    terms = terms.copy()
    terms[present] = 4 * new_atom[terms[present] // 4] + terms[present] % 4
    return terms


def compacted(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the atoms that the terms read, and the terms with those numbered from 0."""
    present = terms != NONE
    atoms, places = np.unique(terms[present] // 4, return_inverse=True)
    terms = terms.copy()
    terms[present] = 4 * places + terms[present] % 4
    return atoms, terms


def uncentred(terms: np.ndarray) -> np.ndarray:
    """Turn centred bits into plain signs."""
    return np.where(is_kind(terms, CENTRED), terms - CENTRED + SIGN, terms)


def one_factor_dropped(terms: np.ndarray) -> np.ndarray:
    """Return every term that lacks one factor of a given term."""
    rows, places = np.nonzero(terms != NONE)
    return with_replacement(terms[rows], places, np.full(len(rows), NONE))


def one_kind_changed(terms: np.ndarray) -> np.ndarray:
    """Return every term that uses one of a given term's bits in another way."""
    is_bit = (terms != NONE) & ~is_kind(terms, CENTRED)
    rows, places = (np.repeat(indices, 2) for indices in np.nonzero(is_bit))
    factors = terms[rows, places]
    kinds = (factors % 4 + 1 + np.arange(len(rows)) % 2) % 3
    return with_replacement(terms[rows], places, factors // 4 * 4 + kinds)


def conditions_of(terms: np.ndarray) -> np.ndarray:
    """Return the terms without their parities and lines."""
    is_condition = is_kind(terms, IF_PLUS) | is_kind(terms, IF_MINUS)
    return np.sort(np.where(is_condition, terms, NONE), axis=1)
