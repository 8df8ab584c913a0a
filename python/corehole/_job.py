"""The threads and the progress line of a long call."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

from .errors import SettingsError

Progress = bool | Callable[[int, int | None], object] | None

QUIET_SECONDS = 1.0


class Job:
    """Rust calls `report` ten times a second while it works."""

    def __init__(self, title: str, threads: int | None = None, progress: Progress = None) -> None:
        if threads is not None and not 1 <= threads <= 1024:
            raise SettingsError(f"threads must be from 1 to 1024, not {threads}")
        self.threads = threads
        self._title = title
        self._progress = progress
        self._started = time.monotonic()
        self._width = 0

    def __enter__(self) -> Job:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._width:
            self._draw("")

    def report(self, done: int, total: int | None) -> None:
        if callable(self._progress):
            self._progress(done, total)
            return
        seconds = time.monotonic() - self._started
        if seconds > QUIET_SECONDS and (
            _is_watched() if self._progress is None else self._progress
        ):
            count = f"{done:,} of {total:,}, " if total else f"{done:,}, " if done else ""
            self._draw(f"{self._title}: {count}{seconds:.0f} s")

    def _draw(self, line: str) -> None:
        print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)
        self._width = len(line)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
