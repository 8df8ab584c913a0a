"""Training and scoring."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import StrPath
from ._job import Job, Progress
from ._model import Model, load, opened, wrap
from .errors import SettingsError, report_refusals


def train(
    data: StrPath,
    folder: StrPath,
    *,
    base: Model | StrPath | None = None,
    arch: str | None = None,
    preset: str = "standard",
    config: StrPath | None = None,
    network: Mapping[str, Any] | None = None,
    targets: Iterable[str] = (),
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
    **recipe: Any,
) -> Model:
    """Train a network, or fine-tune one. After a stop, the same call resumes.

    Args:
        data: Labelled shards or, for Attentive FP, a table of SMILES and numbers.
        folder: Gets `model.safetensors`, the learning curve and the checkpoint.
        base: The model to fine-tune, such as `"default"`.
        arch: `"tensor"` (the default), `"isd"`, `"attentive-fp"` and the command's others.
        preset: `"standard"`, or `"paper"` for the size and recipe of the network's paper.
        config: A TOML file with the tables `[network]` and `[recipe]`.
        network: Keys of the first table, such as `{"hidden": 32, "layers": 2}`.
        targets: For Attentive FP, the columns to learn. By default, all that hold numbers.
        **recipe: Keys of the second table, such as `epochs`, `batch`, `seed` and `learning_rate`.
    """
    output = Path(folder).expanduser()
    if (
        isinstance(base, str | Path)
        and Path(base).resolve() == output.resolve() / "model.safetensors"
    ):
        raise SettingsError(f"the result would replace {base}; name another folder")
    changes = {"network": dict(network or {}), "recipe": recipe}
    run = {
        "data": Path(data).expanduser(),
        "folder": output,
        "targets": [targets] if isinstance(targets, str) else list(targets),
        "base": None if base is None else load(base)._native,
        "arch": arch,
        "preset": preset,
        "config": config,
        "device": opened(device),
        "changes": json.dumps(changes, default=lambda numpy_value: numpy_value.tolist()),
    }
    with Job("Training", threads, progress) as job:
        native, refusals = _native.train(run, job)
    report_refusals(refusals)
    return wrap(native)


def evaluate(
    data: StrPath,
    *,
    model: Model | StrPath = "default",
    split: str = "test",
    threads: int | None = None,
    device: str = "cpu",
    progress: Progress = None,
) -> dict[str, dict[str, Any]]:
    """A model's errors on `"train"`, `"valid"`, `"test"` or `"all"`, by edge or by property."""
    with Job("Evaluating", threads, progress) as job:
        scores, refusals = _native.evaluate(
            load(model, device)._native, Path(data).expanduser(), split, job
        )
    report_refusals(refusals)
    return {score.pop("edge" if "edge" in score else "property"): score for score in scores}
