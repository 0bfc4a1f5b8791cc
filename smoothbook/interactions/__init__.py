"""The practical learner: encode a table, search for terms, select among them, and report."""

from smoothbook.interactions._classifier import InteractionClassifier
from smoothbook.interactions._regressor import InteractionRegressor
from smoothbook.interactions._terms import degrees

__all__ = ["InteractionClassifier", "InteractionRegressor", "degrees"]
