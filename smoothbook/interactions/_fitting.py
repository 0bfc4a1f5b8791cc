"""Search for the core model of each loss."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from smoothbook.interactions import solvers
from smoothbook.interactions._search import Search
from smoothbook.interactions.design import Design, terms
from smoothbook.interactions.objective import Link, Loss, Model, Objective, Settings
from smoothbook.interactions.proposers import (
    Annealing,
    NearbyParities,
    Parities,
    Products,
    Trees,
    searched_bits,
)


@dataclass(frozen=True, eq=False)
class Core:
    """The model that a search ended with, the additive one that it began with, and its reach."""

    objective: Objective
    model: Model
    additive: Model
    exhaustive_degree: int = 0
    share_of_pairs: float = 1.0
    detectable_effect: float = np.inf


def fit_cores(
    design: Design, losses: list[Loss], settings: Settings, tick: Callable[[], object]
) -> list[Core]:
    """Search for a model of each loss. Several classes end with one link."""
    rows = np.random.default_rng(0).permutation(design.m)[: settings.rehearsal_rows]
    rehearsed: list[Model | None] = [None] * len(losses)
    if design.m > 2 * len(rows):
        parts = [replace(loss, y=loss.y[rows], weights=loss.weights[rows]) for loss in losses]
        brief = replace(settings, effort=settings.effort / 4)
        rehearsed = [core.model for core in fit_cores(design.take(rows), parts, brief, tick)]
    searched = searched_bits(design, settings)
    bits = design.bits.only(searched) if len(searched) else None
    cores = []
    for loss, start in zip(losses, rehearsed, strict=True):
        objective = Objective(design, loss, settings)
        if np.ptp(loss.y) == 0:
            cores.append(Core(objective, objective.constant(), objective.constant()))
        elif bits is None:
            model = Search(objective, [], tick).run()
            cores.append(Core(objective, model, model))
        else:
            parities = Parities(objective, searched, bits)
            wholes = [kind(objective, searched) for kind in (Annealing, Products, Trees)]
            search = Search(objective, [parities, NearbyParities(objective), *wholes], tick)
            model, degree = search.run(start), parities.exhaustive_degree
            least = _detectable_effect(objective, model, searched, degree)
            cores.append(
                Core(objective, model, search.additive, degree, parities.share_of_pairs, least)
            )
    return _with_one_link(cores) if len(cores) > 1 else cores


def _with_one_link(cores: list[Core]) -> list[Core]:
    """Give all classes one floor and ceiling, so that the highest score is the likeliest class."""
    floored = [core.model.link for core in cores if core.model.link.has_floor]
    settings = cores[0].objective.settings
    links = [Link()] if settings.saturate is not True or not floored else []
    if floored:
        floor, ceiling = np.median(
            [(link.floor, link.ceiling) for link in floored], axis=0
        ).tolist()
        links.append(Link(None, floor, ceiling, floored[0].penalty / len(cores)))

    def under(link: Link, core: Core) -> Core:
        objective = replace(core.objective, settings=replace(settings, saturate=False))
        if link.is_plain and core.model.link.is_plain:
            return replace(core, objective=objective)
        model = solvers.refit(objective, replace(core.model, link=link))
        return replace(core, objective=objective, model=solvers.tune(objective, model))

    options = [[under(link, core) for core in cores] for link in links]
    return min(options, key=lambda option: sum(core.objective(core.model) for core in option))


def _detectable_effect(
    objective: Objective, model: Model, searched: np.ndarray, degree: int
) -> float:
    """Return the effect at which a parity of the exhaustive degree is kept 80% of the time."""
    vocabulary = objective.design.vocabulary
    first_bits = searched[np.unique(vocabulary.column[searched], return_index=True)[1]]
    parity = 4 * first_bits[np.linspace(0, len(first_bits) - 1, degree).astype(int)]
    pair = terms.from_lists([[], parity], objective.settings.max_degree)
    curvature, spread = objective.linearise(model)[1], model.background.spread
    # The background takes up a share of any term, and a remainder does not give it back.
    free = 1.0 if spread is None else max(1 - curvature @ spread / objective.size, 0.05)
    information = curvature.sum() * free ** (2 if model.background.remainder else 1)
    penalty = objective.penalties(pair).total([0, 1])
    return float((np.sqrt(penalty) + ndtri(0.8)) / np.sqrt(information + 1e-300))
