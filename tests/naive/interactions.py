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


def extension_scores(X, products, checked):
    """Return the squared z-score of each line of products against each centred bit.

    One that is above `checked` is held to the score against its own variance.
    """
    z = (X - X.mean(axis=0)) / X.std(axis=0)
    pooled = (products @ z) ** 2 / (products**2).sum(axis=1, keepdims=True)
    own = (products @ z) ** 2 / (products**2 @ z**2 + 1e-300)
    return np.where(pooled > checked, np.minimum(pooled, own), pooled)


def pair_score(a, b, residual):
    """Return the squared z-score of the interaction in a two-by-two analysis of variance."""
    design = np.column_stack([np.ones(len(a)), a, b, a * b])
    if np.linalg.matrix_rank(design) < 4:
        return 0.0
    inverse = np.linalg.inv(design.T @ design)
    return (inverse @ design.T @ residual)[3] ** 2 / (inverse[3, 3] * residual.var())


def representatives(is_plus, tolerance):
    chosen, m = [], is_plus.shape[1]
    limits = [int(tolerance * min(bit.sum(), m - bit.sum())) for bit in is_plus]
    for index, bit in enumerate(is_plus):
        apart = {other: (bit != is_plus[other]).sum() for other in chosen}
        if not any(min(d, m - d) <= min(limits[index], limits[o]) for o, d in apart.items()):
            chosen.append(index)
    return chosen


def penalty(terms, n_columns, each, urn_size):
    """Write terms of bits down a factor at a time, and add up twice the nats that this takes."""
    uses, urn = Counter(), min(urn_size, n_columns)
    probability = math.factorial(len(terms))  # Any order of the terms would do.
    for term in map(factors, terms):
        degree, signs = len(term), sum(kind == SIGN for _, kind in term)
        probability *= math.factorial(degree) / (degree * (degree + 1))
        if degree > 1:
            probability /= 3 * 2 ** (degree - signs)
        if 0 < signs < degree:
            probability /= (degree - 1) * math.comb(degree, signs)
        for bit, _ in term:
            probability *= (uses[bit] + urn / n_columns) / (uses.total() + urn)
            uses[bit] += 1
    return -2 * math.log(probability) + each * len(terms)


def ridge_evidence(lines, y, variance, noise):
    """Return minus twice the log marginal likelihood of ridge regression, but for a constant."""
    covariance = variance * lines.T @ lines + noise * np.eye(len(y))
    return y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]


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
    if found := re.fullmatch(r"\S+ (not )?in \{(.*)\}", statement):
        return column.isin(found[2].split(", ")).to_numpy() != bool(found[1])
    if verb == "is":
        return column.isna().to_numpy() == (value == "missing")
    if pd.api.types.is_numeric_dtype(column):
        return _COMPARISONS[verb](column.to_numpy(float), float(value))
    return _COMPARISONS[verb](column.to_numpy(object), value)


def factor_values(text, table):
    """Evaluate a real column, with any centre, or a parity."""
    text = re.sub(r"^\((.*)\)$", r"\1", text)
    if found := re.fullmatch(r"(\S+)(?: ([−+]) (\S+))?", text):
        shift = float(found[2].replace("−", "-") + found[3]) if found[2] else 0
        return np.nan_to_num(table[found[1]].to_numpy(float) + shift)
    return np.where(sum(holds(part, table) for part in text.split(" xor ")) % 2, 1, -1)


def rule_values(rule, table):
    """Evaluate the text of a rule, by the table in the classifier's docstring."""
    if found := re.fullmatch("if (.*), then (.*)", rule):
        conditions, product = found.groups()
    else:
        conditions, product = ("", rule) if re.search(" xor | × ", rule) else (rule, "")
    result = np.ones(len(table))
    if conditions:
        result *= np.all([holds(part, table) for part in conditions.split(" and ")], axis=0)
    for part in product.split(" × ") if product else []:
        result *= factor_values(part, table)
    return result
