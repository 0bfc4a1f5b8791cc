"""Choose the link that suits a model's score, and the scale of the score that goes with it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import expit, logit

from smoothbook.interactions.design import spread_knots
from smoothbook.interactions.objective import Bend, ClassLoss, Link, Model, Objective, Settings

_N_CELLS = 256
_MOST_KNOTS = 48
_STIFFNESSES = (300.0, 30.0, 3.0, 0.3, 0.03, 1e-3)  # Penalties on changes in a slope of about 1.
_CLASS_STEPS = 4


@dataclass(frozen=True)
class _Cells:
    """Rows with about the same score, pooled, so that the work does not grow with their number."""

    score: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, objective: Objective, model: Model) -> Self:
        loss, (scores, node_weights) = objective.loss, objective.nodes(model)
        edges = spread_knots(model.score, _N_CELLS, 0.6)
        cell = np.searchsorted(edges, scores)
        cell = (2 * cell + (loss.y > 0) if isinstance(loss, ClassLoss) else cell).ravel()
        weights = np.outer(node_weights, loss.weights / model.noise)
        sums = [np.bincount(cell, (weights * part).ravel()) for part in (scores, loss.y, 1.0)]
        score, y, total = (part[sums[2] > 0] for part in sums)
        return cls(score / total, y / total, total)


def relink(objective: Objective, model: Model) -> Model:
    """Return the model under the best link. That is the plain one, unless another pays."""
    if not objective.settings.saturate or np.ptp(model.score) < 1e-9:
        return model
    link, scale, shift = best_link(objective, model)
    if link.is_plain and model.link.is_plain and not isinstance(objective.loss, ClassLoss):
        return model
    return replace(model.rescaled(max(scale, 1e-3), shift), link=link)


def best_link(objective: Objective, model: Model) -> tuple[Link, float, float]:
    """Return a link, and the scale and shift that the score needs under it.

    With `saturate` off, classes keep the floor and ceiling that they have.
    """
    if np.ptp(model.score) < 1e-9:
        return model.link, 1.0, 0.0
    count = int(np.clip(2 * objective.size ** (1 / 3), 6, _MOST_KNOTS))
    cells, knots = _Cells.of(objective, model), spread_knots(model.score, count, 0.6)
    if isinstance(objective.loss, ClassLoss):
        return _link_classes(objective, model, cells, knots)
    scale, shift = straight_line(cells.score, cells.y, cells.weights)
    if scale <= 0:
        return Link(), 0.0, objective.loss.intercept()
    if objective.settings.saturate:
        straight = cells.weights @ (cells.y - scale * cells.score - shift) ** 2
        bend, misfit, penalty = _fit_bend(cells, knots, objective.settings)
        if objective.settings.saturate is True or misfit + penalty < straight:
            bent = _normalised(Link(bend, penalty=penalty), model.score, objective.loss.weights)
            return bent or (Link(), scale, shift)
    return Link(), scale, shift


def straight_line(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Return the slope and the intercept of the weighted least-squares line."""
    x_mean, y_mean = (np.average(part, weights=weights) for part in (x, y))
    slope = (weights * (x - x_mean)) @ (y - y_mean) / (weights @ (x - x_mean) ** 2 + 1e-300)
    return float(slope), float(y_mean - slope * x_mean)


def _fit_bend(cells: _Cells, knots: np.ndarray, settings: Settings) -> tuple[Bend, float, float]:
    """Return the rising spline with the least squared error plus penalty, and those two."""
    basis, root = Bend.basis(knots, cells.score), np.sqrt(cells.weights)
    centres = np.average(basis, axis=1, weights=cells.weights)
    level = np.average(cells.y, weights=cells.weights)
    design, target = (basis.T - centres) * root[:, None], (cells.y - level) * root
    rotation, triangle = np.linalg.qr(design)
    changes = np.diff(np.eye(len(knots)), axis=0)
    rotated = np.append(target @ rotation, np.zeros(len(changes)))
    fits = []
    for stiffness in _STIFFNESSES:
        stacked = np.concatenate([triangle, np.sqrt(stiffness) * changes])
        slopes = nnls(stacked, rotated, maxiter=50 * len(knots))[0]
        freedom = (np.linalg.qr(stacked[:, slopes > 0])[0][: len(triangle)] ** 2).sum()
        penalty = settings.link_penalty + settings.freedom_penalty * max(freedom - 1, 1)
        bend = Bend(knots, slopes, float(level - slopes @ centres))
        fits.append((bend, float(((design @ slopes - target) ** 2).sum()), float(penalty)))
    return min(fits, key=lambda fit: fit[1] + fit[2])


def _normalised(
    link: Link, score: np.ndarray, weights: np.ndarray
) -> tuple[Link, float, float] | None:
    """Rescale the score until it is the best straight line through the bend, if that rises."""
    scale, shift = straight_line(score, link.bent(score)[0], weights)
    return (link.of_scaled(1 / scale, -shift / scale), scale, shift) if scale > 1e-6 else None


def _link_classes(
    objective: Objective, model: Model, cells: _Cells, knots: np.ndarray
) -> tuple[Link, float, float]:
    settings = objective.settings
    fits = [] if settings.saturate is True else [_fit_logistic(objective, model, cells, False)]
    if not fits or (settings.saturate and fits[0][0] > settings.link_penalty):
        fits.append(_fit_logistic(objective, model, cells, True))
    _, scale, shift, link = min(fits, key=lambda fit: fit[0] + fit[3].penalty)
    # Several classes will share one link, which only a floor lets them do.
    if settings.n_scores > 1 or not settings.saturate:
        return link, scale, shift
    cells, knots = replace(cells, score=scale * cells.score + shift), scale * knots + shift
    loss, bent = ClassLoss(cells.y, cells.weights), link
    best, least = link, loss.deviances(cells.score, link, 1.0).sum() + link.penalty
    for _ in range(_CLASS_STEPS):
        log_odds = bent.bent(cells.score)[0]
        pull, curvature = loss.derivatives(log_odds, link, 1.0, bounding=False)
        curvature = curvature + 1e-4 * cells.weights
        working = _Cells(cells.score, log_odds + pull / curvature, curvature)
        bend, _, penalty = _fit_bend(working, knots, settings)
        bent = replace(link, bend=bend, penalty=link.penalty + penalty)
        total = loss.deviances(cells.score, bent, 1.0).sum() + bent.penalty
        if total > least - 0.1:
            break
        best, least = bent, total
    found = best.bend and _normalised(best, scale * model.score + shift, objective.loss.weights)
    return (
        (found[0], found[1] * scale, found[1] * shift + found[2]) if found else (link, scale, shift)
    )


def _fit_logistic(
    objective: Objective, model: Model, cells: _Cells, has_floor: bool
) -> tuple[float, float, float, Link]:
    """Return the misfit, the scale and shift of the score, and the link that go best together."""
    settings, is_class = objective.settings, cells.y > 0.5
    penalty = has_floor * (settings.link_penalty + settings.freedom_penalty)

    def link_at(point: np.ndarray) -> Link:
        if not has_floor:
            return Link() if settings.saturate else replace(model.link, bend=None)
        floor, gap = (expit(point[2:]) / 2).tolist()
        return Link(None, floor, 1 - gap, penalty)

    def misfit(point: np.ndarray) -> tuple[float, np.ndarray]:
        link, scale = link_at(point), np.exp(point[0])
        log_odds, effects = scale * cells.score + point[1], scale * model.effects
        present, absent, steepness = link.chances(log_odds)
        chance = np.where(is_class, present, absent)
        slope = np.where(is_class, -2, 2) * cells.weights / chance
        prior_slope = 2 * objective.ridge(model.terms, effects) @ effects**2
        gradient = [(slope * steepness) @ cells.score * scale + prior_slope, slope @ steepness]
        if has_floor:
            ends = np.array([link.floor, 1 - link.ceiling])
            gradient += list(
                [slope @ expit(-log_odds), -slope @ expit(log_odds)] * ends * (1 - 2 * ends)
            )
        prior = objective.effect_penalty(model.terms, effects)
        return prior - 2 * cells.weights @ np.log(chance), np.array(gradient)

    start, bounds = [0.0, 0.0], [(-2.5, 1.5), (-20.0, 20.0)]
    if has_floor:
        bounds += [(-9.0, 2.5)] * 2
        ends = np.clip([model.link.floor, 1 - model.link.ceiling], 0.005, 0.45)
        start = [0, 0, *logit(2 * ends)] if model.link.has_floor else [0.7, 0, -2, -2]
    options = {"maxiter": 40, "ftol": 1e-2 / objective.size}
    found = minimize(misfit, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options)
    return float(found.fun), float(np.exp(found.x[0])), float(found.x[1]), link_at(found.x)
