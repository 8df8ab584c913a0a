"""The exchange-correlation potential, on a fine grid and a coarse one.

A hole changes the exchange-correlation potential little outside its own atom. So the fine grid
integrates the ground state's potential once, and each site adds its change from that: on the fine
points of its own atom, and on the coarse points of the others.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from pyscf import dft, gto

from ._shards import Array

GRID = {"H": (18, 50), **dict.fromkeys("CNOF", (27, 86)), "S": (40, 110), "Cl": (40, 110)}
COARSE_GRID = {"H": (8, 14), **dict.fromkeys("CNOF", (12, 26)), "S": (16, 38), "Cl": (16, 38)}


def flushed(values: Array, smallest: float = 1e-9) -> Array:
    """Single precision, without the denormals that would slow every product."""
    single = values.astype(np.float32, order="C")
    single *= np.abs(single) > smallest
    return single


@dataclass(frozen=True)
class Cell:
    """The grid points that belong to one atom."""

    points: Array
    weights: Array

    def values(self, mol: gto.Mole) -> Array:
        """The basis functions, as (value and gradient, function, point)."""
        return flushed(mol.eval_gto("GTOval_sph_deriv1", self.points).transpose(0, 2, 1))


def cells(mol: gto.Mole, sizes: dict[str, tuple[int, int]]) -> list[Cell]:
    grid = dft.Grids(mol)
    grid.atom_grid, grid.alignment = sizes, 0
    grid.build(sort_grids=False)
    masks = [(grid.atm_idx == atom) & (np.abs(grid.weights) > 1e-12) for atom in range(mol.natm)]
    return [Cell(grid.coords[mask], grid.weights[mask]) for mask in masks]


def xc_potentials(factor: Array, values: list[Array], grid: list[Cell]) -> list[Array]:
    """Weighted PBE potentials (4, point) in each cell, of the density matrix F F^T."""
    rows = flushed(factor.T)
    orbitals = (rows @ block for block in values)
    parts = [np.einsum("kip,ip->kp", psi, psi[0]) for psi in orbitals]
    rho = np.concatenate(parts, axis=1).astype(np.float64)
    rho[1:] *= 2
    by_rho, by_sigma = dft.libxc.eval_xc("PBE", rho, deriv=1)[1][:2]
    rho[0] = by_rho / 2
    rho[1:] *= 2 * by_sigma
    rho *= np.concatenate([cell.weights for cell in grid])
    return np.split(rho, np.cumsum([len(cell.weights) for cell in grid])[:-1], axis=1)


def xc_matrix(values: list[Array], potentials: list[Array]) -> Array:
    half = np.zeros((values[0].shape[1],) * 2, np.float32)
    for block, potential in zip(values, potentials, strict=True):
        half += block[0] @ np.einsum("knp,kp->np", block, flushed(potential, 1e-14)).T
    return half + half.T


def around(atom: int | None, fine: list[Any], coarse: list[Any]) -> list[Any]:
    """One item for each cell: the fine one for `atom`, and the coarse one for the others."""
    return [fine[index] if index == atom else item for index, item in enumerate(coarse)]


@dataclass(frozen=True)
class Reference:
    """The XC potential of one density on both grids, and its matrix from the fine one."""

    fine: list[Array]
    coarse: list[Array]
    matrix: Array
