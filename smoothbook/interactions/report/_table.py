"""The rows of `terms_`, and how much each column matters."""

import numpy as np
import pandas as pd

from smoothbook._support import spans
from smoothbook.interactions.design import Design, terms
from smoothbook.interactions.report._finding import Finding
from smoothbook.interactions.report._rules import rule_of, unit_of_effect
from smoothbook.interactions.report._score import Score

_BLOCK_CELLS = 2**22


class TermsColumn(pd.Series):
    """A Series that shows its text in full."""

    @property
    def _constructor(self) -> type["TermsColumn"]:
        return TermsColumn

    @property
    def _constructor_expanddim(self) -> type["Terms"]:
        return Terms

    def __repr__(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            return super().__repr__()


class Terms(pd.DataFrame):
    """A DataFrame that shows its rules in full."""

    @property
    def _constructor(self) -> type["Terms"]:
        return Terms

    _constructor_sliced = TermsColumn

    def __repr__(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            return super().__repr__()

    def _repr_html_(self) -> str | None:
        with pd.option_context("display.max_colwidth", None):
            html = super()._repr_html_()
        # Without this class, a notebook would typeset whatever stands between two dollar signs.
        return html and html.replace("<div>", '<div class="tex2jax_ignore mathjax_ignore">', 1)


def describe(
    design: Design, weights: np.ndarray, core: list[Finding], score: Score, full: Score
) -> pd.DataFrame:
    """List the findings in the core's `score`, and then the terms that `full` adds to that."""
    vocabulary, names = score.vocabulary, score.vocabulary.columns.names
    added = full.effects - np.pad(score.effects, (0, len(full.effects) - len(score.effects)))
    rows = list(core)
    for term in full.terms[added != 0]:
        groups = tuple((j,) for j in np.unique(vocabulary.column[terms.atoms_of(term)]).tolist())
        rows.append(
            Finding(rule_of(vocabulary, term), groups, term, unit_of_effect(vocabulary, term))
        )
    shapes = np.concatenate([score.terms[:0], *(row.shape[None] for row in rows)])
    coefficients = np.append([row.coefficient(score) for row in core], added[added != 0])
    spread = _spreads(design, weights, shapes) * np.abs(coefficients)
    for index, row in enumerate(core):
        if row.curve_weights is not None:
            spread[index] = np.sqrt(_variance(_curved(design, score, row.columns[0]), weights))
    conditions = terms.conditions_of(shapes)
    shares = [np.average(design.values(term[None])[0], weights=weights) for term in conditions]
    named = [tuple(tuple(names[j] for j in group) for group in row.groups) for row in rows]
    return Terms(
        {
            "rule": pd.Series([row.rule for row in rows], dtype=str),
            "variables": pd.Series(
                [tuple(group[0] for group in row) for row in named], dtype=object
            ),
            "effect": coefficients * np.array([row.unit for row in rows]),
            "share": np.array(shares, float),
            "strength": spread,
            "core": np.arange(len(rows)) < len(core),
            "groups": pd.Series(named, dtype=object),
        }
    )


def column_variances(design: Design, weights: np.ndarray, score: Score) -> np.ndarray:
    """Return the variance of each column's main effect, plus its equal part of its terms'."""
    vocabulary = score.vocabulary
    variances, places = np.zeros(len(vocabulary.line_of)), np.flatnonzero(score.slopes)
    places = places[np.argsort(vocabulary.main_columns[places], kind="stable")]
    columns, starts = np.unique(vocabulary.main_columns[places], return_index=True)
    for column, own in zip(columns, np.split(places, starts[1:]), strict=False):
        effect = score.slopes[own] @ design.table(vocabulary.main_atoms[own])
        if column in score.curves:
            effect = effect + score.curves[column][1] @ design.curves(column)[1]
        variances[column] = _variance(effect, weights)
    strengths = _spreads(design, weights, score.terms) * score.effects
    for read, strength in zip(vocabulary.columns_of(score.terms), strengths, strict=True):
        read = np.unique(read[read >= 0])
        variances[read] += strength**2 / len(read)
    return variances


def _curved(design: Design, score: Score, column: int) -> np.ndarray:
    atom = score.vocabulary.line_of[[column]]
    line = score.slopes[np.searchsorted(score.vocabulary.main_atoms, atom)] @ design.table(atom)
    return (
        line + score.curves[column][1] @ design.curves(column)[1]
        if column in score.curves
        else line
    )


def _spreads(design: Design, weights: np.ndarray, listed: np.ndarray) -> np.ndarray:
    parts = spans(len(listed), _BLOCK_CELLS // design.m)
    variances = [_variance(design.values(listed[span]), weights) for span in parts]
    return np.sqrt(np.concatenate([np.empty(0), *variances]))


def _variance(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum()
    return (values - (values @ shares)[..., None]) ** 2 @ shares
