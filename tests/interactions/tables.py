"""Tables with a known rule behind them, and learners that are quick on them."""

import numpy as np
import pandas as pd

import smoothbook as sb

QUICK = {"effort": 0.05, "n_jobs": 1, "progress": False}


def classifier(**settings):
    return sb.InteractionClassifier(**QUICK | settings)


def regressor(**settings):
    return sb.InteractionRegressor(**QUICK | settings)


def fair_bits(m, n, seed=0):
    return sb.ProductDistribution.uniform(n).sample(m, seed)


def patients(m, seed=0):
    """Return columns of every kind, and a score with a parity, a conjunction and a mixed term."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "drug": rng.choice(["new", "old"], m),
            "smoker": rng.integers(2, size=m),
            "clinic": rng.choice(["east", "north", "south"], m),
            "gene": rng.integers(3, size=m),
            "dose": np.where(rng.random(m) < 0.2, np.nan, rng.integers(1, 13, m) / 4),
            "ward": pd.Series(rng.choice(["a", "b"], m)).mask(rng.random(m) < 0.2),
        }
    )
    score = np.where((table["drug"] == "new") ^ (table["smoker"] == 1), 1.5, -1.5)
    score += 3 * ((table["clinic"] == "north") & (table["dose"] > 1.5))
    score += 2 * table["ward"].isna() * np.where(table["gene"] == 1, 1, -1)
    return table, np.asarray(score)


def noisy(score, seed=1):
    return score + np.random.default_rng(seed).logistic(size=len(score))


def interactions(model):
    """Return the variables of each core term on two or more columns."""
    return [names for names in model.terms_.query("core")["variables"] if len(names) > 1]


def linked_markers(m, n_blocks, seed=0, size=8, slips=0.01):
    """Return genotypes in blocks of near copies, as on a chromosome."""
    rng = np.random.default_rng(seed)
    founders = rng.random((2, m, n_blocks, 1)) < rng.uniform(0.25, 0.35, (n_blocks, 1))
    strands = founders ^ (rng.random((2, m, n_blocks, size)) < slips / 2)
    return strands.sum(axis=0).reshape(m, -1)
