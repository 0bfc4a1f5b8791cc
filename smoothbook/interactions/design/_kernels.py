"""The compiled loops that score a term against every bit.

Packed arrays have one line per word and one column per bit. The innermost loops run
along a line, so they vectorise whether the sample fills two words or two thousand.
"""

import numpy as np

from smoothbook._support import kernel
from smoothbook.bits import popcount
from smoothbook.interactions.design.terms import NONE

LANES = 16  # Packed lines are padded to a multiple of this, to spare the loops a scalar tail.
_BATCH = 16  # This many terms share each pass over the packed bits.
_BLOCK = 128  # Examples are taken this many words at a time, which keeps them in the cache.
_CHECKED_SCORE = 8.0  # Below this, a score is not worth checking against its own rows.


@kernel
def pack_plane(octets: np.ndarray, plane: np.int64 | int, out: np.ndarray) -> None:
    """Pack one binary digit of every example's byte; `octets` views eight bytes as a word.

    Each block of examples lands in a shuffled order, which is the same for everything packed here.
    """
    out[:] = 0
    for first in range(0, len(out), _BLOCK):
        block = out[first : first + _BLOCK]
        for shift in range(8):
            part = octets[8 * first + shift * len(block) :]
            for word in range(len(block)):
                digits = (part[word] >> np.uint64(plane)) & np.uint64(0x0101010101010101)
                block[word] |= digits << np.uint64(shift)


@kernel
def pack_bits(octets: np.ndarray, out: np.ndarray) -> None:
    """Pack each line of bytes that are 0 or 1."""
    for bit in range(len(out)):
        pack_plane(octets[bit], np.int64(0), out[bit])


@kernel
def round_values(
    values: np.ndarray, vector: np.ndarray, dither: np.ndarray, planes: np.ndarray
) -> None:
    """Round vector * each line to an integer q from -3 to 3, and pack q + 4 in three planes."""
    products, rounded = np.zeros(len(dither), np.float32), np.empty(len(dither), np.uint8)
    for index in range(len(values)):
        line = values[index]
        for example in range(len(line)):
            products[example] = line[example] * vector[example]
        _round(products, dither, rounded)
        for plane in range(3):
            pack_plane(rounded.view(np.uint64), plane, planes[index, plane])


@kernel
def round_products(
    is_plus: np.ndarray,
    levels: np.ndarray,
    vector: np.ndarray,
    dither: np.ndarray,
    terms: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Do as `round_values` for terms of bits, sharing the work on their common first factors."""
    for low in range(0, planes.shape[2], _BLOCK):
        examples = slice(64 * low, 64 * (low + _BLOCK))
        part, part_dither = vector[examples], dither[examples]
        products = np.empty((terms.shape[1] + 1, len(part)), np.float32)
        for example in range(len(part)):
            products[0, example] = part[example]
        rounded = np.empty(len(part), np.uint8)
        octets = rounded.view(np.uint64)
        for index in range(len(terms)):
            depth = _multiply_on(is_plus, examples.start, levels, terms, index, products)
            _round(products[depth], part_dither, rounded)
            for plane in range(3):
                pack_plane(octets, plane, planes[index, plane][low : low + _BLOCK])


@kernel
def count_extensions(
    lines: np.ndarray, planes: np.ndarray, starts: np.ndarray, sums: np.ndarray, moments: np.ndarray
) -> None:
    """Add up each term's q + 4 over the examples where each bit holds, from the term's start on.

    `moments` gets the sums of q and of q squared.
    """
    for first in range(0, len(planes), _BATCH):
        last = min(first + _BATCH, len(planes))
        for index in range(first, last):
            _add_moments(planes[index], moments[index])
        for word in range(0, len(lines), 4):
            for index in range(first, last):
                _count_four_words(lines, word, planes[index], starts[index], sums[index])


@kernel
def _multiply_on(
    is_plus: np.ndarray,
    first_example: int,
    levels: np.ndarray,
    terms: np.ndarray,
    index: int,
    products: np.ndarray,
) -> int:
    """Make line k of `products` its line 0 times the term's first k factors; return the last k."""
    depth, shared = 0, index > 0
    while depth < terms.shape[1] and terms[index, depth] != NONE:
        factor = terms[index, depth]
        shared = shared and factor == terms[index - 1, depth]
        if not shared:  # Otherwise the previous term has left this partial product.
            bit = is_plus[factor // 4, first_example:]
            low, high = levels[factor, 0], levels[factor, 1]
            before, after = products[depth], products[depth + 1]
            for example in range(len(after)):
                after[example] = before[example] * (high if bit[example] else low)
        depth += 1
    return depth


@kernel
def _count_four_words(
    lines: np.ndarray, word: int, planes: np.ndarray, start: int, sums: np.ndarray
) -> None:
    """Keep twelve words of the planes in registers, while the bits stream past."""
    a0, a1, a2 = planes[0, word], planes[1, word], planes[2, word]
    b0, b1, b2 = planes[0, word + 1], planes[1, word + 1], planes[2, word + 1]
    c0, c1, c2 = planes[0, word + 2], planes[1, word + 2], planes[2, word + 2]
    d0, d1, d2 = planes[0, word + 3], planes[1, word + 3], planes[2, word + 3]
    for offset in range(len(sums) - start):
        bit = np.uint64(start + offset)  # A signed index is checked for wrapping, which is slow.
        a, b = lines[word, bit], lines[word + 1, bit]
        c, d = lines[word + 2, bit], lines[word + 3, bit]
        ones = popcount(a & a0) + popcount(b & b0) + popcount(c & c0) + popcount(d & d0)
        twos = popcount(a & a1) + popcount(b & b1) + popcount(c & c1) + popcount(d & d1)
        fours = popcount(a & a2) + popcount(b & b2) + popcount(c & c2) + popcount(d & d2)
        sums[bit] += ones + 2 * twos + 4 * fours


@kernel
def _round(values: np.ndarray, dither: np.ndarray, out: np.ndarray) -> None:
    for example in range(len(values)):
        level = values[example] + dither[example] + np.float32(4)
        level = level if level > np.float32(1) else np.float32(1)
        level = level if level < np.float32(7) else np.float32(7)
        out[example] = np.int32(level)


@kernel
def _squares(ones: np.uint64, twos: np.uint64, fours: np.uint64, mask: np.uint64) -> int:
    """Sum q squared: |q| is odd where `ones` is set, and at least 2 for q + 4 in {1, 2, 6, 7}."""
    odd, large = ones & mask, ((fours & twos) | (~fours & (ones ^ twos))) & mask
    return popcount(odd) + 4 * popcount(large) + 4 * popcount(odd & large)


@kernel
def _add_moments(planes: np.ndarray, out: np.ndarray) -> None:
    total = squares = 0
    for word in range(planes.shape[1]):
        ones, twos, fours = planes[0, word], planes[1, word], planes[2, word]
        total += popcount(ones) + 2 * popcount(twos) + 4 * popcount(fours) - 4 * 64
        squares += _squares(ones, twos, fours, ~np.uint64(0))
    out[0] += total
    out[1] += squares


@kernel
def score_extensions(
    sums: np.ndarray,
    moments: np.ndarray,
    n_plus: np.ndarray,
    n_examples: int,
    planes: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Turn the counts into squared z-scores of the covariance between q and each bit."""
    share = (n_plus / n_examples).astype(np.float32)
    precision = np.float32(1) / (share * (np.float32(1) - share) + np.float32(1e-12))
    for index in range(len(out)):
        total, start = np.float32(moments[index, 0]), starts[index]
        scale = np.float32(1 / (moments[index, 1] + 1e-9))
        counts, scores = sums[index, start:], out[index, start:]
        offsets, shares, precisions = n_plus[start:], share[start:], precision[start:]
        for bit in range(len(scores)):
            covariance = np.float32(counts[bit] - 4 * offsets[bit]) - total * shares[bit]
            scores[bit] = covariance * covariance * scale * precisions[bit]
        own = planes[index]
        # That variance took q squared to be independent of the bit.
        for bit in range(len(scores)):
            if scores[bit] > _CHECKED_SCORE:
                mask, inside, p = words[start + bit], 0, shares[bit]
                for word in range(len(mask)):
                    inside += _squares(own[0, word], own[1, word], own[2, word], mask[word])
                variance = (1 - p) ** 2 * inside + p**2 * (moments[index, 1] - inside)
                scores[bit] /= max(1.0, variance * scale * precisions[bit])


@kernel
def clear_own_columns(
    terms: np.ndarray, column_start: np.ndarray, column_stop: np.ndarray, scores: np.ndarray
) -> None:
    """Zero the scores of the bits that come from a column which the term reads already."""
    for index in range(len(terms)):
        for factor in terms[index]:
            if factor == NONE:
                break
            for bit in range(column_start[factor // 4], column_stop[factor // 4]):
                scores[index, bit] = 0
