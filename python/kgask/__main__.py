"""The `kgask` command."""

import signal
import sys

from kgask import _native


def main() -> None:
    # Python's own handler would wait until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["kgask", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
