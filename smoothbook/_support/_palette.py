"""One colour-blind-safe palette, in which a learner keeps its colour."""

import zlib

# The palette of Okabe and Ito, with a grey, a wine and an indigo added.
COLORS = {
    "blue": "#0072B2",
    "orange": "#E69F00",
    "green": "#009E73",
    "red": "#D55E00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "black": "#222222",
    "grey": "#8C8C8C",
    "wine": "#882255",
    "indigo": "#332288",
    "olive": "#999933",
}
# From −1 to +1, pale enough to carry black text.
SIGN_COLORS = ["#F3C16B", "#F7F7F7", "#8CC4E8"]

_LEARNER_COLORS = {
    "algorithml": "blue",
    "interaction": "red",
    "topdowntree": "green",
    "adaboost": "purple",
    "decisiongraph": "sky",
    "lightgbm": "orange",
    "randomforest": "olive",
    "lasso": "wine",
    "lowdegree": "indigo",
    "figs": "grey",
    "optimaltree": "black",
    "explainable": "indigo",
    "gaussianprocess": "sky",
    "ridge": "grey",
    "logistic": "green",
}


def learner_color(name: str) -> str:
    """Return the colour that a learner has throughout the book.

    Case, spaces and punctuation are ignored. An unknown name gets a colour that depends on it
    alone.

    Examples
    --------
    >>> from smoothbook import plot
    >>> plot.learner_color("Algorithm L") == plot.learner_color("AlgorithmL") == plot.COLORS["blue"]
    True
    """
    letters = "".join(filter(str.isalnum, name)).lower()
    for learner, color in _LEARNER_COLORS.items():
        if learner in letters:
            return COLORS[color]
    return list(COLORS.values())[zlib.crc32(letters.encode()) % len(COLORS)]
