"""The standard workload on two Dask workers with 2 GB between them. Memory is that of all the processes."""

from tests.benchmarks.harness import Timing
from tests.benchmarks.workload import ledger, outcome, standard

ROWS = (2_000_000, 20_000_000)


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows))
    options = ("--scheduler", "local", "--memory-limit", "2GB", "--detail", "exceptions", "--out", "out")
    yield Timing("dry run", [workload.run(*options, "--dry-run")], outcome, workload.expected)
    yield Timing("stored", [workload.run(*options)], outcome, workload.expected, "dry run")
