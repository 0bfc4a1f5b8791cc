"""Algorithm L's growth of sets, with a ranking and a work budget in place of its threshold."""

from dataclasses import dataclass

import numpy as np

from smoothbook.interactions.design import Bits, terms
from smoothbook.interactions.design.terms import CENTRED, NONE
from smoothbook.interactions.proposers._ranking import best_cells

_FINDS_PER_DEGREE = 24
_EXHAUSTIVE_SHARE = 0.7  # Of the budget; what these degrees leave goes to the higher ones.
_RANKING_WORK = 1000  # Of sorting a set into the beam.
_WIDEST_BEAM = 1_000_000
_MOST_EXHAUSTIVE = 5_000_000


@dataclass(frozen=True)
class Finds:
    """The best sets of each degree, as parities, and the degree up to which all were scored."""

    terms: np.ndarray
    exhaustive_degree: int


def search(bits: Bits, residual: np.ndarray, pairs: np.ndarray, budget: float) -> Finds:
    """Look for sets of three bits or more whose centred product correlates with `residual`.

    Every set is scored while the budget allows. If it does not allow the triples, the beam starts
    from `pairs`, which are the best first. The result takes all pairs to have been scored.
    """
    width, reserve = pairs.shape[1], (1 - _EXHAUSTIVE_SHARE) * budget
    next_column = np.searchsorted(bits.column, bits.column, side="right")
    top_degree = min(width, len(np.unique(bits.column)))
    sets, starts = terms.singles(4 * np.arange(bits.n) + CENTRED, width), next_column
    found, best, exhaustive_degree = [pairs[:0]], pairs, min(2, top_degree)
    for degree in range(3, top_degree + 1):
        n_parents = int((bits.n - starts).sum())
        work = n_parents * bits.row_work(1 / degree)
        is_affordable = work <= budget - reserve and n_parents <= _MOST_EXHAUSTIVE
        if exhaustive_degree == degree - 1 and is_affordable:
            sets = _all_extensions(sets, starts, degree - 1, bits.n)
            starts = next_column[sets[:, degree - 2] // 4]
            sets, starts = sets[starts < bits.n], starts[starts < bits.n]
            budget, exhaustive_degree = budget - work, degree
        else:
            sets = best[: max(beam_width(bits, budget), _FINDS_PER_DEGREE)]
            starts = np.zeros(len(sets), np.int64)
            budget = max(budget - len(sets) * (bits.row_work() + _RANKING_WORK), 0)
        count = max(beam_width(bits, budget) * (degree < top_degree), _FINDS_PER_DEGREE)
        best = best_extensions(bits, residual, sets, starts, count)[0]
        found.append(best[:_FINDS_PER_DEGREE])
    return Finds(terms.uncentred(np.concatenate(found)), exhaustive_degree)


def search_within(
    bits: Bits, residual: np.ndarray, contexts: np.ndarray, budget: float
) -> np.ndarray:
    """Multiply the `contexts` by up to three more bits, looking past steps that show no gain."""
    beam = beam_width(bits, budget) + 1
    found = [contexts[:0]]
    for step in range(3):
        contexts = contexts[contexts[:, -1] == NONE]
        starts = np.zeros(len(contexts), np.int64)
        kept = beam if step < 2 else 2 * _FINDS_PER_DEGREE
        contexts, _ = best_extensions(bits, residual, contexts, starts, kept)
        found.append(contexts[: 2 * _FINDS_PER_DEGREE])
    return terms.uncentred(np.concatenate(found))


def best_extensions(
    bits: Bits, residual: np.ndarray, sets: np.ndarray, starts: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `count` distinct best extensions of `sets` by a centred bit, with scores."""
    room = 2 * count  # A set may be reached from several of its subsets.
    parents, added, scores = best_cells(bits.extension_scores(residual, sets, starts), bits.n, room)
    extended = terms.with_factor(sets[parents], 4 * added + CENTRED)
    distinct = terms.first_occurrences(extended)[:count]
    return extended[distinct], scores[distinct]


def beam_width(bits: Bits, budget: float) -> int:
    """Return how many sets can be extended with half of `budget`."""
    return int(min(0.5 * budget / (bits.row_work() + _RANKING_WORK), _WIDEST_BEAM))


def _all_extensions(sets: np.ndarray, starts: np.ndarray, degree: int, n: int) -> np.ndarray:
    counts = n - starts
    extended = np.repeat(sets, counts, axis=0)
    bits = np.arange(len(extended)) - np.repeat(np.cumsum(counts) - n, counts)
    extended[:, degree - 1] = 4 * bits + CENTRED
    return extended
