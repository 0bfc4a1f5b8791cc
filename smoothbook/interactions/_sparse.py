"""Find a short list of terms, each of which pays its price: search, select, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from smoothbook.interactions import _beam, _moves, _terms
from smoothbook.interactions._losses import Loss, Model, refit, ridge_of
from smoothbook.interactions._price import Prices
from smoothbook.interactions._sample import Gram, Sample
from smoothbook.interactions._stepwise import Stepwise
from smoothbook.interactions._terms import SIGN

_MOST_ROUNDS = 25
_SMALL_SEARCH = 1 / 16  # Searches are sized as shares of the budget.
_LARGE_SEARCHES = (1, 1 / 3, 1 / 3)
_LEAST_SHARE_LEFT = 0.25
_MOST_SMALL_SEARCHES = 3
_MOST_EDITS = 2000
_DISCOUNT = 0.45


@dataclass(frozen=True)
class Settings:
    """What the user's parameters come to, for one target."""

    width: int  # The most factors in a term.
    most_terms: int
    toll: float  # Added to the price of each term.
    budget: float  # The work of one full search.
    searched_bits: np.ndarray
    tick: Callable[[], object]  # Called after each round, for the progress bar.


class SparseFit:
    """A model of one target, which only changes in ways that lower deviance plus price."""

    def __init__(self, sample: Sample, loss: Loss, settings: Settings) -> None:
        self.sample, self.loss, self.settings = sample, loss, settings
        self.model = Model.constant(loss, settings.width)
        self.strong_finds = self.model.terms[:0]  # Parities that stood far above chance.
        self.exhaustive_degree = 0
        self._dispersion = loss.dispersion(self.model.score, 1)
        self._restarted_from = b""
        self._discount = 1.0
        self._rng = np.random.default_rng(0)

    @property
    def residual(self) -> np.ndarray:
        """What the model leaves unexplained, times each example's weight."""
        return self.loss.pull(self.model.score)

    def sketch(self) -> None:
        """Make a first model, from a small search and a few rounds of selection."""
        self.settle(self._search(_SMALL_SEARCH), most_rounds=5)

    def explore(self) -> None:
        """Alternate searches and selection, until a large search finds nothing."""
        if self.sample.n == 0 or np.ptp(self.loss.y) == 0:
            return
        self._search_and_select(_SMALL_SEARCH)
        for share in _LARGE_SEARCHES:
            for _ in range(_MOST_SMALL_SEARCHES):
                if len(self.model.terms) == 1 or not self._search_and_select(_SMALL_SEARCH):
                    break
            # The less there is left to explain, the less a long search can win.
            y, variance = self.loss.y, self.loss.variance
            left = variance(y - self.loss.mean(self.model.score)) / variance(y)
            if not self._search_and_select(share * min(max(left, _LEAST_SHARE_LEFT), 1)):
                break
        self.polish()

    def settle(self, seeds: np.ndarray, most_rounds: int = _MOST_ROUNDS) -> None:
        """Select among `seeds` and the neighbours of the current terms, until nothing changes."""
        for _ in range(most_rounds):
            self._dispersion = self.loss.dispersion(self.model.score, len(self.model.terms))
            before = self._objective(self.model)
            pool, seeds = self._candidates(seeds)
            self._select(pool)
            self.settings.tick()
            if self._objective(self.model) > before - 1:
                break
        self._drop_exactly()

    def detectable_effect(self) -> float:
        """Return the effect at which a parity of the exhaustive degree is kept 80% of the time."""
        if self.exhaustive_degree == 0:
            return np.inf
        pair = np.repeat(_terms.constant(self.settings.width), 2, axis=0)
        first_bits = np.unique(self.sample.column, return_index=True)[1]
        places = np.linspace(0, len(first_bits) - 1, self.exhaustive_degree).astype(int)
        pair[1, : self.exhaustive_degree] = 4 * first_bits[places] + SIGN
        information = self.loss.curvature(self.model.score).sum() / self._dispersion
        return float((np.sqrt(self.price(pair)) + ndtri(0.8)) / np.sqrt(information))

    def _search(self, share: float) -> np.ndarray:
        bits, budget = self.settings.searched_bits, share * self.settings.budget
        if not len(bits):
            return self.strong_finds
        finds = _beam.search(self.sample.of_bits(bits), self.residual, self.settings.width, budget)
        self.exhaustive_degree = max(self.exhaustive_degree, finds.exhaustive_degree)
        terms = _terms.renumbered(finds.terms, bits)
        prices = Prices(self.sample, np.vstack([self.model.terms[:1], terms]), 0).of_adding([0])
        self.strong_finds = _terms.union(self.strong_finds, terms[finds.scores > prices[1:]])
        return terms

    def _search_and_select(self, share: float) -> bool:
        """Search with a share of the budget, select, and say whether that made real progress."""
        before = self.model
        self.settle(_terms.union(self._search(share), self._search_nearby()))
        if len(self.model.terms) > 1 and self.model.terms.tobytes() != self._restarted_from:
            self._overshoot()
            self._restart()
            self._restarted_from = self.model.terms.tobytes()
        gain = self._objective(before) - self._objective(self.model)
        explained = self._objective(Model.constant(self.loss, self.settings.width))
        return gain > max(5, 0.005 * (explained - self._objective(self.model)))

    def _restart(self) -> None:
        """Select afresh, with the current terms as candidates, and keep the better model."""
        previous, dispersion = self.model, self._dispersion
        self.model = Model.constant(self.loss, self.settings.width)
        self.settle(_terms.union(previous.terms, _moves.edits(previous.terms)[:_MOST_EDITS]))
        fresh, self.model, self._dispersion = self.model, previous, dispersion
        self._accept(fresh)

    def _overshoot(self) -> None:
        """Select at a discount and then at full price, to find terms that pay only together."""
        previous, dispersion = self.model, self._dispersion
        self._discount = _DISCOUNT
        self.settle(previous.terms[:0], most_rounds=3)
        self._discount = 1.0
        self.settle(previous.terms[:0])
        fresh, self.model, self._dispersion = self.model, previous, dispersion
        self._accept(fresh)

    def polish(self) -> None:
        """Fit the coefficients to full precision."""
        for _ in range(1 if self.loss.known_dispersion else 3):
            self._dispersion = self.loss.dispersion(self.model.score, len(self.model.terms))
            self.model = self._refit(self.model.terms, self.model.coefficients, 1e-9)

    def price(self, terms: np.ndarray) -> float:
        """Return the price of a list of terms that begins with the constant."""
        return Prices(self.sample, terms, self.settings.toll).total(list(range(len(terms))))

    def _search_nearby(self) -> np.ndarray:
        """Search deeper where the model already is: inside its terms, and among its columns."""
        terms, budget = self.model.terms[1:], self.settings.budget / 16
        if not len(terms):
            return terms
        shorter = _terms.one_factor_dropped(terms)
        contexts = _terms.union(terms, shorter, _terms.conditions_of(_terms.union(terms, shorter)))
        bits = _terms.bits_of(terms)
        among = _beam.search(self.sample.of_bits(bits), self.residual, terms.shape[1], budget / 2)
        within = _beam.search_within(self.sample, self.residual, contexts, budget)
        return _terms.union(_terms.renumbered(among.terms, bits), within)

    def _candidates(self, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a pool that begins with the current terms, and the seeds still worth keeping."""
        terms = self.model.terms
        edits = self._rng.permutation(_moves.edits(terms))[:_MOST_EDITS]
        grown = self._extend(_terms.union(terms, edits), 100)
        # The most promising newcomers are edited too: a term may need two edits before it pays.
        newcomers = _moves.make_pool(self.sample, terms, seeds, grown)
        curvature = self.loss.curvature(self.model.score)
        gains = self._stepwise(newcomers, Gram(self.sample, newcomers), curvature).gains()
        ranked = newcomers[len(terms) :][np.argsort(-gains[len(terms) :], kind="stable")]
        leaders = ranked[:16]
        varied = _terms.union(leaders, _moves.edits(leaders))
        pool = _moves.make_pool(self.sample, newcomers, edits, varied, self._extend(varied, 60))
        return pool, ranked[:150]

    def _extend(self, parents: np.ndarray, count: int) -> np.ndarray:
        terms = self.model.terms
        prices = Prices(self.sample, terms, 0).of_columns(list(range(len(terms))))
        handicap = (self._dispersion * prices[self.sample.column]).astype(np.float32)
        curvature = self.loss.curvature(self.model.score)
        per_parent = max(2, count // max(len(parents), 1) // 2)
        arguments = self.sample, self.residual, curvature, parents, handicap, count, per_parent
        return _moves.extensions(*arguments)

    def _select(self, pool: np.ndarray) -> None:
        """Move under a parabola that bounds the loss; failing that, add terms under Newton's."""
        gram, most_terms = Gram(self.sample, pool), self.settings.most_terms
        current, score = list(range(len(self.model.terms))), self.model.score
        n_moves = 6 + len(current)  # Few at first, while the pool is still far from the truth.
        before = self._objective(self.model)
        stepwise = self._stepwise(pool, gram, self.loss.safe_curvature(score))
        chosen = stepwise.improve(current, most_terms, n_moves, drop=True)
        if chosen != current:
            self._accept(self._refit(pool[chosen], stepwise.coefficients(chosen)))
        if self._objective(self.model) < before - 20 or type(self.loss) is Loss:
            return
        pool = _terms.union(self.model.terms, pool)
        current, model = list(range(len(self.model.terms))), self.model
        stepwise = self._stepwise(pool, Gram(self.sample, pool), self.loss.curvature(model.score))
        additions = stepwise.improve(current, most_terms, n_moves, drop=False)[len(current) :]
        for term in additions:
            terms = np.vstack([self.model.terms, pool[term]])
            self._accept(self._refit(terms, np.append(self.model.coefficients, 0)))

    def _drop_exactly(self) -> None:
        """Try dropping the terms that look dispensable; a parabola misjudges large effects."""
        terms, curvature = self.model.terms, self.loss.curvature(self.model.score)
        stepwise = self._stepwise(terms, Gram(self.sample, terms), curvature)
        margins = stepwise.drop_margins(list(range(len(terms))))
        for index in np.argsort(margins, kind="stable")[: min((margins < 0).sum(), 12)]:
            kept = (self.model.terms != terms[index]).any(axis=1)
            self._accept(self._refit(self.model.terms[kept], self.model.coefficients[kept], 0.3))

    def _stepwise(self, pool: np.ndarray, gram: Gram, curvature: np.ndarray) -> Stepwise:
        prices = Prices(self.sample, pool, self.settings.toll, self._discount)
        return Stepwise(pool, gram, prices, self.loss, self.model, self._dispersion, curvature)

    def _refit(self, terms: np.ndarray, start: np.ndarray, tolerance: float = 0.05) -> Model:
        return refit(self.sample, self.loss, terms, start, self._dispersion, tolerance)

    def _accept(self, model: Model) -> None:
        if self._objective(model) < self._objective(self.model):
            self.model = model

    def _objective(self, model: Model) -> float:
        ridge = ridge_of(model.terms, self.loss, self._dispersion)
        misfit = self.loss.deviances(model.score).sum() + ridge @ model.coefficients**2
        return misfit / self._dispersion + self._discount * self.price(model.terms)
