"""A 20 × 8 tolerance grid with its chance matches, beside one dry run on the same files."""

import json

from tests.benchmarks.harness import PRINTED, TIEOUT, Timing
from tests.benchmarks.workload import dry_run, ledger, standard

ROWS = (5_000, 200_000, 1_000_000)
AXES = ("--amounts", ",".join(f"{n / 20:.2f}" for n in range(20)), "--days", "0,1,2,3,4,5,6,7")


def matches_at_the_tolerant_setting(folder):
    grid = json.loads((folder / PRINTED).read_text("utf-8"))["grid"]
    return len(grid), next(cell["matches"] for cell in grid if (cell["amount"], cell["days"]) == ("0.25", 2))


def timings(folder, rows):
    workload = standard(folder / "standard", ledger(rows))
    kinds, files = workload.kinds, ("--file", f"a={workload.a}", "--file", f"b={workload.b}")
    yield dry_run("a dry run", workload)
    for place, tier, matches in (
        ("first", "exact", kinds["exact"] + kinds["tolerant"]),
        ("last", "tolerant", kinds["tolerant"]),
    ):
        command = [
            TIEOUT,
            "tune",
            workload.rules,
            *files,
            "--stage",
            "a_vs_b",
            "--tier",
            tier,
            *AXES,
            "--json",
        ]
        yield Timing(
            f"the {place} tier's grid",
            [command],
            matches_at_the_tolerant_setting,
            (160, matches),
            "a dry run",
        )
