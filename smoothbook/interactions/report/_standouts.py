"""The parts of the background that are as far from 0 as a term must be."""

import math
from dataclasses import replace

import numpy as np

from smoothbook.interactions import solvers
from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.report._finding import Finding, main_finding
from smoothbook.interactions.report._score import Score

_MOST_EXAMINED = 400
_NEAR_COPY = 0.9  # Main effects this correlated are tested together, if neither stands out alone.
_MIDDLE_QUANTILES = np.linspace(0.025, 0.975, 39)


def standing_curves(objective: Objective, model: Model, score: Score) -> list[Finding]:
    """Return the curves that surely bend. An effect runs from the lowest point to the highest."""
    design, vocabulary = objective.design, score.vocabulary
    curvature, found = objective.linearise(model)[1], []
    for block, coefficients in model.background.split(model.shrunken):
        if block.curves is None or vocabulary.is_covariate[block.key]:
            continue
        information = solvers.curvature_matrix(block.values, curvature, 1 / block.variance)
        evidence = coefficients @ information @ coefficients
        if evidence - np.linalg.slogdet(information * block.variance)[1] < _threshold(objective):
            continue
        atom = vocabulary.line_of[[block.key]]
        line, place = vocabulary.line(atom[0]), np.searchsorted(vocabulary.main_atoms, atom)
        points = line.ask(np.array(line.few_values))
        if not len(points):
            points = np.quantile(design.table(atom)[0].astype(float), _MIDDLE_QUANTILES)
        heights = score.slopes[place] * points + coefficients @ block.curves(points)
        ends = points[[heights.argmin(), heights.argmax()]]
        rule = f"curve of {vocabulary.columns.labels[block.key]}"
        shape = vocabulary.singles(atom, model.terms.shape[1])[0]
        rises = np.diff(ends), np.diff(block.curves(ends))[:, 0]
        found.append(Finding(rule, ((block.key,),), shape, 1.0, None, place, *rises))
    return found


def standing_lines(
    objective: Objective, model: Model, score: Score, is_listed: np.ndarray
) -> list[Finding]:
    """Return the lines that stand out and are not listed yet, the surest first."""
    design, vocabulary, threshold = objective.design, score.vocabulary, _threshold(objective)
    effects = model.main_effects(len(vocabulary.main_atoms))
    places = np.flatnonzero((effects != 0) & ~vocabulary.is_covariate[vocabulary.main_columns])
    places = np.sort(places[np.argsort(-np.abs(effects[places]), kind="stable")[:_MOST_EXAMINED]])
    if not len(places):
        return []
    lines, scales = design.mains(places), design.main_scales[places]
    covariance = _covariance(objective, model, places, lines) * np.outer(scales, scales)

    def squared_z(finding: Finding) -> float:
        weights = np.bincount(finding.places, finding.weights, len(effects))[places]
        return finding.coefficient(score) ** 2 / (weights @ covariance @ weights + 1e-300)

    singles = vocabulary.singles(vocabulary.main_atoms[places], model.terms.shape[1])
    alone = [main_finding(score, term) for term in singles]
    sureness = np.array([squared_z(finding) for finding in alone])
    for block in model.background.blocks:
        if block.kind == "tie":  # Its members have paid for their places.
            sureness[block.members[places] != 0] = np.inf
    is_open = ~is_listed[places]
    found = [(sureness[i], alone[i]) for i in np.flatnonzero(is_open & (sureness > threshold))]
    is_open &= (sureness <= threshold) & np.array([len(one.places) == 1 for one in alone])
    sizes = np.linalg.norm(lines, axis=1)
    for index in np.argsort(-sureness, kind="stable"):
        if not is_open[index]:
            continue
        overlap = lines @ lines[index]
        is_near = is_open & (np.abs(overlap) > _NEAR_COPY * sizes * sizes[index])
        weights = (overlap / sizes[index] ** 2 * scales[index] / scales)[is_near]
        members = vocabulary.main_columns[np.append(places[index], places[is_near])]
        group = tuple(dict.fromkeys(members.tolist()))
        joint = replace(alone[index], groups=(group,), places=places[is_near], weights=weights)
        if squared_z(joint) > threshold:
            found.append((squared_z(joint), joint))
            is_open &= ~is_near
    return [finding for _, finding in sorted(found, key=lambda pair: -pair[0])]


def _covariance(
    objective: Objective, model: Model, places: np.ndarray, lines: np.ndarray
) -> np.ndarray:
    """Return the posterior covariance of some main lines, beside the model's other parts."""
    background, design = model.background, objective.design
    unexamined = background.remainder.variance if background.remainder else 1e-30
    variances, others = np.full(len(design.main_scales), unexamined), []
    for block in background.blocks:
        if block.kind == "lines" and np.isin(block.members, places).any():
            variances[block.members] = block.variance
        else:
            others.append(block)
    stacked = np.concatenate([lines, design.values(model.terms), *(b.values for b in others)])
    precisions = [1 / variances[places], objective.ridge(model.terms, model.effects)]
    precisions += [np.full(len(block.values), 1 / block.variance) for block in others]
    curvature = objective.linearise(model)[1]
    matrix = solvers.curvature_matrix(stacked, curvature, np.concatenate(precisions))
    return np.linalg.inv(matrix)[: len(places), : len(places)]


def _threshold(objective: Objective) -> float:
    """Return about the penalty of a term of one main atom."""
    n_mains, settings = len(objective.design.vocabulary.main_atoms), objective.settings
    return 2 * math.log(2 * max(n_mains, 1) * settings.n_scores) + settings.term_penalty
