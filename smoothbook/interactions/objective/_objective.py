"""The length of the description of the target through a model. The shorter description wins."""

import math
from dataclasses import dataclass

import numpy as np

from smoothbook.interactions.design import Design, terms
from smoothbook.interactions.objective._loss import ClassLoss, Loss
from smoothbook.interactions.objective._model import Background, Model
from smoothbook.interactions.objective._penalty import Penalties
from smoothbook.interactions.objective._settings import Settings
from smoothbook.interactions.objective._tree import Tree

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()
_LEAST_CURVATURE = 1e-9
_CHEAP, _EXACT = 100.0, 1e5  # Squared z-scores, between which digits are charged for.


@dataclass(frozen=True, eq=False)
class Objective:
    """The deviance, plus twice the nats that describe the terms, the background and the link.

    The deviance is averaged over the uncertainty of the background, which makes the background's
    part a variational bound on its marginal likelihood, and exact under normal noise. `discount`
    multiplies the penalties of the terms.
    """

    design: Design
    loss: Loss
    settings: Settings
    discount: float = 1.0

    def __call__(self, model: Model) -> float:
        """Score a model."""
        others = model.background.penalty + model.link.penalty + model.noise_penalty
        return self.misfit(model) + self.terms_penalty(model) + others + self._sizes_penalty(model)

    @property
    def size(self) -> float:
        """The effective number of rows."""
        return float(self.loss.weights.sum())

    def constant(self) -> Model:
        """Return the model with no term, no background and the plain link."""
        level, m = self.loss.intercept(), self.design.m
        only, empty = terms.constant(self.settings.max_degree), Background.of([], m)
        return Model(only, np.array([level]), empty, np.empty(0), np.full(m, level))

    def misfit(self, model: Model) -> float:
        """Return the part of the objective that depends on the coefficients."""
        scores, weights = self.nodes(model)
        deviance = weights @ self.loss.deviances(scores, model.link, model.noise).sum(axis=1)
        shrinkage = model.background.precisions @ model.shrunken**2
        return float(deviance + shrinkage + self.effect_penalty(model.terms, model.effects))

    def linearise(self, model: Model, bounding: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return minus half the slope of the deviance in each row's score, and its curvature."""
        scores, weights = self.nodes(model)
        pull, curvature = self.loss.derivatives(scores, model.link, model.noise, bounding)
        # Where a link is flat the loss has no curvature, and every equation would be singular.
        return weights @ pull, weights @ curvature + _LEAST_CURVATURE * self.loss.weights

    def nodes(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores, a line for each node, and the weights that average over them."""
        spread = model.background.spread
        if spread is None:
            return model.score[None], np.ones(1)
        return model.score + _NODES[:, None] * np.sqrt(spread), _NODE_WEIGHTS

    def penalties(self, pool: np.ndarray, tree: Tree | None = None) -> Penalties:
        """Return the penalties of the lists that can be made from a pool of terms."""
        settings = self.settings
        each = settings.term_penalty + 2 * math.log(settings.n_scores)
        return Penalties(self.design.vocabulary, pool, each, settings.urn_size, self.discount, tree)

    def terms_penalty(self, model: Model) -> float:
        """Return the penalty of all of a model's terms."""
        return self.penalties(model.terms, model.tree).total(list(range(len(model.terms))))

    def effect_penalty(self, chosen: np.ndarray, effects: np.ndarray) -> float:
        """Return minus twice the log of the prior on the effects. It keeps clean rules finite."""
        tail = self.settings.effect_tail
        return float(tail * np.log1p(self._precisions(chosen) * effects**2 / tail).sum())

    def ridge(self, chosen: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Return the quadratic penalties that touch `effect_penalty` at these effects."""
        precisions = self._precisions(chosen)
        return precisions / (1 + precisions * effects**2 / self.settings.effect_tail)

    def _sizes_penalty(self, model: Model) -> float:
        """Charge terms and background alike for large and precise effects, so neither is favoured.

        The background's complexity covers the digits of its effects, and the prior on a term covers
        its size. Each is charged here for the other.
        """
        tail, blocks = self.settings.effect_tail, model.background.blocks
        variances = np.array([block.variance for block in blocks if block.is_learned])
        sizes = tail * np.log1p(4 * self.loss.precision * variances / tail).sum()
        if isinstance(self.loss, ClassLoss):  # Its effects are never known to many digits.
            return float(sizes)
        shares = 0.5 ** terms.degrees(terms.conditions_of(model.terms))
        squared_z = (model.effects**2 * shares)[1:] * self.size / np.mean(model.noise)
        return float(sizes + np.log1p(np.minimum(squared_z, _EXACT) / _CHEAP).sum())

    def _precisions(self, chosen: np.ndarray) -> np.ndarray:
        precisions = self.loss.precision * terms.swings(chosen) ** 2
        return np.where(chosen[:, 0] == terms.NONE, 1e-9, precisions)
