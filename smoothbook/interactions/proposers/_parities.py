"""Propose parities that correlate with the residual: anywhere, and near the model's own terms."""

import numpy as np

from smoothbook.interactions.design import Bits, Design, terms
from smoothbook.interactions.design.terms import CENTRED, NONE
from smoothbook.interactions.objective import Model, Objective, Settings
from smoothbook.interactions.proposers import _beam
from smoothbook.interactions.proposers._copies import representatives
from smoothbook.interactions.proposers._pairs import Pairs, pair_work, scan_pairs
from smoothbook.interactions.proposers._proposal import Proposal

_N_SINGLES, _N_PAIRS = 24, 100
_SAME_RESIDUAL = 0.97  # The correlation above which a long scan is not repeated,
_CROWDED_SCORE = 40.0  # unless even its last find was this strong, and may have hidden others.


def searched_bits(design: Design, settings: Settings) -> np.ndarray:
    """Return the bits to search: real columns' quartiles, and one of each set of near copies."""
    coarse = np.flatnonzero(design.vocabulary.is_coarse)
    if not len(coarse):
        return coarse
    bits = design.bits.only(coarse)
    return coarse[representatives(bits.is_plus, bits.column, settings.copy_tolerance)]


class Parities:
    """Scores every pair and every small set that it can afford, and follows a beam beyond."""

    def __init__(self, objective: Objective, searched: np.ndarray, bits: Bits) -> None:
        self._objective, self._searched, self._bits = objective, searched, bits
        self._has_pairs = objective.settings.max_degree > 1 and bits.column[0] != bits.column[-1]
        self.exhaustive_degree, self.share_of_pairs = 0, float(not self._has_pairs)
        self._long_scan: tuple[np.ndarray, Pairs] | None = None
        loss = objective.loss
        # If not every pair can be tried, those of bits with an effect of their own go first.
        alone = self._single_scores(
            loss.weights * (loss.y - np.average(loss.y, None, loss.weights))
        )
        self._order = np.argsort(-alone, kind="stable")

    def propose(self, model: Model, share: float, is_thorough: bool) -> list[Proposal]:
        """Search the whole table."""
        settings, bits = self._objective.settings, self._bits
        residual = self._objective.linearise(model, bounding=True)[0]
        budget = share * settings.budget(bits.m * self._objective.design.bits.n)
        best = np.argsort(-self._single_scores(residual), kind="stable")[:_N_SINGLES]
        found, degree = [terms.singles(4 * best, settings.max_degree)], 1
        if self._has_pairs:
            pairs = self._scan(residual, budget, is_thorough)
            sets = _as_terms(pairs, settings.max_degree)
            finds = _beam.search(bits, residual, sets, budget)
            found += [terms.uncentred(sets[:_N_PAIRS]), finds.terms]
            self.share_of_pairs = max(self.share_of_pairs, pairs.share_tried)
            degree = finds.exhaustive_degree if pairs.share_tried == 1 else 1
        self.exhaustive_degree = max(self.exhaustive_degree, degree)
        return [Proposal(terms.renumbered(np.concatenate(found), self._searched))]

    def _single_scores(self, residual: np.ndarray) -> np.ndarray:
        empty, start = terms.constant(1), np.zeros(1, np.int64)
        return next(iter(self._bits.extension_scores(residual, empty, start)))[1][0]

    def _scan(self, residual: np.ndarray, budget: float, is_thorough: bool) -> Pairs:
        settings, bits = self._objective.settings, self._bits
        needed, count = pair_work(bits), max(_beam.beam_width(bits, budget), _N_PAIRS)
        if self._long_scan:
            before, pairs = self._long_scan
            sizes = np.linalg.norm(before) * np.linalg.norm(residual)
            is_crowded = (
                len(pairs.scores) >= _N_PAIRS and pairs.scores[_N_PAIRS - 1] > _CROWDED_SCORE
            )
            if not is_thorough or (before @ residual > _SAME_RESIDUAL * sizes and not is_crowded):
                return pairs
        allowed = settings.effort * settings.pair_work
        if needed <= budget or not (is_thorough or needed <= 8 * budget):
            return scan_pairs(bits, residual, self._order, budget, count)
        # A later, larger search may start its beam from this scan.
        count = max(count, _beam.beam_width(bits, settings.budget(bits.m * bits.n)))
        work = needed if needed <= max(allowed, 8 * budget) else allowed / 8
        self._long_scan = residual, scan_pairs(bits, residual, self._order, work, count)
        return self._long_scan[1]


class NearbyParities:
    """Searches deeper where the model already is: inside its terms, and among its bits."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def propose(self, model: Model, share: float, is_thorough: bool) -> list[Proposal]:
        """Search with a small share of the work, whatever is offered."""
        bits, settings = self._objective.design.bits, self._objective.settings
        own = terms.union(np.sort(np.where(model.terms // 4 < bits.n, model.terms, NONE), axis=1))[
            1:
        ]
        if not len(own) or settings.max_degree == 1:
            return []
        residual = self._objective.linearise(model, bounding=True)[0]
        budget = settings.small_search * settings.budget(bits.m * bits.n)
        contexts = terms.union(own, terms.one_factor_dropped(own))
        contexts = terms.union(contexts, terms.conditions_of(contexts))
        within = _beam.search_within(bits, residual, contexts, budget)
        atoms = terms.atoms_of(own)
        few = bits.only(atoms)
        pairs = scan_pairs(
            few, residual, np.arange(few.n), np.inf, _beam.beam_width(few, budget) + 24
        )
        sets = _as_terms(pairs, settings.max_degree)
        among = [terms.uncentred(sets[:24]), _beam.search(few, residual, sets, budget / 2).terms]
        return [Proposal(terms.union(terms.renumbered(np.concatenate(among), atoms), within))]


def _as_terms(pairs: Pairs, width: int) -> np.ndarray:
    sets = terms.constant(width).repeat(len(pairs.bits), axis=0)
    sets[:, :2] = 4 * pairs.bits + CENTRED
    return sets
