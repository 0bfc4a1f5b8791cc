"""Candidate terms in which an unordered column's levels are divided afresh."""

import numpy as np

from smoothbook._support import spans
from smoothbook.interactions.design import set_nats, terms
from smoothbook.interactions.design.terms import IF_MINUS, IF_PLUS, NONE, SIGN
from smoothbook.interactions.objective import Model, Objective

_FEWEST_LEVELS = 4  # With three, every set is one level or its complement.
_MOST_DIVISIONS = 150
_BLOCK_CELLS = 2**18


def level_sets(objective: Objective, model: Model, given: np.ndarray) -> np.ndarray:
    """Choose again the levels of each factor of the given terms, and give them new such factors.

    Levels are sorted by their mean residual within the rest of the term, and the best run from
    either end is kept.
    """
    design, vocabulary = objective.design, objective.design.vocabulary
    n_levels = np.bincount(vocabulary.column[: vocabulary.n_bits], vocabulary.is_level)
    columns = np.flatnonzero(
        (n_levels >= _FEWEST_LEVELS) & ~vocabulary.is_covariate[: len(n_levels)]
    )
    if not len(columns):
        return given[:0]
    pull, curvature = objective.linearise(model, bounding=True)
    effects = dict(zip(terms.keys(model.terms).tolist(), model.effects, strict=True))
    read = vocabulary.columns_of(given)
    # A division is a term, the place of the factor to replace, and the column for that place.
    divisions = [
        (row, place, read[row, place]) for row, place in np.argwhere(np.isin(read, columns))
    ]
    favoured = columns[np.argsort(~np.isin(columns, read), kind="stable")]
    divisions = divisions[:_MOST_DIVISIONS] + [
        (row, -1, column)
        for row in np.flatnonzero(given[:, -1] == NONE)[: 1 + _MOST_DIVISIONS // len(columns)]
        for column in favoured[:_MOST_DIVISIONS]
        if column not in read[row]
    ]
    rows, places, divided = np.array(divisions, np.intp).reshape(-1, 3).T
    rests = terms.with_replacement(given[rows], places, np.full(len(rows), NONE))
    own = np.array([effects.get(key, 0.0) for key in terms.keys(given[rows]).tolist()]) * (
        places >= 0
    )
    parents, sets = [], []
    for span in spans(len(rows), _BLOCK_CELLS // design.m):
        values = design.values(rests[span])
        pulls = values * (pull + own[span, None] * curvature * design.values(given[rows[span]]))
        for index, *parts in zip(range(len(rows))[span], pulls, values**2 * curvature, strict=True):
            codes, bits = design.level_codes(divided[index]), vocabulary.levels_of(divided[index])
            sums, weights = (np.bincount(codes, part, len(bits) + 1)[:-1] for part in parts)
            for members in _best_runs(sums, weights, is_new=places[index] < 0):
                parents.append(index)
                sets.append(vocabulary.set_of(bits[members].tolist()))
    factors = 4 * np.array(sets, np.intp)[:, None] + [SIGN, IF_PLUS, IF_MINUS]
    return terms.with_factor(rests[parents].repeat(3, axis=0), factors.ravel())


def _best_runs(sums: np.ndarray, weights: np.ndarray, is_new: bool) -> list[np.ndarray]:
    """Return, from each end, the run of levels whose split from the rest most nearly pays.

    A new factor must at least pay for naming its levels.
    """
    total = weights.sum()
    if total <= 0:
        return []
    centred = sums - weights * sums.sum() / total
    order, runs = np.argsort(centred / (weights + 0.01 * total / len(sums)), kind="stable"), []
    sizes = np.arange(1, len(sums) // 2 + 1)
    penalties = 2 * np.array([set_nats(len(sums), size) for size in sizes.tolist()])
    for ranked in (order[: len(sizes)], order[::-1][: len(sizes)]):
        inside = weights[ranked].cumsum()
        gains = centred[ranked].cumsum() ** 2 / (inside * (1 - inside / total) + 1e-9 * total)
        if is_new and (gains - penalties).max() < 0:
            continue
        runs += [ranked[: best + 1] for best in {(gains - penalties).argmax(), gains.argmax()}]
    return runs
