"""The nodes that every tree and graph shares, Boolean trees, and how they print and draw."""

from smoothbook.trees.nodes._boolean import DecisionTree
from smoothbook.trees.nodes._boolean_shapes import Builder, check_size, from_rule, walk
from smoothbook.trees.nodes._column_test import ColumnTest, assemble, walk_rows
from smoothbook.trees.nodes._diagram import Diagram
from smoothbook.trees.nodes._nodes import LEAF, Nodes
from smoothbook.trees.nodes._table_diagram import TableDiagram
from smoothbook.trees.nodes._thresholds import fill_thresholds, threshold_between

__all__ = [
    "LEAF",
    "Builder",
    "ColumnTest",
    "DecisionTree",
    "Diagram",
    "Nodes",
    "TableDiagram",
    "assemble",
    "check_size",
    "fill_thresholds",
    "from_rule",
    "threshold_between",
    "walk",
    "walk_rows",
]
