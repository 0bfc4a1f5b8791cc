"""What the counting engine is timed against: BLAS, and the processor's own limit."""

import numpy as np

from smoothbook._support import kernel, spans
from smoothbook.bits import popcount
from smoothbook.fourier import BitSet
from smoothbook.targets import ProductDistribution

_ROWS_PER_BLOCK = 2048
LIMIT_WORDS, LIMIT_MASKS = 2048, 8


def blas_algorithm_l(
    X: np.ndarray, y: np.ndarray, distribution: ProductDistribution, threshold: float
) -> dict[BitSet, float]:
    """Run Algorithm L with one float32 matrix product a round, in blocks that stay in cache."""
    m, n = X.shape
    mu, scale = np.float32(distribution.mu[:, None]), np.float32(1 / distribution.sigma[:, None])
    blocks = [
        ((np.ascontiguousarray(X[rows].T) - mu) * scale, y[rows].astype(np.float32))
        for rows in spans(m, _ROWS_PER_BLOCK)
    ]
    terms: dict[BitSet, float] = {(): float(y.mean())}
    frontier: list[BitSet] = [()]
    while frontier:
        members = np.array(frontier, np.intp)
        sums = np.zeros((len(frontier), n))
        for z, labels in blocks:
            products = np.tile(labels, (len(frontier), 1))
            for bits in members.T:
                products *= z[bits]
            sums += products @ z.T
        kept = {
            tuple(sorted((*frontier[row], bit))): sums[row, bit] / m
            for row, bit in np.argwhere(np.abs(sums) >= threshold * m).tolist()
            if bit not in frontier[row]
        }
        terms.update(kept)
        frontier = sorted(kept)
    return terms


@kernel
def popcount_limit(words: np.ndarray, n_passes: int) -> int:
    """XOR, popcount and add with next to no memory traffic: one cached load feeds eight of each."""
    a = b = c = d = e = f = g = h = 0
    for index in range(n_passes):
        masks = words[index % (len(words) - LIMIT_MASKS) :]
        for w in range(len(words)):
            a += popcount(words[w] ^ masks[0])
            b += popcount(words[w] ^ masks[1])
            c += popcount(words[w] ^ masks[2])
            d += popcount(words[w] ^ masks[3])
            e += popcount(words[w] ^ masks[4])
            f += popcount(words[w] ^ masks[5])
            g += popcount(words[w] ^ masks[6])
            h += popcount(words[w] ^ masks[7])
    return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h
