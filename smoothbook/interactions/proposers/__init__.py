"""Each proposer suggests terms. A new way to search is a new proposer."""

from smoothbook.interactions.proposers._annealing import Annealing
from smoothbook.interactions.proposers._edits import edits, extensions, make_pool
from smoothbook.interactions.proposers._level_sets import level_sets
from smoothbook.interactions.proposers._parities import NearbyParities, Parities, searched_bits
from smoothbook.interactions.proposers._products import Products
from smoothbook.interactions.proposers._proposal import Proposal, Proposer
from smoothbook.interactions.proposers._trees import Trees

__all__ = [
    "Annealing",
    "NearbyParities",
    "Parities",
    "Products",
    "Proposal",
    "Proposer",
    "Trees",
    "edits",
    "extensions",
    "level_sets",
    "make_pool",
    "searched_bits",
]
