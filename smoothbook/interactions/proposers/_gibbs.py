"""Search for two small trees whose XOR makes few mistakes, by Gibbs sampling of their tests."""

import math
from collections.abc import Iterator

import numpy as np

from smoothbook._support import inlined_kernel, kernel, spans
from smoothbook.bits import popcount
from smoothbook.interactions.design import CALL_WORK, pack_lines

FIRST_LEAF = 8  # The root is node 1, and node v has the children 2v and 2v + 1. Odd leaves say yes.
# Nats per mistake, times the root of the rows: just too hot to freeze into a fit of the noise.
_CHAINS = 9.0, 8.0, 10.0, 9.0, 7.0, 11.0, 9.5, 6.0
_MOST_STEPS_PER_PAIR = 800  # Of bits.
_HOT_CONSTANT_WEIGHT = 4.0  # Of asking nothing at a node, beside 1 for each literal.
_MISTAKE_NATS = 2.0  # As if about one label in eight were noise.
_COOLING_STEPS = 112
_WEIGHTS = 256  # Literals that make so many more mistakes than the best all weigh the same.


def sample_products(
    is_plus: np.ndarray, is_high: np.ndarray, work: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the literal at each node of both trees, and the error, at which each chain ends.

    Literal 2b is line b of `is_plus`, and 2b + 1 is its opposite. The line after the last is
    always true. A row goes to the odd child where a node's literal holds.
    """
    n, m = is_plus.shape
    lines = pack_lines(np.vstack([is_plus, np.ones(m, bool)]))
    answers = np.stack([lines.T[: n + 1], ~lines.T[: n + 1]], axis=1).reshape(2 * n + 2, -1)
    data = lines, np.ascontiguousarray(answers), pack_lines(is_high[None])[:, 0].copy()
    step_work = 100 + n * (2.5 + 0.25 * len(lines)) + 5 * len(lines)
    n_steps = int(min(work / step_work, _MOST_STEPS_PER_PAIR * n**2) / len(_CHAINS))
    for coldness in _CHAINS:
        literals, nats = rng.integers(2 * n, size=(2, FIRST_LEAF)), coldness / math.sqrt(m)
        for span in spans(n_steps, int(CALL_WORK / step_work)):
            _gibbs(*data, nats, _HOT_CONSTANT_WEIGHT, rng.random(span.stop - span.start), literals)
        # Cooling ends at the shortest description nearby, in which a test costs log n nats.
        for cold in (1 / 2, 1, 2, 4):
            draws = rng.random(_COOLING_STEPS)
            mistakes = _gibbs(*data, cold * _MISTAKE_NATS, float(n) ** cold, draws, literals)
        yield literals, mistakes / m


@kernel
def _gibbs(
    lines: np.ndarray,
    answers: np.ndarray,
    is_high: np.ndarray,
    mistake_nats: float,
    constant_weight: float,
    draws: np.ndarray,
    literals: np.ndarray,
) -> int:
    """Redraw each node's literal in turn from its Boltzmann weights, and count the mistakes left.

    A node matters on the rows that reach it and on which its children differ. There one answer
    is right, so a literal's mistakes take one popcount for each word.
    """
    n_words, n_bits, n_trees = len(lines), len(answers) // 2, len(literals)
    is_row = answers[2 * n_bits - 2]
    says = np.zeros((n_trees, 2 * FIRST_LEAF, n_words), np.uint64)
    wrong, matters = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    counts, totals = np.empty(lines.shape[1], np.int64), np.empty(2 * n_bits)
    weights = np.empty(_WEIGHTS)
    for excess in range(_WEIGHTS):
        weights[excess] = math.exp(-mistake_nats * excess)
    for word in range(n_words):
        wrong[word] = is_high[word]
        for tree in range(n_trees):
            for leaf in range(FIRST_LEAF + 1, 2 * FIRST_LEAF, 2):
                says[tree, leaf, word] = is_row[word]
    for tree in range(n_trees):
        for node in range(FIRST_LEAF - 1, 0, -1):
            _update(answers, literals, says, wrong, tree, node)
    for step in range(len(draws)):
        tree, node = step % n_trees, 1 + step // n_trees % (FIRST_LEAF - 1)
        for word in range(n_words):
            matters[word] = says[tree, 2 * node, word] ^ says[tree, 2 * node + 1, word]
        below = node
        while below > 1:
            leads_here = literals[tree, below // 2] ^ (1 - below % 2)
            for word in range(n_words):
                matters[word] &= answers[leads_here, word]
            below //= 2
        n_rows = 0
        for bit in range(len(counts)):
            counts[bit] = 0
        for word in range(n_words):
            mask, right = matters[word], answers[literals[tree, node], word] ^ wrong[word]
            n_rows += popcount(mask)
            for bit in range(len(counts)):
                counts[bit] += popcount((lines[word, bit] ^ right) & mask)
        fewest, total = n_rows, 0.0
        for bit in range(n_bits):
            fewest = min(fewest, counts[bit], n_rows - counts[bit])
        for bit in range(n_bits):
            prior = constant_weight if bit == n_bits - 1 else 1.0
            total += prior * weights[min(counts[bit] - fewest, _WEIGHTS - 1)]
            totals[2 * bit] = total
            total += prior * weights[min(n_rows - counts[bit] - fewest, _WEIGHTS - 1)]
            totals[2 * bit + 1] = total
        drawn = 0
        for literal in range(len(totals) - 1):
            drawn += totals[literal] <= draws[step] * total
        if drawn != literals[tree, node]:
            literals[tree, node] = drawn
            _update(answers, literals, says, wrong, tree, node)
    mistakes = 0
    for word in range(n_words):
        mistakes += popcount(wrong[word])
    return mistakes


@inlined_kernel
def _update(
    answers: np.ndarray,
    literals: np.ndarray,
    says: np.ndarray,
    wrong: np.ndarray,
    tree: int,
    node: int,
) -> None:
    """Evaluate a node and those above it again, and the rows that the product has wrong."""
    for word in range(len(wrong)):
        wrong[word] ^= says[tree, 1, word]
    while node:
        literal = literals[tree, node]
        for word in range(len(wrong)):
            yes, no = says[tree, 2 * node + 1, word], says[tree, 2 * node, word]
            says[tree, node, word] = no ^ (answers[literal, word] & (yes ^ no))
        node //= 2
    for word in range(len(wrong)):
        wrong[word] ^= says[tree, 1, word]
