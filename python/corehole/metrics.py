"""Measures of spectra and of diversity, as the two papers define them."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Floats, count, floats
from ._job import Job
from ._molecules import Molecules, read
from .errors import SettingsError

__all__ = ["mpd", "mse", "pearson", "poisson_noise", "sam", "sde", "tensor_error", "wdud"]


def mse(left: ArrayLike, right: ArrayLike) -> float:
    """The mean squared error between two arrays of one shape."""
    return _native.mse(*_alike(left, right))


def sam(left: ArrayLike, right: ArrayLike) -> float:
    """The angle between two spectra in radians."""
    return _native.sam(floats(left), floats(right))


def pearson(left: ArrayLike, right: ArrayLike) -> float:
    """Pearson's correlation between two spectra."""
    return _native.pearson(floats(left), floats(right))


def sde(distances: ArrayLike) -> float:
    """The spectral discriminatory entropy in bits, from a target's distances to a library."""
    return _native.sde(floats(distances))


def poisson_noise(spectrum: ArrayLike, counts_per_unit: float, seed: int = 0) -> Floats:
    """Poisson(λS)/λ in each bin, for λ counts per unit of intensity."""
    return np.asarray(_native.poisson_noise(floats(spectrum), counts_per_unit, count("seed", seed)))


def tensor_error(tensor: ArrayLike, reference: ArrayLike) -> float:
    """‖T − T_ref‖ / ‖T_ref‖ over all nine components, for arrays of shape (6, bins)."""
    if np.ndim(reference) != 2 or np.shape(reference)[0] != 6:
        raise SettingsError(f"a tensor has the shape (6, bins), not {np.shape(reference)}")
    return _native.tensor_error(*_alike(tensor, reference))


def wdud(values: ArrayLike, low: float, high: float) -> float:
    """The Wasserstein distance from an even cover of `[low, high]`. Lower is more diverse."""
    return _native.wdud(floats(values), low, high)


def mpd(molecules: Molecules, descriptor: str = "ecfp") -> float:
    """The mean pairwise Tanimoto dissimilarity of `"ecfp"` counts or `"maccs"` keys."""
    with Job("Comparing") as job:
        return _native.mpd(read(molecules), descriptor, job)


def _alike(left: ArrayLike, right: ArrayLike) -> tuple[list[float], list[float]]:
    if np.shape(left) != np.shape(right):
        raise SettingsError(f"the shapes {np.shape(left)} and {np.shape(right)} differ")
    return floats(np.ravel(left)), floats(np.ravel(right))
