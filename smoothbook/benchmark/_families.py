"""The named families of random targets. Each takes the number of bits, a size and a generator."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from smoothbook.targets import Target, addressing, majority, parity, random_dnf, xor
from smoothbook.trees import DecisionTree

Family: TypeAlias = Callable[[int, Any, np.random.Generator], Callable[[np.ndarray], Any]]
_DNF_WIDTH = 4
_ADDRESSED_PARITY_BITS = 3


class NamedFamily(NamedTuple):
    """How to draw a target, and how many there are for a number of bits and a size."""

    draw: Family
    n_targets: Callable[[int, int], int]


def _choose_bits(n: int, count: int, rng: np.random.Generator) -> list[int]:
    if count > n:
        raise ValueError(f"The target needs {count} bits, but n is {n}.")
    return rng.choice(n, count, replace=False).tolist()


def _parity(n: int, size: int, rng: np.random.Generator) -> Target:
    return parity(_choose_bits(n, size, rng))


def _majority(n: int, size: int, rng: np.random.Generator) -> Target:
    return majority(_choose_bits(n, size, rng))


def _xor_of_trees(n: int, size: int, rng: np.random.Generator) -> Target:
    return xor(*(DecisionTree.random_complete(n, size, rng) for _ in range(2)))


def _addressing(n: int, size: int, rng: np.random.Generator) -> Target:
    bits = _choose_bits(n, size + 2**size, rng)
    return addressing(bits[:size], bits[size:])


def _addressed_parities(n: int, size: int, rng: np.random.Generator) -> Target:
    bits = _choose_bits(n, size + _ADDRESSED_PARITY_BITS * 2**size, rng)
    cells = np.reshape(bits[size:], (-1, _ADDRESSED_PARITY_BITS))
    return addressing(bits[:size], [parity(cell) for cell in cells])


def _dnf(n: int, size: int, rng: np.random.Generator) -> Target:
    return random_dnf(n, size, _DNF_WIDTH, rng)


def _count_trees(n: int, depth: int) -> int:
    """No bit repeats on a path, and the two leaves under a test differ."""
    return 2 * n if depth == 1 else n * _count_trees(n - 1, depth - 1) ** 2


def _count_xors_of_trees(n: int, depth: int) -> int:
    """Swapping the trees, or negating both, gives the same function."""
    return _count_trees(n, depth) ** 2 // 4


def _count_addressings(n: int, size: int, cell: int = 1) -> int:
    """The order of the address bits does not matter, nor that of the bits in a cell."""
    orders = math.factorial(size) * math.factorial(cell) ** 2**size
    return math.perm(n, size + cell * 2**size) // orders


def _count_dnfs(n: int, size: int) -> int:
    return math.comb(math.comb(n, _DNF_WIDTH) * 2**_DNF_WIDTH + size - 1, size)


FAMILIES = {
    "parity": NamedFamily(_parity, math.comb),
    "tree": NamedFamily(DecisionTree.random_complete, _count_trees),
    "xor of trees": NamedFamily(_xor_of_trees, _count_xors_of_trees),
    "addressing": NamedFamily(_addressing, _count_addressings),
    "addressed parities": NamedFamily(
        _addressed_parities, partial(_count_addressings, cell=_ADDRESSED_PARITY_BITS)
    ),
    "majority": NamedFamily(_majority, math.comb),
    "dnf": NamedFamily(_dnf, _count_dnfs),
}
