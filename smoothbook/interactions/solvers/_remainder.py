"""Ridge regression on very many lines, by the Lanczos method, with its strength learned."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from smoothbook._support import map_threads, spans
from smoothbook.interactions.design import Design
from smoothbook.interactions.objective import ClassLoss, Model, Objective, Remainder

_N_PROBES = 7
_MOST_STEPS = 60
_MOST_ROWS_TO_STORE = 3000
_MOST_LEVERAGE = 0.75  # A fit through every row would leave no residual to search.
_LEAST_EVIDENCE = 6.0  # The log determinant is an estimate, so a block's own penalty is too little.
_MOST_STANDOUTS = 64  # So few strong lines are better taken as terms.
_CALL_CELLS = 2**22
_RATIOS = np.geomspace(1e-3, 1e9, 121)  # Of the prior variance, to one over a line's information.


def fit_remainder(
    objective: Objective,
    model: Model,
    is_used: np.ndarray,
    others: np.ndarray,
    pull: np.ndarray,
    curvature: np.ndarray,
) -> Remainder | None:
    """Fit the marked main lines beside `others`, which are free. Return None if that does not pay.

    One run gives the solution for every strength. Random probes, run beside it, give the log
    determinant that the marginal likelihood needs.
    """
    design, old = objective.design, model.background.remainder
    table = _Table.of(design, is_used, others, np.sqrt(curvature + 1e-6 * curvature.mean()))
    target = table.apart(pull / table.root + table.root * (old.score if old else 0.0))
    sums, information = table.onto_lines(target[None])[0], design.main_squares * curvature.mean()
    if not _is_diffuse(sums[is_used] ** 2 / (information[is_used] + 1e-300)):
        return None
    is_tall = len(sums) < design.m  # The method runs on the shorter side of the table.
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_N_PROBES, min(len(sums), design.m)))
    starts = np.vstack([sums, signs * is_used] if is_tall else [target, table.apart(signs)])
    ratios, total = _RATIOS / information.mean(), target @ target
    for sizes, directions, basis, link in _lanczos(
        table.among_lines if is_tall else table.among_rows, starts
    ):
        masses = directions[:, 0] ** 2 * (starts**2).sum(axis=1, keepdims=True)
        gains = ratios[:, None, None] * np.maximum(sizes, 0)
        left = (masses[0] / (1 + gains[:, 0])).sum(axis=1)
        left = np.maximum(total - ratios * left, 1e-7 * total) if is_tall else left
        log_det, freedom = (
            (masses * part)[:, 1:].sum(2).mean(1) for part in (np.log1p(gains), gains / (1 + gains))
        )
        if isinstance(objective.loss, ClassLoss):
            noises, evidence = np.ones(len(ratios)), total - left - log_det
        else:  # The noise is learned with the prior: with few rows each can pass for the other.
            noises, evidence = (
                left / objective.size,
                objective.size * np.log(total / left) - log_det,
            )
        best = np.where(freedom < _MOST_LEVERAGE * objective.size, evidence, -np.inf).argmax()
        ratio = ratios[best]
        mix = directions[0] @ (directions[0, 0] / (1 + gains[best, 0])) * np.linalg.norm(starts[0])
        solution = mix @ basis
        # About the deviance that further steps could still win.
        error = (
            (ratio * link * mix[-1]) ** 2
            * ratio
            * (1 / (1 + gains[best, 0, 0]) if is_tall else link)
        )
        if error < 0.3 * noises[best]:
            break
    if evidence[best] < _LEAST_EVIDENCE:
        return None
    effects = ratio * (solution if is_tall else table.onto_lines(solution[None])[0])
    variance = float(ratio * noises[best])
    penalty = effects @ effects / variance + log_det[best] - freedom[best] + _LEAST_EVIDENCE
    score = table.combination(effects[None])[0]
    leverage, spread = (
        freedom[best] / objective.size,
        freedom[best] * noises[best] / curvature.sum(),
    )
    return Remainder(effects, score, variance, float(leverage), float(spread), float(penalty))


def _is_diffuse(squared_scores: np.ndarray) -> bool:
    """Say whether many lines have an effect, as opposed to none or a few."""
    stands_out = squared_scores > 2 * math.log(len(squared_scores) + 1) + 2
    rest = squared_scores[~stands_out]
    return stands_out.sum() > _MOST_STANDOUTS or rest.sum() - len(rest) > 2 * math.sqrt(len(rest))


def _lanczos(
    operator: Callable[[np.ndarray], np.ndarray], starts: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, float]]:
    """Yield all Ritz values and vectors, and the first start's basis and last off-diagonal."""
    vectors = starts / (np.linalg.norm(starts, axis=1, keepdims=True) + 1e-300)
    before, link = np.zeros_like(vectors), np.zeros((len(starts), 1))
    basis, matrices = (
        np.empty((0, starts.shape[1])),
        np.zeros((len(starts), _MOST_STEPS + 1, _MOST_STEPS)),
    )
    for step in range(_MOST_STEPS):
        basis = np.vstack([basis, vectors[0]])
        following = operator(vectors) - link * before
        matrices[:, step, step] = diagonal = (following * vectors).sum(axis=1)
        following -= diagonal[:, None] * vectors
        following[0] -= basis @ following[0] @ basis
        link = np.linalg.norm(following, axis=1, keepdims=True)
        matrices[:, step + 1, step] = link[:, 0]
        before, vectors = vectors, following / (link + 1e-300)
        if step % 2:
            sizes, directions = np.linalg.eigh(matrices[:, : step + 1, : step + 1])
            yield sizes, directions, basis, float(link[0, 0])


@dataclass(frozen=True)
class _Table:
    """The marked main lines, times `root`, less their parts along the orthonormal `taken`."""

    design: Design
    is_used: np.ndarray
    taken: np.ndarray
    root: np.ndarray

    @classmethod
    def of(
        cls, design: Design, is_used: np.ndarray, others: np.ndarray, root: np.ndarray
    ) -> "_Table":
        others = others * root
        sizes, mixes = np.linalg.eigh(others @ others.T)
        is_spanned = sizes > 1e-10 * sizes[-1]
        return cls(
            design, is_used, (mixes[:, is_spanned] / np.sqrt(sizes[is_spanned])).T @ others, root
        )

    def apart(self, vectors: np.ndarray) -> np.ndarray:
        return vectors - (vectors @ self.taken.T) @ self.taken

    def among_lines(self, coefficients: np.ndarray) -> np.ndarray:
        return self.onto_lines(self.apart(self.combination(coefficients) * self.root))

    def among_rows(self, vectors: np.ndarray) -> np.ndarray:
        if self.design.m > _MOST_ROWS_TO_STORE:
            return self.apart(self.combination(self.onto_lines(vectors)) * self.root)
        vectors, unused = vectors * self.root, self.design.main_lines[~self.is_used]
        return self.apart(
            (vectors @ self.design.row_products - vectors @ unused.T @ unused) * self.root
        )

    def onto_lines(self, vectors: np.ndarray) -> np.ndarray:
        lines, single = self.design.main_lines, (vectors * self.root).astype(np.float32).T
        products = map_threads(lambda span: lines[span] @ single, *self._spans())
        return np.concatenate(list(products), dtype=np.float64).T * self.is_used

    def combination(self, coefficients: np.ndarray) -> np.ndarray:
        lines, single = self.design.main_lines, coefficients.astype(np.float32)
        products = map_threads(lambda span: single[:, span] @ lines[span], *self._spans())
        return sum(products, np.zeros((len(single), self.design.m)))

    def _spans(self) -> tuple[list[slice], int | None]:
        parts = list(spans(len(self.is_used), max(64, _CALL_CELLS // self.design.m)))
        return parts, self.design.n_jobs if len(parts) > 1 else 1
