"""Prediction and labelling on a Dask cluster."""

from __future__ import annotations

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._arguments import Directions, Request, StrPath, count
from ._job import Job, Progress
from ._model import Model, load
from ._molecules import Molecules, sources
from ._partition import Partition, partitions, write_whole
from .errors import DataError, RefusedError, SettingsError, report_refusals

FORMAT_VERSION = 1
FORMATS = ("npz", "csv", "jsonl")
SCRATCH = ".scratch"

Refusals = list[tuple[str, int, str]]


@dataclass(frozen=True, eq=False)
class Spread:
    """The output files in input order, and how many partitions this call had to compute."""

    paths: list[Path]
    computed: int
    refused: list[RefusedError]


def spread(
    client: Any,
    molecules: Molecules,
    folder: StrPath,
    *,
    task: str = "predict",
    partition_size: int = 1000,
    format: str = "npz",
    edges: Iterable[str] = (),
    directions: Directions = (),
    atom_indices: Iterable[int] | None = None,
    broaden_ev: float | None = None,
    model: Model | StrPath = "default",
    seed: int = 0,
    device: str = "cpu",
    progress: Progress = None,
) -> Spread:
    """Predict or label on a `distributed.Client`, with one output for each partition.

    A rerun computes only the partitions that are missing. The workers must see `folder` and the
    input files under the same paths as the caller. Each task takes one thread.

    Args:
        task: `"predict"`, or `"label"` for DFT, which writes the shards of `corehole.dft.label`.
        partition_size: Records in each file of predictions.
        format: Of those files: `"npz"`, `"csv"` or `"jsonl"`. The other options are `predict`'s.
    """
    items, output = sources(molecules)[0], Path(folder).expanduser().absolute()
    job = Job("Partitions", progress=progress)
    if task == "label":
        from .dft._label import label_shard, plan

        shards = plan(items, output)
        missing = [(shard.partition, shard.path) for shard in shards if not shard.is_done()]
        refusals = _run(client, label_shard, missing, job)
        paths = [shard.path for shard in shards if shard.path.exists()]
        return Spread(paths, len(missing), report_refusals(refusals))
    if task != "predict":
        raise SettingsError(f"{task!r} is no task; choose from predict, label")
    if format not in FORMATS:
        raise SettingsError(f"{format!r} is no format; choose from {', '.join(FORMATS)}")
    if not count("partition_size", partition_size):
        raise SettingsError("partition_size must be at least 1")
    request, loaded = Request(edges, directions, atom_indices, broaden_ev, seed), load(model)
    loaded._native.check(request)
    parts = list(partitions(items, partition_size))
    description = {
        "version": FORMAT_VERSION,
        "input": [part.fingerprint for part in parts],
        "format": format,
        "model": hashlib.sha256(loaded._native.to_bytes()).hexdigest(),
        **vars(request),
    }
    _claim(output, description)
    paths = [output / f"part-{index:05d}.{format}" for index in range(len(parts))]
    missing = [(part, path) for part, path in zip(parts, paths, strict=True) if not path.exists()]
    if missing:
        (output / SCRATCH).mkdir(exist_ok=True)
        # Unlike scattered data, the result of a task survives the loss of its worker.
        shared = client.submit(load, loaded, pure=False)
        calls = [(*pair, shared, request, device) for pair in missing]
        _run(client, _predict_partition, calls, job)
    shutil.rmtree(output / SCRATCH, ignore_errors=True)
    lists = filter(Path.exists, map(_refusals_path, paths))
    refusals = [refusal for path in lists for refusal in json.loads(path.read_text())]
    return Spread(paths, len(missing), report_refusals(refusals))


def _claim(folder: Path, description: dict[str, Any]) -> None:
    """Results of another input, model or request must not pass for this job's."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "job.json"
    if any(folder.glob("*part-*")):
        earlier = json.loads(path.read_text()) if path.exists() else {}
        if differing := [key for key, value in description.items() if earlier.get(key) != value]:
            cause = f"{folder} holds the results of another job, which differs in its"
            raise DataError(f"{cause} {', '.join(differing)}; name another folder")
    else:
        write_whole(path, json.dumps(description).encode())


def _run(client: Any, task: Callable[..., Refusals], calls: list[Any], job: Job) -> Refusals:
    from distributed import as_completed

    futures = [
        client.submit(task, *arguments, pure=False, priority=-order)
        for order, arguments in enumerate(calls)
    ]
    refusals: Refusals = []
    failures = []
    try:
        with job:
            for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
                # One failure must not stop the other partitions.
                try:
                    refusals += future.result()
                except Exception as failure:
                    failures.append(failure)
                job.report(done, len(futures))
    finally:
        client.cancel(futures)
    if failures:
        raise failures[0]
    return sorted(refusals, key=lambda refusal: refusal[1])


def _predict_partition(
    part: Partition, path: Path, model: Model, request: Request, device: str
) -> Refusals:
    # Dask runs a finished task again if the worker that held its result has died.
    if path.exists():
        return []
    scratch = path.parent / SCRATCH / f"{uuid.uuid4().hex}{path.suffix}"
    job = Job("", threads=1, progress=False)
    native = load(model, device)._native
    refusals = native.predict_to_file(part.records(), request, scratch, True, job)[1]
    if refusals:
        write_whole(_refusals_path(path), json.dumps(refusals).encode())
    scratch.replace(path)
    return []


def _refusals_path(path: Path) -> Path:
    return path.with_name(f"refused-{path.stem}.json")
