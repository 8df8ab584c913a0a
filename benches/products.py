"""Measure the machine's rate of matrix products: the best of several large ones in float32.

The last line printed is one JSON object. Set OPENBLAS_NUM_THREADS to choose the threads.
"""

import json
import timeit

import numpy as np

SIZE = 2048


def main() -> None:
    left, right, product = np.random.default_rng(0).random((3, SIZE, SIZE), np.float32)
    seconds = min(timeit.repeat(lambda: np.matmul(left, right, out=product), number=1, repeat=4))
    print(json.dumps({"flops": 2 * SIZE**3 / seconds}))


if __name__ == "__main__":
    main()
