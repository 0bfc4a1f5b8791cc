"""Packed samples and the counting engine. Nothing here knows about learning."""

from smoothbook.bits._counting import Examples, PackedSample, Statistic, count_parities, sum_bits
from smoothbook.bits._function import (
    MAX_BIT_INDEX,
    Ask,
    BooleanFunction,
    PackedColumns,
    check_bits,
    check_names,
)
from smoothbook.bits._packing import (
    SAW_MINUS_ONE,
    SAW_ZERO,
    WORD,
    pack_signs,
    row_blocks,
    unpack_signs,
    word_count,
)
from smoothbook.bits._popcount import popcount
from smoothbook.bits._reading import Bits, read_bits

__all__ = [
    "MAX_BIT_INDEX",
    "SAW_MINUS_ONE",
    "SAW_ZERO",
    "WORD",
    "Ask",
    "Bits",
    "BooleanFunction",
    "Examples",
    "PackedColumns",
    "PackedSample",
    "Statistic",
    "check_bits",
    "check_names",
    "count_parities",
    "pack_signs",
    "popcount",
    "read_bits",
    "row_blocks",
    "sum_bits",
    "unpack_signs",
    "word_count",
]
