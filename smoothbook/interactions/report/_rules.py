"""How a term reads."""

import numpy as np

from smoothbook.interactions.design import Line, Vocabulary, terms
from smoothbook.interactions.design.terms import IF_PLUS, NONE, SIGN


def rule_of(vocabulary: Vocabulary, term: np.ndarray) -> str:
    """Write a term in one of the forms that the classifier's docstring lists."""
    factors = sorted(term[term != NONE].tolist(), key=lambda factor: vocabulary.column[factor // 4])
    conditions, signs, numbers = [], [], []
    for factor in factors:
        atom, kind = vocabulary.atoms[factor // 4], factor % 4
        if isinstance(atom, Line):
            numbers.append(atom.alone if len(factors) == 1 else atom.as_factor)
        elif kind == SIGN:
            signs.append(atom.yes)
        else:
            conditions.append(atom.yes if kind == IF_PLUS else atom.no)
    parity, condition = " xor ".join(signs), " and ".join(conditions)
    value = " × ".join([f"({parity})"] * bool(signs) + numbers) if numbers else parity
    return f"if {condition}, then {value}" if condition and value else condition or value


def unit_of_effect(vocabulary: Vocabulary, term: np.ndarray) -> float:
    """Return what turns a term's coefficient into the effect of its rule, as that is written."""
    unit = float(terms.orientations(term[None])[0])
    for atom in terms.atoms_of(term):
        if vocabulary.is_line(atom):
            unit *= vocabulary.line(atom).unit / vocabulary.line(atom).scale
    return unit
