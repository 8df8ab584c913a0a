"""From any input to labelled shards, twenty records to each."""

from __future__ import annotations

import hashlib
import re
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import _native
from .._arguments import StrPath
from .._job import Job, Progress
from .._molecules import Molecules, Source, sources
from .._partition import Partition, partitions
from ..errors import DataError, RefusedError, report_refusals
from . import _shards
from ._core_hole import ABSORBERS, NotConvergedError, compute_sites

SHARD_SIZE = 20
# The three-centre integrals of 30 atoms besides hydrogen take about 8 GB, and grow as the cube.
MOST_HEAVY_ATOMS = 30
SPLITS = ("train",) * 8 + ("valid", "test")


@dataclass(frozen=True)
class Shard:
    """The records of one shard, and its .xyz file."""

    partition: Partition
    path: Path

    def is_done(self) -> bool:
        """Raises `DataError` if the file says that it was computed from other records."""
        if not self.path.exists():
            return False
        found = re.search(rb' batch="(\w+)"$', self.path.read_bytes(), re.MULTILINE)
        if found and found[1].decode() != self.partition.fingerprint:
            cause = "holds other molecules than this input gives it"
            raise DataError(f"{self.path} {cause}; label new molecules under a new name")
        return True


@dataclass(frozen=True, eq=False)
class Labelled:
    """The .xyz files of the shards that exist, and what this call refused."""

    paths: list[Path]
    refused: list[RefusedError]


def label(
    molecules: Molecules,
    folder: StrPath,
    *,
    name: str | None = None,
    shard: str | None = None,
    progress: Progress = None,
) -> Labelled:
    """Compute the K-edge transitions of every C, N and O atom, as shards to train on.

    Shards that exist are skipped, so the same call resumes a stopped run.

    Args:
        molecules: Anything that `corehole.predict` takes. A record keeps its `split` field, and
            without one gets a split by a hash of its canonical SMILES.
        name: The start of the shards' names. By default the input file's, or a digest of a list.
        shard: `"I/N"` labels only every Nth shard, for job I of an array.
        progress: As for `corehole.predict`, but it counts shards.
    """
    shards = plan(sources(molecules)[0], Path(folder).expanduser(), name, shard)
    missing, refusals = [one for one in shards if not one.is_done()], []
    with Job("Shards", progress=progress) as job:
        for done, one in enumerate(missing):
            job.report(done, len(missing))
            refusals += label_shard(one.partition, one.path)
    return Labelled([one.path for one in shards if one.path.exists()], report_refusals(refusals))


def plan(
    items: list[Source], folder: Path, name: str | None = None, shard: str | None = None
) -> list[Shard]:
    parts = list(partitions(items, SHARD_SIZE))
    if name is None and len(items) == 1 and isinstance(items[0], Path):
        name = items[0].name.split(".")[0]
    digest = hashlib.sha256("".join(part.fingerprint for part in parts).encode()).hexdigest()
    shards = [
        Shard(part, folder / f"{name or digest[:8]}-{part.first_index:05d}.xyz")
        for index, part in enumerate(parts)
        if shard is None or _native.shard_contains(shard, index)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    return shards


def label_shard(partition: Partition, path: Path) -> list[tuple[str, int, str]]:
    """Writes the shard, unless every record is refused, and returns the refusals."""
    symbols, job = list(_shards.SYMBOLS.values()), Job("", threads=1, progress=False)
    prepared, refusals = _native.prepare_for_labelling(partition.records(), symbols, job)
    if path.exists():
        return refusals
    done = []
    for index, (name, numbers, positions, cell), identity, pairs in prepared:
        info = {"name": name, **dict(pairs)}
        info.setdefault("split", split_of(identity))
        molecule = _shards.Molecule(info, numbers, np.array(positions))
        started = time.process_time()
        try:
            molecule.sites = _sites(molecule, is_periodic=cell is not None)
        except (RefusedError, NotConvergedError) as error:
            refusals.append((f"record {index + 1} ({name or identity}): {error}", index, name))
            continue
        info["dft_seconds"] = f"{time.process_time() - started:.2f}"
        info["batch"] = partition.fingerprint
        done.append(molecule)
    if done:
        _shards.write(path, done)
    return sorted(refusals, key=lambda refusal: refusal[1])


def split_of(canonical_smiles: str) -> str:
    """Conformers and stereoisomers share the SMILES, and so stay in one split."""
    digest = hashlib.sha256(canonical_smiles.encode()).hexdigest()
    return SPLITS[int(digest, 16) % len(SPLITS)]


def _sites(molecule: _shards.Molecule, is_periodic: bool) -> list[_shards.Site]:
    heavy_atoms = sum(number > 1 for number in molecule.numbers)
    if is_periodic:
        raise RefusedError("the labeller takes no periodic structure")
    if heavy_atoms > MOST_HEAVY_ATOMS:
        limit = f"the labeller's limit is {MOST_HEAVY_ATOMS}"
        raise RefusedError(f"it has {heavy_atoms} atoms besides hydrogen, and {limit}")
    if not set(molecule.numbers) & set(ABSORBERS):
        raise RefusedError("it has no C, N or O atom")
    sites = compute_sites(molecule.numbers, molecule.positions)
    if not sites:
        raise NotConvergedError("no core-hole state converged")
    return [_shards.compact(site) for site in sites]
