"""Model files and the embedded models."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import StrPath
from .errors import warn


class Model:
    """A trained network: a model file, `"default"` or `"default-properties"`.

    It pickles with its weights, and any number of threads may use it at once.
    """

    def __init__(self, path: StrPath = "default") -> None:
        self._native = _native.Model.open(Path(path).expanduser())

    @property
    def card(self) -> dict[str, Any]:
        """What its file says about it: `network`, `outputs`, `training` and any `corrections`."""
        return self._native.card()

    def raw(self) -> Model:
        """The same model without its correction to measurement, so that it predicts plain DFT."""
        return wrap(self._native.raw())

    def save(self, path: StrPath) -> None:
        """Write its file."""
        self._native.save(path)

    def __getstate__(self) -> tuple[bytes, bool]:
        return self._native.to_bytes(), "spectra" in self.card["outputs"]

    def __setstate__(self, state: tuple[bytes, bool]) -> None:
        self._native = _native.Model.from_bytes(*state)

    def __repr__(self) -> str:
        return f"<corehole.Model {self.card['network']['kind']}>"


def load(model: Model | StrPath, device: str = "cpu") -> Model:
    if not isinstance(model, Model):
        model = _embedded(model) if model in ("default", "default-properties") else Model(model)
    return model if device == "cpu" else wrap(model._native.on(opened(device)))


def opened(device: str) -> str:
    """The name of a device that is there, with a warning if it is no real GPU."""
    if adapter := _native.software_adapter(device):
        warn(f"running on {adapter}, which is slower than the CPU")
    return device


def wrap(native: _native.Model) -> Model:
    model = Model.__new__(Model)
    model._native = native
    return model


@cache
def _embedded(name: str) -> Model:
    return Model(name)
