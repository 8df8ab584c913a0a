"""Run timed Python programs for `cargo xtask compare`, each in a fork of this process.

Importing PyTorch takes longer than most timings, so it is done once. Each line of input is a JSON
list of a program and its arguments. The program's output is followed by a line with its exit status.
"""

import gc
import importlib
import json
import multiprocessing
import os
import runpy
import sys
from pathlib import Path

# None of these computes anything on import, which would start threads that a fork lacks.
SLOW_IMPORTS = {
    "attentive_fp.py": ["attentive_fp", "torch._dynamo"],
    "isd_painn.py": ["torch._dynamo"],
    "tensor_net.py": ["torch._dynamo"],
}


def run(arguments: list[str]) -> None:
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")


def main() -> None:
    sys.path.insert(0, str(Path(__file__).with_name("baselines")))
    for line in sys.stdin:
        arguments = json.loads(line)
        for module in SLOW_IMPORTS.get(Path(arguments[0]).name, []):
            importlib.import_module(module)
        # Otherwise each program's collector would walk through all that is imported.
        gc.freeze()
        process = multiprocessing.get_context("fork").Process(target=run, args=[arguments])
        process.start()
        process.join()
        print(f"exit {process.exitcode}", flush=True)
    # An orderly end would report the frozen objects as leaks.
    os._exit(0)


if __name__ == "__main__":
    main()
