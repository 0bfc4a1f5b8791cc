"""A fitted model as people use it: its predictions, its table of terms, and checks on those."""

from smoothbook.interactions.report._finding import Finding
from smoothbook.interactions.report._findings import find
from smoothbook.interactions.report._intervals import add_intervals, estimate_effects
from smoothbook.interactions.report._polynomial import as_polynomial
from smoothbook.interactions.report._profiles import calibration, profile
from smoothbook.interactions.report._residuals import Residuals
from smoothbook.interactions.report._score import Score
from smoothbook.interactions.report._stability import recurrence
from smoothbook.interactions.report._table import column_variances, describe

__all__ = [
    "Finding",
    "Residuals",
    "Score",
    "add_intervals",
    "as_polynomial",
    "calibration",
    "column_variances",
    "describe",
    "estimate_effects",
    "find",
    "profile",
    "recurrence",
]
