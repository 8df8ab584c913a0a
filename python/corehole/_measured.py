"""Measured spectra, and what is fitted to them: molecules, mixtures and tilt angles."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import (
    Direction,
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
from ._model import Model, load
from ._molecules import Molecules, read
from ._predict import as_prediction
from ._results import Prediction
from .errors import RefusedError, SettingsError, report_refusals, warn


@dataclass(frozen=True, eq=False)
class Measured:
    """A measured curve. `technique` is `"nexafs"`, `"eels"` or `"xps"`."""

    energies_ev: Floats = field(repr=False)
    intensity: Floats = field(repr=False)
    technique: str = "nexafs"
    name: str = ""

    def plot(self, ax: Any = None, **style: Any) -> Any:
        ax = axes(ax, "Energy (eV)", "Intensity")
        ax.plot(self.energies_ev, self.intensity, **style)
        return ax


Spectrum: TypeAlias = Measured | StrPath | tuple[ArrayLike, ArrayLike]
"""A `Measured`, a file, or a pair of energies in eV and intensities."""


def read_spectrum(
    path: StrPath, column: str | int | None = None, *, technique: str | None = None
) -> Measured:
    """One column of a text, CSV, XLSX, XDI or EMSA/MSA file.

    It is chosen by its heading or its number from 1, and is by default the likeliest.
    """
    (measured,) = read_spectra(path, [] if column is None else [column])
    return measured if technique is None else replace(measured, technique=technique)


def read_spectra(path: StrPath, columns: Iterable[str | int] | None = None) -> list[Measured]:
    """All intensity columns of a file, or those with these headings or numbers."""
    names = None if columns is None else [str(column) for column in columns]
    return [build(Measured, one) for one in _native.read_spectra(Path(path).expanduser(), names)]


def as_measured(spectrum: Spectrum) -> Measured:
    if isinstance(spectrum, str | os.PathLike):
        return read_spectrum(spectrum)
    if isinstance(spectrum, Measured):
        curves = np.array(floats(spectrum.energies_ev)), np.array(floats(spectrum.intensity))
        return Measured(*curves, spectrum.technique, spectrum.name)
    energies_ev, intensity = spectrum
    return as_measured(Measured(np.asarray(energies_ev), np.asarray(intensity)))


@dataclass(frozen=True, eq=False)
class Fit:
    """A fit to a normalised measurement. `shift_ev` was added to the predicted energies."""

    edge: str
    shift_ev: float
    broadening_ev: float
    correlation: float
    r_factor: float
    energies_ev: Floats = field(repr=False)
    measured: Floats = field(repr=False)
    fitted: Floats = field(repr=False)

    def plot(self, ax: Any = None) -> Any:
        ax = axes(ax, "Energy (eV)", "Normalised intensity")
        ax.plot(self.energies_ev, self.measured, color="black", label="Measured")
        ax.plot(self.energies_ev, self.fitted, label="Fitted")
        ax.legend()
        return ax


@dataclass(frozen=True, eq=False)
class Overlay(Fit):
    """One molecule's prediction, times `scale` plus `offset`, on a measurement."""

    scale: float
    offset: float


def compare(
    measured: Spectrum,
    molecule: Prediction | Molecules,
    *,
    edge: str | None = None,
    window_ev: Window | None = None,
    shift_ev: float | None = None,
    max_shift_ev: float | None = None,
    broaden_ev: float | None = None,
) -> Overlay:
    """Lay a molecule's prediction over a measurement, fitting shift, width and scale.

    Args:
        edge: By default, the one that rises most.
        window_ev: The measured energies to fit.
        shift_ev: The expected shift of the prediction.
        max_shift_ev: How far the fitted shift may be from that.
        broaden_ev: A fixed extra width, in place of a fitted one.
    """
    fitting = edge, window_ev, shift_ev, max_shift_ev, broaden_ev
    found = _native.compare(as_measured(measured), as_prediction(molecule)._native, fitting)
    return build(Overlay, found)


@dataclass(frozen=True)
class Candidate:
    """A molecule of a library. Its `score` is 1 for the measured shape and 0 for no likeness."""

    record_index: int
    name: str
    formula: str
    score: float
    correlation: float
    shift_ev: float


@dataclass(frozen=True, eq=False)
class Ranking:
    """A library's molecules, best first."""

    edge: str
    candidates: list[Candidate]
    refused: list[RefusedError]


def match(
    measured: Spectrum,
    library: Molecules,
    *,
    edge: str | None = None,
    window_ev: Window | None = None,
    shift_ev: float | None = None,
    max_shift_ev: float | None = None,
    broaden_ev: float | None = None,
    model: Model | StrPath = "default",
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> Ranking:
    """Rank molecules by their likeness to a measurement. The fit's options are `compare`'s."""
    fitting = edge, window_ev, shift_ev, max_shift_ev, broaden_ev
    job = Job("Matching", threads, progress)
    found = _search(measured, library, load(model, device), fitting, False, job)
    return build(Ranking, found, candidates=[build(Candidate, one) for one in found["candidates"]])


@dataclass(frozen=True, eq=False)
class Component:
    """A molecule's fractions of a mixture's absorbing atoms and molecules, and its curve."""

    record_index: int
    name: str
    formula: str
    atom_fraction: float
    mole_fraction: float
    part: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class Mixture(Fit):
    """A fit as a sum of molecules, the largest fraction first."""

    components: list[Component]
    refused: list[RefusedError]


def unmix(
    measured: Spectrum,
    library: Molecules,
    *,
    edge: str | None = None,
    window_ev: Window | None = None,
    shift_ev: float | None = None,
    max_shift_ev: float | None = None,
    broaden_ev: float | None = None,
    model: Model | StrPath = "default",
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> Mixture:
    """Fit a measurement as a mixture of molecules. The fit's options are `compare`'s."""
    fitting = edge, window_ev, shift_ev, max_shift_ev, broaden_ev
    job = Job("Unmixing", threads, progress)
    found = _search(measured, library, load(model, device), fitting, True, job)
    absent = np.zeros_like(found["fitted"])
    components = [
        build(Component, one, part=one["part"] if len(one["part"]) else absent)
        for one in found["components"]
    ]
    return build(Mixture, found, components=components)


def _search(
    measured: Spectrum,
    library: Molecules,
    model: Model,
    fitting: _native._Fitting,
    is_mixture: bool,
    job: Job,
) -> dict[str, Any]:
    sample, predicting = as_measured(measured), (model._native, Request())
    with job:
        found, refusals = _native.rank(sample, read(library), predicting, fitting, is_mixture, job)
    return {**found, "refused": report_refusals(refusals)}


@dataclass(frozen=True, eq=False)
class Tilt:
    """The angle between a molecular axis and a film's normal.

    The resonance's areas follow `intercept + slope cos²θ`. `is_at_limit` means that they vary a
    little more than any tilt explains. `axis` is known if the molecule was.
    """

    tilt_deg: float
    tilt_error_deg: float | None
    order_parameter: float
    is_at_limit: bool
    axis: Floats | None
    axial_fraction: float
    angles_deg: Floats
    areas: Floats
    intercept: float
    slope: float

    def plot(self, ax: Any = None) -> Any:
        ax = axes(ax, "cos² of the angle of incidence", "Area")
        ax.plot(np.cos(np.radians(self.angles_deg)) ** 2, self.areas, "o")
        ax.plot([0, 1], [self.intercept, self.intercept + self.slope])
        return ax


def tilt(
    measured: StrPath | Iterable[Spectrum],
    angles_deg: ArrayLike,
    window_ev: Window,
    *,
    polarisation: float = 1.0,
    normalise: bool = False,
    plane: bool = False,
    molecule: Prediction | Molecules | None = None,
    axis: Direction | None = None,
) -> Tilt:
    """The molecules' tilt in a film, from a resonance's area at several angles of incidence.

    Args:
        measured: A file with a column for each angle, or a spectrum for each.
        angles_deg: Between beam and surface; 90 is normal incidence.
        window_ev: The energies of the resonance.
        polarisation: The beam's degree of linear polarisation.
        normalise: First subtract each spectrum's pre-edge and scale its edge step to 1.
        plane: The resonance is polarised in a plane, rather than along a vector.
        molecule: Take the resonance's polarisation from this molecule's tensor.
        axis: The axis of that molecule whose tilt is wanted. By default, the resonance's own.
    """
    if (plane and molecule is not None) or (axis is not None and molecule is None):
        raise SettingsError("axis needs a molecule, and plane excludes one")
    is_file = isinstance(measured, str | os.PathLike)
    film = {
        "spectra": read_spectra(measured) if is_file else list(map(as_measured, measured)),  # type: ignore[arg-type]
        "angles_deg": floats(angles_deg),
        "window_ev": floats(window_ev),
        "polarisation": float(polarisation),
        "normalise": bool(normalise),
        "plane": bool(plane),
        "molecule": None if molecule is None else as_prediction(molecule)._native,
        "axis": None if axis is None else direction_text(axis),
    }
    found = _native.tilt(film)
    if not found["looks_normalised"]:
        warn("the spectra differ far above the edge, so the tilt is in doubt; try normalise=True")
    return build(Tilt, found)
