"""Ten times a usual large run, under a cap on the memory of the command and all that it starts."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from engine.workflow.access import local_caller
from tests.benchmarks.workload import ledger, outcome, standard
from tests.stores import decided, stored
from tests.stress.processes import KILLED
from tests.stress.work import runs_of, verify

ROWS = int(os.environ.get("TIEOUT_STRESS_ROWS", 1_000_000))  # a side
CAP_MB, TOO_LITTLE_MB = 1_500, 400
ON_DASK = ("--scheduler", "local", "--memory-limit", "700MB")
SAMPLE_SECONDS = 0.05


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    return standard(tmp_path_factory.mktemp("large") / "files", ledger(ROWS))


def test_a_run_that_outgrows_the_cap_leaves_nothing_and_in_blocks_it_fits(place, workload, tmp_path):
    decided(caller := local_caller(), stored(caller), "resolve", "a3")
    before, command = place.contents(), workload.run("--detail", "exceptions", "--out", tmp_path / "out")
    assert capped(command, TOO_LITTLE_MB) == KILLED
    assert (place.contents(), runs_of("bench")) == (before, [])

    assert capped([*command, *ON_DASK], CAP_MB) == 0
    assert outcome(tmp_path) == workload.expected
    assert len(verify("bench")) == len(verify("ledgers")) == 1


def capped(command, megabytes):
    """Its exit code. Past the cap it is killed, with its workers, as a container would kill it."""
    peak = 0
    with psutil.Popen(list(map(str, command)), process_group=0, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                every = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in every) // 10**6)
            if peak > megabytes:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            time.sleep(SAMPLE_SECONDS)
    print(f"The peak was {peak} MB, under a cap of {megabytes} MB.")
    return process.returncode
