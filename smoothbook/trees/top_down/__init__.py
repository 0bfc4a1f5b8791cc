"""Trees grown best split first, and what every estimator of one tree can do with it."""

from smoothbook.trees.top_down._base import TopDownTree
from smoothbook.trees.top_down._criteria import (
    CLASS_CRITERIA,
    ENTROPY,
    ERROR_RATE,
    GINI,
    TIE,
    Labels,
)
from smoothbook.trees.top_down._estimators import TopDownTreeClassifier, TopDownTreeRegressor
from smoothbook.trees.top_down._group_search import best_tests
from smoothbook.trees.top_down._growth import Grown, grow
from smoothbook.trees.top_down._learner import TreeClassifier, TreeLearner, TreeRegressor
from smoothbook.trees.top_down._missing import follow_the_majority, missing_goes_left
from smoothbook.trees.top_down._presort import (
    MISSING_RANK,
    RANK_SHIFT,
    ROW_MASK,
    Presorted,
    presort,
)

__all__ = [
    "CLASS_CRITERIA",
    "ENTROPY",
    "ERROR_RATE",
    "GINI",
    "MISSING_RANK",
    "RANK_SHIFT",
    "ROW_MASK",
    "TIE",
    "Grown",
    "Labels",
    "Presorted",
    "TopDownTree",
    "TopDownTreeClassifier",
    "TopDownTreeRegressor",
    "TreeClassifier",
    "TreeLearner",
    "TreeRegressor",
    "best_tests",
    "follow_the_majority",
    "grow",
    "missing_goes_left",
    "presort",
]
