"""Decision trees: as Boolean functions, and grown top-down from data."""

from smoothbook.trees._boolean import DecisionTree
from smoothbook.trees._boolean_shapes import Builder, check_size, from_rule, walk
from smoothbook.trees._criteria import CLASS_CRITERIA, ENTROPY, ERROR_RATE, Labels, unit_of
from smoothbook.trees._diagram import Diagram
from smoothbook.trees._growth import grow
from smoothbook.trees._nodes import LEAF, Nodes
from smoothbook.trees._presort import MISSING_RANK, RANK_SHIFT, ROW_MASK, Presorted, presort
from smoothbook.trees._table_diagram import TableDiagram
from smoothbook.trees._top_down import TopDownTreeClassifier, TopDownTreeRegressor

__all__ = [
    "CLASS_CRITERIA",
    "ENTROPY",
    "ERROR_RATE",
    "LEAF",
    "MISSING_RANK",
    "RANK_SHIFT",
    "ROW_MASK",
    "Builder",
    "DecisionTree",
    "Diagram",
    "Labels",
    "Nodes",
    "Presorted",
    "TableDiagram",
    "TopDownTreeClassifier",
    "TopDownTreeRegressor",
    "check_size",
    "from_rule",
    "grow",
    "presort",
    "unit_of",
    "walk",
]
