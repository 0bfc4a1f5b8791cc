"""What is learned in the book: product distributions, and parity, majority, DNF and the like."""

from smoothbook.targets._distributions import (
    MAX_CUBE_BITS,
    ProductDistribution,
    check_covers,
    check_distribution,
    check_width,
    cube,
    from_sums,
)
from smoothbook.targets._functions import (
    Majority,
    Parity,
    Target,
    addressing,
    dnf,
    flip_labels,
    majority,
    parity,
    random_dnf,
    xor,
)

__all__ = [
    "MAX_CUBE_BITS",
    "Majority",
    "Parity",
    "ProductDistribution",
    "Target",
    "addressing",
    "check_covers",
    "check_distribution",
    "check_width",
    "cube",
    "dnf",
    "flip_labels",
    "from_sums",
    "majority",
    "parity",
    "random_dnf",
    "xor",
]
