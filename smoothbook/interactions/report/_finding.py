"""A row of the report, whose effect can be read from any score with the same terms."""

from dataclasses import dataclass, field

import numpy as np

from smoothbook.interactions.report._rules import rule_of, unit_of_effect
from smoothbook.interactions.report._score import Score


@dataclass(frozen=True, eq=False)
class Finding:
    """An effect that is a linear function of a score's coefficients.

    It is `unit` times: the effect of the score's term number `term`, or else `weights` on the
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
        if self.curve_weights is not None:
            total += self.curve_weights @ score.curves[self.columns[0]][1]
        return float(total)


def main_finding(score: Score, term: np.ndarray) -> Finding:
    """Describe a main atom, or a set of levels. Levels are compared with the median other level."""
    vocabulary = score.vocabulary
    places, column = vocabulary.mains_in(term), int(vocabulary.column[term[0] // 4])
    weights = np.full(len(places), 1 / len(places))
    levels = np.searchsorted(vocabulary.main_atoms, vocabulary.levels_of(column))
    if places[0] in levels:
        others = np.setdiff1d(levels, places)
        # Of two middle levels, the one with less effect of its own is the better baseline.
        middle = np.sort(score.slopes[others])[[(len(others) - 1) // 2, len(others) // 2]]
        baseline = others[score.slopes[others] == middle[np.abs(middle).argmin()]]
        places = np.append(places, baseline)
        weights = np.append(weights, np.full(len(baseline), -1 / len(baseline)))
    unit = unit_of_effect(vocabulary, term)
    return Finding(rule_of(vocabulary, term), ((column,),), term, unit, None, places, weights)
