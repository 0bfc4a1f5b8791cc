"""Find the columns that could take another's place in a term, for all that the data can tell."""

import numpy as np

from smoothbook.interactions import solvers
from smoothbook.interactions.design import Design, terms
from smoothbook.interactions.design.terms import IF_MINUS, IF_PLUS, NONE
from smoothbook.interactions.objective import Model, Objective

_MOST_SWAPS = 300  # For each factor, the most correlated first.
_SAME = 1 - 1e-6


def stand_ins(objective: Objective, model: Model) -> list[tuple[tuple[int, ...], ...]]:
    """For each term after the constant, list each column that it reads with its stand-ins."""
    design, settings, k = objective.design, objective.settings, len(model.terms)
    column, found = design.vocabulary.column, []
    for index, term in enumerate(model.terms[1:], start=1):
        groups = {own: [own] for own in np.unique(column[terms.atoms_of(term)]).tolist()}
        for place, factor in enumerate(term[term != NONE].tolist()):
            atoms, correlations = _correlated(design, factor // 4, settings.group_correlation)
            is_new = ~np.isin(column[atoms], list(groups))
            atoms, correlations = atoms[is_new], correlations[is_new]
            is_alike = np.abs(correlations) > _SAME
            unsure = np.flatnonzero(~is_alike)[:_MOST_SWAPS]
            if len(unsure):
                kind = factor % 4
                opposite = IF_PLUS + IF_MINUS - kind if kind in (IF_PLUS, IF_MINUS) else kind
                factors = 4 * atoms[unsure] + np.where(correlations[unsure] < 0, opposite, kind)
                copies = term[None].repeat(len(unsure), axis=0)
                swapped = terms.with_replacement(copies, np.full(len(unsure), place), factors)
                pool = np.concatenate([model.terms, swapped])
                gains, losses = solvers.parabola(objective, model, pool, True).additions(
                    list(range(k))
                )
                is_alike[unsure] = (losses[index] - gains)[k:] < settings.group_deviance
            groups[int(column[factor // 4])] += np.sort(column[atoms[is_alike]]).tolist()
        found.append(tuple(tuple(dict.fromkeys(group)) for group in groups.values()))
    return found


def _correlated(design: Design, atom: int, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the bits that are like a bit or a set, or the lines that are like a line."""
    vocabulary, values = design.vocabulary, design.table(np.array([atom]))[0]
    if vocabulary.is_line(np.array(atom)):
        places = np.flatnonzero(vocabulary.is_line(vocabulary.main_atoms))
        lines = design.main_lines[places[0] :]
        sizes = np.sqrt(design.main_squares[places] * len(values) * values.var())
        atoms, correlations = vocabulary.main_atoms[places], lines @ values / (sizes + 1e-30)
    else:
        atoms, correlations = np.arange(design.bits.n), design.bits.correlations(values > 0)
    kept = np.flatnonzero(
        (np.abs(correlations) > least) & ~vocabulary.is_covariate[vocabulary.column[atoms]]
    )
    kept = kept[np.argsort(-np.abs(correlations[kept]), kind="stable")]
    return atoms[kept], correlations[kept]
