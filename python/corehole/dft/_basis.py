"""The Gaussian functions that orbitals and densities are expanded in."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.gto.ft_ao import ft_ao

from ._shards import Array

CORE_S = {"C": 12.0, "N": 16.5, "O": 21.5}  # one more s function lets the 1s orbital contract
# Exponents of the s, p and d functions that carry the density's far field to the large basis.
FAR_FIT = {
    "H": ((7.0, 1.7, 0.55, 0.2), (0.8,), ()),
    "other": ((150.0, 35.0, 9.0, 2.2, 0.9, 0.35, 0.14), (1.4, 0.4), (0.6,)),
}
DIFFUSE = {"C": 0.042, "N": 0.058, "O": 0.072, "F": 0.09, "S": 0.042, "Cl": 0.052}
EXTRA_SHELLS = ((0, 0.6), (1, 0.45), (1, 1.4), (1, 6.9), (2, 1.2), (2, 4.0))  # times DIFFUSE


def shell(momentum: int, exponent: float) -> list[Any]:
    return [momentum, [exponent, 1.0]]


@cache
def scf_basis(symbol: str) -> list[Any]:
    shells: list[Any] = gto.load("def2-svp", symbol)
    if symbol == "H":
        return [s for s in shells if s[0] == 0]
    return shells + ([shell(0, CORE_S[symbol])] if symbol in CORE_S else [])


def extra_basis(symbol: str) -> list[Any]:
    """Functions added after the SCF, for Rydberg and continuum states."""
    if symbol == "H":
        return [shell(0, 0.035), shell(1, 0.15)]
    return [shell(momentum, scale * DIFFUSE[symbol]) for momentum, scale in EXTRA_SHELLS]


@cache
def fit_basis(symbol: str) -> list[Any]:
    return list(gto.load("def2-universal-jfit", symbol))


def far_basis(symbol: str) -> list[Any]:
    by_momentum = enumerate(FAR_FIT.get(symbol, FAR_FIT["other"]))
    return [shell(momentum, one) for momentum, exponents in by_momentum for one in exponents]


def total_charges(aux: gto.Mole) -> Array:
    """The integral of each function, which is its Fourier transform at zero."""
    return np.asarray(ft_ao(aux, np.zeros((1, 3)))[0].real)
