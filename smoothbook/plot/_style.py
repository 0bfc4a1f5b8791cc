"""The look of the book's figures."""

from pathlib import Path

import matplotlib.pyplot as plt

from smoothbook._support import COLORS


def use_style() -> None:
    """Give every later matplotlib figure the book's style.

    Examples
    --------
    >>> from smoothbook import plot
    >>> plot.use_style()
    """
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    plt.rc("axes", prop_cycle=plt.cycler(color=list(COLORS.values())))
