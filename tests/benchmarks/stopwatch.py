"""Runs a command, and writes its seconds and peak memory to a file: stopwatch.py FILE COMMAND...

A child's peak starts from that of its parent, so the harness, which holds the workload, cannot be the parent.
"""

import os
import sys
import time
from pathlib import Path

record, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.perf_counter() - started
Path(record).write_text(f"{seconds} {usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024)}")
sys.exit(os.waitstatus_to_exitcode(status))
