"""The genetic covariance of several traits, and its sampling covariance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mrci_bayes.arrays import Floats, Ints


@dataclass(frozen=True)
class GeneticCovariance:
    """What multivariable LD-score regression estimates (Grotzinger et al. 2019).

    Attributes
    ----------
    S
        Shape (k, k): heritabilities on the diagonal, and genetic covariances off it.
    V
        The sampling covariance of the lower triangle of `S`, taken column by column.
    intercepts, intercept_errors
        Shape (k, k): the regressions' intercepts, on the scale of z, and their SEs.
    """

    names: tuple[str, ...]
    S: Floats
    V: Floats
    intercepts: Floats
    intercept_errors: Floats

    @property
    def errors(self) -> Floats:
        """The SE of each entry of `S`."""
        return _root(np.diag(self.V))[positions(len(self.names))]

    def correlation(self, i: int, j: int) -> tuple[float, float]:
        """The genetic correlation and its delta-method SE; NaN unless both h² are positive."""
        first, second = self.S[i, i], self.S[j, j]
        if not (first > 0 and second > 0):
            return np.nan, np.nan
        scale = np.sqrt(first * second)
        estimate = self.S[i, j] / scale
        gradient = np.array([1 / scale, -estimate / (2 * first), -estimate / (2 * second)])
        used = positions(len(self.names))[[i, i, j], [j, i, j]]
        return float(estimate), float(_root(gradient @ self.V[np.ix_(used, used)] @ gradient))

    def transformed(self, matrix: ArrayLike, names: Sequence[str]) -> Self:
        """The covariance of the linear combinations ``matrix @ traits``, without intercepts."""
        weights = np.asarray(matrix, dtype=float)
        if weights.shape != (shape := (len(names), len(self.names))):
            raise ValueError(f"The matrix must have shape {shape}, not {weights.shape}.")
        rows, columns = lower_triangle(len(names))
        entries = self.S[lower_triangle(len(self.names))]
        duplication = np.eye(len(entries))[positions(len(self.names))]
        mapping = np.einsum("ei,ej,ijf->ef", weights[rows], weights[columns], duplication)
        combined, sampling = mapping @ entries, mapping @ self.V @ mapping.T
        unknown = np.full((len(names), len(names)), np.nan)
        return type(self)(tuple(names), combined[positions(len(names))], sampling, unknown, unknown)

    def rescaled(self, factors: Sequence[float]) -> Self:
        """With each trait's effects multiplied by its factor. The intercepts stay as they were."""
        products = np.outer(np.array(factors), np.array(factors))
        entries = products[lower_triangle(len(self.names))]
        return replace(self, S=self.S * products, V=self.V * np.outer(entries, entries))

    def select(self, indices: Sequence[int]) -> Self:
        """Some of the traits, in the order given."""
        chosen = list(indices)
        square = np.ix_(chosen, chosen)
        return replace(
            self.transformed(np.eye(len(self.names))[chosen], [self.names[i] for i in chosen]),
            intercepts=self.intercepts[square],
            intercept_errors=self.intercept_errors[square],
        )


def lower_triangle(size: int) -> tuple[Ints, Ints]:
    """The row and column in S of each entry, in the order of V."""
    columns, rows = np.triu_indices(size)
    return rows, columns


def positions(size: int) -> Ints:
    """Shape (size, size): where each entry of S is in the order of V."""
    rows, columns = lower_triangle(size)
    found = np.empty((size, size), np.int64)
    found[rows, columns] = found[columns, rows] = np.arange(len(rows))
    return found


def _root(variance: Floats) -> Floats:
    """A variance that is zero can round to just below it."""
    return np.sqrt(np.maximum(variance, 0))
