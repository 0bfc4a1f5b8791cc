"""What a model is reported to have found: its terms, and the main effects that stand out."""

from dataclasses import replace

import numpy as np

from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.report._finding import Finding, main_finding
from smoothbook.interactions.report._groups import stand_ins
from smoothbook.interactions.report._rules import rule_of, unit_of_effect
from smoothbook.interactions.report._score import Score
from smoothbook.interactions.report._standouts import standing_curves, standing_lines


def find(objective: Objective, model: Model) -> list[Finding]:
    """List the model's terms, and then as many standing main effects as there is room for."""
    vocabulary, score = objective.design.vocabulary, Score.of(objective.design, model)
    curves = standing_curves(objective, model, score)
    is_listed = np.zeros(len(score.slopes), bool)
    is_listed[[finding.places[0] for finding in curves]] = True  # A curve takes in its line.
    paid, n_terms = [], 0
    for term, groups in zip(model.terms[1:], stand_ins(objective, model), strict=True):
        places = vocabulary.mains_in(term)
        if not len(places):
            unit = unit_of_effect(vocabulary, term)
            paid.append(Finding(rule_of(vocabulary, term), groups, term, unit, n_terms))
            n_terms += 1
        elif len(places) > 1 or not (vocabulary.is_line(term[0] // 4) and is_listed[places[0]]):
            paid.append(replace(main_finding(score, term), groups=groups))
            is_listed[places] = True
    standing = curves + standing_lines(objective, model, score, is_listed)
    return paid + standing[: max(objective.settings.max_terms - len(paid), 0)]
