"""The progress bar of long computations."""

import sys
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
        # A notebook keeps a pink box for whatever went to stderr, even once it has been erased.
        file=sys.stdout if type(sys.stderr).__module__.startswith("ipykernel") else sys.stderr,
        disable=not enabled,
    )
