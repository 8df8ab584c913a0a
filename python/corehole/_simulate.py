"""What other techniques would see of a molecule: XPS, EELS, optical constants and averages.

A `molecule` is a `Prediction`, or anything that `predict` takes for one.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import (
    Direction,
    Directions,
    Floats,
    Request,
    StrPath,
    Window,
    axes,
    build,
    direction_text,
    floats,
)
from ._job import Job, Progress
from ._measured import Spectrum, as_measured
from ._model import Model, load
from ._molecules import Molecules, read
from ._predict import as_prediction
from ._results import ENERGY_LABEL, STRENGTH_LABEL, Prediction
from .errors import RefusedError, SettingsError, report_refusals


@dataclass(frozen=True, eq=False)
class Photoemission:
    """A 1s spectrum in atoms per eV. `lines` has each group of equivalent atoms' binding energy."""

    edge: str
    lines: dict[tuple[int, ...], float]
    energies_ev: Floats = field(repr=False)
    spectrum: Floats = field(repr=False)

    def plot(self, ax: Any = None, **style: Any) -> Any:
        ax = axes(ax, "Binding energy (eV)", "Atoms per eV")
        ax.plot(self.energies_ev, self.spectrum, **style)
        ax.xaxis.set_inverted(True)
        return ax


def xps(
    molecule: Prediction | Molecules,
    *,
    width_ev: float = 0.8,
    shift_ev: float = 0.0,
    reference_ev: float | None = None,
) -> dict[str, Photoemission]:
    """Each edge's photoelectron spectrum, at gas-phase binding energies plus `shift_ev`.

    `reference_ev` sets the shift so that the lowest line lies there, as 284.8 eV for C-C.
    """
    if shift_ev and reference_ev is not None:
        raise SettingsError("give shift_ev or reference_ev, not both")
    spectra = {}
    for found in _native.xps(as_prediction(molecule)._native, width_ev, shift_ev, reference_ev):
        lines = {tuple(line["atom_indices"]): line["binding_energy_ev"] for line in found["lines"]}
        spectra[found["edge"]] = build(Photoemission, found, lines=lines)
    return spectra


@dataclass(frozen=True, eq=False)
class EnergyLoss:
    """One edge in one microscope. `isotropic` is the same for a disordered sample."""

    edge: str
    characteristic_angle_mrad: float
    parallel_weight: float
    magic_angle_mrad: float | None
    energies_ev: Floats = field(repr=False)
    spectrum: Floats = field(repr=False)
    isotropic: Floats = field(repr=False)

    def plot(self, ax: Any = None, **style: Any) -> Any:
        ax = axes(ax, "Energy loss (eV)", STRENGTH_LABEL)
        ax.plot(self.energies_ev, self.spectrum, **style)
        return ax


def eels(
    molecule: Prediction | Molecules,
    *,
    beam_kv: float = 200.0,
    convergence_mrad: float = 0.0,
    collection_mrad: float = 10.0,
    direction: Direction = "z",
) -> dict[str, EnergyLoss]:
    """Each edge's energy-loss spectrum for two semi-angles and a beam along `direction`.

    The direction `"pi"` is that of the first peak.
    """
    microscope = beam_kv, convergence_mrad, collection_mrad
    losses = _native.eels(as_prediction(molecule)._native, microscope, direction_text(direction))
    return {found["edge"]: build(EnergyLoss, found) for found in losses}


@dataclass(frozen=True, eq=False)
class OpticalConstants:
    """δ and β of n = 1 − δ + iβ, along the optic axis (`para`) and across it (`perp`)."""

    formula: str
    axis: Floats | None
    energies_ev: Floats = field(repr=False)
    delta_para: Floats = field(repr=False)
    beta_para: Floats = field(repr=False)
    delta_perp: Floats = field(repr=False)
    beta_perp: Floats = field(repr=False)

    def plot(self, ax: Any = None) -> Any:
        ax = axes(ax, ENERGY_LABEL, "Optical constant")
        curves = {"δ": self.delta_para, "β": self.beta_para}
        if self.axis is not None:
            curves = {f"{name} along": curve for name, curve in curves.items()}
            curves |= {"δ across": self.delta_perp, "β across": self.beta_perp}
        for label, curve in curves.items():
            ax.plot(self.energies_ev, curve, label=label)
        ax.legend()
        return ax


def optical(
    molecule: Prediction | Molecules,
    density_g_cm3: float,
    *,
    axis: Direction | None = None,
    formula: str | None = None,
) -> OpticalConstants:
    """The constants of a material, isotropic or with an optic `axis`, which may be `"pi"`.

    The formula unit is the molecule or, if it was predicted with `atom_indices`, those atoms with
    their hydrogens.
    """
    one, text = as_prediction(molecule), None if axis is None else direction_text(axis)
    found = _native.optical(one._native, density_g_cm3, text, formula, one._atom_indices)
    return build(OpticalConstants, found)


def optical_from_measurement(
    measured: Spectrum,
    density_g_cm3: float,
    formula: str,
    *,
    edge: str | None = None,
    merge_ev: Window | None = None,
) -> OpticalConstants:
    """The constants from an isotropic spectrum, joined to bare atoms at the ends of `merge_ev`."""
    found = _native.optical_measured(as_measured(measured), density_g_cm3, formula, edge, merge_ev)
    return build(OpticalConstants, found)


@dataclass(frozen=True, eq=False)
class Average:
    """The mean of one edge, with the standard deviation from frame to frame as `spread`."""

    edge: str
    frames: int
    refused: list[RefusedError]
    energies_ev: Floats = field(repr=False)
    spectrum: Floats = field(repr=False)
    spread: Floats = field(repr=False)
    standard_error: Floats | None = field(repr=False)
    tensor: Floats = field(repr=False)  # (6, bins)
    polarised: Floats = field(repr=False)  # (directions, bins)

    def plot(self, ax: Any = None, **style: Any) -> Any:
        ax = axes(ax, ENERGY_LABEL, STRENGTH_LABEL)
        (line,) = ax.plot(self.energies_ev, self.spectrum, **style)
        low, high = self.spectrum - self.spread, self.spectrum + self.spread
        ax.fill_between(self.energies_ev, low, high, color=line.get_color(), alpha=0.2)
        return ax


def average(
    frames: Molecules,
    *,
    weights: ArrayLike | None = None,
    align: bool = False,
    edges: Iterable[str] = (),
    directions: Directions = (),
    atom_indices: Iterable[int] | None = None,
    broaden_ev: float | None = None,
    model: Model | StrPath = "default",
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> dict[str, Average]:
    """Each edge's mean over a trajectory, or over conformers with their `weights`.

    `align` turns each frame onto the first, which gives the molecule's own tensor.
    """
    request = Request(edges, directions, atom_indices, broaden_ev)
    shares = None if weights is None else floats(weights)
    if shares is not None and not all(0 <= share < np.inf for share in shares):
        raise SettingsError("weights must be finite and not negative")
    with Job("Averaging", threads, progress) as job:
        native = load(model, device)._native
        outcome = _native.average(native, read(frames), request, shares, align, job)
    means, refusals = outcome
    if not means:
        raise RefusedError(*refusals[0]) if refusals else SettingsError("there is no frame")
    refused, averages = report_refusals(refusals), {}
    for mean in means:
        bins = len(mean["energies_ev"])
        rows = {key: np.reshape(mean[key], (-1, bins)) for key in ("tensor", "polarised")}
        averages[mean["edge"]] = build(Average, mean, refused=refused, **rows)
    return averages


def boltzmann_weights(energies_kcal_mol: ArrayLike, temperature_k: float = 298.15) -> Floats:
    """The populations of conformers with these free energies. They add up to 1."""
    return _native.boltzmann_weights(floats(energies_kcal_mol), temperature_k)
