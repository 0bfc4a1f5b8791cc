"""Each solver takes a model and returns one that the objective should like better."""

from smoothbook.interactions.solvers._lasso import lasso_step
from smoothbook.interactions.solvers._linear import (
    curvature_matrix,
    held_out_score,
    lines_of,
    precisions_of,
    refit,
)
from smoothbook.interactions.solvers._links import best_link, relink, straight_line
from smoothbook.interactions.solvers._noise import local_variance, renoise
from smoothbook.interactions.solvers._robustness import drop_unsupported
from smoothbook.interactions.solvers._selection import drop_terms, parabola, select, shortlist
from smoothbook.interactions.solvers._shrinkage import NEAR_LINES, bare_model, reshrink, with_blocks
from smoothbook.interactions.solvers._ties import tie_effects
from smoothbook.interactions.solvers._tuning import polish, tune

__all__ = [
    "NEAR_LINES",
    "bare_model",
    "best_link",
    "curvature_matrix",
    "drop_terms",
    "drop_unsupported",
    "held_out_score",
    "lasso_step",
    "lines_of",
    "local_variance",
    "parabola",
    "polish",
    "precisions_of",
    "refit",
    "relink",
    "renoise",
    "reshrink",
    "select",
    "shortlist",
    "straight_line",
    "tie_effects",
    "tune",
    "with_blocks",
]
