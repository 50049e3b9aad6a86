"""The standard workload from CSV, storing nothing and writing its exceptions.

A warm run is the second in its process. The first was of other files, as long.
"""

import sys
from dataclasses import replace

from tests.benchmarks.harness import HERE, warm
from tests.benchmarks.workload import SEED, dry_run, ledger, peer_run, standard

ROWS = (5_000, 200_000, 1_000_000)


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows))
    earlier = standard(folder / "earlier", ledger(rows, seed=SEED + 1))
    own = dry_run("Tieout", workload)
    polars = peer_run("datacompy PolarsCompare", "datacompy_polars", workload, "Tieout")
    yield own
    yield polars
    yield peer_run("datacompy PandasCompare", "datacompy_pandas", workload, "Tieout")
    yield peer_run("a bare DuckDB join", "duckdb_join", workload, "Tieout")
    script = [sys.executable, HERE / "dry_run.py", workload.rules, workload.a, workload.b]
    yield replace(own, name="Tieout, warm", commands=[warm(script, [earlier.rules, earlier.a, earlier.b])])
    again = warm(*polars.commands, [earlier.a, earlier.b, "reference"])
    yield replace(polars, name=f"{polars.name}, warm", commands=[again], beside="Tieout, warm")
