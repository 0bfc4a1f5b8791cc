"""The wording of a tree or graph whose tests read a table's columns."""

import numpy as np

from smoothbook.tables import Columns
from smoothbook.trees.nodes._diagram import Diagram
from smoothbook.trees.nodes._nodes import Nodes

_MOST_LEVELS_SHOWN = 8


class TableDiagram(Diagram):
    """A fitted tree or graph, to print or draw in the names of the user's columns and classes.

    Its nodes' values are a probability for each of `classes`, or one number if there are none.
    Tests on a column that had missing values also say which way NaN goes.
    """

    def __init__(
        self,
        nodes: Nodes,
        columns: Columns,
        classes: np.ndarray | None = None,
    ) -> None:
        self._nodes = nodes
        self._columns = columns
        self._classes = classes
        leaf_values = nodes.value[nodes.is_leaf, 0]
        self._value_range = float(leaf_values.min()), float(leaf_values.max())

    def _question(self, node: int) -> str:
        column = self._nodes.feature[node]
        name, reading = self._columns.labels[column], self._columns.readings[column]
        codes = self._nodes.levels_of(node)
        if len(codes) == 0:
            threshold = float(self._nodes.threshold[node])
            if threshold == np.inf:
                return f"{name} is known"
            return f"{name} ≤ {reading.show(threshold)}"
        shown = [reading.show(code) for code in codes[:_MOST_LEVELS_SHOWN]]
        if len(codes) == 1:
            return f"{name} = {shown[0]}"
        if len(codes) > len(shown):
            shown.append(f"… {len(codes) - len(shown)} more")
        return f"{name} in {{{', '.join(shown)}}}"

    def _answers(self, node: int) -> tuple[str, str]:
        nodes = self._nodes
        asks_presence = nodes.threshold[node] == np.inf and len(nodes.levels_of(node)) == 0
        if asks_presence or not self._columns.ranges.has_missing[nodes.feature[node]]:
            return "yes", "no"
        return ("yes or missing", "no") if nodes.missing_left[node] else ("yes", "no or missing")

    def _verdict(self, node: int) -> str:
        value = self._nodes.value[node]
        if self._classes is not None:
            return f"{self._classes[np.argmax(value)]} ({value.max():.0%})"
        # Three digits, and more when the leaves share their leading ones.
        low, high = self._value_range
        shared = np.log10(max(-low, high) / (high - low)) if 0 < high - low < np.inf else 0
        whole = np.log10(abs(value[0])) + 1 if 1 <= abs(value[0]) < 1e7 else 0
        return f"{value[0]:.{int(max(3, 3 + shared, whole))}g}"

    def _shade(self, node: int) -> float:
        value = self._nodes.value[node]
        if self._classes is None:
            low, high = self._value_range
            spread = high / 2 - low / 2
            return float(np.clip((value[0] / 2 - low / 2) / spread * 2 - 1, -1, 1)) if spread else 0
        if len(value) == 2:
            return float(value[1] - value[0])
        return float(np.linspace(-1, 1, len(value))[np.argmax(value)])
