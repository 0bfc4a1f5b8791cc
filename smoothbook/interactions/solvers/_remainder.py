"""Ridge regression on very many lines, by the Lanczos method, with its strength learned."""

import numpy as np

from smoothbook._support import map_threads, spans
from smoothbook.interactions.objective import ClassLoss, Model, Objective, Remainder

_N_PROBES = 7
_MOST_STEPS = 60
_MOST_LEVERAGE = 0.75  # A fit through every row would leave no residual to search.
_LEAST_EVIDENCE = 6.0  # The log determinant is an estimate, so a block's own penalty is too little.
_BLOCK_CELLS = 2**18
_RATIOS = np.geomspace(1e-3, 1e11, 141)  # Of the prior variance, to one over a line's information.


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
    lines, old = objective.design.main_lines, model.background.remainder
    root = np.sqrt(curvature + 1e-6 * curvature.mean())
    sizes, mixes = np.linalg.eigh((others * root**2) @ others.T)
    is_spanned = sizes > 1e-10 * sizes[-1]
    taken = (mixes[:, is_spanned] / np.sqrt(sizes[is_spanned])).T @ others * root

    def apart(vectors: np.ndarray) -> np.ndarray:
        return vectors - (vectors @ taken.T) @ taken

    def through_kernel(vectors: np.ndarray) -> np.ndarray:
        sums = _inner_products(objective, vectors * root) * is_used
        return apart(_combination(objective, sums) * root)

    target = apart(pull / root + root * (old.score if old else 0.0))
    information = np.einsum("km,km->k", lines, lines)[is_used].astype(float) * curvature.mean()
    if not target.any() or not information.any():
        return None
    explained = (_inner_products(objective, (target * root)[None])[0, is_used] ** 2).sum()
    if old is None and explained - information.sum() < 2 * np.linalg.norm(information):
        return None
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_N_PROBES, len(root)))
    starts, ratios = np.vstack([target, apart(signs)]), _RATIOS / information.mean()
    basis, diagonals, links = [], [], []
    vectors = starts / (np.linalg.norm(starts, axis=1, keepdims=True) + 1e-300)
    before, link = np.zeros_like(vectors), np.zeros((len(vectors), 1))
    for step in range(1, _MOST_STEPS + 1):
        basis.append(vectors[0].copy())
        following = through_kernel(vectors) - link * before
        diagonals.append((following * vectors).sum(axis=1))
        following -= diagonals[-1][:, None] * vectors
        following[0] -= (np.array(basis) @ following[0]) @ np.array(basis)
        link = np.linalg.norm(following, axis=1, keepdims=True)
        links.append(link[:, 0])
        before, vectors = vectors, following / (link + 1e-300)
        if step % 4 == 0:
            found = _best_ratio(objective, np.array(diagonals), np.array(links), starts, ratios)
            if found[-1] < 1e-3:
                break
    ratio, scale, evidence, log_det, freedom, mix, _ = found
    if evidence < _LEAST_EVIDENCE:
        return None
    residual = mix @ np.array(basis)
    effects = ratio * _inner_products(objective, (residual * root)[None])[0] * is_used
    variance = ratio * scale
    penalty = effects @ effects / variance + log_det - freedom + _LEAST_EVIDENCE
    score = _combination(objective, effects[None])[0]
    return Remainder(effects, score, variance, freedom / len(root), float(penalty))


def _best_ratio(
    objective: Objective,
    diagonals: np.ndarray,
    links: np.ndarray,
    starts: np.ndarray,
    ratios: np.ndarray,
) -> tuple[float, float, float, float, float, np.ndarray, float]:
    """Maximise the marginal likelihood, by Gauss quadrature on each start's tridiagonal matrix."""
    matrices = [np.diag(d) + np.diag(e[:-1], -1) for d, e in zip(diagonals.T, links.T, strict=True)]
    sizes, directions = np.linalg.eigh(np.array(matrices))
    masses = directions[:, 0] ** 2 * (starts**2).sum(axis=1, keepdims=True)
    gains = ratios[:, None, None] * np.maximum(sizes, 0)
    left = (masses[0] / (1 + gains[:, 0])).sum(axis=1)
    log_det = (masses * np.log1p(gains))[:, 1:].sum(axis=2).mean(axis=1)
    freedom = (masses * gains / (1 + gains))[:, 1:].sum(axis=2).mean(axis=1)
    if isinstance(objective.loss, ClassLoss):
        scales, evidence = np.ones(len(ratios)), masses[0].sum() - left - log_det
    else:  # The noise is learned with the prior, since with few rows each can pass for the other.
        scales = left / objective.size
        evidence = objective.size * np.log(masses[0].sum() / left) - log_det
    best = int(np.where(freedom < _MOST_LEVERAGE * objective.size, evidence, -np.inf).argmax())
    mix = directions[0] @ (directions[0, 0] / (1 + gains[best, 0]))
    error = ratios[best] * links[-1, 0] * abs(mix[-1]) / np.linalg.norm(mix)
    chosen = (float(part[best]) for part in (ratios, scales, evidence, log_det, freedom))
    ratio, scale, most, complexity, used = chosen
    return ratio, scale, most, complexity, used, mix * np.linalg.norm(starts[0]), float(error)


def _inner_products(objective: Objective, vectors: np.ndarray) -> np.ndarray:
    lines, single = objective.design.main_lines, vectors.astype(np.float32)
    parts = spans(len(lines), max(64, _BLOCK_CELLS * 16 // lines.shape[1]))
    products = map_threads(lambda span: single @ lines[span].T, parts, _jobs(objective))
    return np.concatenate(list(products), axis=1, dtype=np.float64)


def _combination(objective: Objective, coefficients: np.ndarray) -> np.ndarray:
    lines, single = objective.design.main_lines, coefficients.astype(np.float32)
    parts = spans(len(lines), max(64, _BLOCK_CELLS * 16 // lines.shape[1]))
    products = map_threads(lambda span: single[:, span] @ lines[span], parts, _jobs(objective))
    return sum(products, np.zeros((len(single), lines.shape[1])))


def _jobs(objective: Objective) -> int | None:
    design = objective.design
    return design.n_jobs if design.main_lines.size > 32 * _BLOCK_CELLS else 1
