"""Fit the coefficients of given terms and a given background."""

from dataclasses import replace

import numpy as np

from smoothbook._support import spans
from smoothbook.interactions.objective import ClassLoss, Model, Objective

_MOST_STEPS = 30
_LONGEST_STEP = 12.0  # In log-odds, beyond which a parabola says nothing.
_BLOCK_CELLS = 2**22  # One product of a whole large table would copy it, and hold up Ctrl-C.
_JITTER = 1e-12  # Keeps equations solvable when lines depend on each other.


def lines_of(objective: Objective, model: Model) -> np.ndarray:
    """Return the values of the terms, and below them those of the background."""
    design, background, k = objective.design, model.background.values, len(model.terms)
    lines = np.empty((k + len(background), design.m))
    for rows in design.blocks(len(lines)):
        lines[:k, rows], lines[k:, rows] = design.values(model.terms, rows), background[:, rows]
    return lines


def precisions_of(objective: Objective, model: Model) -> np.ndarray:
    """Return the quadratic penalty on each of `lines_of`."""
    return np.append(objective.ridge(model.terms, model.effects), model.background.precisions)


def curvature_matrix(
    lines: np.ndarray, curvature: np.ndarray, precisions: np.ndarray | float = 0.0
) -> np.ndarray:
    """Return the lines' inner products under the rows' curvatures, plus a diagonal."""
    matrix, roots = np.zeros((len(lines), len(lines))), np.sqrt(curvature)
    for rows in spans(len(roots), max(_BLOCK_CELLS // max(len(lines), 1), len(lines))):
        weighted = lines[:, rows] * roots[rows]
        matrix += weighted @ weighted.T
    np.fill_diagonal(matrix, matrix.diagonal() * (1 + _JITTER) + precisions)
    return matrix


def refit(objective: Objective, model: Model, tolerance: float = 0.05) -> Model:
    """Take Fisher scoring steps from the model's coefficients, until one would gain too little.

    The model's score is ignored, so its terms or its background may just have been replaced.
    """
    lines, n_terms = lines_of(objective, model), len(model.terms)
    remainder = model.background.remainder

    def at(coefficients: np.ndarray) -> tuple[Model, float]:
        score = coefficients @ lines + (remainder.score if remainder else 0.0)
        effects, shrunken = coefficients[:n_terms], coefficients[n_terms:]
        moved = replace(model, effects=effects, shrunken=shrunken, score=score)
        return moved, objective.misfit(moved)

    coefficients = np.append(model.effects, model.shrunken)
    model, misfit = at(coefficients)
    for _ in range(_MOST_STEPS):
        pull, curvature = objective.linearise(model)
        precisions = precisions_of(objective, model)
        gradient = lines @ pull - precisions * coefficients
        step = np.linalg.solve(curvature_matrix(lines, curvature, precisions), gradient)
        if step @ gradient < tolerance:
            break
        if isinstance(objective.loss, ClassLoss):
            step /= max(1.0, np.abs(step @ lines).max() / _LONGEST_STEP)
        for _ in range(6):
            trial, trial_misfit = at(coefficients + step)
            if trial_misfit < misfit:
                break
            step /= 3
        else:
            break
        gain, coefficients = misfit - trial_misfit, coefficients + step
        model, misfit = trial, trial_misfit
        if gain < tolerance:
            break
    return model


def held_out_score(objective: Objective, model: Model) -> np.ndarray:
    """Estimate the score that each row would get if the coefficients were fitted without it."""
    pull, curvature = objective.linearise(model)
    lines, remainder = lines_of(objective, model), model.background.remainder
    matrix = curvature_matrix(lines, curvature, precisions_of(objective, model))
    variance = np.einsum("km,km->m", np.linalg.inv(matrix) @ lines, lines)
    variance += remainder.spread if remainder else 0
    return model.score - variance * pull / np.maximum(1 - variance * curvature, 0.05)
