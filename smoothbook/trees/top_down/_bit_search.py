"""The best two-valued column for one leaf, found by counting packed bits."""

from typing import Any

import numpy as np

from smoothbook._support import kernel
from smoothbook.trees.top_down._criteria import SQUARED_ERROR, Labels, split_loss
from smoothbook.trees.top_down._leaf import loss_to_beat
from smoothbook.trees.top_down._presort import ROW_MASK

_LOW_BIT_OF_EACH_BYTE = np.uint64(0x0101010101010101)


@kernel
def search_bits(
    leaf: Any,
    total: np.ndarray,
    rows: np.ndarray,
    is_bit: np.ndarray,
    words: np.ndarray,
    labels: Labels,
    high: np.ndarray,
) -> None:
    """Try every two-valued column at once; `high` is scratch space."""
    counts = np.zeros((len(total), 64 * words.shape[1]))
    _count_bits(rows, words, labels.y, labels.criterion != SQUARED_ERROR, counts)
    sums = counts
    if labels.criterion == SQUARED_ERROR or not labels.unweighted:
        sums = np.zeros(counts.shape)
        _weigh_bits(rows, words, labels.y, labels.weight, labels.criterion, leaf.centre, sums)
    for column in range(len(is_bit)):
        n_high = 0.0
        for k in range(len(total)):
            n_high += counts[k, column]
            high[k] = sums[k, column]
        if is_bit[column] and leaf.min_rows <= n_high <= len(rows) - leaf.min_rows:
            loss = split_loss(labels.criterion, high, total)
            if loss < loss_to_beat(leaf, column):
                leaf.split_loss, leaf.column = loss, column


@kernel
def _count_bits(
    rows: np.ndarray, words: np.ndarray, y: np.ndarray, by_class: bool, counts: np.ndarray
) -> None:
    """Count each column's set bits. A word holds eight one-byte counters, emptied when full."""
    counters = np.zeros((len(counts), words.shape[1], 8), np.uint64)
    for start in range(0, len(rows), 255):
        for position in range(np.uint64(start), np.uint64(min(start + 255, len(rows)))):
            row = rows[position] & ROW_MASK
            k = np.uint64(np.int64(y[row]) if by_class else 0)
            for word in range(words.shape[1]):
                bits = words[row, word]
                for shift in range(8):
                    counters[k, word, shift] += bits >> np.uint64(shift) & _LOW_BIT_OF_EACH_BYTE
        for label in range(len(counts)):
            for word in range(words.shape[1]):
                for shift in range(8):
                    eight = np.int64(counters[label, word, shift])
                    counters[label, word, shift] = 0
                    for byte in range(8):
                        counts[label, 64 * word + 8 * byte + shift] += eight >> 8 * byte & 255


@kernel
def _weigh_bits(
    rows: np.ndarray,
    words: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    criterion: int,
    mean: float,
    sums: np.ndarray,
) -> None:
    """Add up, for each column, the sums of the rows whose bit is set."""
    is_real = criterion == SQUARED_ERROR
    for position in range(len(rows)):
        row = rows[position] & ROW_MASK
        for k in range(0 if is_real else int(y[row]), 2 if is_real else int(y[row]) + 1):
            amount = weight[row] * (y[row] - mean) if is_real and k == 1 else weight[row]
            for word in range(words.shape[1]):
                bits, start = words[row, word], np.uint64(64 * word)
                for bit in range(np.uint64(64)):
                    sums[k, start + bit] += amount if bits >> bit & np.uint64(1) else 0.0
