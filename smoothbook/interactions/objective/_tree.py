"""A decision tree as a short way to write down many rules: its leaves share their paths."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from smoothbook.interactions.design import Vocabulary


@dataclass(frozen=True, eq=False)
class Tree:
    """The terms of a tree, or of a product of two, and the nats that describe them all at once."""

    leaves: np.ndarray
    nats: float


def tree_nats(vocabulary: Vocabulary, tested: list[int], depth: int, n_choices: int) -> float:
    """Describe the depth, the size, the shape, each tested atom, and which leaves are terms.

    That last takes `n_choices` answers of yes or no. One more says that a model has this tree.
    """
    shapes = _shape_counts(depth)
    nats = math.log(depth * (depth + 1) * len(shapes) * shapes[len(tested)])
    nats += len(tested) * math.log(vocabulary.n_free_columns) + vocabulary.nats[tested].sum()
    return float(nats + (n_choices + 1) * math.log(2))


@cache
def _shape_counts(depth: int) -> np.ndarray:
    """Count the binary trees of at most this depth, by their number of tests."""
    if depth == 0:
        return np.ones(1)
    return np.append(1.0, np.convolve(_shape_counts(depth - 1), _shape_counts(depth - 1)))
