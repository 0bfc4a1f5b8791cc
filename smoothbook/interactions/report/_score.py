"""A fitted score, freed from the rows that it was fitted to."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from smoothbook._support import spans
from smoothbook.interactions.design import Curves, Design, Vocabulary, multiply_out, terms
from smoothbook.interactions.objective import Link, Model
from smoothbook.interactions.solvers import curvature_matrix

_PREDICTION_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Score:
    """An intercept, a slope on each main atom, some curves, and terms, the core ones first.

    A term that is only a main atom, or a set of them, is counted among the slopes. Each curve has
    its coefficients and their prior variance.
    """

    vocabulary: Vocabulary
    intercept: float
    slopes: np.ndarray
    curves: dict[int, tuple[Curves, np.ndarray, float]]
    terms: np.ndarray
    effects: np.ndarray
    n_core: int
    link: Link

    @classmethod
    def of(cls, design: Design, model: Model) -> Self:
        """Gather a model's coefficients."""
        vocabulary = design.vocabulary
        slopes = model.main_effects(len(vocabulary.main_atoms)) * design.main_scales
        intercept = float(model.effects[0] - slopes @ design.main_means)
        is_core = np.arange(len(model.terms)) > 0
        for index in range(1, len(model.terms)):
            places = vocabulary.mains_in(model.terms[index])
            slopes[places] += model.effects[index]
            is_core[index] = not len(places)
        blocks = model.background.split(model.shrunken)
        curves = {b.key: (b.curves, part, b.variance) for b, part in blocks if b.curves}
        rest = model.terms[is_core], model.effects[is_core], int(is_core.sum()), model.link
        return cls(vocabulary, intercept, slopes, curves, *rest)

    @classmethod
    def mixture(cls, parts: list[tuple[Self, float]], shift: float, link: Link) -> Self:
        """Add up scores, each times its share. The terms of the first one are the core."""
        first = parts[0][0]
        listed = np.concatenate([score.terms for score, _ in parts])
        distinct, effects = terms.union(listed), np.concatenate([w * s.effects for s, w in parts])
        effects = (terms.keys(distinct)[:, None] == terms.keys(listed)) @ effects
        curves: dict[int, tuple[Curves, np.ndarray, float]] = {}
        for score, share in parts:
            for column, (shapes, coefficients, variance) in score.curves.items():
                before = curves[column][1] if column in curves else 0
                curves[column] = shapes, before + share * coefficients, variance
        intercept = shift + sum(share * score.intercept for score, share in parts)
        slopes = np.sum([share * score.slopes for score, share in parts], axis=0)
        return cls(
            first.vocabulary, intercept, slopes, curves, distinct, effects, first.n_core, link
        )

    def shortened(self, design: Design, weights: np.ndarray, room: int) -> Self:
        """Keep no more weak terms than there is room for, and let them stand in for the rest."""
        if len(self.terms) <= self.n_core + room:
            return self
        listed = np.concatenate([terms.constant(self.terms.shape[1]), self.terms])
        products = np.zeros((len(listed), len(listed)))
        for rows in design.blocks(len(listed)):
            products += curvature_matrix(design.values(listed, rows), weights[rows])
        effects, n_sure = np.append(self.intercept, self.effects), 1 + self.n_core
        sizes = effects**2 * (products.diagonal() - products[0] ** 2 / products[0, 0])
        order = n_sure + np.argsort(-sizes[n_sure:], kind="stable")
        kept, lost = np.append(np.arange(n_sure), order[:room]), order[room:]
        # One row's worth of ridge, since the terms may depend on each other.
        among = products[np.ix_(kept, kept)] + np.eye(len(kept))
        effects = effects[kept] + np.linalg.solve(
            among, products[np.ix_(kept, lost)] @ effects[lost]
        )
        return replace(
            self, intercept=float(effects[0]), terms=listed[kept[1:]], effects=effects[1:]
        )

    def centred(self) -> Self:
        """Shift a score of log-odds, so that 0 is an even chance under its link."""
        even = self.link.even_score()
        return replace(self, intercept=self.intercept - even, link=self.link.moved(-even))

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """Return the score of each row of an encoded table."""
        score = self.intercept + self._sum_of_terms(matrix, np.arange(len(self.terms)))
        for place in np.flatnonzero(self.slopes).tolist():
            score += self._main_line(matrix[:, self.vocabulary.main_columns[place]], place)
        for column in self.curves:
            score += self._curve(matrix[:, column], column)
        return score

    def main_effect(self, values: np.ndarray, column: int) -> np.ndarray:
        """Return all that one column adds on its own, at each of its encoded values."""
        vocabulary, effect = self.vocabulary, np.zeros(len(values))
        for place in np.flatnonzero(
            (vocabulary.main_columns == column) & (self.slopes != 0)
        ).tolist():
            effect += self._main_line(values, place)
        read = vocabulary.columns_of(self.terms)
        own = np.flatnonzero(((read == column) | (read < 0)).all(axis=1))
        matrix = np.broadcast_to(values[:, None], (len(values), len(vocabulary.line_of)))
        effect += self._sum_of_terms(matrix, own)
        return effect + self._curve(values, column) if column in self.curves else effect

    @property
    def n_tests(self) -> int:
        """The number of factors in the terms, and of main effects."""
        return int(terms.degrees(self.terms).sum() + np.count_nonzero(self.slopes))

    @property
    def main_columns(self) -> np.ndarray:
        """The columns that have a main effect."""
        read = np.sort(self.vocabulary.columns_of(self.terms), axis=1)
        alone = read[((read == read[:, -1:]) | (read < 0)).all(axis=1), -1]
        sloped = self.vocabulary.main_columns[self.slopes != 0]
        return np.unique(np.concatenate([sloped, alone, np.array(list(self.curves), np.intp)]))

    def _main_line(self, values: np.ndarray, place: int) -> np.ndarray:
        vocabulary = self.vocabulary
        atom = vocabulary.main_atoms[place]
        # A curve says nothing beyond the training rows, so its line stops with it.
        if atom >= vocabulary.n_bits and vocabulary.column[atom] not in self.curves:
            return self.slopes[place] * vocabulary.line(atom).extended(values)
        return self.slopes[place] * vocabulary.atoms[atom].ask(values)

    def _curve(self, values: np.ndarray, column: int) -> np.ndarray:
        curves, coefficients, _ = self.curves[column]
        return coefficients @ curves(
            self.vocabulary.line(self.vocabulary.line_of[column]).ask(values)
        )

    def _sum_of_terms(self, matrix: np.ndarray, indices: np.ndarray) -> np.ndarray:
        total = np.zeros(len(matrix))
        atoms, listed = terms.compacted(self.terms[indices])
        for rows in spans(
            len(matrix) if len(listed) else 0, _PREDICTION_CELLS // (len(listed) + 1)
        ):
            table = self.vocabulary.ask(matrix[rows], atoms)
            # Not by BLAS, whose rounding depends on its number of threads.
            total[rows] = np.einsum("i,ij", self.effects[indices], multiply_out(table, listed))
        return total
