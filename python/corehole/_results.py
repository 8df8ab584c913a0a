"""Predicted spectra, and their views for matplotlib, notebooks, pandas and HyperSpy."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Direction, Floats, StrPath, Window, axes, build, direction_text
from ._molecules import Structure, from_plain
from .errors import RefusedError, SettingsError

ENERGY_LABEL = "Photon energy (eV)"
STRENGTH_LABEL = "Oscillator strength (1/eV)"
MOST_LABELLED_SITES = 10
SITE_COLUMNS = "record_index name formula edge atom_index label binding_energy_ev expected_error"


@dataclass(frozen=True, eq=False)
class Peak:
    """A peak or a shoulder. `shares` maps each group of equivalent atoms to its part of the area.

    `direction` absorbs most, and `fractions` are the tensor's eigenvalues over their sum.
    """

    energy_ev: float
    height: float
    is_shoulder: bool
    window_ev: Floats
    shares: dict[tuple[int, ...], float]
    direction: Floats | None
    fractions: Floats | None


@dataclass(frozen=True, eq=False, repr=False)
class EdgeSpectra:
    """One edge of one molecule, in oscillator strength per eV.

    An ISD-PaiNN model gives no `tensors`, `binding_energies_ev` or `expected_errors`.
    """

    _native: _native.Prediction
    edge: str
    energies_ev: Floats  # (bins,)
    spectrum: Floats  # (bins,), averaged over orientations and summed over sites
    directions: Floats  # (directions, 3), those that were asked for
    polarised: Floats  # (directions, bins)
    atom_indices: NDArray[np.int64]  # (sites,), from 0
    site_spectra: Floats  # (sites, bins)
    site_polarised: Floats  # (sites, directions, bins)
    binding_energies_ev: Floats | None = None  # (sites,)
    tensors: Floats | None = None  # (sites, 6, bins): xx yy zz xy xz yz
    expected_errors: Floats | None = None  # (sites,), of the tensor, relative

    @property
    def labels(self) -> list[str]:
        """Such as `C3`, which counts atoms from 1."""
        return [f"{self.edge}{index + 1}" for index in self.atom_indices]

    def along(self, direction: Direction) -> Floats:
        """The spectrum for any polarisation. `"pi"` is the direction of the first peak."""
        return self._native.along(self.edge, direction_text(direction))

    def peaks(self, windows_ev: Iterable[Window] = ()) -> list[Peak]:
        """The main peaks, or one for each window, with the atoms that cause them."""
        peaks = []
        for peak in self._native.peaks(self.edge, list(windows_ev)):
            shares = {tuple(group["atom_indices"]): group["share"] for group in peak["shares"]}
            found = peak["polarisation"] or {}
            direction, fractions = found.get("strongest"), found.get("fractions")
            peaks.append(build(Peak, peak, shares=shares, direction=direction, fractions=fractions))
        return peaks

    def plot(self, ax: Any = None, *, sites: bool = False, **style: Any) -> Any:
        """Draw the total, the polarisations and, if asked, the sites with their expected errors.

        Returns the axes.
        """
        ax = axes(ax, ENERGY_LABEL, STRENGTH_LABEL)
        # To matplotlib, text between dollar signs is a formula.
        name = (self._native.name() or self._native.formula()).replace("$", r"\$")
        ax.plot(self.energies_ev, self.spectrum, **{"label": name, **style})
        for title, curve in zip(self._direction_titles(), self.polarised, strict=True):
            ax.plot(self.energies_ev, curve, "--", label=title)
        if sites:
            is_few = len(self.site_spectra) <= MOST_LABELLED_SITES
            labels = self.labels
            if self.expected_errors is not None:
                pairs = zip(labels, self.expected_errors, strict=True)
                labels = [f"{label} (± {100 * error:.0f} %)" for label, error in pairs]
            for label, curve in zip(labels, self.site_spectra, strict=True):
                ax.plot(self.energies_ev, curve, linewidth=0.8, label=label if is_few else None)
        ax.legend()
        return ax

    def to_pandas(self) -> Any:
        """A table with a row for each energy: `total`, each polarisation and each site."""
        import pandas

        return pandas.DataFrame(
            np.vstack([self.spectrum, self.polarised, self.site_spectra]).T,
            index=pandas.Index(self.energies_ev, name="energy_ev"),
            columns=["total", *self._direction_titles(), *self.labels],
        )

    def to_hyperspy(self, *, sites: bool = False) -> Any:
        """A calibrated `Signal1D` of the total, or of the sites along a navigation axis."""
        from hyperspy.signals import Signal1D

        signal = Signal1D((self.site_spectra if sites else self.spectrum).copy())
        energy = signal.axes_manager.signal_axes[0]
        energy.name, energy.units, energy.offset = "Energy", "eV", self.energies_ev[0]
        energy.scale = self.energies_ev[1] - self.energies_ev[0]
        if sites:
            signal.axes_manager.navigation_axes[0].name = "Site"
        name = self._native.name() or self._native.formula()
        signal.metadata.set_item("General.title", f"{name}, {self.edge} K edge")
        signal.metadata.set_item("Signal.quantity", STRENGTH_LABEL)
        return signal

    def _direction_titles(self) -> list[str]:
        return ["along {:.3g},{:.3g},{:.3g}".format(*vector) for vector in self.directions]

    def __repr__(self) -> str:
        return f"<{self.edge} K edge of {self._native.formula()}, {len(self.atom_indices)} sites>"


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """The spectra of one molecule. `prediction["C"]` is an edge, and `print` shows a table."""

    _native: _native.Prediction
    _atom_indices: list[int] | None = None

    @property
    def record_index(self) -> int:
        """Its place in the input, from 0."""
        return self._native.record_index()

    @property
    def name(self) -> str:
        return self._native.name()

    @property
    def formula(self) -> str:
        return self._native.formula()

    @property
    def geometry(self) -> str:
        """`"given"`, `"hydrogens added"` or `"built"`."""
        return self._native.geometry()

    @property
    def structure(self) -> Structure:
        """The atoms as the model saw them. Atom indices and directions refer to these."""
        return from_plain(self._native.structure())

    @property
    def unfamiliar_sites(self) -> list[str]:
        """The labels of the sites that are unlike the model's training data."""
        return self._native.unfamiliar_sites()

    @cached_property
    def edges(self) -> dict[str, EdgeSpectra]:
        """Each edge by its element's symbol, from carbon up."""
        native = self._native
        return {edge: EdgeSpectra(native, edge, **native.arrays(edge)) for edge in native.edges()}

    def __getitem__(self, edge: str) -> EdgeSpectra:
        return self.edges[edge]

    def __iter__(self) -> Iterator[str]:
        return iter(self._native.edges())

    def plot(self, ax: Any = None, *, edge: str | None = None, **options: Any) -> Any:
        """Draw the given edge, or the lowest, on `ax`. With neither, draw a panel for each edge."""
        if ax is not None or edge is not None or len(self.edges) == 1:
            return self._chosen(edge).plot(ax, **options)
        from matplotlib import pyplot

        count = len(self.edges)
        panels = pyplot.subplots(1, count, figsize=(4.5 * count, 3.5), layout="constrained")[1]
        for panel, spectra in zip(panels, self.edges.values(), strict=True):
            spectra.plot(panel, **options).set_title(f"{spectra.edge} K edge")
        return panels

    def to_pandas(self) -> Any:
        """A table with a row for each site. An edge's `to_pandas` has the curves."""
        return Predictions([self]).to_pandas()

    def to_hyperspy(self, edge: str | None = None, *, sites: bool = False) -> Any:
        """The given edge, or the lowest, as a `Signal1D`."""
        return self._chosen(edge).to_hyperspy(sites=sites)

    def save(self, path: StrPath) -> None:
        """Write .npz, .csv, .jsonl or .txt, or a figure as .svg, .png or .html."""
        if Path(path).suffix.lower() in (".svg", ".png", ".html"):
            self._native.save_figure(path)
        else:
            _native.save([self._native], path)

    def _chosen(self, edge: str | None) -> EdgeSpectra:
        return self[edge or self._native.edges()[0]]

    def __reduce__(self) -> tuple[Any, ...]:
        return Prediction, (self._native, self._atom_indices)

    def __repr__(self) -> str:
        edges = ", ".join(self._native.edges())
        return f"<Prediction {self.name!r}, {self.formula}, edges {edges}>"

    def __str__(self) -> str:
        return self._native.table().rstrip()

    def _repr_html_(self) -> str:
        report = html.escape(self._native.figure("report.html").decode())
        style = "width: 100%; height: 640px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{report}"></iframe>'


class Predictions(list[Prediction | None]):
    """One entry for each record, in input order, with `None` where `refused` has the reason."""

    def __init__(
        self, entries: Iterable[Prediction | None] = (), refused: Iterable[RefusedError] = ()
    ) -> None:
        super().__init__(entries)
        self.refused = list(refused)

    @property
    def answered(self) -> list[Prediction]:
        """The entries that are not `None`."""
        return [entry for entry in self if entry is not None]

    def spectra(self, edge: str) -> tuple[Floats, Floats]:
        """An edge's energies, and a row for each record.

        The row is NaN for a refused record, and zero for a molecule without that element.
        """
        having = [(row, one._native) for row, one in enumerate(self) if one and edge in one]
        if not having:
            raise SettingsError(f"no prediction has the {edge} edge")
        energies_ev = having[0][1].arrays(edge)["energies_ev"]
        matrix = np.zeros((len(self), len(energies_ev)), np.float32)
        matrix[[entry is None for entry in self]] = np.nan
        for row, native in having:
            matrix[row] = native.spectrum(edge)
        return energies_ev, matrix

    def plot(self, ax: Any = None, *, edge: str = "C", **options: Any) -> Any:
        """Draw one edge of every molecule that has it. Returns the axes."""
        for prediction in self.answered:
            if edge in prediction:
                ax = prediction[edge].plot(ax, **options)
        return ax

    def to_pandas(self) -> Any:
        """A table with a row for each site."""
        import pandas

        rows = [row for prediction in self.answered for row in prediction._native.sites()]
        table = pandas.DataFrame(rows, columns=SITE_COLUMNS.split())
        return table.astype({"binding_energy_ev": float, "expected_error": float})

    def save(self, path: StrPath) -> None:
        """Write .npz, .csv, .jsonl or .txt, as the command does."""
        if self.refused and not self.answered:
            raise self.refused[0]
        _native.save([prediction._native for prediction in self.answered], path)

    def __repr__(self) -> str:
        return f"<{len(self.answered)} predictions, {len(self.refused)} refused>"
