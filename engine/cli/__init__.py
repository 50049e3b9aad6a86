"""The command line: each command parses, calls one use case and prints."""

import gc
import io
import os
import sys

from engine.cli.memory import reuse_freed_memory
from engine.workflow.interrupts import interrupt_again


def main() -> None:
    gc.set_threshold(500_000)  # Loading the libraries makes many objects and no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here uses them, and they spin when started.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # A virtual machine is slow to supply them.
    reuse_freed_memory()
    sys.unraisablehook = interrupt_again
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Windows pipe has no way to write most of Unicode.
    try:
        from engine.cli.app import invoke

        sys.exit(invoke(sys.argv[1:]))
    except KeyboardInterrupt:  # While the commands were still loading.
        sys.exit(130)
    finally:
        gc.freeze()  # Nor need they be searched for cycles on the way out.
