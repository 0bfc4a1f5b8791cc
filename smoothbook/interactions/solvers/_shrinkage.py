"""Learn which blocks the background needs, and how much to shrink each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from smoothbook.interactions.design import terms
from smoothbook.interactions.objective import Background, Block, Model, Objective
from smoothbook.interactions.solvers._linear import curvature_matrix, refit
from smoothbook.interactions.solvers._remainder import fit_remainder

COVARIATES, NEAR_LINES, ORDERED, LEVELS = -4, -3, -2, -1  # Keys of blocks of lines, as columns are.
_FEWEST_JOINT_LINES, _MOST_JOINT_LINES = 64, 400
_LINES_PER_CURVE = 12
_MOST_UPDATES = 8
_VARIANCES = 1e-14, 1e4


def bare_model(objective: Objective) -> Model:
    """Return the model of the covariates alone."""
    design, model = objective.design, objective.constant()
    members = np.flatnonzero(~_free_mains(objective) & ~design.vocabulary.is_main_step)
    if not len(members):
        return model
    wide = 1 / objective.loss.precision
    block = Block("lines", COVARIATES, design.mains(members), wide, 0.0, False, members)
    return refit(objective, with_blocks(model, [block]))


def with_blocks(model: Model, blocks: list[Block]) -> Model:
    """Replace the background. Blocks that stay keep their coefficients, until a refit."""
    old = {id(block.values): part for block, part in model.background.split(model.shrunken)}
    parts = [old.get(id(block.values), np.zeros(len(block.values))) for block in blocks]
    background = Background.of(blocks, len(model.score), model.background.remainder)
    return replace(model, background=background, shrunken=np.concatenate([np.empty(0), *parts]))


def reshrink(objective: Objective, model: Model, may_drop: bool = True) -> Model:
    """Make one update of the blocks and their variances, under the loss's parabola at `model`."""
    pull, curvature = objective.linearise(model)
    target = pull + curvature * model.score
    blocks = list(model.background.blocks)
    present: set[tuple[str, int]] = {(block.kind, block.key) for block in blocks}
    newcomers = [*_curve_blocks(objective, pull, present), *_step_blocks(objective, present)]
    if _is_joint(objective):
        newcomers += _line_blocks(objective, present)
    else:
        model, blocks = _with_remainder(objective, model, pull, curvature)
    if model.background.remainder:
        target -= curvature * model.background.remainder.score
    kept = 0 if may_drop else len(blocks)
    blocks += filter(None, (promising(block, pull, curvature) for block in newcomers))
    blocks = _learn_variances(objective, model, blocks, target, curvature, kept)
    model = with_blocks(model, blocks)
    return refit(objective, replace(model, background=_with_spread(model.background, curvature)))


def promising(block: Block, pull: np.ndarray, curvature: np.ndarray) -> Block | None:
    """Return the block with a first variance, if a score test says that it may pay."""
    lines = block.values - (block.values @ curvature / curvature.sum())[:, None]
    information = curvature_matrix(lines, curvature)
    excess, size = ((lines @ pull) ** 2).sum() - information.trace(), (information**2).sum()
    if excess <= np.sqrt(max(block.penalty, 2) * size):
        return None
    return replace(block, variance=float(np.clip(excess / size, *_VARIANCES)))


def _room(objective: Objective) -> int:
    """Return how many lines can be solved at once."""
    affordable = np.sqrt(objective.settings.joint_work / objective.design.m)
    return int(np.clip(affordable, _FEWEST_JOINT_LINES, _MOST_JOINT_LINES))


def _free_mains(objective: Objective) -> np.ndarray:
    return ~objective.design.vocabulary.is_covariate[objective.design.vocabulary.main_columns]


def _is_joint(objective: Objective) -> bool:
    return _free_mains(objective).sum() <= _room(objective)


def _line_blocks(objective: Objective, present: set[tuple[str, int]]) -> Iterator[Block]:
    """Yield a block for bits and lines, one for levels, and one for each column of many levels."""
    design, free = objective.design, _free_mains(objective)
    columns, of = design.vocabulary.columns, design.vocabulary.main_columns
    keys = np.where(
        columns.has_many_levels[of], of, np.where(columns.n_levels[of] > 2, LEVELS, ORDERED)
    )
    for key in np.unique(keys[free]).tolist():
        if ("lines", key) not in present:
            members = np.flatnonzero(free & (keys == key))
            penalty = objective.settings.background_penalty
            yield Block("lines", key, design.mains(members), 1.0, penalty, members=members)


def _step_blocks(objective: Objective, present: set[tuple[str, int]]) -> Iterator[Block]:
    """Yield the steps of each ordered covariate, which cannot come in as terms."""
    design, vocabulary = objective.design, objective.design.vocabulary
    for column in np.unique(vocabulary.main_columns[vocabulary.is_main_step]).tolist():
        if ("lines", column) not in present:
            members = np.flatnonzero(vocabulary.is_main_step & (vocabulary.main_columns == column))
            penalty = objective.settings.background_penalty
            yield Block("lines", column, design.mains(members), 1.0, penalty, members=members)


def _curve_blocks(
    objective: Objective, pull: np.ndarray, present: set[tuple[str, int]]
) -> Iterator[Block]:
    """Yield curves for the ordered columns in which the residual most nearly takes a step."""
    design, vocabulary = objective.design, objective.design.vocabulary
    ordered = np.flatnonzero(vocabulary.line_of >= 0)
    room = _room(objective) // _LINES_PER_CURVE
    penalty = objective.settings.background_penalty + 2 * np.log(max(len(ordered), 1))
    ordered = np.array([j for j in ordered.tolist() if ("curve", j) not in present], np.intp)
    if len(ordered) > room and vocabulary.n_free_bits:
        bits, steps = design.bits, np.where(vocabulary.is_covariate, np.inf, 0.0)
        plus, total = bits.sums(pull, np.ones((1, design.m), np.float32))
        share = bits.n_plus / bits.m
        np.maximum.at(
            steps, bits.column, (plus - total * share)[0] ** 2 / (share * (1 - share) + 1e-9)
        )
        ordered = ordered[np.argsort(-steps[ordered], kind="stable")]
    space = 4 * room - sum(kind == "curve" for kind, _ in present)
    for column in ordered[: max(0, min(room, space))].tolist():
        curves, values = design.curves(column)
        yield Block("curve", column, values, 1.0, penalty, curves=curves)


def _with_remainder(
    objective: Objective, model: Model, pull: np.ndarray, curvature: np.ndarray
) -> tuple[Model, list[Block]]:
    """Fit all main lines by iteration, but for those that the terms read, which join the blocks."""
    design, background = objective.design, model.background
    blocks = [block for block in background.blocks if block.key != NEAR_LINES]
    read = design.vocabulary.column[terms.atoms_of(model.terms)]
    near = np.flatnonzero(np.isin(design.vocabulary.main_columns, read))[: _room(objective)]
    is_far = _free_mains(objective)
    is_far[near] = False
    near_lines = design.mains(near)
    others = np.concatenate([design.values(model.terms), near_lines, *(b.values for b in blocks)])
    remainder = fit_remainder(objective, model, is_far, others, pull, curvature)
    old_effects = model.main_effects(len(is_far))
    model = replace(model, background=replace(background, remainder=remainder))
    if remainder and len(near):
        block = Block("lines", NEAR_LINES, near_lines, remainder.variance, 0.0, False, near)
        model = with_blocks(model, blocks := [block, *blocks])
        if not any(other.kind == "tie" for other in blocks):
            model.shrunken[: len(near)] = old_effects[near]
    return model, blocks


def _learn_variances(
    objective: Objective,
    model: Model,
    blocks: list[Block],
    target: np.ndarray,
    curvature: np.ndarray,
    n_kept: int,
) -> list[Block]:
    """Maximise the marginal likelihood by MacKay's updates, and drop blocks that do not pay."""
    if not any(block.is_learned for block in blocks):
        return blocks
    lines = np.concatenate([objective.design.values(model.terms), *(b.values for b in blocks)])
    k, matrix, pull = len(model.terms), curvature_matrix(lines, curvature), lines @ target
    terms_factor = cho_factor(matrix[:k, :k] + np.diag(objective.ridge(model.terms, model.effects)))
    overlap = cho_solve(terms_factor, matrix[:k, k:])
    matrix, pull = matrix[k:, k:] - matrix[k:, :k] @ overlap, pull[k:] - pull[:k] @ overlap
    owner = np.repeat(np.arange(len(blocks)), [len(block.values) for block in blocks])
    variances = np.array([block.variance for block in blocks])
    is_learned = np.array([block.is_learned for block in blocks])
    is_on, n_updates = np.ones(len(blocks), bool), 0
    while is_on.any():
        on = np.flatnonzero(is_on[owner])
        scales = np.sqrt(variances[owner[on]])
        covariance, _ = _whitened_posterior(matrix[np.ix_(on, on)], scales)
        whitened = covariance @ (scales * pull[on])
        freedom = np.bincount(owner[on], 1 - covariance.diagonal(), len(blocks))
        growth = np.bincount(owner[on], whitened**2, len(blocks)) / np.maximum(freedom, 1e-12)
        is_live = is_on & is_learned
        is_moving = (np.abs(growth - 1) * np.sqrt(np.abs(freedom)) > 0.1)[is_live].any()
        if is_moving and n_updates < _MOST_UPDATES:
            variances[is_live] = np.clip(variances * growth, *_VARIANCES)[is_live]
            n_updates += 1
            continue
        margins = np.full(len(blocks), np.inf)
        for index in np.flatnonzero(is_live[n_kept:]) + n_kept:
            own = np.flatnonzero(owner[on] == index)
            part = covariance[np.ix_(own, own)]
            # The block's Bayes factor is the ratio of its prior to its posterior density at 0.
            evidence = whitened[own] @ np.linalg.solve(part, whitened[own])
            evidence += np.linalg.slogdet(part)[1]
            margins[index] = evidence - blocks[index].penalty if evidence > 0.1 else -np.inf
        if margins.min() >= 0:
            break
        is_on[margins == margins.min()] = False
        n_updates = _MOST_UPDATES - 2
    return [replace(blocks[i], variance=float(variances[i])) for i in np.flatnonzero(is_on)]


def _whitened_posterior(matrix: np.ndarray, scales: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the covariance of coefficients in units of their priors, and minus its log det."""
    precision = matrix * scales * scales[:, None]
    np.fill_diagonal(precision, 1 + np.abs(precision.diagonal()) * (1 + 1e-10))
    factor, failed = lapack.dpotrf(precision, lower=True)
    if failed:  # Rounding, when the terms already fit a block exactly.
        sizes, directions = np.linalg.eigh(precision)
        sizes = np.maximum(sizes, 1)
        return directions / sizes @ directions.T, float(np.log(sizes).sum())
    lower = lapack.dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T, 2 * float(np.log(factor.diagonal()).sum())


def _with_spread(background: Background, curvature: np.ndarray) -> Background:
    spread, complexity = None, 0.0
    if len(background.values):
        lines = background.values - (background.values @ curvature / curvature.sum())[:, None]
        lines *= background.precisions[:, None] ** -0.5
        matrix = curvature_matrix(lines, curvature)
        covariance, log_det = _whitened_posterior(matrix, np.ones(len(lines)))
        spread = np.maximum(np.einsum("km,km->m", covariance @ lines, lines), 0)
        complexity = covariance.trace() - len(lines) + log_det
    if background.remainder:
        even = np.full(len(curvature), background.remainder.spread)
        spread = even if spread is None else spread + even
    return replace(background, spread=spread, complexity=float(complexity))
