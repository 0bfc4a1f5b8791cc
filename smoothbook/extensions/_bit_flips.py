"""The paper's perturbation of an arbitrary distribution: flip each bit at random rates."""

from typing import Any

import numpy as np
import pandas as pd

from smoothbook._support import Seed, check_integer, check_real, make_rng
from smoothbook.bits import read_bits, row_blocks, unpack_signs
from smoothbook.tables import as_table
from smoothbook.targets import ProductDistribution, check_distribution


class BitFlips:
    """Flip bit i with probability ``a[i]`` when it is +1, and ``b[i]`` when it is -1.

    With random rates, this is how Kalai and Teng propose to smooth a distribution whose bits are
    not independent. It alters the inputs only: the target labels the rows after they are flipped.

    Parameters
    ----------
    a, b : array-like of shape (n,)
        The two rates of each bit, from 0 to 1.

    Examples
    --------
    >>> import smoothbook as sb
    >>> sb.BitFlips(a=[1, 0], b=[0, 1]).apply([[1, 1], [-1, -1]]).tolist()
    [[-1, 1], [-1, 1]]
    """

    def __init__(self, a: Any, b: Any) -> None:
        self.a, self.b = _read_rates("a", a), _read_rates("b", b)
        if len(self.a) != len(self.b):
            raise ValueError(f"a has {len(self.a)} rates, but b has {len(self.b)}.")

    @classmethod
    def random(cls, n: int, c: float, rng: Seed = None) -> "BitFlips":
        """Draw both rates of each of `n` bits uniformly from [0, c].

        Examples
        --------
        >>> import smoothbook as sb
        >>> bool(sb.BitFlips.random(64, 0.1, rng=0).a.max() <= 0.1)
        True
        """
        n, c = check_integer("n", n, 1), check_real("c", c, 0, 1)
        return cls(*make_rng(rng).uniform(0, c, (2, n)))

    def apply(self, X: Any, rng: Seed = None) -> Any:
        """Flip a copy of a table of bits, giving int8 signs; a DataFrame keeps its names and index.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BitFlips([0, 0], [0, 0]).apply([[True, False]]).tolist()
        [[1, -1]]
        """
        table, generator = as_table(X), make_rng(rng)
        self._check_width(table.shape[1], "X")
        bits = read_bits(table)
        signs = unpack_signs(bits.columns, bits.n_rows)
        for rows in row_blocks(*signs.shape):
            block = signs[rows]
            is_flipped = generator.random(block.shape) < np.where(block > 0, self.a, self.b)
            block *= 1 - 2 * is_flipped.view(np.int8)
        if isinstance(table, pd.DataFrame):
            return pd.DataFrame(signs, table.index, table.columns)
        return signs

    def perturb(self, distribution: ProductDistribution) -> ProductDistribution:
        """Give the distribution of independent bits after flipping: μ becomes (1 − a − b)μ + b − a.

        Examples
        --------
        >>> import smoothbook as sb
        >>> sb.BitFlips([0.1], [0.3]).perturb(sb.ProductDistribution.uniform(1))
        ProductDistribution([0.2])
        """
        self._check_width(check_distribution(distribution).n_bits, "the distribution")
        return ProductDistribution((1 - self.a - self.b) * distribution.mu + self.b - self.a)

    def _check_width(self, n: int, name: str) -> None:
        if n != len(self.a):
            raise ValueError(f"There are rates for {len(self.a)} bits, but {name} has {n}.")

    def __repr__(self) -> str:
        a, b = (
            np.array2string(rates, precision=3, separator=", ", threshold=8)
            for rates in (self.a, self.b)
        )
        return f"BitFlips(a={a}, b={b})"


def _read_rates(name: str, values: Any) -> np.ndarray:
    rates = np.array(values, np.float64)
    if rates.ndim != 1 or len(rates) == 0:
        raise ValueError(f"{name} must hold one rate per bit, got shape {rates.shape}.")
    for bit, rate in enumerate(rates.tolist()):
        check_real(f"{name}[{bit}]", rate, 0, 1)
    return rates
