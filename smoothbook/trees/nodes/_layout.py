"""Place the nodes of a tree or decision graph in layers. Widths are counted in characters."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from smoothbook.trees.nodes._diagram import Diagram

_LINE_WIDTH = 18
_MOST_LINES = 4
_GAP = 2.4


@dataclass(eq=False)
class Box:
    """A drawn node: a test with its two children, a leaf, or a test that was cut off."""

    node: int
    layer: int
    text: str
    is_leaf: bool
    children: list["Box"] = field(default_factory=list)
    x: float = 0.0

    @property
    def width(self) -> float:
        """The room that the box needs, with the gap beside it."""
        return max(2, *map(len, self.text.split("\n"))) + _GAP


def lay_out(diagram: Diagram, max_depth: int) -> list[Box]:
    """Return the boxes down to `max_depth`, parents first, with x starting from 0."""
    boxes = _collect(diagram, max_depth)
    if len(boxes) == 1 + sum(len(box.children) for box in boxes):
        _place_tree(boxes)
    else:
        _place_graph(boxes)
    left_edge = min(box.x - box.width / 2 for box in boxes)
    for box in boxes:
        box.x -= left_edge
    return boxes


def total_width(boxes: list[Box]) -> float:
    """Return the width of the whole drawing."""
    return max(box.x + box.width / 2 for box in boxes)


def _collect(diagram: Diagram, max_depth: int) -> list[Box]:
    nodes = diagram._nodes
    depths, is_leaf = nodes.depths(), nodes.is_leaf
    found: dict[tuple[int, int], Box] = {}
    boxes: list[Box] = []

    def box_for(node: int, below: int) -> Box:
        # A graph's leaf is drawn again in each layer that leads to it, which spares long edges.
        layer = below if is_leaf[node] else min(int(depths[node]), max_depth)
        if (node, layer) not in found:
            if is_leaf[node]:
                text = diagram._verdict(node)
            else:
                text = diagram._question(node) if layer < max_depth else "…"
            lines = textwrap.wrap(text, _LINE_WIDTH, max_lines=_MOST_LINES, placeholder=" …")
            found[node, layer] = Box(node, layer, "\n".join(lines), bool(is_leaf[node]))
            boxes.append(found[node, layer])
        return found[node, layer]

    box_for(0, 0)
    for box in boxes:
        if not box.is_leaf and box.layer < max_depth:
            sides = nodes.left[box.node], nodes.right[box.node]
            box.children = [box_for(int(child), box.layer + 1) for child in sides]
    return sorted(boxes, key=lambda box: box.layer)


def _place_tree(boxes: list[Box]) -> None:
    """Push the two subtrees of each node together until their outlines touch."""
    outlines: dict[Box, dict[int, tuple[float, float]]] = {}
    spread = {}
    for box in reversed(boxes):
        outline = {box.layer: (-box.width / 2, box.width / 2)}
        if box.children:
            left, right = (outlines.pop(child) for child in box.children)
            shared = left.keys() & right.keys()
            half = max((left[layer][1] - right[layer][0] for layer in shared), default=_GAP) / 2
            spread[box] = half
            for side, shift in ((left, -half), (right, half)):
                for layer, (low, high) in side.items():
                    outline[layer] = outline.get(layer, (low + shift,))[0], high + shift
        outlines[box] = outline
    for box, half in reversed(spread.items()):
        box.children[0].x, box.children[1].x = box.x - half, box.x + half


def _place_graph(boxes: list[Box]) -> None:
    """Centre each layer, ordered by where its edges come from, so that few of them cross."""
    layers, pulls = defaultdict(list), defaultdict(list, {boxes[0]: [0.0]})
    for box in boxes:
        layers[box.layer].append(box)
    for layer in layers.values():
        step = max(box.width for box in layer) + 1
        for rank, box in enumerate(sorted(layer, key=lambda box: fmean(pulls[box]))):
            box.x = step * (rank - (len(layer) - 1) / 2)
            for child, side in zip(box.children, (-1, 1), strict=False):
                pulls[child].append(box.x + side * step / 2)
