"""The progress bar of long computations."""

from typing import Any

# The text bar: a notebook's widget needs ipywidgets, and leaves a page that loads outside scripts.
from tqdm import tqdm

QUIET_SECONDS = 2.0


def progress_bar(enabled: bool, description: str, total: float | None, unit: str = "it") -> Any:
    """Return a tqdm bar that shows only once the work has lasted `QUIET_SECONDS`."""
    return tqdm(
        total=total,
        desc=description,
        unit=unit,
        delay=QUIET_SECONDS,
        leave=False,
        disable=not enabled,
    )
