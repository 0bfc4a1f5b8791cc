"""The best single threshold, by one pass along each ordered column."""

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.optimal._arrangement import ENDS_VALUE, ORDERED, ROW_SHIFT, Arranged, add_row
from smoothbook.trees.optimal._divisions import split_gain
from smoothbook.trees.optimal._profiles import Best, offer


@kernel
def offer_thresholds(arranged: Arranged, leaf_cost: float, best: Best) -> np.ndarray:
    """Offer each ordered column's best tree of one test, and return the other columns' runs."""
    own, rules, others = arranged.summands, arranged.rules, arranged.runs.copy()
    total, left, leaf = np.zeros(own.n_planes), np.empty(own.n_planes), np.full(1, leaf_cost)
    base, n_others = own.base.sum(), 0
    for row in range(len(own.label)):
        add_row(own, row, total)
    for index in range(len(others)):
        column = np.int64(others[index, 0])
        candidate = np.int64(others[index, 1])
        last = others[index, 2]
        if arranged.forms[column] != ORDERED:
            others[n_others, 0], others[n_others, 1], others[n_others, 2] = column, candidate, last
            n_others += 1
            continue
        left.fill(0)
        code, least, chosen = 0, np.inf, candidate
        for entry in arranged.entries[column]:
            add_row(own, np.int64(entry >> ROW_SHIFT), left)
            if entry & ENDS_VALUE and candidate <= last and rules[candidate] == code:
                loss = own.scale * (base - split_gain(own.kind, own.n_labels, left, total))
                if loss < least - own.slack:
                    least, chosen = loss, candidate
                candidate += 1
            code += entry & ENDS_VALUE
        offer(best, leaf, leaf, least, own.slack, (column, chosen))
    return others[:n_others]
