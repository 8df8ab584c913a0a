"""Spectra from structures."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ._arguments import Directions, Request, StrPath
from ._job import Job, Progress
from ._model import Model, load
from ._molecules import Molecules, Structure, records, sources
from ._results import Prediction, Predictions
from .errors import RefusedError, SettingsError, UnfamiliarWarning, report_refusals, warn


def predict(
    molecules: Molecules,
    positions_angstrom: ArrayLike | None = None,
    *,
    edges: Iterable[str] = (),
    directions: Directions = (),
    atom_indices: Iterable[int] | None = None,
    broaden_ev: float | None = None,
    model: Model | StrPath = "default",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> Any:
    """Predict K-edge spectra and 1s binding energies, atom by atom.

    One molecule, or a file that holds one, gives a `Prediction` or raises `RefusedError`. A list,
    or a file that holds several, gives `Predictions`.

    Args:
        molecules: A SMILES, a path, an ASE `Atoms`, an RDKit `Mol`, a pair of atomic numbers and
            positions, or a list of those. With `positions_angstrom`, the atomic numbers.
        edges: Such as `"C"` or `["N", "O"]`. By default, all that the molecule and model have.
        directions: Polarisations: `"x"`, `"y"`, `"z"`, a vector, or a list of those.
        atom_indices: Only these atoms absorb, counted from 0.
        broaden_ev: The full width at half maximum of a further Gaussian.
        model: A `Model`, or the path of one.
        seed: Of the 3D structures that are built from SMILES and drawings.
        threads: By default, all cores.
        device: `"cpu"`, or `"gpu"` in a package that was built for it.
        progress: Whether to show it, which by default terminals and notebooks do; or a function
            of the records done and their total, if known.
    """
    if positions_angstrom is not None:
        molecules = Structure(molecules, positions_angstrom)  # type: ignore[arg-type]
    request = Request(edges, directions, atom_indices, broaden_ev, seed)
    items, is_single = sources(molecules)
    with Job("Predicting", threads, progress) as job:
        outcome = load(model, device)._native.predict(records(items), request, job)
    (answers, n_unfamiliar), refusals, notes = outcome
    entries = [answer and Prediction(answer, request.atom_indices) for answer in answers]
    for note in sorted(notes):
        warn(note)
    if n_unfamiliar:
        which = f"{n_unfamiliar} of {len(entries)} molecules have" if entries[1:] else "there are"
        warn(f"{which} sites unlike the training data; see expected_errors", UnfamiliarWarning)
    if not is_single or len(entries) != 1:
        return Predictions(entries, report_refusals(refusals))
    if refusals:
        message, record_index, name = refusals[0]
        message = message.removeprefix("record_index 0: ")
        message = message.replace(f"record_index 0 ({name:.60})", f"{name:.60}")
        raise RefusedError(message, record_index, name)
    return entries[0]


def predict_to_file(
    molecules: Molecules,
    path: StrPath,
    *,
    edges: Iterable[str] = (),
    directions: Directions = (),
    atom_indices: Iterable[int] | None = None,
    broaden_ev: float | None = None,
    model: Model | StrPath = "default",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> list[RefusedError]:
    """As `predict`, but into .npz, .csv, .jsonl or .txt, in memory that does not grow.

    Returns the refusals. If every record is refused the first is raised, and no file is written.
    """
    request, items = (
        Request(edges, directions, atom_indices, broaden_ev, seed),
        sources(molecules)[0],
    )
    target = Path(path).expanduser()
    files = (item for item in items if isinstance(item, Path) and item.exists())
    if target.exists() and any(map(target.samefile, files)):
        raise SettingsError(f"{path} is an input; name another file")
    with Job("Predicting", threads, progress) as job:
        native = load(model, device)._native
        written, refusals, notes = native.predict_to_file(
            records(items), request, target, False, job
        )
    if refusals and not written:
        raise RefusedError(*refusals[0])
    for note in sorted(notes):
        warn(note)
    return report_refusals(refusals)


def as_prediction(molecule: Prediction | Molecules) -> Prediction:
    """A prediction as it is, or the default model's for one molecule."""
    prediction = molecule if isinstance(molecule, Prediction) else predict(molecule)
    if not isinstance(prediction, Prediction):
        raise SettingsError(f"expected one molecule, not {len(prediction)}")
    return prediction
