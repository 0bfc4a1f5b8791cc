"""Candidate terms that are a few edits away from given ones."""

import numpy as np

from smoothbook._support import spans
from smoothbook.interactions.design import Vocabulary, terms
from smoothbook.interactions.design.terms import CENTRED, IF_MINUS, IF_PLUS, NONE, SIGN
from smoothbook.interactions.objective import Model, Objective

_MOST_CELLS = 2_000_000  # Of the table of parents by bits.
_MOST_VALUES = 20_000_000
_MOST_PARENTS = 1200
_MOST_LINES = 200


def edits(vocabulary: Vocabulary, given: np.ndarray) -> np.ndarray:
    """Return the terms with a factor dropped or changed, without parities, and with lines."""
    rows, places = np.nonzero(given != NONE)
    lines = vocabulary.line_of[vocabulary.column[given[rows, places] // 4]]
    rows, places, factors = rows[lines >= 0], places[lines >= 0], 4 * lines[lines >= 0] + CENTRED
    all_lines = given.copy()
    all_lines[rows, places] = factors
    return terms.union(
        terms.one_factor_dropped(given),
        terms.conditions_of(given),
        terms.one_kind_changed(given),
        terms.with_replacement(given[rows], places, factors),
        np.sort(all_lines[np.unique(rows)], axis=1),
    )


def extensions(objective: Objective, model: Model, parents: np.ndarray, count: int) -> np.ndarray:
    """Return about `count` of the best products of a parent and one more bit or line.

    A bit gains what the deviance falls by when its two sides get separate effects, less its
    penalty. If there are too many parents, the first ones are used.
    """
    design, vocabulary = objective.design, objective.design.vocabulary
    most = min(_MOST_PARENTS, _MOST_CELLS // design.bits.n, max(_MOST_VALUES // design.m, 200))
    parents = parents[parents[:, -1] == NONE][: most + 1]
    if not len(parents):
        return parents
    pull, curvature = objective.linearise(model)
    handicaps = objective.penalties(model.terms).of_atoms(list(range(len(model.terms))))
    lines = np.arange(vocabulary.n_bits, vocabulary.first_set)
    lines = lines[~vocabulary.is_covariate[vocabulary.column[lines]]]
    lines = lines[np.argsort(handicaps[lines], kind="stable")][: min(_MOST_LINES, most)]
    atoms, table = np.append(np.arange(design.bits.n), lines), design.table(lines)
    pulled, weighted = table * pull.astype(np.float32), table**2 * curvature.astype(np.float32)
    gains = np.empty((len(parents), len(atoms)), np.float32)
    for span in spans(len(parents), 4 * _MOST_CELLS // design.m):
        values = design.values(parents[span])
        squares = values**2
        plus, total = design.bits.sums(pull, values)
        plus_weight, weight = design.bits.sums(curvature, squares)
        share = plus_weight / np.maximum(weight, 1e-30)
        spread, slack = plus_weight * (1 - share), np.float32(curvature.mean() + 1e-30)
        of_bits = (plus - total * share) ** 2 / (np.abs(spread) + slack)
        of_lines = (values @ pulled.T) ** 2 / (squares @ weighted.T + slack)
        gains[span] = np.hstack([np.where(spread > 0, of_bits, -np.inf), of_lines])
    gains -= handicaps[atoms].astype(np.float32)
    rows, places = np.nonzero(parents // 4 < design.bits.n)
    gains[rows, parents[rows, places] // 4] = -np.inf

    each, best, best_gains = np.arange(len(parents)), [], []
    for _ in range(min(max(2, count // len(parents) // 2), len(atoms))):
        best.append(gains.argmax(axis=1))
        best_gains.append(gains[each, best[-1]])
        gains[each, best[-1]] = -np.inf
    ranked = np.concatenate(best_gains)
    order = np.argsort(-ranked, kind="stable")[: min(count, np.isfinite(ranked).sum())]
    added = atoms[np.concatenate(best)[order], None]
    factors = 4 * added + np.where(vocabulary.is_line(added), CENTRED, [SIGN, IF_PLUS, IF_MINUS])
    return terms.with_factor(np.repeat(parents[order % len(parents)], 3, axis=0), factors.ravel())


def make_pool(vocabulary: Vocabulary, *lists: np.ndarray) -> np.ndarray:
    """Join lists of terms in order, without repeats.

    A term may read a column twice only to bound it, or to bend the line of a real column.
    """
    pool = terms.union(terms.standard_form(np.concatenate(lists)))
    columns = vocabulary.columns_of(pool)
    is_same = (columns[:, :, None] == columns[:, None]) & (columns >= 0)[:, None]
    is_exclusive = terms.is_kind(pool, SIGN)
    is_exclusive |= terms.is_kind(pool, IF_PLUS) & (vocabulary.columns.n_levels[columns] > 0)
    is_exclusive |= terms.is_kind(pool, CENTRED) & vocabulary.has_few_values[columns]
    repeats_atom = (pool[:, 1:] // 4 == pool[:, :-1] // 4) & (pool[:, 1:] != NONE)
    return pool[~((is_same.sum(axis=2) > 1) & is_exclusive).any(axis=1) & ~repeats_atom.any(axis=1)]
