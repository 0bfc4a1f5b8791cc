"""Choose one representative for each group of nearly identical bits."""

import numpy as np

from smoothbook._support import kernel, spans
from smoothbook.bits import popcount
from smoothbook.interactions.design import CALL_WORK, pack_lines

_COMPARISONS = 1e9  # A table too wide for so many looks for a bit's copies only among recent ones.
_GLANCE = 256  # Rows that are compared first.


def representatives(is_plus: np.ndarray, column: np.ndarray, tolerance: float) -> np.ndarray:
    """Return the bits that are no near copy, or near opposite, of an earlier one among them.

    A near copy is from another column, and differs in at most `tolerance` of the rows that hold
    the rarer value.
    """
    n, m = is_plus.shape
    lines = pack_lines(is_plus)
    lines = np.pad(lines, ((0, max(0, _GLANCE // 64 - len(lines))), (0, 0)))
    words = np.ascontiguousarray(lines.T[:n])
    n_plus = np.bitwise_count(words).sum(axis=1, dtype=np.int64)
    limits = (tolerance * np.minimum(n_plus, m - n_plus)).astype(np.int64)
    glances, chosen = np.empty((_GLANCE // 64, n), np.uint64), np.empty(n, np.int64)
    window, count = min(n, int(_COMPARISONS / n)), 0
    for span in spans(n, int(CALL_WORK / window)):
        tables = words, limits, column, glances, chosen
        count = _choose(*tables, count, span.start, span.stop, window, m)
    return chosen[:count]


@kernel
def _choose(
    words: np.ndarray,
    limits: np.ndarray,
    column: np.ndarray,
    glances: np.ndarray,
    chosen: np.ndarray,
    count: int,
    start: int,
    stop: int,
    window: int,
    m: int,
) -> int:
    seen, distances = min(m, _GLANCE), np.empty(window, np.int64)
    for bit in range(start, stop):
        own, low, limit = words[bit], max(0, count - window), limits[bit]
        a, b, c, d = own[0], own[1], own[2], own[3]
        w, x, y, z = glances[0, low:], glances[1, low:], glances[2, low:], glances[3, low:]
        for k in range(count - low):
            apart = (
                popcount(a ^ w[k]) + popcount(b ^ x[k]) + popcount(c ^ y[k]) + popcount(d ^ z[k])
            )
            distances[k] = min(apart, seen - apart)
        likely, is_copy = min(limit, 3 + 2 * limit * seen // m), False
        for k in range(count - low - 1, -1, -1):
            if distances[k] <= likely and column[chosen[low + k]] != column[bit]:
                other, apart = chosen[low + k], 0
                for word in range(len(own)):
                    apart += popcount(own[word] ^ words[other, word])
                if min(apart, m - apart) <= min(limit, limits[other]):
                    is_copy = True
                    break
        if not is_copy:
            chosen[count] = bit
            for word in range(len(glances)):
                glances[word, count] = own[word]
            count += 1
    return count
