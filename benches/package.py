"""Time one call of the Python package.

    package.py THREADS SECONDS EXPRESSION

The expression sees the package's names, `threads`, and `one`: the structure in one.xyz. The last
line printed is one JSON object. The time leaves out the import and the loading of the models.
"""

import json
import sys
import time
import warnings

import corehole


def main() -> None:
    threads, least_seconds, expression = sys.argv[1:]
    warnings.simplefilter("ignore", corehole.CoreholeWarning)
    corehole.properties(["CCO"])
    one = corehole.predict("one.xyz").structure
    names = {**vars(corehole), "threads": int(threads), "one": one}
    call = compile(expression, "expression", "eval")
    calls, seconds, start = 0, 0.0, time.perf_counter()
    while seconds < float(least_seconds):
        eval(call, names)
        calls, seconds = calls + 1, time.perf_counter() - start
    print(json.dumps({"calls_per_s": calls / seconds}))


if __name__ == "__main__":
    main()
