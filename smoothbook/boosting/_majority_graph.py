"""The decision graph that computes a majority exactly, by counting the votes."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from smoothbook._support import TooLargeError
from smoothbook.bits import PackedColumns
from smoothbook.targets import Majority, majority
from smoothbook.trees import LEAF, Diagram, Nodes

_MOST_BITS = 1023


class MajorityGraph(Diagram, Majority):
    """A majority that is evaluated, printed and drawn through its counting graph."""

    @cached_property
    def _nodes(self) -> Nodes:  # type: ignore[override]
        k = len(self.bits) // 2 + 1
        # Node minus·k + plus has seen that many votes of each sign. The two leaves come last.
        minus, plus = np.divmod(np.arange(k * k), k)
        left = np.where(minus + 1 < k, (minus + 1) * k + plus, k * k)
        right = np.where(plus + 1 < k, minus * k + plus + 1, k * k + 1)
        bit = np.take(self.bits, minus + plus)
        bit, left, right = (np.append(part, [LEAF, LEAF]) for part in (bit, left, right))
        return Nodes.build(bit, np.zeros(len(bit)), left, right, [0] * k * k + [-1, 1])

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        nodes = self._nodes
        arrived: dict[int, np.ndarray] = {0: ~np.zeros(n_words, np.uint64)}
        for node in range(self.n_tests):
            here = arrived.pop(node)
            minus = here & columns[int(nodes.feature[node])]
            for child, rows in ((nodes.left[node], minus), (nodes.right[node], here ^ minus)):
                arrived[child] = arrived.get(child, 0) | rows
        return arrived[self.n_tests]

    def _question(self, node: int) -> str:
        return f"x{self._nodes.feature[node]}"

    def _answers(self, node: int) -> tuple[str, str]:
        return "−1", "+1"

    def _verdict(self, node: int) -> str:
        return "+1" if self._shade(node) > 0 else "−1"

    def _shade(self, node: int) -> float:
        return float(self._nodes.value[node, 0])


def majority_graph(bits: Iterable[int]) -> MajorityGraph:
    """Make the graph that finds the majority of 2k − 1 bits with k² tests.

    It reads the bits in order, remembers only how many of each sign it has seen, and answers as
    soon as either count reaches k.

    Parameters
    ----------
    bits : iterable of int
        The bits that vote: an odd number of them, and at most 1,023.

    Returns
    -------
    Target
        The same function as :func:`majority`. It also prints and displays itself, and has
        ``n_tests``, ``n_leaves``, ``depth``, ``to_text(max_depth)`` and ``draw(ax, max_depth)``.

    Examples
    --------
    >>> import smoothbook as sb
    >>> graph = sb.majority_graph(range(3))
    >>> print(graph)
    x0
    ├─ −1: x1
    │  ├─ −1: predict −1
    │  └─ +1: [3] x2
    │     ├─ −1: predict −1
    │     └─ +1: predict +1
    └─ +1: x1
       ├─ −1: go to [3]
       └─ +1: predict +1
    >>> graph([[1, -1, 1]]).tolist(), graph.n_tests
    ([1], 4)
    """
    voters = majority(bits).relevant_bits
    if len(voters) > _MOST_BITS:
        raise TooLargeError(
            f"The graph for {len(voters):,} bits would have {(len(voters) // 2 + 1) ** 2:,} tests; "
            f"the limit is {_MOST_BITS:,} bits. smoothbook.majority has no limit."
        )
    return MajorityGraph(voters)
