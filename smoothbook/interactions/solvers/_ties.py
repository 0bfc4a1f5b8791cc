"""Give main effects of about one size exactly one size, as in a vote or a count of risks."""

from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from smoothbook.interactions.design import terms
from smoothbook.interactions.objective import Block, ClassLoss, Link, Model, Objective
from smoothbook.interactions.solvers._linear import refit
from smoothbook.interactions.solvers._links import relink
from smoothbook.interactions.solvers._shrinkage import COVARIATES, reshrink, with_blocks
from smoothbook.interactions.solvers._tuning import tune

_FEWEST_TIED = 3
_LEAST_AGREEMENT = 0.75  # The share of the effects' squares that rounding must keep.
_MOST_CELLS = 200_000  # Of the rows times the lines whose signs are searched.
_MOST_PASSES, _MOVES_PER_PASS = 6, 6
_NEAR = 25.0  # How far behind in the objective a tie may be, and still be tuned.


def tie_effects(objective: Objective, model: Model) -> Model:
    """Round the main effects to minus one size, 0 or plus it, if that shortens the description."""
    design, vocabulary = objective.design, objective.design.vocabulary
    effects = model.main_effects(len(vocabulary.main_atoms))
    is_main = np.isin(model.terms[:, 0] // 4, vocabulary.main_atoms)
    is_main &= terms.degrees(model.terms) == 1
    places = np.searchsorted(vocabulary.main_atoms, model.terms[is_main, 0] // 4)
    effects[places] += model.effects[is_main] / design.main_scales[places]
    effects[vocabulary.is_covariate[vocabulary.main_columns]] = 0
    order = np.argsort(-np.abs(effects), kind="stable")[: np.count_nonzero(effects)]
    kept = np.abs(effects[order]).cumsum() ** 2 / np.arange(1, len(order) + 1)
    if len(order) < _FEWEST_TIED or kept.max() < _LEAST_AGREEMENT * effects @ effects:
        return model
    tied, signs = order[: kept.argmax() + 1], np.zeros(len(effects))
    signs[tied] = np.sign(effects[tied])
    trial = replace(model, terms=model.terms[~is_main], effects=model.effects[~is_main])
    trial.effects[0] += model.effects[is_main] @ design.main_means[places]
    trial = _with_tie(objective, trial, signs, float(np.abs(effects[tied]).mean()))
    if isinstance(objective.loss, ClassLoss):  # Its effects are too uncertain to be rounded well.
        trial = _search_signs(objective, trial, order[: _MOST_CELLS // design.m])
    n_tied = np.count_nonzero(trial.background.blocks[0].members)
    if n_tied < _FEWEST_TIED or objective(trial) > objective(model) + _NEAR:
        return model
    return min(model, tune(objective, reshrink(objective, trial, may_drop=False)), key=objective)


def _with_tie(objective: Objective, model: Model, signs: np.ndarray, size: float) -> Model:
    """Replace the background's lines by one tie, and refit."""
    tied = np.flatnonzero(signs)
    values = (signs[tied] @ objective.design.mains(tied))[None]
    penalty = objective.settings.tie_penalty + float(_length(len(signs), len(tied)))
    tie = Block("tie", 0, values, max(size**2, 1e-12), penalty, members=signs)
    others = [b for b in model.background.blocks if b.kind == "curve" or b.key == COVARIATES]
    model = replace(model, background=replace(model.background, remainder=None))
    model = with_blocks(model, [tie, *others])
    model.shrunken[0] = size
    return refit(objective, model)


def _search_signs(objective: Objective, model: Model, places: np.ndarray) -> Model:
    """Change one sign at a time while that helps, refitting the size and the link now and then."""
    lines, loss = objective.design.mains(places), objective.loss
    for _ in range(_MOST_PASSES if len(places) else 0):
        model = relink(objective, model)
        signs, size = model.background.blocks[0].members.copy(), float(model.shrunken[0])
        # Under a floor, a few wrong labels cannot hold a sign in place.
        link = model.link if model.link.has_floor else Link(None, 0.05, 0.95)
        score, n_moves = model.score, 0
        while n_moves < _MOVES_PER_PASS:
            choices = (signs[places] + np.array([[2], [3]])) % 3 - 1
            moved = score + size * (choices - signs[places])[:, :, None] * lines
            counts = np.count_nonzero(signs) + np.abs(choices) - np.abs(signs[places])
            totals = loss.deviances(moved, link, 1.0).sum(axis=2) + _length(len(signs), counts)
            now = loss.deviances(score, link, 1.0).sum() + _length(len(signs), np.abs(signs).sum())
            best = np.unravel_index(totals.argmin(), totals.shape)
            if totals[best] >= now or counts[best] < _FEWEST_TIED:
                break
            signs[places[best[1]]], score, n_moves = choices[best], moved[best], n_moves + 1
        if not n_moves:
            break
        model = _with_tie(objective, model, signs, size)
    return model


def _length(n_mains: int, n_tied: np.ndarray | float) -> np.ndarray:
    """Return twice the nats that name how many lines are tied, which, and with what signs."""
    subsets = gammaln(n_mains + 1) - gammaln(n_tied + 1) - gammaln(n_mains - n_tied + 1)
    return 2 * (np.log(n_mains) + subsets + n_tied * np.log(2))
