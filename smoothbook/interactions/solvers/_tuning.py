"""Fit everything about a model but its list of terms."""

from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.solvers._linear import refit
from smoothbook.interactions.solvers._links import relink
from smoothbook.interactions.solvers._noise import renoise
from smoothbook.interactions.solvers._shrinkage import reshrink


def tune(objective: Objective, model: Model, most_rounds: int = 15) -> Model:
    """Update the link, the noise and the background in turn, while the objective falls."""
    value = objective(model)
    for _ in range(most_rounds):
        linked = renoise(objective, relink(objective, model))
        for may_drop in (True, False):  # A parabola can misjudge what a strong block is worth.
            trial = renoise(objective, reshrink(objective, linked, may_drop))
            gain = value - objective(trial)
            if gain > -1 or _keys(linked) <= _keys(trial):
                break
        is_owed = objective.settings.saturate is True and model.link.is_plain
        if gain > -1 or is_owed:
            model, value = trial, value - gain
        if gain < 0.5 and not is_owed:
            break
    return model


def polish(objective: Objective, model: Model) -> Model:
    """Fit the coefficients to full precision."""
    for _ in range(2):
        model = refit(objective, renoise(objective, model), 1e-7)
    return model


def _keys(model: Model) -> set[tuple[str, int]]:
    return {(block.kind, block.key) for block in model.background.blocks}
