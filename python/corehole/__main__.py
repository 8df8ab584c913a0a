"""The commands `corehole` and `corehole-label`."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would wait until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["corehole", *sys.argv[1:]]))


def label() -> None:
    try:
        from .dft.__main__ import main
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}")
    main()


if __name__ == "__main__":
    main()
