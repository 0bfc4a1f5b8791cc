"""Other ways to learn a tree: by low degree, by queries, by rank, and by linear algebra."""

from smoothbook.rivals._elimination import GaussianElimination
from smoothbook.rivals._low_degree import LowDegreeAlgorithm
from smoothbook.rivals._queries import QuerySearch, kushilevitz_mansour
from smoothbook.rivals._rank import EhrenfeuchtHaussler, tree_rank
from smoothbook.rivals._rows import group_rows

__all__ = [
    "EhrenfeuchtHaussler",
    "GaussianElimination",
    "LowDegreeAlgorithm",
    "QuerySearch",
    "group_rows",
    "kushilevitz_mansour",
    "tree_rank",
]
