"""Remake the synthetic-* files and the conformers beside this script.

The "measurements" are corehole's own predictions with a shift, a background and noise. They show
how the commands work, and say nothing about accuracy. Needs corehole on the path, NumPy and RDKit.
"""

import json
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

Array = NDArray[np.float64]

FOLDER = Path(__file__).parent
ENERGIES_EV = np.concatenate(
    [np.arange(272, 283, 0.5), np.arange(283, 294, 0.1), np.arange(294, 331, 0.5)]
)
SHIFT_EV = 0.2
CONTINUUM_PER_EV = 0.008
RNG = np.random.default_rng(0)


def diagonal(smiles: str) -> tuple[Array, Array]:
    """The energies, and one carbon atom's mean absorption along the first peak's axes, rising."""
    command = ["corehole", "predict", "--smiles", smiles, "--edge", "C", "--format", "json"]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    energies_ev = np.array(result["energies_ev"])
    tensor = np.mean([site["tensor"] for site in result["sites"]], axis=0)[
        [[0, 3, 4], [3, 1, 5], [4, 5, 2]]
    ]
    axes = np.linalg.eigh(tensor[:, :, energies_ev < 287].sum(axis=2)).eigenvectors
    return energies_ev, np.einsum("ia,ijE,ja->aE", axes, tensor, axes)


def measure(energies_ev: Array, strength: Array) -> Array:
    """Shifted, continued by a flat continuum, scaled to an edge step of 1, and noisy."""
    near_edge = np.interp(ENERGIES_EV - SHIFT_EV, energies_ev, strength) / CONTINUUM_PER_EV
    fade = np.clip((ENERGIES_EV - 303) / 7, 0, 1)
    return near_edge * (1 - fade) + fade + RNG.normal(0, 0.015, len(ENERGIES_EV))


def powder(smiles: str) -> Array:
    energies_ev, strengths = diagonal(smiles)
    return measure(energies_ev, strengths.mean(axis=0))


def angle_series(tilt_deg: float, polarisation: float, angles_deg: list[int]) -> list[Array]:
    energies_ev, (first, second, axial) = diagonal("c1ccccc1")
    along = np.cos(np.radians(tilt_deg)) ** 2
    normal = axial * along + (first + second) / 2 * (1 - along)
    in_plane = (first + second + axial - normal) / 2
    weights = polarisation * np.cos(np.radians(angles_deg)) ** 2
    return [measure(energies_ev, in_plane + weight * (normal - in_plane)) for weight in weights]


def save(name: str, header: str, columns: list[Array], separator: str) -> None:
    formats = ["%.1f"] + ["%.4f"] * len(columns)
    np.savetxt(
        FOLDER / name,
        np.column_stack([ENERGIES_EV, *columns]),
        formats,
        separator,
        header=header,
        comments="",
    )


def save_conformers() -> None:
    glycine = Chem.AddHs(Chem.MolFromSmiles("NCC(=O)O"))
    rdDistGeom.EmbedMultipleConfs(glycine, 50, randomSeed=1)
    minima = rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(glycine, maxIters=2000)
    distinct = sorted({round(energy, 2): index for index, (_, energy) in enumerate(minima)}.items())
    with (FOLDER / "glycine-conformers.xyz").open("w") as out:
        for energy, index in distinct[:4]:
            lines = Chem.MolToXYZBlock(glycine, index).splitlines()
            lines[1] = (
                f'name=glycine energy={energy - distinct[0][0]:.2f} method="MMFF94, kcal/mol"'
            )
            print(*lines, sep="\n", file=out)


if __name__ == "__main__":
    save(
        "synthetic-unknown.csv",
        "# Synthetic, not measured: acetophenone\nenergy_ev,intensity",
        [0.4 * powder("CC(=O)c1ccccc1") + 0.9 - 0.002 * ENERGIES_EV],
        ",",
    )
    save(
        "synthetic-mixture.xdi",
        "# XDI/1.0\n# Column.1: energy eV\n# Column.2: normtrans\n# Element.symbol: C\n# Element.edge: K\n# ///\n"
        "# Synthetic, not measured: benzene and acetone in equal fractions of carbon\n#---\n# energy normtrans",
        [(powder("c1ccccc1") + powder("CC(C)=O")) / 2],
        " ",
    )
    save(
        "synthetic-angles.txt",
        "# Synthetic, not measured: benzene tilted by 30 degrees, P = 0.9\nenergy_ev\tI_20\tI_40\tI_55\tI_70\tI_90",
        angle_series(30, 0.9, [20, 40, 55, 70, 90]),
        "\t",
    )
    save_conformers()
