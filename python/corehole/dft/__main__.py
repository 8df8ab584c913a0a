"""The `corehole-label` command."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..errors import CoreholeError, SettingsError
from ._label import label_shard, plan

DESCRIPTION = """Compute K-edge transitions by core-hole DFT, as shards of 20 molecules to train on.
Shards that exist are skipped, so a stopped run resumes. Each new shard's path is printed."""
EPILOG = "Exit status: 0 if every record was labelled, 1 if any was refused, 2 for wrong usage."


def main() -> None:
    parser = argparse.ArgumentParser("corehole-label", description=DESCRIPTION, epilog=EPILOG)
    add = parser.add_argument
    add(
        "files", nargs="*", type=Path, metavar="FILE", help="any file that `corehole predict` reads"
    )
    add("--smiles", action="append", default=[], help="a molecule; may be repeated")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder of shards")
    add("--name", help="the start of the shards' names [default: the file's]")
    add("--shard", metavar="I/N", help="label only every Nth shard, for job I of an array")
    args = parser.parse_args()
    if not args.files and not args.smiles:
        parser.error("name a file of molecules, or give --smiles")
    try:
        sys.exit(0 if run(args) else 1)
    except SettingsError as error:
        parser.error(str(error))
    except (CoreholeError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def run(args: argparse.Namespace) -> bool:
    """Whether every record was labelled."""
    shards = plan([*args.files, *args.smiles], args.output, args.name, args.shard)
    is_complete = True
    for shard in [shard for shard in shards if not shard.is_done()]:
        for message, _, _ in label_shard(shard.partition, shard.path):
            print(f"error: {message}", file=sys.stderr)
            is_complete = False
        if shard.path.exists():
            print(shard.path, flush=True)
    return is_complete


if __name__ == "__main__":
    main()
