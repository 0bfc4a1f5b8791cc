"""Loss, link and penalty: one immutable value that scores any model."""

from smoothbook.interactions.objective._link import Bend, Link
from smoothbook.interactions.objective._loss import LEAST_NOISE, ClassLoss, Loss, SquaredLoss
from smoothbook.interactions.objective._model import Background, Block, Model, Remainder
from smoothbook.interactions.objective._objective import Objective
from smoothbook.interactions.objective._penalty import Penalties
from smoothbook.interactions.objective._settings import Settings
from smoothbook.interactions.objective._tree import Tree, tree_nats

__all__ = [
    "LEAST_NOISE",
    "Background",
    "Bend",
    "Block",
    "ClassLoss",
    "Link",
    "Loss",
    "Model",
    "Objective",
    "Penalties",
    "Remainder",
    "Settings",
    "SquaredLoss",
    "Tree",
    "tree_nats",
]
