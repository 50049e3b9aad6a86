"""Runs a script twice in one process, and times the second: warm.py SCRIPT FIRST... -- SECOND..."""

import runpy
import sys
import time
from pathlib import Path

script, *arguments = sys.argv[1:]
split = arguments.index("--")
for own in (arguments[:split], arguments[split + 1 :]):
    sys.argv, started = [script, *own], time.perf_counter()
    kept = runpy.run_path(script)
    seconds = time.perf_counter() - started
    del kept
Path("warm.txt").write_text(str(seconds))
