"""The one reader of tables: what each column is, labels, weights, and columns as bits."""

from smoothbook.tables._columns import Columns, as_table, check_columns, column_names, read_table
from smoothbook.tables._labels import read_classes, read_target, read_two_classes, read_weights

__all__ = [
    "Columns",
    "as_table",
    "check_columns",
    "column_names",
    "read_classes",
    "read_table",
    "read_target",
    "read_two_classes",
    "read_weights",
]
