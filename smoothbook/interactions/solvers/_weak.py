"""Add many small products to the background, for predictions' sake.

Real tables often have many weak interactions, none of which can pay its penalty alone. The
candidates are chosen by the columns that matter already, and not by their own fit, so the marginal
likelihood can judge them as a block.
"""

from dataclasses import replace

import numpy as np

from smoothbook.interactions.design import terms
from smoothbook.interactions.design.terms import CENTRED
from smoothbook.interactions.objective import Block, Model, Objective
from smoothbook.interactions.solvers._linear import curvature_matrix, lines_of, precisions_of
from smoothbook.interactions.solvers._shrinkage import promising, reshrink, with_blocks
from smoothbook.interactions.solvers._tuning import tune

_DEGREE_SHARES = (0.5, 0.35, 0.15)  # Of the candidates, for degrees 2, 3 and 4.
_MOST_ATOMS = 100


def add_weak_terms(objective: Objective, model: Model) -> Model:
    """Return the model with a block of weak terms for each degree at which that pays."""
    pull, curvature = objective.linearise(model)
    offered = (promising(b, pull, curvature) for b in _candidate_blocks(objective, model))
    blocks = [block for block in offered if block]
    if not blocks:
        return model
    widened = reshrink(objective, with_blocks(model, [*model.background.blocks, *blocks]))
    trial = tune(objective, widened, 3)
    if objective(trial) > objective(model):
        return model
    return _shortened(objective, trial)


def _candidate_blocks(objective: Objective, model: Model) -> list[Block]:
    design, settings = objective.design, objective.settings
    vocabulary = design.vocabulary
    importance = _importances(objective, model)
    places = np.argsort(-importance, kind="stable")[: min(_MOST_ATOMS, (importance > 0).sum())]
    if len(places) < 2:
        return []
    atoms, weights = vocabulary.main_atoms[places], importance[places] / importance.max()
    count = min(settings.most_weak_candidates, np.sqrt(settings.weak_work / design.m))
    sets, set_weights = np.arange(len(atoms))[:, None], weights
    blocks = []
    for share in _DEGREE_SHARES[: settings.max_degree - 1]:
        columns = vocabulary.column[atoms]
        is_new = np.arange(len(atoms)) > sets[:, -1:]
        is_new &= (columns[sets][:, :, None] != columns).all(axis=1)
        products = np.where(is_new, np.outer(set_weights, weights), 0)
        best = np.argsort(-products, axis=None, kind="stable")[: min(int(share * count), is_new.sum())]
        if not len(best):
            break
        parents, added = np.divmod(best, len(atoms))
        sets, set_weights = np.column_stack([sets[parents], added]), products.ravel()[best]
        members = terms.constant(settings.max_degree).repeat(len(sets), axis=0)
        members[:, : sets.shape[1]] = np.sort(4 * atoms[sets] + CENTRED, axis=1)
        scales = np.sqrt(set_weights / set_weights.max()) * design.main_scales[places][sets].prod(1)
        values = design.values(members) * scales[:, None]
        penalty = settings.weak_penalty
        blocks.append(Block("weak", sets.shape[1], values, 1.0, penalty, True, members, scales))
    return blocks


def _importances(objective: Objective, model: Model) -> np.ndarray:
    """Return about the size of what each main atom does to the score, alone or in a term."""
    design, vocabulary = objective.design, objective.design.vocabulary
    main = vocabulary.main_atoms
    variance = model.main_effects(len(main)) ** 2
    by_column = np.zeros(len(vocabulary.line_of))
    for block, coefficients in model.background.split(model.shrunken):
        if block.kind == "curve":
            by_column[block.key] += (coefficients @ block.values).var()
    strengths = model.effects**2 * design.values(model.terms).var(axis=1)
    for term, strength in zip(model.terms, strengths, strict=True):
        for atom in terms.atoms_of(term):
            members = np.isin(main, getattr(vocabulary.atoms[atom], "bits", atom))
            if members.any():
                variance[members] += strength
            else:
                by_column[vocabulary.column[atom]] += strength
    variance += by_column[design.vocabulary.main_columns] * vocabulary.is_line(main)
    is_free = ~vocabulary.is_covariate[design.vocabulary.main_columns]
    return np.sqrt(variance + 0.02 * variance.mean()) * is_free


def _shortened(objective: Objective, model: Model) -> Model:
    """Keep no more weak terms than allowed, and let the rest stand in for those that go."""
    background, k = model.background, len(model.terms)
    is_weak = np.repeat([block.kind == "weak" for block in background.blocks], background.sizes)
    if is_weak.sum() <= objective.settings.max_terms:
        return model
    curvature = objective.linearise(model, bounding=True)[1]
    sizes = np.where(is_weak, model.shrunken**2 * (background.values**2 @ curvature), np.inf)
    lost = k + np.argsort(sizes, kind="stable")[: is_weak.sum() - objective.settings.max_terms]
    lines, coefficients = lines_of(objective, model), np.append(model.effects, model.shrunken)
    kept = np.setdiff1d(np.arange(len(lines)), lost)
    matrix = curvature_matrix(lines, curvature, precisions_of(objective, model))
    change = np.zeros(len(lines))
    change[lost] = -coefficients[lost]
    pull = matrix[np.ix_(kept, lost)] @ coefficients[lost]
    change[kept] = np.linalg.solve(matrix[np.ix_(kept, kept)], pull)
    coefficients, score = coefficients + change, model.score + change @ lines
    return replace(model, effects=coefficients[:k], shrunken=coefficients[k:], score=score)
