"""A day's stored run on an account that has run on every day before it. "Rows" is the number of the day."""

import json
import shutil
import sys

from engine.workflow.access import local_caller
from engine.workflow.runs import start_run
from tests.benchmarks.harness import HERE, STORE, TIEOUT, Timing, warm
from tests.daily import DailyAccount

ROWS = (2, 250)
ACCOUNT, OTHER = DailyAccount(rows=300), DailyAccount(rows=200)


def checks_made(folder):
    """What is unexplained, the gap to the bank's last balance, and how many rows were seen before."""
    summary = json.loads((folder / "out" / "summary.json").read_text("utf-8"))
    gaps = [float(each["gap"]) for file in summary["files"] for each in file["controls"]]
    return float(summary["statements"][0]["unexplained"]), gaps, summary["stages"][0]["a"]["filtered"]


def timings(folder, day):
    """The warm process has run another account, and has read nothing of this one."""
    caller = local_caller(f"sqlite:///{folder / STORE}")
    start_run(caller, OTHER.request(1, "Other"))
    for earlier in range(1, day):
        ACCOUNT.work(caller, earlier)
    (folder / "other").mkdir()
    words, other = (
        [*ACCOUNT.command(folder, day), "--out", "out"],
        OTHER.command(folder / "other", 2, "Other"),
    )
    expected = 0, [0], len(ACCOUNT.books(day - 1))
    # Without `sync`, the run's own commit would wait for the whole copy to reach the disk.
    before = [[shutil.which("cp"), folder / STORE, STORE], [shutil.which("sync")]]
    yield Timing("whole", [[TIEOUT, *words]], checks_made, expected, before=before)
    twice = warm([sys.executable, HERE / "command.py", *words], other)
    yield Timing("warm", [twice], checks_made, expected, before=before)
