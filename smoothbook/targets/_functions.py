"""Functions to learn, and noise to put on their labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import Any

import numpy as np

from smoothbook._support import Seed, check_integer, check_real, make_rng
from smoothbook.bits import Ask, BooleanFunction, PackedColumns, check_bits
from smoothbook.trees import DecisionTree, check_size, from_rule


class Target(BooleanFunction):
    """A function from bits to ±1, as made by :func:`parity`, :func:`dnf` and their like.

    Call it on a table of bits to get a label for each row.

    Examples
    --------
    >>> import smoothbook as sb
    >>> target = sb.majority([0, 2, 5])
    >>> isinstance(target, sb.Target), target.relevant_bits
    (True, (0, 2, 5))
    """

    def to_tree(self) -> DecisionTree:
        """Build a tree that computes the same function, if 262,144 leaves are enough.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.majority(range(5)).to_tree().n_leaves
        20
        """
        check_size(self._fewest_leaves())
        return DecisionTree._from_nodes(from_rule(self._decide))

    def _fewest_leaves(self) -> int:
        """A lower bound on the size of `to_tree`, so that a hopeless request fails at once."""
        return 1


@dataclass(frozen=True)
class Parity(Target):
    """The product of some bits."""

    bits: tuple[int, ...]

    @property
    def relevant_bits(self) -> tuple[int, ...]:
        """The bits that are multiplied."""
        return self.bits

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        return _product((columns[bit] for bit in self.bits), n_words)

    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        return _decide_product(known.get(bit, Ask(bit)) for bit in self.bits)

    def _fewest_leaves(self) -> int:
        return 2 ** len(self.bits)


@dataclass(frozen=True)
class Majority(Target):
    """The sign of the sum of an odd number of bits."""

    bits: tuple[int, ...]

    @property
    def relevant_bits(self) -> tuple[int, ...]:
        """The bits that vote."""
        return self.bits

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        # A binary counter of the −1 votes, a word per digit, started so that a majority overflows.
        needed = len(self.bits) // 2 + 1
        n_digits = needed.bit_length()
        overflowed = np.zeros(n_words, np.uint64)
        start = 2**n_digits - needed
        digits = [~overflowed if start >> k & 1 else overflowed.copy() for k in range(n_digits)]
        for bit in self.bits:
            carry = columns[bit]
            for k in range(n_digits):
                digits[k], carry = digits[k] ^ carry, digits[k] & carry
            overflowed |= carry
        return overflowed

    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        unread = [bit for bit in self.bits if bit not in known]
        lead = sum(known.get(bit, 0) for bit in self.bits)
        return Ask(unread[0]) if abs(lead) <= len(unread) else (1 if lead > 0 else -1)

    def _fewest_leaves(self) -> int:
        return comb(len(self.bits) + 1, len(self.bits) // 2 + 1)


@dataclass(frozen=True)
class Xor(Target):
    """The product of other functions."""

    parts: tuple[BooleanFunction, ...]

    @cached_property
    def relevant_bits(self) -> tuple[int, ...]:
        """The bits that any part reads."""
        return _bits_of(self.parts)

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        return _product((part._words(columns, n_words) for part in self.parts), n_words)

    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        return _decide_product(part._decide(known) for part in self.parts)


@dataclass(frozen=True)
class Addressing(Target):
    """The function in `memory` whose index `address` spells in binary."""

    address: tuple[BooleanFunction, ...]
    memory: tuple[BooleanFunction, ...]

    @cached_property
    def relevant_bits(self) -> tuple[int, ...]:
        """The bits that the address or the memory reads."""
        return _bits_of(self.address + self.memory)

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        cells = [cell._words(columns, n_words) for cell in self.memory]
        for digit in reversed(self.address):
            is_zero = digit._words(columns, n_words)
            pairs = zip(cells[::2], cells[1::2], strict=True)
            cells = [(even & is_zero) | (odd & ~is_zero) for even, odd in pairs]
        return cells[0]

    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        index = 0
        for digit in self.address:
            answer = digit._decide(known)
            if isinstance(answer, Ask):
                return answer
            index = 2 * index + (answer > 0)
        return self.memory[index]._decide(known)


@dataclass(frozen=True)
class DNF(Target):
    """An OR of terms, each an AND of (bit, sign) conditions."""

    terms: tuple[tuple[tuple[int, int], ...], ...]

    @cached_property
    def relevant_bits(self) -> tuple[int, ...]:
        """The bits that any term reads."""
        return tuple(sorted({bit for term in self.terms for bit, _ in term}))

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        all_fail = ~np.zeros(n_words, np.uint64)
        for term in self.terms:
            fails = np.zeros(n_words, np.uint64)
            for bit, sign in term:
                fails |= columns[bit] if sign > 0 else ~columns[bit]
            all_fail &= fails
        return all_fail

    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        unread = [
            [bit for bit, _ in term if bit not in known]
            for term in self.terms
            if all(known.get(bit, sign) == sign for bit, sign in term)
        ]
        if not unread:
            return -1
        nearest = min(unread, key=len)
        return Ask(nearest[0]) if nearest else +1


def parity(bits: Iterable[int]) -> Target:
    """Make the product of the given bits.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.parity([0, 1])(sb.cube(2)).tolist()
    [1, -1, -1, 1]
    """
    return Parity(check_bits("bits", bits))


def majority(bits: Iterable[int]) -> Target:
    """Make the majority vote of an odd number of bits.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.majority([0, 1, 2])([[1, -1, 1], [-1, -1, 1]]).tolist()
    [1, -1]
    """
    voters = check_bits("bits", bits)
    if len(voters) % 2 == 0:
        raise ValueError(f"A majority needs an odd number of bits, got {len(voters)}.")
    return Majority(voters)


def xor(*parts: int | Target | DecisionTree) -> Target:
    """Make the product of trees, targets or bits, which is their XOR when -1 means true.

    Examples
    --------
    >>> import smoothbook as sb
    >>> first, second = (sb.DecisionTree.random_complete(50, 3, rng=seed) for seed in (0, 1))
    >>> sb.xor(first, second).to_tree().depth
    6
    """
    return Xor(_as_functions(parts))


def addressing(
    address: Sequence[int | Target | DecisionTree], memory: Sequence[int | Target | DecisionTree]
) -> Target:
    """Make a multiplexer: k address bits choose one of 2^k memory bits.

    Parameters
    ----------
    address : sequence of int, Target or DecisionTree
        The binary digits of the address, the most significant first, with -1 read as 0. Each is
        the index of a bit, or a function of the bits.
    memory : sequence of int, Target or DecisionTree
        The value at each address, given in the same way.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.addressing([0], [1, sb.parity([2, 3])])([[-1, 1, 1, -1], [1, 1, 1, -1]]).tolist()
    [1, -1]
    """
    digits, cells = _as_functions(address), _as_functions(memory)
    if len(cells) != 2 ** len(digits):
        raise ValueError(
            f"{len(digits)} address bits need {2 ** len(digits)} memory entries, got {len(cells)}."
        )
    return Addressing(digits, cells)


def dnf(terms: Iterable[Mapping[int, int]]) -> Target:
    """Make a formula that is +1 when any term holds; a term maps bits to the signs it requires.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.dnf([{0: +1, 1: -1}, {2: +1}])([[1, -1, -1], [1, 1, -1]]).tolist()
    [1, -1]
    """
    checked = []
    for term in terms:
        if not isinstance(term, Mapping) or not set(term.values()) <= {-1, 1}:
            raise ValueError(f"A term maps bits to -1 or +1, as {{0: +1, 3: -1}}; got {term!r}.")
        checked.append(tuple((bit, int(term[bit])) for bit in check_bits("a term", term)))
    return DNF(tuple(checked))


def random_dnf(n: int, n_terms: int, width: int, rng: Seed = None) -> Target:
    """Make a DNF whose terms each require random signs of `width` random bits among `n`.

    Examples
    --------
    >>> import smoothbook as sb
    >>> len(sb.random_dnf(50, n_terms=1, width=4, rng=0).relevant_bits)
    4
    """
    generator = make_rng(rng)
    width = check_integer("width", width, 1, check_integer("n", n, 1))
    return dnf(
        {bit: generator.choice([-1, 1]) for bit in generator.choice(n, width, replace=False)}
        for _ in range(check_integer("n_terms", n_terms, 1))
    )


def flip_labels(y: Any, noise: float, rng: Seed = None) -> np.ndarray:
    """Return a copy of `y`, with each label swapped for the other with probability `noise`.

    `y` holds two distinct values, or else only -1 or only +1.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.flip_labels(["yes", "no", "no"], noise=1.0).tolist()
    ['no', 'yes', 'yes']
    """
    labels = np.asarray(y)
    classes = np.unique(labels)
    if labels.dtype.kind in "if" and set(classes) <= {-1, 1}:
        classes = np.array([-1, 1], labels.dtype)
    if len(classes) != 2:
        raise ValueError(f"Flipping needs two classes, but y has {len(classes)}.")
    flipped = make_rng(rng).random(labels.shape) < check_real("noise", noise, 0, 1)
    return classes[((labels == classes[1]) ^ flipped).view(np.int8)]


def _as_functions(parts: Iterable[Any]) -> tuple[BooleanFunction, ...]:
    return tuple(part if isinstance(part, BooleanFunction) else parity([part]) for part in parts)


def _bits_of(parts: Iterable[BooleanFunction]) -> tuple[int, ...]:
    return tuple(sorted({bit for part in parts for bit in part.relevant_bits}))


def _product(factors: Iterable[np.ndarray], n_words: int) -> np.ndarray:
    product = np.zeros(n_words, np.uint64)
    for words in factors:
        product ^= words
    return product


def _decide_product(answers: Iterable[int | Ask]) -> int | Ask:
    product = 1
    for answer in answers:
        if isinstance(answer, Ask):
            return answer
        product *= answer
    return product
