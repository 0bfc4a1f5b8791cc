"""What a model is reported to have found: its terms, and the main effects that stand out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from smoothbook.interactions import solvers
from smoothbook.interactions.design import LevelSet, Vocabulary, terms
from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.report._groups import stand_ins
from smoothbook.interactions.report._rules import rule_of, unit_of_effect
from smoothbook.interactions.report._score import Score

_MOST_EXAMINED = 400
_NEAR_COPY = 0.9  # Main effects this correlated are tested together, if neither stands out alone.


@dataclass(frozen=True, eq=False)
class Finding:
    """A row of the report. Its effect is a linear function of a score's coefficients.

    That is `unit` times: the effect of the score's term number `term`, or else `weights` on the
    slopes at `places`, plus any `curve_weights` on the curve of its column. `groups` has the
    columns that could stand in each place, beginning with the one in the rule.
    """

    rule: str
    groups: tuple[tuple[int, ...], ...]
    shape: np.ndarray  # A term whose values the effect multiplies.
    unit: float = 1.0
    term: int | None = None
    places: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    curve_weights: np.ndarray | None = None

    @property
    def columns(self) -> list[int]:
        """The columns in the rule."""
        return [group[0] for group in self.groups]

    def coefficient(self, score: Score) -> float:
        """Return the effect before `unit`."""
        if self.term is not None:
            return float(score.effects[self.term])
        total = self.weights @ score.slopes[self.places]
        if self.curve_weights is not None and self.columns[0] in score.curves:
            total += self.curve_weights @ score.curves[self.columns[0]][1]
        return float(total)


def find(objective: Objective, model: Model) -> list[Finding]:
    """List the model's terms, and then as many standing main effects as there is room for."""
    vocabulary, score = objective.design.vocabulary, Score.of(objective.design, model)
    paid, n_terms = [], 0
    for term, groups in zip(model.terms[1:], stand_ins(objective, model), strict=True):
        places = vocabulary.mains_in(term)
        if len(places):
            paid.append(replace(_main(vocabulary, score, term, model), groups=groups))
        else:
            unit = unit_of_effect(vocabulary, term)
            paid.append(Finding(rule_of(vocabulary, term), groups, term, unit, n_terms))
            n_terms += 1
    taken = np.concatenate([[], *(vocabulary.mains_in(term) for term in model.terms[1:])])
    curved = list(_curves(objective, model, score))
    bent = {finding.columns[0] for finding in curved}
    # A curve's row takes in the column's line.
    is_line = [f.term is None and vocabulary.is_line(f.shape[0] // 4) for f in paid]
    paid = [f for f, flag in zip(paid, is_line, strict=True) if not (flag and f.columns[0] in bent)]
    taken = np.append(taken, [finding.places[0] for finding in curved])
    standing = curved + _standing_lines(objective, model, score, taken)
    return paid + standing[: max(objective.settings.max_terms - len(paid), 0)]


def _main(vocabulary: Vocabulary, score: Score, term: np.ndarray, model: Model) -> Finding:
    """Describe a main atom or a set of levels. Levels are compared with their column's median one."""
    atom, places = int(term[0] // 4), vocabulary.mains_in(term)
    column, weights = int(vocabulary.column[atom]), np.full(len(places), 1 / len(places))
    if isinstance(vocabulary.atoms[atom], LevelSet) or (
        atom < vocabulary.n_bits and vocabulary.is_level[atom]
    ):
        levels = np.searchsorted(vocabulary.main_atoms, vocabulary.levels_of(column))
        others = (
            levels
            if len(places) == 1
            and atom not in terms.atoms_of(model.terms[terms.degrees(model.terms) == 1])
            else np.setdiff1d(levels, places)
        )
        ranked = others[np.argsort(score.slopes[others], kind="stable")]
        middle = np.median(score.slopes[others])
        # Levels that tie, as those with no effect of their own do, serve together.
        tied = ranked[score.slopes[ranked] == middle]
        reference = tied if len(tied) else ranked[len(ranked) // 2 - 1 : len(ranked) // 2 + 1]
        places = np.append(places, reference)
        weights = np.append(weights, np.full(len(reference), -1 / len(reference)))
    unit = unit_of_effect(vocabulary, term)
    return Finding(rule_of(vocabulary, term), ((column,),), term, unit, None, places, weights)


def _curves(objective: Objective, model: Model, score: Score) -> Iterator[Finding]:
    """Yield the curves that are sure to bend. An effect runs from the lowest point to the highest."""
    design, vocabulary = objective.design, objective.design.vocabulary
    curvature = objective.linearise(model)[1]
    for block, coefficients in model.background.split(model.shrunken):
        column = block.key
        if block.curves is None or vocabulary.is_covariate[column]:
            continue
        information = solvers.curvature_matrix(block.values, curvature, 1 / block.variance)
        evidence = coefficients @ information @ coefficients
        if evidence - np.linalg.slogdet(information * block.variance)[1] < _threshold(objective):
            continue
        atom = vocabulary.line_of[column]
        place = np.searchsorted(vocabulary.main_atoms, [atom])
        line = design.table(np.array([atom]))[0].astype(float)
        points = np.quantile(line, np.linspace(0.025, 0.975, 39), method="nearest")
        points = (
            np.array(vocabulary.line(atom).ask(np.array(vocabulary.line(atom).few_values)))
            if vocabulary.line(atom).few_values
            else points
        )
        heights = score.slopes[place] * points + coefficients @ block.curves(points)
        ends = points[[heights.argmin(), heights.argmax()]]
        shape = terms.singles(np.array([4 * atom + terms.CENTRED]), model.terms.shape[1])[0]
        rule = f"curve of {vocabulary.columns.labels[column]}"
        rises = np.diff(ends), np.diff(block.curves(ends))[:, 0]
        yield Finding(rule, ((column,),), shape, 1.0, None, place, *rises)


def _standing_lines(
    objective: Objective, model: Model, score: Score, taken: np.ndarray
) -> list[Finding]:
    """Return the background's lines that are as far from 0 as a term must be, the surest first."""
    design, vocabulary = objective.design, objective.design.vocabulary
    effects = model.main_effects(len(vocabulary.main_atoms))
    places = np.flatnonzero((effects != 0) & ~vocabulary.is_covariate[vocabulary.main_columns])
    places = np.sort(places[np.argsort(-np.abs(effects[places]), kind="stable")[:_MOST_EXAMINED]])
    if not len(places):
        return []
    blocks, remainder = model.background.blocks, model.background.remainder
    variances = np.full(len(effects), remainder.variance if remainder else 1e-30)
    is_tied = np.zeros(len(effects), bool)
    for block in blocks:
        if block.kind == "lines":
            variances[block.members] = block.variance
        elif block.kind == "tie":
            is_tied = block.members != 0
    lines, others = (
        design.mains(places),
        [
            b
            for b in blocks
            if b.kind != "lines"
            or (
                not b.is_learned
                and vocabulary.is_covariate[vocabulary.main_columns[b.members]].all()
            )
        ],
    )
    stacked = np.concatenate([lines, design.values(model.terms), *(b.values for b in others)])
    precisions = [1 / variances[places], objective.ridge(model.terms, model.effects)]
    precisions += [np.full(len(block.values), 1 / block.variance) for block in others]
    matrix = solvers.curvature_matrix(
        stacked, objective.linearise(model)[1], np.concatenate(precisions)
    )
    scales = design.main_scales[places]
    covariance = np.linalg.inv(matrix)[: len(places), : len(places)] * np.outer(scales, scales)

    def sureness(finding: Finding) -> float:
        weights = np.bincount(finding.places, finding.weights, len(effects))[places]
        return finding.coefficient(score) ** 2 / (weights @ covariance @ weights + 1e-300)

    atoms = vocabulary.main_atoms[places]
    kinds = np.where(vocabulary.is_line(atoms), terms.CENTRED, terms.IF_PLUS)
    singles = terms.singles(4 * atoms + kinds, model.terms.shape[1])
    alone = [_main(vocabulary, score, term, model) for term in singles]
    scores = np.where(is_tied[places], np.inf, [sureness(finding) for finding in alone])
    is_open, found = ~np.isin(places, taken), []
    for index in np.flatnonzero(is_open & (scores > _threshold(objective))):
        found.append((scores[index], alone[index]))
        is_open[index] = False
    is_open &= np.array([len(finding.places) == 1 for finding in alone])
    sizes = np.linalg.norm(lines, axis=1)
    for index in np.argsort(-scores, kind="stable"):
        overlap = lines @ lines[index]
        is_near = is_open & (np.abs(overlap) > _NEAR_COPY * sizes * sizes[index])
        if is_open[index] and is_near.sum() > 1:
            weights = (overlap / sizes[index] ** 2 * scales[index] / scales)[is_near]
            members = vocabulary.main_columns[np.append(places[index], places[is_near])].tolist()
            group = tuple(dict.fromkeys(members))
            joint = replace(alone[index], groups=(group,), places=places[is_near], weights=weights)
            if sureness(joint) > _threshold(objective):
                found.append((sureness(joint), joint))
                is_open &= ~is_near
    return [finding for _, finding in sorted(found, key=lambda pair: -pair[0])]


def _threshold(objective: Objective) -> float:
    """Return about the penalty of a term of one main atom."""
    n_mains, settings = len(objective.design.vocabulary.main_atoms), objective.settings
    return 2 * math.log(2 * n_mains * settings.n_scores) + settings.term_penalty
