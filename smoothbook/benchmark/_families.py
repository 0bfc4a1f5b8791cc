"""The named families of random targets. Each takes the number of bits, a size and a generator."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from smoothbook.targets import Target, addressing, majority, parity, random_dnf, xor
from smoothbook.trees import DecisionTree

Family: TypeAlias = Callable[[int, Any, np.random.Generator], Callable[[np.ndarray], Any]]
_DNF_WIDTH = 4
_ADDRESSED_PARITY_BITS = 3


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


FAMILIES: dict[str, Family] = {
    "parity": _parity,
    "tree": DecisionTree.random_complete,
    "xor of trees": _xor_of_trees,
    "addressing": _addressing,
    "addressed parities": _addressed_parities,
    "majority": _majority,
    "dnf": _dnf,
}
