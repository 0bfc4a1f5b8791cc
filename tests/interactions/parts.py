"""The learner's inner parts, set up on a table."""

import numpy as np

import smoothbook as sb
from smoothbook.interactions.design import Design, Vocabulary, terms
from smoothbook.interactions.objective import ClassLoss, Objective, SquaredLoss
from smoothbook.interactions.objective._settings import Settings
from smoothbook.tables import Columns, as_table
from tests.helpers import random_distribution

WIDTH = 4


def as_terms(*lists):
    return terms.from_lists([[4 * bit + kind for bit, kind in one] for one in lists], WIDTH)


def draw(seed, m, n=71, n_terms=20):
    """Return bits, and distinct terms of which the first is the constant."""
    rng = np.random.default_rng(seed)
    X = random_distribution(n, rng, 0.6).sample(m, rng)
    X[0], X[-1] = 1, -1  # No bit is constant, unless there is one row.
    sets = [rng.choice(n, rng.integers(1, WIDTH), replace=False) for _ in range(n_terms)]
    listed = as_terms([], *([(bit, rng.integers(3)) for bit in bits] for bits in sets))
    return X, terms.union(terms.standard_form(listed))


def design_of(X):
    columns, matrix = Columns.learn(as_table(X))
    vocabulary = Vocabulary(sb.BitEncoder()._learn(columns, matrix), matrix, np.empty(0, int))
    return Design.of(vocabulary, matrix, 1)


def objective_of(X, y, **settings):
    loss = ClassLoss if y.dtype == bool else SquaredLoss
    settings = Settings(max_degree=WIDTH, **settings)
    return Objective(design_of(X), loss(y.astype(float), np.ones(len(y))), settings)
