"""Each solver takes a model and returns one that the objective should like better."""

from smoothbook.interactions.solvers._linear import curvature_matrix, lines_of, precisions_of, refit
from smoothbook.interactions.solvers._noise import local_variance, renoise
from smoothbook.interactions.solvers._selection import drop_terms, parabola, select, shortlist
from smoothbook.interactions.solvers._shrinkage import NEAR_LINES, bare_model, reshrink, with_blocks
from smoothbook.interactions.solvers._ties import tie_effects
from smoothbook.interactions.solvers._tuning import polish, tune
from smoothbook.interactions.solvers._weak import add_weak_terms

__all__ = [
    "NEAR_LINES",
    "add_weak_terms",
    "bare_model",
    "curvature_matrix",
    "drop_terms",
    "lines_of",
    "local_variance",
    "parabola",
    "polish",
    "precisions_of",
    "refit",
    "renoise",
    "reshrink",
    "select",
    "shortlist",
    "tie_effects",
    "tune",
    "with_blocks",
]
