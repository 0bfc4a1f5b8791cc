"""The paper's decision tree: a function from bits to ±1."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from smoothbook._support import FilePath, Seed, check_integer, load_json, make_rng, save_json, spans
from smoothbook.bits import WORD, Ask, BooleanFunction, PackedColumns, check_names, unpack_signs
from smoothbook.trees.nodes._boolean_shapes import from_nested, random_nodes
from smoothbook.trees.nodes._diagram import Diagram
from smoothbook.trees.nodes._nodes import LEAF, Nodes

_SIGNS = {-1: "−1", 0: "0", 1: "+1"}


class DecisionTree(Diagram, BooleanFunction):
    """A Boolean decision tree. Call it on a table of bits to get a label for each row.

    Parameters
    ----------
    structure : int or tuple
        A leaf is -1 or +1 (or 0, where a tree was cut off). A test is ``(bit, minus, plus)``: the
        index of a bit, then the branch taken when it is -1, then the branch taken when it is +1.
        No path may test a bit twice. The limit is 262,144 leaves.
    names : sequence of str, optional
        What to call each bit in text and pictures.

    Examples
    --------
    >>> import smoothbook as sb
    >>> both = sb.DecisionTree((0, -1, (1, -1, +1)), names=["rain", "cold"])
    >>> print(both)
    rain
    ├─ −1: predict −1
    └─ +1: cold
       ├─ −1: predict −1
       └─ +1: predict +1
    >>> both(sb.cube(2)).tolist(), both.n_leaves, both.depth
    ([-1, -1, -1, 1], 3, 2)
    """

    def __init__(self, structure: Any, names: Iterable[Any] | None = None) -> None:
        self._adopt(from_nested(structure), names)

    @classmethod
    def _from_nodes(cls, nodes: Nodes, names: Iterable[Any] | None = None) -> "DecisionTree":
        """Wrap nodes whose left child is the −1 branch, and whose leaves hold -1, 0 or +1."""
        tree = cls.__new__(cls)
        tree._adopt(nodes, names)
        return tree

    def _adopt(self, nodes: Nodes, names: Iterable[Any] | None) -> None:
        self._nodes = nodes
        self.names = check_names(names, int(nodes.feature.max()) + 1)

    @classmethod
    def random(cls, n: int, n_leaves: int, rng: Seed = None) -> "DecisionTree":
        """Grow a tree on `n` bits by splitting a random leaf until there are `n_leaves`.

        Each split tests a random bit that its path lacks, and gives its two leaves opposite labels.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.DecisionTree.random(100, 20, rng=0).n_leaves
        20
        """
        n, n_leaves = check_integer("n", n, 1), check_integer("n_leaves", n_leaves, 1)
        if (n_leaves - 1).bit_length() > n:
            raise ValueError(f"A tree on {n} bits has at most {2**n} leaves, got {n_leaves=}.")
        return cls._from_nodes(random_nodes(n, n_leaves, n, make_rng(rng)))

    @classmethod
    def random_complete(cls, n: int, depth: int, rng: Seed = None) -> "DecisionTree":
        """Grow a tree as :meth:`random` does, but with every leaf at the given `depth`.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.DecisionTree.random_complete(100, 5, rng=0)
        <DecisionTree: 31 tests, 32 leaves, depth 5>
        """
        n = check_integer("n", n, 1)
        depth = check_integer("depth", depth, 0, n)
        return cls._from_nodes(random_nodes(n, 2**depth, depth, make_rng(rng)))

    @cached_property
    def relevant_bits(self) -> tuple[int, ...]:
        """The indices of the bits that the tree tests, in increasing order."""
        return tuple(np.unique(self._nodes.feature[~self._nodes.is_leaf]).tolist())

    def truncate(self, depth: int) -> "DecisionTree":
        """Replace every test at `depth` by a leaf of value 0, as the proof of Lemma 5 does.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.DecisionTree((0, -1, (1, -1, +1))).truncate(1)(sb.cube(2)).tolist()
        [-1, -1, 0, 0]
        """
        old = self._nodes
        cut, kept = old.collapse(old.depths() >= check_integer("depth", depth))
        value = np.where(old.is_leaf[kept], cut.value[:, 0], 0)
        nodes = Nodes.build(cut.feature, cut.threshold, cut.left, cut.right, value)
        return self._from_nodes(nodes, self.names)

    def to_tree(self) -> "DecisionTree":
        """Return the tree itself, so that it can stand wherever a :class:`Target` can.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.DecisionTree(+1).to_tree().n_leaves
        1
        """
        return self

    def save(self, path: FilePath) -> None:
        """Write the tree as JSON. If that fails, a file already at `path` is left intact.

        Examples
        --------
        >>> import tempfile, smoothbook as sb
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     sb.DecisionTree((0, -1, +1)).save(f"{folder}/tree.json")
        """
        save_json(path, "tree", {"names": self.names, "nodes": self._preorder()})

    @classmethod
    def load(cls, path: FilePath) -> "DecisionTree":
        """Read a file written by :meth:`save`; a damaged or newer one raises ValueError.

        Examples
        --------
        >>> import tempfile, smoothbook as sb
        >>> tree = sb.DecisionTree.random(10, 8, rng=0)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     tree.save(f"{folder}/tree.json")
        ...     sb.DecisionTree.load(f"{folder}/tree.json") == tree
        True
        """
        return load_json(path, "tree", lambda file: cls(_nest(file["nodes"]), file["names"]))

    def _preorder(self) -> list[dict[str, int]]:
        nodes, listed, stack = self._nodes, [], [0]
        while stack:
            node = stack.pop()
            if nodes.feature[node] == LEAF:
                listed.append({"leaf": int(nodes.value[node, 0])})
            else:
                listed.append({"bit": int(nodes.feature[node])})
                stack += [nodes.right[node], nodes.left[node]]
        return listed

    def _evaluate(self, relevant_columns: np.ndarray, n_rows: int) -> np.ndarray:
        # Routing costs a step per level, where packed evaluation would cost one per node.
        old = self._nodes
        position = np.where(old.is_leaf, LEAF, np.searchsorted(self.relevant_bits, old.feature))
        nodes = Nodes.build(position, np.zeros(len(old)), old.left, old.right, old.value)
        leaf_values = old.value[:, 0].astype(np.int8)
        values = np.empty(n_rows, np.int8)
        for words in spans(relevant_columns.shape[1], 2**18 // max(1, len(relevant_columns))):
            block = values[words.start * WORD : words.stop * WORD]
            signs = unpack_signs(relevant_columns[:, words], len(block))
            block[:] = leaf_values[nodes.route(signs)]
        return values

    def _words(self, columns: PackedColumns, n_words: int) -> np.ndarray:
        nodes = self._nodes
        is_minus = np.zeros(n_words, np.uint64)
        stack = [(0, ~is_minus)]
        while stack:
            node, arrived = stack.pop()
            if nodes.feature[node] != LEAF:
                goes_left = arrived & columns[int(nodes.feature[node])]
                stack += [(nodes.left[node], goes_left), (nodes.right[node], arrived ^ goes_left)]
            elif nodes.value[node, 0] < 0:
                is_minus |= arrived
            elif nodes.value[node, 0] == 0:
                raise ValueError("This tree has a leaf of value 0, where only ±1 can be used.")
        return is_minus

    def _decide(self, known: Mapping[int, int]) -> int | Ask:
        node = self._descend(0, known)
        bit = int(self._nodes.feature[node])
        return int(self._nodes.value[node, 0]) if bit == LEAF else Ask(bit)

    def _descend(self, node: int, known: Mapping[int, int]) -> int:
        """Follow the signs in `known` down from `node`, to a leaf or a test of another bit."""
        nodes = self._nodes
        while (bit := int(nodes.feature[node])) in known:
            node = nodes.left[node] if known[bit] < 0 else nodes.right[node]
        return node

    def _question(self, node: int) -> str:
        bit = self._nodes.feature[node]
        return f"x{bit}" if self.names is None else self.names[bit]

    def _answers(self, node: int) -> tuple[str, str]:
        return _SIGNS[-1], _SIGNS[1]

    def _verdict(self, node: int) -> str:
        return _SIGNS[int(self._nodes.value[node, 0])]

    def _shade(self, node: int) -> float:
        return float(self._nodes.value[node, 0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DecisionTree) and self._preorder() == other._preorder()

    def __hash__(self) -> int:
        return hash((self.n_leaves, self.relevant_bits))


def _nest(preorder: list[dict[str, int]]) -> Any:
    """Turn a file's list of nodes into nested tuples."""
    subtrees: list[Any] = []
    for node in reversed(preorder):
        if not isinstance(node, dict) or list(node) not in (["bit"], ["leaf"]):
            raise ValueError(f'each node must hold either "bit" or "leaf", got {node!r}.')
        if "leaf" in node:
            subtrees.append(check_integer("A leaf's value", node["leaf"], -1, 1))
        elif len(subtrees) < 2:
            raise ValueError("a test lacks one of its two branches.")
        else:
            subtrees.append((node["bit"], subtrees.pop(), subtrees.pop()))
    if len(subtrees) != 1:
        raise ValueError(f"its nodes form {len(subtrees)} trees instead of one.")
    return subtrees[0]
