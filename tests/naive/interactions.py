"""Slow, obviously right versions of the interaction learner's parts."""

import math
import operator
import re
from collections import Counter

import numpy as np
import pandas as pd

from smoothbook.interactions.design.terms import CENTRED, IF_MINUS, IF_PLUS, NONE, SIGN

_COMPARISONS = {"=": operator.eq, "≠": operator.ne, ">": operator.gt, "≤": operator.le}


def factors(term):
    return [divmod(int(factor), 4) for factor in term if factor != NONE]


def values(X, terms):
    """Return a line for each term, on rows of -1 and +1."""
    lines = np.ones((len(terms), len(X)))
    for line, term in zip(lines, terms, strict=True):
        for bit, kind in factors(term):
            x = X[:, bit].astype(float)
            if kind == CENTRED:
                line *= (x - x.mean()) / x.std()
            else:
                line *= {SIGN: x, IF_PLUS: x > 0, IF_MINUS: x < 0}[kind]
    return lines


def extension_scores(X, products):
    """Return the squared z-score of each line of products against each centred bit."""
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    return (products @ z) ** 2 / (products**2).sum(axis=1, keepdims=True)


def price(terms, column, toll, urn_size):
    """Write the terms down a factor at a time, and add up twice the nats that this takes."""
    bits_in, uses = Counter(column), Counter()
    urn = min(urn_size, len(bits_in))
    probability = math.factorial(len(terms))  # Any order of the terms would do.
    for term in map(factors, terms):
        degree, signs = len(term), sum(kind == SIGN for _, kind in term)
        probability *= math.factorial(degree) / (degree * (degree + 1))
        if degree > 1:
            probability /= 3 * 2 ** (degree - signs)
        if 0 < signs < degree:
            probability /= (degree - 1) * math.comb(degree, signs)
        for bit, _ in term:
            drawn = column[bit]
            probability *= (uses[drawn] + urn / len(bits_in)) / (uses.total() + urn)
            probability /= bits_in[drawn]
            uses[drawn] += 1
    return -2 * math.log(probability) + toll * len(terms)


def sandwich(design, y):
    """Return the least-squares coefficients, and their HC3 and their classical errors."""
    bread = np.linalg.inv(design.T @ design)
    coefficients = bread @ design.T @ y
    residual = y - design @ coefficients
    leverage = np.diag(design @ bread @ design.T)
    meat = design.T @ np.diag((residual / (1 - leverage)) ** 2) @ design
    classical = bread * (residual @ residual) / (len(y) - 1)
    return coefficients, np.sqrt(np.diag(bread @ meat @ bread)), np.sqrt(np.diag(classical))


def holds(statement, table):
    """Evaluate the text of one statement about a column, as its reader would."""
    if found := re.fullmatch(r"\((\S+) (.*) or missing\)", statement):
        return holds(" ".join(found.groups()), table) | table[found[1]].isna().to_numpy()
    name, verb, value = statement.split(" ", 2)
    column = table[name]
    if verb == "is":
        return column.isna().to_numpy() == (value == "missing")
    if pd.api.types.is_numeric_dtype(column):
        return _COMPARISONS[verb](column.to_numpy(float), float(value))
    return _COMPARISONS[verb](column.to_numpy(object), value)


def rule_values(rule, table):
    """Evaluate the text of a rule, by the table in the classifier's docstring."""
    if found := re.fullmatch("if (.*), then (.*)", rule):
        conditions, parity = found.groups()
    else:
        conditions, parity = ("", rule) if " xor " in rule else (rule, "")
    result = np.ones(len(table))
    if conditions:
        result *= np.all([holds(part, table) for part in conditions.split(" and ")], axis=0)
    if parity:
        result *= np.where(sum(holds(part, table) for part in parity.split(" xor ")) % 2, 1, -1)
    return result
