"""Everything that may stand for a molecule, on its way to Rust."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native

Molecules: TypeAlias = Any
"""A SMILES, a path, an ASE `Atoms`, an RDKit `Mol`, a `Structure`, a pair of atomic numbers and
positions in ångström, or an iterable of those."""


@dataclass(frozen=True, eq=False)
class Structure:
    """Atoms in space. The rows of `cell_angstrom` repeat where `periodic` is true."""

    numbers: NDArray[np.int64]
    positions_angstrom: NDArray[np.float64]
    name: str = ""
    cell_angstrom: NDArray[np.float64] | None = None
    periodic: tuple[bool, bool, bool] = (True, True, True)


class _Atoms(NamedTuple):
    structure: _native._Structure
    charge: int = 0
    unpaired_electrons: int = 0


class _MolBlock(NamedTuple):
    text: str


class _Unusable(NamedTuple):
    cause: str


Source: TypeAlias = str | Path | _Atoms | _MolBlock | _Unusable
"""A SMILES, a file or one molecule, in a form that pickles without ASE or RDKit."""


def sources(molecules: Molecules) -> tuple[list[Source], bool]:
    """The sources, and whether the argument was one thing rather than a collection."""
    source = _source(molecules)
    if isinstance(source, Path):
        source.stat()
    if source is not None:
        return [source], True
    # A table or a dict would give its keys, of which "C" or "N" pass for molecules.
    is_table = hasattr(molecules, "columns") or isinstance(molecules, dict)
    if is_table or isinstance(molecules, bytes) or not isinstance(molecules, Iterable):
        raise TypeError(_not_a_molecule(molecules))
    found = ((_source(item), item) for item in molecules)
    return [_Unusable(_not_a_molecule(item)) if one is None else one for one, item in found], False


def records(items: Iterable[Source], first_index: int = 0) -> _native.Records:
    queue = _native.Records(first_index)
    for item in items:
        if isinstance(item, str):
            queue.add_smiles(item)
        elif isinstance(item, Path):
            queue.add_file(item)
        elif isinstance(item, _Atoms):
            queue.add_structure(*item)
        elif isinstance(item, _MolBlock):
            queue.add_molblock(item.text)
        else:
            queue.add_unusable(item.cause)
    return queue


def read(molecules: Molecules) -> _native.Records:
    return records(sources(molecules)[0])


def from_plain(plain: _native._Structure) -> Structure:
    name, numbers, positions, cell = plain
    atoms = np.array(numbers), np.array(positions), name
    if cell is None:
        return Structure(*atoms)
    x, y, z = cell[1]
    return Structure(*atoms, np.array(cell[0]), (x, y, z))


def _source(molecule: Any) -> Source | None:
    if isinstance(molecule, str):
        return Path(molecule).expanduser() if _native.is_path(molecule) else molecule
    if isinstance(molecule, os.PathLike):
        return Path(molecule).expanduser()
    if isinstance(molecule, Structure):
        return _from_structure(molecule)
    if hasattr(molecule, "get_atomic_numbers"):
        return _from_ase(molecule)
    chem = sys.modules.get("rdkit.Chem")
    if chem and isinstance(molecule, chem.Mol):
        return _from_rdkit(molecule, chem)
    if isinstance(molecule, tuple | list) and len(molecule) == 2 and _is_numeric(molecule[0]):
        return _from_structure(Structure(*molecule))
    return None


def _is_numeric(values: object) -> bool:
    if isinstance(values, list | tuple):
        return bool(values) and isinstance(values[0], int | float | np.number)
    return isinstance(values, np.ndarray) and values.dtype.kind in "iuf"


def _from_structure(structure: Structure, charge: int = 0, unpaired: int = 0) -> Source:
    try:
        numbers = np.asarray(structure.numbers, float)
        positions = np.asarray(structure.positions_angstrom, float)
        cell = None
        if structure.cell_angstrom is not None and any(structure.periodic):
            vectors = np.asarray(structure.cell_angstrom, float).reshape(3, 3)
            cell = vectors.tolist(), np.broadcast_to(structure.periodic, 3).astype(bool).tolist()
    except (TypeError, ValueError) as error:
        return _Unusable(f"the atomic numbers, positions or cell are not arrays: {error}")
    if numbers.ndim != 1 or positions.shape != (len(numbers), 3):
        return _Unusable(f"{numbers.size} atomic numbers have positions of shape {positions.shape}")
    if not np.array_equal(numbers, numbers.clip(0, 255).round()):
        return _Unusable("the atomic numbers are not those of elements")
    plain = structure.name, numbers.astype(int).tolist(), positions.tolist(), cell
    return _Atoms(plain, charge, unpaired)


def _from_ase(atoms: Any) -> Source:
    info = atoms.info
    name = str(info.get("name", ""))
    structure = Structure(atoms.numbers, atoms.positions, name, atoms.cell, tuple(atoms.pbc))
    try:
        charge = round(float(info.get("charge", atoms.get_initial_charges().sum())))
        moment = np.linalg.norm(atoms.get_initial_magnetic_moments().sum(axis=0))
        # `spin` is 2S to some programs and 2S + 1 to others. The electron count settles `spin=1`.
        multiplicity = round(float(info.get("multiplicity", info.get("spin", moment + 1))))
    except (TypeError, ValueError, OverflowError):
        return _Unusable("its charge or spin is not a number")
    return _from_structure(
        structure, max(-999, min(charge, 999)), max(0, min(multiplicity - 1, 999))
    )


def _from_rdkit(molecule: Any, chem: Any) -> Source:
    """A connection table keeps the order of the atoms, which a SMILES would not."""
    try:
        title, rest = chem.MolToV3KMolBlock(molecule).split("\n", 1)
        return _MolBlock(f"{title or chem.MolToSmiles(molecule)}\n{rest}")
    except (RuntimeError, ValueError) as error:
        return _Unusable(f"RDKit cannot write this molecule: {error}")


def _not_a_molecule(item: object) -> str:
    return (
        "expected a SMILES, a path, an ASE Atoms, an RDKit Mol, or numbers and positions, "
        f"not {type(item).__name__}"
    )
