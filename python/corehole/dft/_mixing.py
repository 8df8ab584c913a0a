"""From one iteration's Fock matrix to a better start for the next."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.linalg
from pyscf import lib

from ._grid import flushed
from ._shards import Array


class State(NamedTuple):
    """The Fock matrix of a density, and the density's coefficients in the fitting basis."""

    fock: Array
    fit: Array
    change: Array  # from the Fock matrix whose orbitals made the density


class Mixer:
    """Pulay's DIIS: the mean of the states so far whose weights make the mean error least."""

    def __init__(self) -> None:
        self.states: list[State] = []
        self.errors: list[Array] = []

    def mix(self, state: State, error: Array) -> State:
        self.states.append(state)
        self.errors.append(error.ravel())
        errors = np.stack(self.errors)
        products = errors @ errors.T
        weights = np.linalg.lstsq(products, np.ones(len(errors)), rcond=1e-12)[0]
        weights /= weights.sum()
        fields = zip(*self.states, strict=True)
        return State(*(np.tensordot(weights, field, 1) for field in fields))


class Screening:
    """How the ground state's electrons answer a change of potential, to first order.

    Adding that answer to each step halves the number of iterations.
    """

    def __init__(
        self, levels: Array, orbitals: Array, pairs: int, integrals: Array, metric: Array
    ) -> None:
        self.full, self.empty = flushed(orbitals[:, :pairs]), flushed(orbitals[:, pairs:])
        self.softness = flushed(4 / (levels[pairs:] - levels[:pairs, None]).clip(0.05)).ravel()
        blocks = np.array_split(integrals.T, len(metric) // 32 + 1)
        self.couplings = np.vstack([self.excitations(lib.unpack_tril(one)) for one in blocks])
        scaled = self.couplings * np.sqrt(self.softness)
        self.system = scipy.linalg.lu_factor(metric + scaled @ scaled.T)

    def excitations(self, matrices: Array) -> Array:
        """The elements of each matrix between full and empty orbitals, as a row."""
        return (self.full.T @ flushed(matrices) @ self.empty).reshape(len(matrices), -1)

    def fits(self, changes: Array) -> Array:
        drive = self.couplings @ (self.excitations(changes) * self.softness).T
        return np.asarray(-scipy.linalg.lu_solve(self.system, drive, check_finite=False).T)
