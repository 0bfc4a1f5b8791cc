"""The rows and bits given to a search whose time grows too fast for it to see them all."""

from typing import NamedTuple

import numpy as np

from smoothbook.interactions.design import Design, terms
from smoothbook.interactions.objective import Model

_MOST_BITS, _MOST_ROWS = 128, 4096


class Shortlist(NamedTuple):
    """`is_plus` has a line for each of the `atoms`, and a column for each of the `rows`."""

    rows: np.ndarray
    atoms: np.ndarray
    is_plus: np.ndarray


def shortlist(
    design: Design,
    searched: np.ndarray,
    y: np.ndarray,
    rng: np.random.Generator,
    model: Model | None = None,
) -> Shortlist:
    """Draw rows. Keep the bits that `model` reads, then those that explain most of `y` alone."""
    rows = rng.permutation(design.m)[:_MOST_ROWS]
    is_plus, y = design.bits.is_plus[searched].take(rows, axis=1), y[rows]
    if len(searched) <= _MOST_BITS:
        return Shortlist(rows, searched, is_plus)
    n_plus = is_plus.sum(axis=1)
    # Centring after the sum keeps equal counts of a class exactly tied.
    excess = np.einsum("km,m->k", is_plus, y.astype(float)) - n_plus * y.mean()
    alone = excess**2 / (n_plus * (len(y) - n_plus) + 1)
    is_read = np.isin(searched, terms.atoms_of(model.terms) if model else [])
    kept = np.sort(np.lexsort([-alone, ~is_read])[:_MOST_BITS])
    return Shortlist(rows, searched[kept], is_plus[kept])
