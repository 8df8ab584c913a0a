"""The package's exceptions and warnings. A file that cannot be opened raises `OSError`."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path


class CoreholeError(Exception):
    """The base of every exception of this package."""


class RefusedError(CoreholeError, ValueError):
    """A molecule cannot be read or treated. In a batch, `record_index` says which."""

    def __init__(self, message: str, record_index: int | None = None, name: str = "") -> None:
        super().__init__(message)
        self.record_index = record_index
        self.name = name


class SettingsError(CoreholeError, ValueError):
    """An argument is unknown or out of range."""


class DataError(CoreholeError, ValueError):
    """A measured spectrum, a labelled data set or a folder of results cannot be used."""


class ModelError(CoreholeError, ValueError):
    """A model's file is damaged, or the model is of the wrong kind."""


class DeviceError(CoreholeError, RuntimeError):
    """There is no GPU to use, or it has failed."""


class TrainingError(CoreholeError, RuntimeError):
    """A training run failed."""


class CoreholeWarning(UserWarning):
    """The base of every warning of this package."""


class RefusedWarning(CoreholeWarning):
    """Some molecules of a batch got no answer."""


class UnfamiliarWarning(CoreholeWarning):
    """Some sites are unlike the model's training data."""


def warn(message: str, category: type[CoreholeWarning] = CoreholeWarning) -> None:
    """Warn in the name of the first caller outside this package."""
    package, frame, level = str(Path(__file__).parent), sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def report_refusals(refusals: Iterable[tuple[str, int, str]]) -> list[RefusedError]:
    """A batch's refusals as exceptions, after one warning for all of them."""
    errors = [RefusedError(*refusal) for refusal in refusals]
    if errors:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        warn(f"refused {errors[0]}{more}", RefusedWarning)
    return errors
