"""Runs a command, and writes its seconds and peak memory to a file: stopwatch.py FILE COMMAND...

A child's peak starts from that of its parent, so the harness, which holds the workload, cannot be the parent.
"""

import os
import sys
import threading
import time
from pathlib import Path

SAMPLE_SECONDS = 0.25


def resident_bytes(pid):
    """The memory of a process and all under it, where /proc tells that."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = [
            c for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()
        ]
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(resident_bytes, children))


def sample(pid, peaks):
    while True:
        time.sleep(SAMPLE_SECONDS)
        peaks.append(resident_bytes(pid))


record, *command = sys.argv[1:]
started, peaks = time.perf_counter(), []
pid = os.posix_spawn(command[0], command, os.environ)
threading.Thread(target=sample, args=(pid, peaks), daemon=True).start()
_, status, usage = os.wait4(pid, 0)
seconds = time.perf_counter() - started
peak = max([usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), *peaks])
Path(record).write_text(f"{seconds} {peak}")
sys.exit(os.waitstatus_to_exitcode(status))
