"""Keep the best of very many scores, in bounded memory."""

from collections.abc import Iterable

import numpy as np


def best_cells(
    blocks: Iterable[tuple[slice, np.ndarray]], n_columns: int, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, columns and values of a table's `count` largest positive cells, best first.

    The table comes as spans of rows. A block that is too narrow holds the last columns.
    """
    cells, scores = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
    floor, held = np.float32(0), 0
    for span, block in blocks:
        above = np.flatnonzero(block > floor)
        rows, columns = np.divmod(above, max(block.shape[1], 1))
        cells.append((span.start + rows + 1) * n_columns - block.shape[1] + columns)
        scores.append(block.ravel()[above])
        held += len(above)
        if held > 2 * count:
            all_cells, all_scores = np.concatenate(cells), np.concatenate(scores)
            floor = np.partition(all_scores, -count)[-count]
            kept = np.flatnonzero(all_scores > floor)
            kept = np.append(kept, np.flatnonzero(all_scores == floor)[: count - len(kept)])
            cells, scores, held = [all_cells[kept]], [all_scores[kept]], count
    all_cells, all_scores = np.concatenate(cells), np.concatenate(scores)
    order = np.argsort(-all_scores, kind="stable")[:count]
    rows, columns = np.divmod(all_cells[order], n_columns)
    return rows, columns, all_scores[order]
