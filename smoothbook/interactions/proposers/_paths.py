"""The conditions on the way to a leaf of a tree."""

import numpy as np

from smoothbook.interactions.design import Design
from smoothbook.interactions.design.terms import IF_PLUS


def shortened_path(design: Design, conditions: list[int]) -> list[int] | None:
    """Drop each condition that others on its column imply. Return None if no row meets them all."""
    column = {one: design.vocabulary.column[one // 4] for one in conditions}
    holds = {one: design.bits.is_plus[one // 4] == (one % 4 == IF_PLUS) for one in conditions}
    if conditions and not np.all(list(holds.values()), axis=0).any():
        return None
    kept = list(holds)
    for one in holds:
        others = [holds[other] for other in kept if other != one and column[other] == column[one]]
        if others and holds[one][np.all(others, axis=0)].all():
            kept.remove(one)
    return kept
