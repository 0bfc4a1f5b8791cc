"""The rows and bits given to a search whose time grows too fast for it to see them all."""

import numpy as np

from smoothbook.interactions.design import Design

_MOST_BITS, _MOST_ROWS = 128, 4096


def some_rows(design: Design, rng: np.random.Generator) -> np.ndarray:
    """Draw as many rows as such a search can take."""
    return rng.permutation(design.m)[:_MOST_ROWS]


def best_bits(
    is_plus: np.ndarray, y: np.ndarray, is_favoured: np.ndarray | bool = False
) -> np.ndarray:
    """Choose among lines of bits: the favoured, and then those that explain most of `y` alone."""
    if len(is_plus) <= _MOST_BITS:
        return np.arange(len(is_plus))
    n_plus = is_plus.sum(axis=1)
    # Centring after the sum keeps equal counts of a class exactly tied.
    excess = np.einsum("km,m->k", is_plus, y.astype(float)) - n_plus * y.mean()
    alone = excess**2 / (n_plus * (len(y) - n_plus) + 1)
    is_later = ~np.broadcast_to(is_favoured, alone.shape)
    return np.sort(np.lexsort([-alone, is_later])[:_MOST_BITS])
