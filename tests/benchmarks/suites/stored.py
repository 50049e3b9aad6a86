"""The standard workload from CSV, into a new SQLite store."""

import sqlite3
from contextlib import closing

from tests.benchmarks.harness import STORE, Timing, peer
from tests.benchmarks.workload import ledger, outcome, standard

ROWS = (5_000, 200_000, 1_000_000)


def kinds_stored(folder):
    with closing(sqlite3.connect(folder / STORE)) as store:
        return dict(store.execute("SELECT kind, count(*) FROM results GROUP BY kind"))


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows))
    yield Timing(
        "Tieout", [workload.run("--detail", "exceptions", "--out", "out")], outcome, workload.expected
    )
    merges = peer("pandas_sqlite", workload.a, workload.b)
    yield Timing("pandas, JSON in SQLite", [merges], kinds_stored, workload.kinds, "Tieout")
