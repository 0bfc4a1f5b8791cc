"""A fitted score, and how its terms read as rules and as a polynomial."""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from smoothbook._support import TooLargeError
from smoothbook.fourier import Polynomial
from smoothbook.interactions import _terms
from smoothbook.interactions._terms import IF_MINUS, IF_PLUS, NONE, SIGN
from smoothbook.tables import BitEncoder, Question
from smoothbook.targets import ProductDistribution

MOST_MONOMIALS = 1_000_000


@dataclass(frozen=True)
class Score:
    """A sum of terms, the constant first; the first `n_core` of them paid their price."""

    terms: np.ndarray
    coefficients: np.ndarray
    n_core: int

    def monomials(self) -> dict[tuple[int, ...], float]:
        """Expand into plain parities, by writing each condition as (1 ± x) / 2."""
        conditions = _terms.conditions_of(self.terms)
        size = (2.0 ** _terms.degrees(conditions)).sum()
        if size > MOST_MONOMIALS:
            raise TooLargeError(
                f"The terms expand into {size:,.0f} monomials, and the limit is "
                f"{MOST_MONOMIALS:,}. Fit with a smaller max_degree or max_terms."
            )
        expansion: dict[tuple[int, ...], float] = defaultdict(float)
        for term, tested, coefficient in zip(
            self.terms, conditions, self.coefficients, strict=True
        ):
            parity = (term[_terms.is_kind(term, SIGN)] // 4).tolist()
            factors = tested[tested != NONE].tolist()
            for taken in itertools.product([False, True], repeat=len(factors)):
                subset = list(itertools.compress(factors, taken))
                sign = (-1) ** sum(factor % 4 == IF_MINUS for factor in subset)
                bits = tuple(sorted(parity + [factor // 4 for factor in subset]))
                expansion[bits] += sign * coefficient / 2 ** len(factors)
        return expansion


def as_polynomial(score: Score, encoder: BitEncoder) -> Polynomial:
    """Return the score as a polynomial whose bits are named after their questions."""
    labels = encoder._columns.labels
    names = [labels[q.column] if q.is_whole_column else f"[{q.yes}]" for q in encoder._questions]
    if not names:
        raise ValueError("Every column was left out, so there are no bits to expand in.")
    return Polynomial(score.monomials(), ProductDistribution.uniform(len(names)), names)


def orientations(terms: np.ndarray) -> np.ndarray:
    """Return the sign that makes each term +1 where its rule holds.

    A xor holds when an odd number of its bits are +1, which an even-sized parity maps to -1.
    """
    n_signs = _terms.is_kind(terms, SIGN).sum(axis=1)
    return np.where((n_signs > 0) & (n_signs % 2 == 0), -1.0, 1.0)


def describe(score: Score, encoder: BitEncoder, moments: tuple[np.ndarray, ...]) -> pd.DataFrame:
    """List the terms after the constant, given the mean and the mean square of every term."""
    terms, names = score.terms[1:], encoder._columns.names
    columns = [_columns_of(term, encoder).tolist() for term in terms]
    mean, share = (moment[1:] for moment in moments)
    table: dict[str, Any] = {
        "rule": pd.Series([_rule(term, encoder._questions) for term in terms], dtype=str),
        "variables": pd.Series([tuple(names[c] for c in row) for row in columns], dtype=object),
        "effect": score.coefficients[1:] * orientations(terms),
        "share": np.clip(share, 0, 1),
        "strength": np.abs(score.coefficients[1:]) * np.sqrt(np.maximum(share - mean**2, 0)),
        "core": np.arange(1, len(score.terms)) < score.n_core,
    }
    return pd.DataFrame(table)


def importances(terms: pd.DataFrame, encoder: BitEncoder) -> np.ndarray:
    """Divide each term's variance equally among its columns, and scale the sum to 1."""
    position = {name: index for index, name in enumerate(encoder._columns.names)}
    strengths = terms["strength"] / (terms["strength"].max() or 1.0)
    shares = np.zeros(len(position))
    for variables, strength in zip(terms["variables"], strengths, strict=True):
        shares[[position[name] for name in variables]] += strength**2 / len(variables)
    return shares / (shares.sum() or 1.0)


def _columns_of(term: np.ndarray, encoder: BitEncoder) -> np.ndarray:
    return np.unique(encoder.bit_columns_[_terms.bits_of(term)])


def _rule(term: np.ndarray, questions: list[Question]) -> str:
    factors = [(questions[factor // 4], factor % 4) for factor in term[term != NONE]]
    parity = " xor ".join(question.yes for question, kind in factors if kind == SIGN)
    conditions = " and ".join(
        question.yes if kind == IF_PLUS else question.no
        for question, kind in factors
        if kind != SIGN
    )
    return f"if {conditions}, then {parity}" if conditions and parity else conditions or parity
