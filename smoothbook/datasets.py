"""Small data sets that need no download: one ships in a package, the others follow from rules."""

from itertools import product

import numpy as np
import pandas as pd

from smoothbook._support import Seed, check_choice, check_integer, make_rng

__all__ = ["load_antibody", "long_servedio", "monk", "tic_tac_toe"]

_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def load_antibody() -> tuple[pd.DataFrame, pd.Series]:
    """Load the binding of antibody CR6261 to influenza H1 under combinations of 11 mutations.

    The measurements are those of Phillips et al. (2021), as shipped in the package ``ewht``, which
    must be installed. Of the 2,048 combinations, the 161 without a measurement are left out.

    Returns
    -------
    X : pandas.DataFrame
        A 0/1 column per mutation, in their order along the protein.
    binding : pandas.Series
        The binding affinity, on a logarithmic scale; larger is tighter.

    Examples
    --------
    >>> from smoothbook.datasets import load_antibody
    >>> X, binding = load_antibody()
    >>> X.shape
    (1887, 11)
    """
    import ewht  # Only this function needs it, so it belongs to the "book" extra.

    table = ewht.load_example()
    measured = table[table["estimated_fitness"] == 0].reset_index(drop=True)
    X = measured["mutant"].str.get_dummies(";").drop(columns="WT", errors="ignore")
    by_position = sorted(X.columns, key=lambda name: int(name[1:-1]))
    return X[by_position].astype(np.int8), measured["fitness"].rename("binding")


def tic_tac_toe() -> tuple[pd.DataFrame, pd.Series]:
    """List every board on which a game of tic-tac-toe can end, and whether x, who starts, won.

    Examples
    --------
    >>> from smoothbook.datasets import tic_tac_toe
    >>> X, x_won = tic_tac_toe()
    >>> len(X), int(x_won.sum())
    (958, 626)
    """
    boards, x_won = [], []
    for board in product(("x", "o", "blank"), repeat=9):
        winners = {board[a] for a, b, c in _LINES if board[a] == board[b] == board[c] != "blank"}
        lead = board.count("x") - board.count("o")
        is_drawn = not winners and lead == 1 and "blank" not in board
        if (winners, lead) in (({"x"}, 1), ({"o"}, 0)) or is_drawn:
            boards.append(board)
            x_won.append("x" in winners)
    squares = map("-".join, product(("top", "middle", "bottom"), ("left", "middle", "right")))
    return pd.DataFrame(boards, columns=list(squares)), pd.Series(x_won, name="x_won")


def monk(problem: int) -> tuple[pd.DataFrame, pd.Series]:
    """List the 432 inputs of MONK problem 1, 2 or 3 (Thrun et al. 1991), with noiseless labels.

    Examples
    --------
    >>> from smoothbook.datasets import monk
    >>> [int(monk(problem)[1].sum()) for problem in (1, 2, 3)]
    [216, 142, 228]
    """
    check_choice("problem", problem, (1, 2, 3))
    values = product(*(range(1, size + 1) for size in (3, 3, 2, 3, 4, 2)))
    X = pd.DataFrame(values, columns=[f"a{i}" for i in range(1, 7)])
    labels = {
        1: (X.a1 == X.a2) | (X.a5 == 1),
        2: (X == 1).sum(axis=1) == 2,
        3: ((X.a5 == 3) & (X.a4 == 1)) | ((X.a5 != 4) & (X.a2 != 3)),
    }
    return X.astype("category"), labels[problem].rename("target")


def long_servedio(m: int, rng: Seed = None) -> tuple[np.ndarray, np.ndarray]:
    """Draw Long and Servedio's (2010) 21 bits, whose majority is the label, without noise.

    In a quarter of the rows every bit agrees with the label, and in a quarter just the first 11
    do. In the rest, a random 5 of the first 11 and 6 of the last 10 do.

    Examples
    --------
    >>> from smoothbook.datasets import long_servedio
    >>> X, y = long_servedio(100, rng=0)
    >>> bool((X.sum(axis=1) * y > 0).all())
    True
    """
    generator = make_rng(rng)
    y = generator.choice(np.array([-1, 1], np.int8), check_integer("m", m, 1))
    kind = generator.choice(3, m, p=[0.25, 0.25, 0.5])
    first = np.arange(11) < np.array([11, 11, 5])[kind, None]
    last = np.arange(10) < np.array([10, 0, 6])[kind, None]
    agrees = np.hstack([generator.permuted(part, axis=1) for part in (first, last)])
    return np.where(agrees, y[:, None], -y[:, None]), y
