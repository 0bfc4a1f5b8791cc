"""Give main effects of about one size exactly one size, as in a vote or a count of risks."""

import math
from dataclasses import replace

import numpy as np

from smoothbook.interactions.design import terms
from smoothbook.interactions.objective import Block, Model, Objective
from smoothbook.interactions.solvers._linear import refit
from smoothbook.interactions.solvers._shrinkage import COVARIATES, reshrink, with_blocks
from smoothbook.interactions.solvers._tuning import tune

_FEWEST_TIED = 3
_MOST_ROUNDINGS = 3
_LEAST_AGREEMENT = 0.82  # Rounding keeps 0.81 of the squares of effects that are merely normal.


def tie_effects(objective: Objective, model: Model) -> Model:
    """Round the main effects to minus one size, 0 or plus it, if that shortens the description."""
    best = model
    for _ in range(_MOST_ROUNDINGS):  # The background corrects a rounding, for the next to use.
        rounded = _rounded(objective, model)
        if rounded is model:
            break
        model, best = rounded, min(best, rounded, key=objective)
    return best


def _rounded(objective: Objective, model: Model) -> Model:
    design, vocabulary = objective.design, objective.design.vocabulary
    effects = model.main_effects(len(vocabulary.main_atoms))
    is_main = (terms.degrees(model.terms) == 1) & np.isin(
        model.terms[:, 0] // 4, vocabulary.main_atoms
    )
    places = np.searchsorted(vocabulary.main_atoms, model.terms[is_main, 0] // 4)
    effects[places] += model.effects[is_main] / design.main_scales[places]
    effects[vocabulary.is_covariate[design.vocabulary.main_columns]] = 0
    order = np.argsort(-np.abs(effects), kind="stable")
    kept = np.abs(effects[order]).cumsum() ** 2 / np.arange(1, len(order) + 1)
    if not effects.any() or kept.max() < _LEAST_AGREEMENT * effects @ effects:
        return model
    tied, signs = order[: kept.argmax() + 1], np.zeros(len(effects))
    signs[tied] = np.sign(effects[tied])
    blocks = model.background.blocks
    if len(tied) < _FEWEST_TIED or any(
        b.kind == "tie" and (b.members == signs).all() for b in blocks
    ):
        return model
    size = float(np.abs(effects[tied]).mean())
    nats = math.log(len(effects) * math.comb(len(effects), len(tied)) * 2 ** len(tied))
    values = (signs.astype(np.float32) @ design.main_lines).astype(float)[None]
    tie = Block("tie", 0, values, size**2, objective.settings.tie_penalty + 2 * nats, members=signs)
    others = [block for block in blocks if block.kind == "curve" or block.key == COVARIATES]
    trial = replace(model, background=replace(model.background, remainder=None))
    trial = with_blocks(trial, [tie, *others])
    trial.shrunken[0] = size
    trial = replace(trial, terms=model.terms[~is_main], effects=model.effects[~is_main])
    trial.effects[0] += model.effects[is_main] @ design.main_means[places]
    return tune(objective, reshrink(objective, refit(objective, trial), may_drop=False))
