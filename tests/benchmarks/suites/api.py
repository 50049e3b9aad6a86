"""The standard workload through a cold `tieout serve`: upload, then the summary and a page of exceptions."""

import json
import sys

from tests.benchmarks.harness import HERE, PRINTED, TIEOUT, Timing
from tests.benchmarks.workload import ledger, outcome, standard

ROWS = (5_000, 200_000, 1_000_000)
PAGE_ROWS = 1_000


def answered(folder):
    read = json.loads((folder / PRINTED).read_text())
    return read["summary"]["stages"][0]["tiers"], read["page"]["total"], len(read["page"]["exceptions"])


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows))
    kinds, command = workload.kinds, workload.run("--detail", "exceptions", "--out", "out")
    exceptions = kinds["only_a"] + kinds["only_b"]
    yield Timing("tieout run", [command], outcome, workload.expected)
    yield Timing(
        "HTTP API",
        [[sys.executable, HERE / "api_client.py", TIEOUT, workload.a, workload.b]],
        answered,
        ({tier: kinds[tier] for tier in ("exact", "tolerant")}, exceptions, min(exceptions, PAGE_ROWS)),
        "tieout run",
        before=[[TIEOUT, "rules", "save", workload.rules]],
    )
