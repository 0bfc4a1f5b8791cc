"""Terms, and the columns of numbers that they evaluate to."""

from smoothbook.interactions.design import terms
from smoothbook.interactions.design._atoms import Atom, LevelSet, Line
from smoothbook.interactions.design._bits import CALL_WORK, Bits, pack_lines, typical_size
from smoothbook.interactions.design._curves import Curves, spread_knots
from smoothbook.interactions.design._design import Design, multiply_out
from smoothbook.interactions.design._vocabulary import Vocabulary, set_nats

__all__ = [
    "CALL_WORK",
    "Atom",
    "Bits",
    "Curves",
    "Design",
    "LevelSet",
    "Line",
    "Vocabulary",
    "multiply_out",
    "pack_lines",
    "set_nats",
    "spread_knots",
    "terms",
    "typical_size",
]
