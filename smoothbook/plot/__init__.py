"""The book's figure style. Trees, graphs and terms draw themselves, through their own methods."""

from smoothbook._support import COLORS, learner_color
from smoothbook.plot._style import use_style

__all__ = ["COLORS", "learner_color", "use_style"]
