"""The command line: each command parses, calls one use case and prints."""

import sys


def main() -> None:
    try:
        from engine.cli.app import invoke

        sys.exit(invoke(sys.argv[1:]))
    except KeyboardInterrupt:  # While the commands were still loading.
        sys.exit(130)
