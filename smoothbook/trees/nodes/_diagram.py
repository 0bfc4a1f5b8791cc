"""What every tree and decision graph can do: report its size, print itself and draw itself."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from smoothbook._support import check_integer
from smoothbook.trees.nodes._nodes import Nodes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Diagram(ABC):
    """Nodes with wording. A subclass says what its tests and leaves are called."""

    _nodes: Nodes

    @abstractmethod
    def _question(self, node: int) -> str:
        """What a test asks, such as "age ≤ 40"."""

    @abstractmethod
    def _answers(self, node: int) -> tuple[str, str]:
        """The labels of a test's left and right edges."""

    @abstractmethod
    def _verdict(self, node: int) -> str:
        """What a leaf predicts."""

    @abstractmethod
    def _shade(self, node: int) -> float:
        """Where a leaf lies on the colour scale, from -1 to +1."""

    @property
    def n_leaves(self) -> int:
        """The number of leaves, which is a tree's size."""
        return int(self._nodes.is_leaf.sum())

    @property
    def n_tests(self) -> int:
        """The number of nodes that are not leaves."""
        return len(self._nodes) - self.n_leaves

    @property
    def depth(self) -> int:
        """The most tests on any path from the root."""
        return int(self._nodes.depths().max())

    def to_text(self, max_depth: int | None = 10) -> str:
        """Write an indented outline, cut off below `max_depth` tests (None for all of it).

        A test that several paths share is written once, and referred to by number after that.

        Examples
        --------
        >>> import smoothbook as sb
        >>> print(sb.DecisionTree((0, -1, (1, -1, +1))).to_text(max_depth=1))
        x0
        ├─ −1: predict −1
        └─ +1: x1 …
        """
        if max_depth is not None:
            check_integer("max_depth", max_depth)
        nodes = self._nodes
        is_leaf = nodes.is_leaf
        shared = nodes.parent_counts() > 1
        lines, written = [], set()
        stack = [(0, 0, "", "")]
        while stack:
            node, depth, lead, indent = stack.pop()
            if is_leaf[node]:
                lines.append(f"{lead}predict {self._verdict(node)}")
            elif node in written:
                lines.append(f"{lead}go to [{node}]")
            elif depth == max_depth:
                lines.append(f"{lead}{self._question(node)} …")
            else:
                written.add(node)
                lines.append(lead + (f"[{node}] " if shared[node] else "") + self._question(node))
                first, second = self._answers(node)
                below = depth + 1
                stack.append((nodes.right[node], below, f"{indent}└─ {second}: ", indent + "   "))
                stack.append((nodes.left[node], below, f"{indent}├─ {first}: ", indent + "│  "))
        return "\n".join(lines)

    def draw(self, ax: "Axes | None" = None, max_depth: int | None = None) -> "Axes":
        """Draw in layers, cut off below `max_depth` tests; by default, where it gets illegible.

        Examples
        --------
        >>> import smoothbook as sb
        >>> ax = sb.DecisionTree((0, -1, (1, -1, +1))).draw()
        """
        from smoothbook.trees.nodes._drawing import draw_diagram

        return draw_diagram(self, ax, max_depth)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        sizes = f"{self.n_tests} tests, {self.n_leaves} leaves, depth {self.depth}"
        return f"<{type(self).__name__}: {sizes}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        from smoothbook.trees.nodes._drawing import diagram_png

        return diagram_png(self)
