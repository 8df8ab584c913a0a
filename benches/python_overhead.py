"""Time the Python package beside the command, on the same molecules and threads.

    python benches/python_overhead.py path/to/corehole [--molecules 10000] [--threads 1]

Each contestant runs in a new process, in turns, and its best time counts. Python's time includes
its start and its imports.
"""

import argparse
import gzip
import itertools
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corehole

REPOSITORY = Path(__file__).parents[1]
ROUNDS = 5


def write_library(path: Path, count: int) -> None:
    with gzip.open(REPOSITORY / "data/core-hole/queue.xyz.gz", "rt") as lines:
        frames = [line + "".join(itertools.islice(lines, int(line) + 1)) for line in lines]
    path.write_text("".join(itertools.islice(itertools.cycle(frames), count)))


def seconds(command: list[str], out: Path) -> tuple[float, float]:
    """The wall time and the CPU time."""
    out.unlink(missing_ok=True)
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    after, wall = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - started
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_batches(program: str, count: int, threads: int, folder: Path) -> None:
    library, out = str(folder / "library.xyz"), str(folder / "out.npz")
    write_library(Path(library), count)

    def python(call: str) -> list[str]:
        return [sys.executable, "-c", f"import corehole; corehole.{call}, threads={threads})"]

    contestants = {
        "the command, to .npz": [program, "predict", library, "-o", out, f"--threads={threads}"],
        "predict_to_file": python(f"predict_to_file({library!r}, {out!r}"),
        "predict": python(f"predict({library!r}"),
    }
    rounds = [[seconds(line, Path(out)) for line in contestants.values()] for _ in range(ROUNDS)]
    for name, times in zip(contestants, zip(*rounds, strict=True), strict=True):
        wall, cpu = map(min, zip(*times, strict=True))
        print(f"{name:22} {wall:6.2f} s, {cpu:6.2f} s of CPU, {count / wall:6.0f} molecules/s")


def time_single_calls() -> None:
    """A whole call bounds what it costs beyond the prediction."""
    for name, molecule in {"water": "O", "benzene": REPOSITORY / "examples/benzene.xyz"}.items():
        structure, times = corehole.predict(molecule).structure, []
        for _ in range(1000):
            started = time.perf_counter()
            _ = corehole.predict(structure).edges
            times.append(time.perf_counter() - started)
        print(f"one call for {name}, with its arrays: {1e3 * statistics.median(times):.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--molecules", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare_batches(args.program, args.molecules, args.threads, Path(folder))
    time_single_calls()


if __name__ == "__main__":
    main()
