"""The learner's one loop: proposers suggest, solvers refit, and the objective decides."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from smoothbook.interactions import solvers
from smoothbook.interactions.design import terms
from smoothbook.interactions.objective import Model, Objective
from smoothbook.interactions.proposers import Proposer, edits, extensions, level_sets, make_pool

_MOST_SMALL_SEARCHES = 3
_LEAST_SHARE_LEFT = 0.25
_MOST_POOL_VALUES = 60_000_000
_N_LEADERS, _N_SEEDS = 16, 150


class Search:
    """Improves one model of one target, in ways that lower the objective.

    A rule can be imitated by main effects and a link, and those by rules, and no small step leads
    from one description to the other. So selection is also restarted from both: from the bare
    model, with the link and the background held off, and from the additive one.
    """

    def __init__(
        self, objective: Objective, proposers: Sequence[Proposer], tick: Callable[[], object]
    ) -> None:
        self._objective, self._proposers, self._tick = objective, proposers, tick
        self._rng = np.random.default_rng(0)
        self._bare = solvers.renoise(objective, solvers.bare_model(objective), may_vary=False)
        additive = solvers.tune(objective, solvers.reshrink(objective, self._bare))
        self._model = self._additive = solvers.tie_effects(objective, additive)
        self._restarted_from: bytes | None = None

    def run(self) -> Model:
        """Alternate searches and selection, until a large search finds nothing."""
        settings, loss = self._objective.settings, self._objective.loss
        if self._proposers:
            self._step(settings.small_search, False)
            for share in settings.large_searches:
                for _ in range(_MOST_SMALL_SEARCHES):
                    if len(self._model.terms) == 1 or not self._step(settings.small_search, False):
                        break
                # The less there is left to explain, the less a long search can win.
                left = (loss.y - loss.mean(self._model.score, self._model.link)).var() / loss.y.var()
                if not self._step(share * float(np.clip(left, _LEAST_SHARE_LEFT, 1)), True):
                    break
        return solvers.polish(self._objective, self._model)

    def _step(self, share: float, is_thorough: bool) -> bool:
        """Ask every proposer, select, and say whether that made real progress."""
        objective, before = self._objective, self._objective(self._model)
        proposals = [
            proposal
            for proposer in self._proposers
            for proposal in proposer.propose(self._model, share, is_thorough)
        ]
        seeds = terms.union(*(proposal.terms for proposal in proposals))
        self._offer(self._settle(objective, self._model, seeds))
        for proposal in proposals:
            if proposal.effects is not None:
                self._try_whole(proposal.terms, proposal.effects)
        if self._model.terms.tobytes() != self._restarted_from:
            self._restart(seeds)
            self._restarted_from = self._model.terms.tobytes()
        after = objective(self._model)
        return before - after > max(5, 0.005 * (objective(self._bare) - after))

    def _offer(self, model: Model) -> None:
        self._model = min(self._model, model, key=self._objective)

    def _try_whole(self, chosen: np.ndarray, effects: np.ndarray) -> None:
        objective = self._objective
        model = solvers.refit(objective, replace(self._bare, terms=chosen, effects=effects))
        self._pursue(solvers.renoise(objective, model))

    def _pursue(self, challenger: Model) -> None:
        """Tune a model that was found some other way, and settle it if it comes near the best."""
        objective = self._objective
        challenger = solvers.tune(objective, solvers.reshrink(objective, challenger))
        listed = objective.penalties(challenger.terms).total(list(range(len(challenger.terms))))
        if objective(challenger) < objective(self._model) + listed / 4:
            self._offer(self._settle(objective, challenger, self._model.terms))

    def _restart(self, seeds: np.ndarray) -> None:
        objective, settings = self._objective, self._objective.settings
        if len(self._model.terms) > 1:
            cheap = replace(objective, discount=settings.discount)
            overshot = self._settle(cheap, self._model, seeds, most_rounds=3)
            self._offer(self._settle(objective, overshot, seeds[:0]))
        known = self._model.terms
        known = terms.union(known, edits(objective.design.vocabulary, known)[: settings.most_edits])
        most_terms = min(2 * len(self._model.terms) + 24, settings.max_terms)
        bare = self._settle(objective, self._bare, terms.union(known, seeds), 10, most_terms)
        if len(bare.terms) > 1:
            self._pursue(bare)
        if len(self._model.terms) > 1 and self._additive.background.spread is not None:
            self._offer(self._settle(objective, self._additive, self._model.terms, 4))
        self._model = solvers.tie_effects(objective, self._model)

    def _settle(
        self,
        objective: Objective,
        model: Model,
        seeds: np.ndarray,
        most_rounds: int | None = None,
        bare_terms: int | None = None,
    ) -> Model:
        """Select among `seeds` and the neighbours of the terms, until nothing changes.

        With `bare_terms`, the list is held to that length, and the link and background stay off.
        """
        settings, start = objective.settings, model
        for _ in range(most_rounds or settings.most_rounds):
            before, (pool, seeds) = model, self._candidates(objective, model, seeds)
            model = solvers.select(objective, model, pool, bare_terms or settings.max_terms)
            self._tick()
            if objective(model) > objective(before) - 1:
                break
            model = solvers.renoise(objective, model, may_vary=not bare_terms)
            model = model if bare_terms else solvers.tune(objective, model, 2)
        if bare_terms or model is start:
            return solvers.drop_terms(objective, model)
        model = solvers.tune(objective, model)
        shorter = solvers.drop_terms(objective, model)
        return model if shorter is model else solvers.tune(objective, shorter)

    def _candidates(
        self, objective: Objective, model: Model, seeds: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a short pool that begins with the model's terms, and the seeds worth keeping."""
        vocabulary, settings, own = objective.design.vocabulary, objective.settings, model.terms
        room = min(settings.most_edits, max(_MOST_POOL_VALUES // objective.design.m, 200))
        edited = self._rng.permutation(edits(vocabulary, own))[:room]
        grown = extensions(objective, model, terms.union(own, edited), 100)
        divided = level_sets(objective, model, own)
        pool = make_pool(vocabulary, own, seeds, grown, edited, divided)
        ranked = solvers.shortlist(objective, model, pool)
        # The most promising newcomers are edited too: a term may need two edits before it pays.
        leaders = ranked[:_N_LEADERS]
        varied = terms.union(leaders, edits(vocabulary, leaders))
        grown, divided = extensions(objective, model, varied, 60), level_sets(objective, model, leaders)
        pool = make_pool(vocabulary, own, ranked[: settings.shortlist], varied, grown, divided)
        ranked = solvers.shortlist(objective, model, pool)
        return np.concatenate([own, ranked[: settings.shortlist]]), ranked[:_N_SEEDS]
