"""Count how often sets of columns recur among fits, taking a group of stand-ins as one column."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

Groups = tuple[tuple[Hashable, ...], ...]


def recurrence(own: list[Groups], fits: list[list[Groups]]) -> pd.DataFrame:
    """Return a row for each distinct set among `own` and those of the fits, most frequent first."""
    distinct: list[Groups] = []
    for groups in [*own, *(groups for fit in fits for groups in fit)]:
        if not any(_is_same(groups, seen) for seen in distinct):
            distinct.append(groups)
    within = [sum(any(_is_within(g, other) for other in fit) for fit in fits) for g in distinct]
    exact = [sum(any(_is_same(g, other) for other in fit) for fit in fits) for g in distinct]
    variables = [tuple(group[0] for group in groups) for groups in distinct]
    table = {
        "variables": pd.Series(variables, dtype=object),
        "frequency": np.array(within) / len(fits),
        "exact": np.array(exact) / len(fits),
        "in_model": np.array([groups in own for groups in distinct], bool),
    }
    ranked = pd.DataFrame(table).sort_values(["frequency", "exact"], ascending=False)
    return ranked.reset_index(drop=True)


def _is_within(inner: Groups, outer: Groups) -> bool:
    members = {name for group in outer for name in group}
    return len(inner) <= len(outer) and not any(members.isdisjoint(group) for group in inner)


def _is_same(first: Groups, second: Groups) -> bool:
    return _is_within(first, second) and _is_within(second, first)
