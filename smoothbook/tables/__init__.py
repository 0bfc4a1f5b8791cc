"""The one reader of tables: what each column is, labels, weights, and columns as bits."""

from smoothbook.tables._columns import Columns
from smoothbook.tables._encoder import BitEncoder, check_room_for_bits
from smoothbook.tables._frames import as_table, column_names
from smoothbook.tables._labels import (
    read_classes,
    read_known_classes,
    read_target,
    read_two_classes,
)
from smoothbook.tables._learner import TableLearner
from smoothbook.tables._questions import Question
from smoothbook.tables._readings import Numbers, Reading, tidy
from smoothbook.tables._recognition import recognise
from smoothbook.tables._repeats import group_equal_rows
from smoothbook.tables._text import DOUBTFUL_DATE
from smoothbook.tables._training import Rows, TrainingSet, read_training_set
from smoothbook.tables._weights import (
    ClassWeight,
    read_weights,
    unit_of,
    warn_of_scant_evidence,
    weigh_classes,
)

__all__ = [
    "DOUBTFUL_DATE",
    "BitEncoder",
    "ClassWeight",
    "Columns",
    "Numbers",
    "Question",
    "Reading",
    "Rows",
    "TableLearner",
    "TrainingSet",
    "as_table",
    "check_room_for_bits",
    "column_names",
    "group_equal_rows",
    "read_classes",
    "read_known_classes",
    "read_target",
    "read_training_set",
    "read_two_classes",
    "read_weights",
    "recognise",
    "tidy",
    "unit_of",
    "warn_of_scant_evidence",
    "weigh_classes",
]
