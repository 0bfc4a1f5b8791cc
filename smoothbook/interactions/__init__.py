"""The practical learner: encode a table, and find its main effects, link and interactions."""

from smoothbook.interactions._classifier import InteractionClassifier
from smoothbook.interactions._regressor import InteractionRegressor

__all__ = ["InteractionClassifier", "InteractionRegressor"]
