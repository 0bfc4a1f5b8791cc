"""Propose an OR of conjunctions, found by simulated annealing on the number of mistakes.

Greedy selection finds a rule only if it pays beside the rules found so far. Annealing moves all of
them at once, which finds a set of rules from fewer examples.
"""

import numpy as np

from smoothbook._support import kernel, spans
from smoothbook.bits import popcount
from smoothbook.interactions.design import CALL_WORK, pack_lines, terms
from smoothbook.interactions.design.terms import IF_PLUS, NONE
from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.proposers._proposal import Proposal
from smoothbook.interactions.proposers._shortlist import shortlist
from smoothbook.interactions.proposers._two_levels import two_levels

_N_RULES, _WIDTH = 16, 6
_MOST_STEPS_PER_LITERAL = 1500
_MISTAKE_NATS = 2.0  # As if about one label in eight were noise.
_TEMPERATURES = 3.0, 0.8
_RESTART_CHANCE = 0.05


class Annealing:
    """Tries once, for the class and for its complement."""

    def __init__(self, objective: Objective, searched: np.ndarray) -> None:
        self._objective, self._searched, self._has_run = objective, searched, False

    def propose(self, model: Model, share: float, is_thorough: bool) -> list[Proposal]:
        """Return a whole model for each class, if the target is close to having two."""
        objective = self._objective
        if self._has_run or not is_thorough or objective.settings.max_degree < 2:
            return []
        self._has_run = True
        if (found := two_levels(objective)) is None:
            return []
        is_high, levels = found
        proposals = []
        for is_covered, (outside, inside) in ((is_high, levels), (~is_high, levels[::-1])):
            rules = self._anneal(is_covered)[: objective.settings.max_terms + 1]
            effects = np.append(outside, np.full(len(rules) - 1, inside - outside))
            proposals += [Proposal(rules, effects)] if len(rules) > 2 else []
        return proposals

    def _anneal(self, is_covered: np.ndarray) -> np.ndarray:
        design, settings = self._objective.design, self._objective.settings
        rng = np.random.default_rng(0)
        rows, atoms, is_plus = shortlist(design, self._searched, is_covered, rng)
        is_covered = is_covered[rows]
        # Literal 2b is bit b, and 2b + 1 is its opposite. A word holds rows of one class.
        literals = np.stack([is_plus, ~is_plus], axis=1).reshape(-1, len(rows))
        parts = [pack_lines(literals.compress(side, axis=1)) for side in (is_covered, ~is_covered)]
        lines = np.ascontiguousarray(np.concatenate(parts)[:, : len(literals)])
        step_work = 300 + len(literals) * (3 + 0.3 * len(lines)) + 2 * _N_RULES * len(lines)
        work = settings.effort * settings.annealing_work / settings.n_scores / 2
        n_steps = int(min(work / step_work, _MOST_STEPS_PER_LITERAL * len(literals)))
        literal_nats = np.log(2 * len(self._searched)) - 1
        rules = np.full((_N_RULES, min(_WIDTH, settings.max_degree)), -1)
        best, least = rules.copy(), np.zeros(1)
        temperatures = np.geomspace(*_TEMPERATURES, n_steps)
        for span in spans(n_steps, int(CALL_WORK / step_work)):
            draws = rng.random((span.stop - span.start, 4))
            _anneal(
                lines, len(parts[0]), literal_nats, temperatures[span], draws, rules, best, least
            )
        factors = np.where(best < 0, NONE, 4 * atoms[best // 2] + IF_PLUS + best % 2)
        return terms.union(terms.from_lists([[], *factors], settings.max_degree))


@kernel
def _cover(lines: np.ndarray, rule: np.ndarray, skipped: np.int64 | int, out: np.ndarray) -> int:
    """Mark the rows that satisfy a rule but for one place, and count its other literals."""
    length = 0
    for word in range(len(out)):
        out[word] = lines[word, 0] | lines[word, 1]
    for place in range(len(rule)):
        if place != skipped and rule[place] >= 0:
            length += 1
            for word in range(len(out)):
                out[word] &= lines[word, rule[place]]
    return length


@kernel
def _net_count(rows: np.ndarray, n_positive_words: int) -> int:
    net = 0
    for word in range(len(rows)):
        net += popcount(rows[word]) if word < n_positive_words else -popcount(rows[word])
    return net


@kernel
def _anneal(
    lines: np.ndarray,
    n_positive_words: int,
    literal_nats: float,
    temperatures: np.ndarray,
    draws: np.ndarray,
    rules: np.ndarray,
    best: np.ndarray,
    least: np.ndarray,
) -> None:
    """Redraw one literal at a time from its Boltzmann weights, and keep the best rules seen.

    A rule that does not pay is left out of the OR, and wanders until it does. Most wanderers
    count their false positives at less than full cost, which lets them pass through short rules.
    """
    n_words, n_literals = lines.shape
    covers, lengths = np.zeros((len(rules), n_words), np.uint64), np.zeros(len(rules), np.int64)
    others, own = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    counts, gains = np.empty((2, n_literals + 1), np.int64), np.empty(n_literals + 1)
    for step in range(-len(rules), len(draws)):
        index = step + len(rules) if step < 0 else int(draws[step, 0] * len(rules))
        rule = rules[index]
        for word in range(n_words):
            others[word] = covers[index, word] = 0
        for other in range(len(rules)):
            for word in range(n_words):
                others[word] |= covers[other, word]
        if step >= 0:
            if lengths[index] == 0 and draws[step, 3] < _RESTART_CHANCE:
                for place in range(len(rule)):
                    rule[place] = -1
                rule[0] = int(draws[step, 3] / _RESTART_CHANCE * n_literals)
            place = int(draws[step, 1] * len(rule))
            length = _cover(lines, rule, place, own)
            for word in range(n_words):
                own[word] &= ~others[word]
            against = 1.0 if lengths[index] else 0.5 ** (index % 4)
            _gains(lines, own, n_positive_words, against, counts, gains)
            gains[-1] = gains[-1] + literal_nats if length else -np.inf
            rule[place] = _draw(gains, temperatures[step], draws[step, 2])
        length = _cover(lines, rule, np.int64(-1), covers[index])
        for word in range(n_words):
            own[word] = covers[index, word] & ~others[word]
        pays = (
            length > 0 and _MISTAKE_NATS * _net_count(own, n_positive_words) > literal_nats * length
        )
        lengths[index] = length if pays else 0
        for word in range(n_words):
            covers[index, word] = covers[index, word] if pays else np.uint64(0)
            others[word] |= covers[index, word]
        energy = literal_nats * lengths.sum() - _MISTAKE_NATS * _net_count(others, n_positive_words)
        if energy < least[0]:
            least[0] = energy
            for other in range(len(rules)):
                for place in range(len(rule)):
                    best[other, place] = rules[other, place] if lengths[other] else -1


@kernel
def _gains(
    lines: np.ndarray,
    rows: np.ndarray,
    n_positive_words: int,
    against: float,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Score the marked rows that each literal keeps, and last of all the marked rows themselves."""
    for side in range(2):
        for literal in range(len(out)):
            counts[side, literal] = 0
    for word in range(len(lines)):
        line, mask, sums = lines[word], rows[word], counts[0 if word < n_positive_words else 1]
        for literal in range(len(line) if mask else 0):
            sums[literal] += popcount(mask & line[literal])
        sums[len(line)] += popcount(mask)
    for literal in range(len(out)):
        out[literal] = _MISTAKE_NATS * (counts[0, literal] - against * counts[1, literal])


@kernel
def _draw(gains: np.ndarray, temperature: float, draw: float) -> int:
    """Choose by Boltzmann weights, and overwrite the gains. The last choice is returned as -1."""
    top, total = gains.max(), 0.0
    for choice in range(len(gains)):
        gain = (gains[choice] - top) / temperature
        total += np.exp(gain) if gain > -8 else 0.0
        gains[choice] = total
    for choice in range(len(gains) - 1):
        if gains[choice] > draw * total:
            return choice
    return -1
