"""Names and grid values as the cells of a sweep's file, and back with their types."""

import ast
import contextlib
import re
from typing import Any

import numpy as np

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# A spreadsheet would run these as formulas, or rewrite them as numbers, dates or truth values.
_NOT_PLAIN_TEXT = re.compile(r"""$|[-+=@'"(\s]|[\d\W]+$|(true|false)$|.*\s$""", re.IGNORECASE)


def is_literal(value: Any) -> bool:
    """Say whether a value is None, a truth value, a number, text, or a tuple of these."""
    if type(value) is tuple:
        return all(map(is_literal, value))
    return value is None or type(value) in (bool, int, float, str)


def as_label(value: Any) -> Any:
    """Return a literal as it is, and any other value as text that is the same in every process."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if is_literal(value) else _ADDRESS.sub("", " ".join(str(value).split()))


def to_cell(label: Any) -> str:
    """Write a label so that `from_cell` returns it. Text is quoted only if it has to be."""
    is_plain = isinstance(label, str) and label.isprintable() and not _NOT_PLAIN_TEXT.match(label)
    return label if is_plain and from_cell(label) == label else repr(label)


def from_cell(cell: str) -> Any:
    """Read a number, a quoted text, a tuple, None or a truth value. Anything else is text."""
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(cell)
    if cell in ("TRUE", "FALSE"):  # As a spreadsheet saves them.
        return cell == "TRUE"
    if cell.startswith(("'", '"', "(")) or cell in ("None", "True", "False"):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if is_literal(value := ast.literal_eval(cell)):
                return value
    return cell


def likeness(cell: str) -> str:
    """Return what is left of a cell once its type, its last digits and its spacing are lost."""
    text = _ADDRESS.sub("", " ".join(str(from_cell(cell)).split()))
    with contextlib.suppress(ValueError):
        return f"{float(text):.8g}"
    return text
