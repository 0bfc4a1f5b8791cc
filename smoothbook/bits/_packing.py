"""Pack columns of bits, 64 examples to a word.

A set bit stands for -1, so that a product of signs is an XOR of words. Example j is bit j % 64 of
word j // 64, and the unused bits of the last word are 0.
"""

import numpy as np

from smoothbook._support import kernel, kernel_input, spans

WORD = 64
SAW_ZERO, SAW_MINUS_ONE, SAW_OTHER = 1, 2, 4
_CELLS_PER_BLOCK = 2**21
_VECTOR = 64


def word_count(n_examples: int) -> int:
    """Return the number of words that hold one bit of every example."""
    return -(-n_examples // WORD)


def row_blocks(n_rows: int, n_columns: int) -> list[slice]:
    """Cut rows into blocks of whole words, small enough that converting one costs little memory."""
    return list(spans(n_rows, WORD * max(1, _CELLS_PER_BLOCK // (WORD * max(1, n_columns)))))


def pack_signs(X: np.ndarray) -> np.ndarray:
    """Pack an (m, n) matrix into (n, words), or a vector into (words,). Positive means +1."""
    if X.ndim == 1:
        octets = np.zeros(8 * word_count(len(X)), np.uint8)
        octets[: -(-len(X) // 8)] = np.packbits(X <= 0, bitorder="little")
        return octets.view("<u8")
    columns = np.empty((X.shape[1], word_count(len(X))), np.uint64)
    for rows in row_blocks(*X.shape):
        block = X[rows] if X.dtype == np.int8 else (X[rows] > 0).view(np.int8)
        pack_block(block, columns, rows.start)
    return columns


def unpack_signs(words: np.ndarray, n_examples: int) -> np.ndarray:
    """Undo `pack_signs`, giving int8 signs."""
    octets = np.ascontiguousarray(words, "<u8").view(np.uint8)
    bits = np.unpackbits(octets, axis=-1, count=n_examples, bitorder="little").view(np.int8)
    return np.ascontiguousarray((1 - 2 * bits).T)


def pack_block(block: np.ndarray, columns: np.ndarray, first_row: int) -> np.ndarray:
    """Pack int8 rows into `columns` from a word's edge on; return each column's SAW_ flags."""
    seen = np.zeros(block.shape[1], np.uint8)
    _pack(kernel_input(block), columns, first_row // WORD, seen)
    return seen


@kernel
def _pack(block: np.ndarray, columns: np.ndarray, first_word: int, seen: np.ndarray) -> None:
    m, n = block.shape
    # Rows are read in whole vectors, running on into the next row; the excess is never stored.
    width = (n + _VECTOR - 1) // _VECTOR * _VECTOR
    cells, last_rows = block.reshape(-1), np.empty(WORD * n + _VECTOR, np.int8)
    octets, flags = np.empty((8, width), np.uint8), np.zeros(width, np.uint8)
    words = np.empty(width, np.uint64)
    for word in range((m + WORD - 1) // WORD):
        rest = cells[word * WORD * n :]
        if len(rest) >= len(last_rows):
            _pack_octets(rest, n, octets, flags)
        else:
            for cell in range(len(last_rows)):
                last_rows[cell] = rest[cell] if cell < len(rest) else 1
            _pack_octets(last_rows, n, octets, flags)
        for i in range(width):
            packed = np.uint64(0)
            for group in range(8):
                packed |= np.uint64(octets[group, i]) << np.uint64(8 * group)
            words[i] = packed
        for i in range(n):
            columns[i, first_word + word] = words[i]
    for i in range(n):
        seen[i] = flags[i]


@kernel
def _pack_octets(cells: np.ndarray, n: int, octets: np.ndarray, flags: np.ndarray) -> None:
    """Turn 64 rows into eight bytes a column. Unsigned indices spare numba's wraparound test."""
    for group in range(8):
        for first in range(0, len(flags), _VECTOR):
            corner = np.uint64(8 * group * n + first)
            octet, flag = octets[group, first:], flags[first:]
            for i in range(_VECTOR):
                bits, saw = np.uint8(0), np.uint8(0)
                for k in range(8):
                    value = cells[corner + np.uint64(k * n) + np.uint64(i)]
                    bits |= np.uint8(1 << k) if value <= 0 else np.uint8(0)
                    saw |= _flag(value)
                octet[i] = bits
                flag[i] |= saw


@kernel
def _flag(value: np.int8) -> np.uint8:
    zero = np.uint8(SAW_ZERO) if value == 0 else np.uint8(0)
    minus_one = np.uint8(SAW_MINUS_ONE) if value == -1 else np.uint8(0)
    other = np.uint8(SAW_OTHER) if np.uint8(value + 1) > 2 else np.uint8(0)
    return np.uint8(zero | minus_one | other)
