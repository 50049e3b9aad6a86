"""The standard workload with half of the rows left open, on two Dask workers with 2 GB between them.

The exceptions are written. Memory is that of all the processes.
"""

from tests.benchmarks.harness import Timing
from tests.benchmarks.workload import FATES, ledger, outcome, standard

ROWS = (2_000_000, 20_000_000)
HALF_OPEN = [*FATES, *["only_a", "only_b"] * 18]  # nineteen of each side's thirty-eight rows


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows, HALF_OPEN))
    options = ("--scheduler", "local", "--memory-limit", "2GB", "--detail", "exceptions", "--out", "out")
    yield Timing("dry run", [workload.run(*options, "--dry-run")], outcome, workload.expected)
    yield Timing("stored", [workload.run(*options)], outcome, workload.expected, "dry run")
