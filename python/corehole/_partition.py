"""Consecutive parts of the input, which another process can read for itself."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import _native
from ._molecules import Source, records
from .errors import DataError

SKIPPED_AT_ONCE = 1000

_local = threading.local()


class Piece(NamedTuple):
    """The records of one source from `start` on."""

    source: Source
    start: int
    size: int


@dataclass(frozen=True)
class Partition:
    """It names its files rather than holding their records, so it is small to send."""

    first_index: int
    pieces: list[Piece]
    fingerprint: str
    run: str

    def records(self) -> _native.Records:
        gathered = _native.Records(self.first_index)
        for piece in self.pieces:
            gathered.extend(self._read(piece))
        if gathered.fingerprint() != self.fingerprint:
            files = {str(piece.source) for piece in self.pieces if isinstance(piece.source, Path)}
            raise DataError(f"changed, or not readable from here: {', '.join(sorted(files))}")
        return gathered

    def _read(self, piece: Piece) -> _native.Records:
        """A thread keeps its place in a file, since it mostly gets the partitions in order."""
        if not isinstance(piece.source, Path):
            return records([piece.source])
        key, place, reader = getattr(_local, "cursor", (None, 0, _native.Records(0)))
        if key != (self.run, piece.source) or place > piece.start:
            place, reader = 0, records([piece.source])
        _local.cursor = None, 0, reader
        for start in range(place, piece.start, SKIPPED_AT_ONCE):
            reader.take(min(SKIPPED_AT_ONCE, piece.start - start))
        taken = reader.take(piece.size)[0]
        _local.cursor = (self.run, piece.source), piece.start + piece.size, reader
        return taken


def partitions(items: Iterable[Source], size: int) -> Iterator[Partition]:
    """Reads the input once, and cuts it after every `size` records."""
    run, first_index, filled = uuid.uuid4().hex, 0, 0
    pieces: list[Piece] = []
    gathered = _native.Records(0)
    for item in items:
        source = item.absolute() if isinstance(item, Path) else item
        reader, start = records([source]), 0
        while True:
            taken, count = reader.take(size - filled)
            if not count:
                break
            gathered.extend(taken)
            pieces.append(Piece(source, start, count))
            start, filled = start + count, filled + count
            if filled == size:
                yield Partition(first_index, pieces, gathered.fingerprint(), run)
                first_index, filled, pieces, gathered = (
                    first_index + size,
                    0,
                    [],
                    _native.Records(0),
                )
    if pieces:
        yield Partition(first_index, pieces, gathered.fingerprint(), run)


def write_whole(path: Path, contents: bytes) -> None:
    """The file appears whole or not at all, even if two processes write it at once."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        scratch.write_bytes(contents)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
