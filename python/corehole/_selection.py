"""Diverse picks, splits and molecular properties."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Floats, StrPath, count, floats
from ._job import Job, Progress
from ._model import Model, load
from ._molecules import Molecules, read
from .errors import RefusedError, SettingsError, report_refusals

DEFAULT_MODELS = {"gnn": "default-properties", "spectral": "default"}


@dataclass(frozen=True, eq=False)
class Selection:
    """The picks, best first. `diversity` has each measure for them and for random picks."""

    record_indices: NDArray[np.int64]
    gains: Floats
    smiles: list[str]  # canonical; empty for vectors
    diversity: dict[str, tuple[float, float]]
    refused: list[RefusedError]


def select(
    pool: Molecules | Floats,
    k: int,
    *,
    method: str = "logdet",
    descriptor: str | None = None,
    against: Molecules | Floats | None = None,
    model: Model | StrPath | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> Selection:
    """Pick `k` diverse molecules, or `k` diverse rows of a matrix, which is used as it is.

    Args:
        method: `"logdet"`, `"maxmin"`, `"maxsum"`, `"wg"` or `"random"`.
        descriptor: `"gnn"` (the default), `"ecfp"`, `"maccs"` or `"spectral"`.
        against: Continue from these molecules or rows, which you already have.
        model: The model behind the gnn or the spectral descriptor.
        seed: Of random picks.
    """
    picking = method, count("k", k), count("the seed", seed)
    vectors, held = _matrix(pool), _matrix(against)
    if against is not None and (vectors is None) != (held is None):
        raise SettingsError("the pool and against must both be molecules, or both be vectors")
    with Job("Selecting", threads, progress) as job:
        if vectors is None:
            descriptor = descriptor or ("ecfp" if method == "random" and model is None else "gnn")
            model = DEFAULT_MODELS.get(descriptor) if model is None else model
            native = None if model is None else load(model, device)._native
            known = read([] if against is None else against)
            outcome = _native.select_molecules(read(pool), known, picking, descriptor, native, job)
        elif descriptor is None and model is None:
            outcome = _native.select_vectors(vectors, held, picking, job)
        else:
            raise SettingsError("vectors are used as they are; give no descriptor or model")
    (picks, measures), refusals = outcome
    return Selection(
        np.array([index for index, _, _ in picks], np.int64),
        np.array([gain for _, gain, _ in picks]),
        [smiles for _, _, smiles in picks if smiles is not None],
        {name: (picked, random) for name, picked, random in measures},
        report_refusals(refusals),
    )


def _matrix(pool: object) -> NDArray[np.float32] | None:
    if isinstance(pool, str | Path) and Path(pool).suffix.lower() == ".npy":
        pool = np.load(pool)
    if not isinstance(pool, np.ndarray) or pool.dtype.kind not in "biuf":
        return None
    if pool.ndim != 2:
        raise SettingsError(f"vectors must be the rows of a matrix, not of shape {pool.shape}")
    return np.ascontiguousarray(pool, np.float32)


@dataclass(frozen=True, eq=False)
class Split:
    """Each record's Bemis-Murcko scaffold and part. A refused record's part is empty."""

    scaffolds: list[str] = field(repr=False)
    parts: NDArray[np.str_]  # "train", "valid" or "test"
    refused: list[RefusedError]

    @property
    def train(self) -> NDArray[np.intp]:
        """The indices of the records in this part."""
        return np.flatnonzero(self.parts == "train")

    @property
    def valid(self) -> NDArray[np.intp]:
        """The indices of the records in this part."""
        return np.flatnonzero(self.parts == "valid")

    @property
    def test(self) -> NDArray[np.intp]:
        """The indices of the records in this part."""
        return np.flatnonzero(self.parts == "test")


def split(
    molecules: Molecules,
    *,
    by: str = "scaffold",
    fractions: Sequence[float] = (0.8, 0.1, 0.1),
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Split:
    """Split molecules into training, validation and test parts, by `"scaffold"` or `"random"`."""
    shares = floats(fractions)
    if len(shares) != 3:
        raise SettingsError("give three fractions, as in (0.8, 0.1, 0.1)")
    with Job("Splitting", threads, progress) as job:
        rows, refusals = _native.split(read(molecules), by, shares, count("the seed", seed), job)
    total = len(rows) + len(refusals)
    scaffolds, parts = [""] * total, np.full(total, "", "U5")
    for index, scaffold, part in rows:
        scaffolds[index], parts[index] = scaffold, part
    return Split(scaffolds, parts, report_refusals(refusals))


@dataclass(frozen=True, eq=False)
class Properties:
    """A row for each record, which is NaN where `refused` has the reason.

    A molecule outside the model's chemistry has a descriptor but no values.
    """

    names: list[str]
    values: Floats  # (records, properties)
    descriptors: Floats = field(repr=False)  # (records, width)
    refused: list[RefusedError]

    def __getitem__(self, name: str) -> Floats:
        return dict(zip(self.names, self.values.T, strict=True))[name]

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.values, columns=self.names).rename_axis("record_index")


def properties(
    molecules: Molecules,
    *,
    model: Model | StrPath = "default-properties",
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> Properties:
    """Attentive FP's properties, which by default are QM9's 12, and its descriptors."""
    loaded = load(model, device)
    with Job("Predicting", threads, progress) as job:
        values, descriptors, refusals = _native.properties(loaded._native, read(molecules), job)
    names = [target["name"] for target in loaded.card["outputs"]["properties"]["targets"]]
    return Properties(names, values, descriptors, report_refusals(refusals))
