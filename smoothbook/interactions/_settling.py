"""Improve a model's list of terms by small steps, until none helps."""

import numpy as np

from smoothbook.interactions import solvers
from smoothbook.interactions.design import terms
from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.proposers import edits, extensions, level_sets, make_pool

_MOST_POOL_VALUES = 30_000_000
_N_LEADERS = 16


def settle(
    objective: Objective, model: Model, seeds: np.ndarray, most_rounds: int, is_bare: bool = False
) -> Model:
    """Select among `seeds` and the neighbours of the terms, and tune, until nothing changes.

    If `is_bare`, the link and the background stay as they are.
    """
    start = model
    for _ in range(most_rounds):
        before, (pool, seeds) = model, _candidates(objective, model, seeds)
        model = solvers.select(objective, model, pool)
        if objective(model) > objective(before) - 1:
            break
        model = solvers.renoise(objective, model, may_vary=not is_bare)
        model = model if is_bare else solvers.tune(objective, model, 2)
    if is_bare or model is start:
        return solvers.drop_terms(objective, model)
    model = solvers.tune(objective, model)
    shorter = solvers.drop_terms(objective, model)
    return model if shorter is model else solvers.tune(objective, shorter)


def most_edits(objective: Objective) -> int:
    """Return how many edited terms one pool can afford."""
    return min(objective.settings.most_edits, max(_MOST_POOL_VALUES // objective.design.m, 200))


def _candidates(
    objective: Objective, model: Model, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a short pool that begins with the model's terms, and the seeds worth keeping."""
    vocabulary, settings, own = objective.design.vocabulary, objective.settings, model.terms
    rng = np.random.default_rng(int(terms.keys(own).sum()))
    edited = rng.permutation(edits(vocabulary, own))[: most_edits(objective)]
    grown = extensions(objective, model, terms.union(own, edited), 100)
    pool = make_pool(vocabulary, own, seeds, grown, edited, level_sets(objective, model, own))
    ranked = solvers.shortlist(objective, model, pool)
    short = min(settings.shortlist, most_edits(objective) // 4)
    # The most promising newcomers are edited too: a term may need two edits before it pays.
    leaders = ranked[:_N_LEADERS]
    varied = terms.union(leaders, edits(vocabulary, leaders))[: 2 * short]
    grown, divided = extensions(objective, model, varied, 60), level_sets(objective, model, leaders)
    pool = make_pool(vocabulary, own, ranked[:short], varied, grown, divided)
    ranked = solvers.shortlist(objective, model, pool)
    return np.concatenate([own, ranked[:short]]), ranked[:short]
