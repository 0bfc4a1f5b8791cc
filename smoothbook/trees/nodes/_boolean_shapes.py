"""Lay out the nodes of Boolean trees: from nested tuples, by a rule, or at random."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from smoothbook._support import TooLargeError, check_integer
from smoothbook.bits import MAX_BIT_INDEX, Ask
from smoothbook.trees.nodes._nodes import LEAF, Nodes

MAX_LEAVES = 2**18


class Builder:
    """A tree under construction, which starts as one leaf. The left child is the −1 branch."""

    def __init__(self) -> None:
        self.bit, self.minus, self.value = [LEAF], [LEAF], [0]

    def split(self, node: int, bit: int) -> tuple[int, int]:
        """Make a leaf test `bit`, and return its two new children."""
        minus = len(self.bit)
        check_size(minus // 2 + 2)
        self.bit[node], self.minus[node] = bit, minus
        self.bit += [LEAF, LEAF]
        self.minus += [LEAF, LEAF]
        self.value += [0, 0]
        return minus, minus + 1

    def nodes(self) -> Nodes:
        """Return the finished nodes."""
        minus = np.array(self.minus)
        plus = np.where(minus == LEAF, LEAF, minus + 1)
        return Nodes.build(self.bit, np.zeros(len(minus)), minus, plus, self.value)


def check_size(n_leaves: int) -> None:
    """Refuse a tree too large to build."""
    if n_leaves > MAX_LEAVES:
        raise TooLargeError(
            f"The tree would have at least 2^{n_leaves.bit_length() - 1} leaves; "
            f"the limit is {MAX_LEAVES:,}."
        )


def walk(start: Any, step: Callable[[Any, Mapping[int, int]], tuple[int, Any, Any] | None]) -> None:
    """Go depth first, without recursion, keeping track of the signs on the path.

    `step(state, known)` gives None at a leaf, or else a bit and the states on its two branches.
    """
    known: dict[int, int] = {}
    stack = [(start, 0, LEAF, 0)]
    while stack:
        state, depth, bit, sign = stack.pop()
        while known and len(known) >= depth:
            known.popitem()
        if depth:
            known[bit] = sign
        fork = step(state, known)
        if fork is None:
            continue
        if fork[0] in known:
            raise ValueError(f"Bit {fork[0]} is tested twice on one path.")
        stack += [(fork[2], depth + 1, fork[0], +1), (fork[1], depth + 1, fork[0], -1)]


def from_nested(structure: Any) -> Nodes:
    """Read a leaf's value, or (bit, branch for −1, branch for +1)."""
    tree = Builder()

    def step(state: tuple[int, Any], known: Mapping[int, int]) -> tuple[int, Any, Any] | None:
        node, part = state
        if not isinstance(part, tuple | list):
            tree.value[node] = check_integer("A leaf's value", part, -1, 1)
            return None
        if len(part) != 3:
            raise ValueError(
                f"A test is (bit, branch for -1, branch for +1), got {len(part)} entries."
            )
        bit = check_integer("A test's bit", part[0], 0, MAX_BIT_INDEX)
        minus, plus = tree.split(node, bit)
        return bit, (minus, part[1]), (plus, part[2])

    walk((0, structure), step)
    return tree.nodes()


def from_rule(decide: Callable[[Mapping[int, int]], int | Ask]) -> Nodes:
    """Ask for whichever bit `decide` wants, until it gives a value."""
    tree = Builder()

    def step(node: int, known: Mapping[int, int]) -> tuple[int, Any, Any] | None:
        answer = decide(known)
        if isinstance(answer, Ask):
            return answer.bit, *tree.split(node, answer.bit)
        tree.value[node] = answer
        return None

    walk(0, step)
    return tree.nodes()


def random_nodes(n: int, n_leaves: int, max_depth: int, generator: np.random.Generator) -> Nodes:
    """Split uniformly chosen leaves above `max_depth`, each on a bit that its path lacks."""
    check_size(n_leaves)
    tree = Builder()
    tree.value[0] = int(generator.choice([-1, 1]))
    open_leaves: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    for _ in range(n_leaves - 1):
        position = int(generator.integers(len(open_leaves)))
        open_leaves[position], open_leaves[-1] = open_leaves[-1], open_leaves[position]
        node, path = open_leaves.pop()
        bit = int(generator.integers(n - len(path)))
        for used in sorted(path):
            bit += used <= bit
        sign = 2 * int(generator.integers(2)) - 1
        for child, value in zip(tree.split(node, bit), (sign, -sign), strict=True):
            tree.value[child] = value
            if len(path) + 1 < max_depth:
                open_leaves.append((child, (*path, bit)))
    return tree.nodes()
