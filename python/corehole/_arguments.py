"""Arguments and result fields that several functions share."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import SettingsError

Floats: TypeAlias = NDArray[np.floating[Any]]
StrPath: TypeAlias = str | os.PathLike[str]
Window: TypeAlias = tuple[float, float]
Direction: TypeAlias = str | Sequence[float] | Floats
"""`"x"`, `"y"`, `"z"` or a vector, in the structure's frame."""
Directions: TypeAlias = Direction | Iterable[Direction]

T = TypeVar("T")


class Request:
    """Which spectra to predict, in the form that Rust reads."""

    def __init__(
        self,
        edges: Iterable[str] = (),
        directions: Directions = (),
        atom_indices: Iterable[int] | None = None,
        broaden_ev: float | None = None,
        seed: int = 0,
    ) -> None:
        self.edges = list(edges)
        several: list[Any] = [directions] if isinstance(directions, str) else list(directions)
        if several and isinstance(several[0], int | float | np.number):
            several = [several]
        self.directions = [direction_text(direction) for direction in several]
        self.atom_indices = (
            None if atom_indices is None else [count("an atom index", i) for i in atom_indices]
        )
        self.broaden_ev = None if broaden_ev is None else float(broaden_ev)
        self.seed = count("the seed", seed)


def count(what: str, value: int) -> int:
    if isinstance(value, bool) or not 0 <= operator.index(value) < 2**63:
        raise SettingsError(f"{what} must be a whole number from 0, not {value}")
    return int(value)


def direction_text(direction: Direction) -> str:
    return direction if isinstance(direction, str) else ",".join(map(repr, floats(direction)))


def floats(values: ArrayLike) -> list[float]:
    array = np.asarray(values, float)
    if array.ndim != 1:
        raise SettingsError(f"expected a row of numbers, not an array of shape {array.shape}")
    return array.tolist()


def build(kind: type[T], found: Mapping[str, Any], **changes: Any) -> T:
    """A dataclass from those of Rust's fields that it has."""
    values = {**found, **changes}
    return kind(**{field.name: values[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def axes(ax: Any, x_label: str, y_label: str) -> Any:
    """The given matplotlib axes, or new ones, with labels."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    ax.set(xlabel=x_label, ylabel=y_label)
    return ax
