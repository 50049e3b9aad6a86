import json
import os
import signal
import sys
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
from distributed import LocalCluster
from polars.testing import assert_frame_equal

from engine.bundled import RULE_SETS
from engine.cli.app import invoke
from engine.demo.months import RULE_SET, demo_months
from engine.distributed import cluster, room
from engine.workflow.access import local_caller
from engine.workflow.close.integrity import check_store
from engine.workflow.history.runs import list_runs, load_manifest, load_result
from engine.workflow.queue.decisions import Request, decide
from engine.workflow.queue.load import load_queue
from tests.servers import PATIENCE_SECONDS, wait_until

MARCH = demo_months()[0]
RUN = ["run", str(RULE_SET), *(f"--file={source}={path}" for source, path in MARCH.files.items()), "--json"]
ONE_WORKER = ("--scheduler", "local", "--memory-limit", "800MB")


def run_with_a_decision(folder, capsys, *options):
    """A suggestion is confirmed and an exception resolved, and then the day is run again."""
    caller = local_caller(url := f"sqlite:///{folder}.db")
    invoke([*RUN, "--db", url])
    first = json.loads(capsys.readouterr().out)["run_id"]
    rows = load_queue(caller, first).rows
    for kind, status in (("confirm", "suggested"), ("resolve", "exception")):
        decide(caller, first, Request(kind, rows.filter(status=status).head(1), "Seen on the receipt"))
    assert invoke([*RUN, "--db", url, "--out", str(folder), "--format", "ndjson", *options]) == 0
    return caller, json.loads(capsys.readouterr().out)


@pytest.mark.slow
def test_a_run_on_workers_stores_and_writes_what_one_in_memory_does(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_BYTES_PER_BLOCK_BYTE", 10_000)
    caller, summary = run_with_a_decision(tmp_path / "workers", capsys, *ONE_WORKER)
    plain_caller, plain = run_with_a_decision(tmp_path / "memory", capsys)
    assert summary | {"run_id": None} == plain | {"run_id": None}
    for name in ("rows.ndjson", "exceptions.ndjson"):
        assert (tmp_path / "workers" / name).read_bytes() == (tmp_path / "memory" / name).read_bytes()
    found, expected = load_result(caller, "latest"), load_result(plain_caller, "latest")
    for source in expected.source_rows:
        assert_frame_equal(found.source_rows[source], expected.source_rows[source], check_column_order=False)
    for stage in expected.outcomes:
        assert_frame_equal(found.outcomes[stage], expected.outcomes[stage])
    assert_frame_equal(load_queue(caller, "latest").rows, load_queue(plain_caller, "latest").rows)
    assert load_manifest(caller, "latest").files["bank"][0].content == MARCH.files["bank"].read_bytes()
    assert check_store(caller) == []


def test_files_that_cannot_fit_are_refused_with_the_advice(capsys, monkeypatch):
    monkeypatch.setattr(room, "SURELY_FITS_BYTES", 0)
    monkeypatch.setattr(room, "MEMORY_PER_FILE_BYTE", 10**9)
    assert invoke([*RUN, "--dry-run"]) == 2
    assert "--scheduler local" in json.loads(capsys.readouterr().out)["error"]["message"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--memory-limit", "2GB"], "Add --scheduler local"),
        (["--scheduler", "local", "--memory-limit", "plenty"], "a size such as 4GB"),
        (["--scheduler", "local", "--memory-limit", "1MB"], "at least 600MB"),
    ],
)
def test_options_that_cannot_work_are_refused(capsys, options, said):
    assert invoke([*RUN, "--dry-run", *options]) == 2
    assert said in json.loads(capsys.readouterr().out)["error"]["message"]


def test_a_running_cluster_is_used_by_its_address(tmp_path, capsys):
    files = [f"--file={path.stem}={path}" for path in (RULE_SETS / "examples/amex_2way").iterdir()]
    command = ["run", str(RULE_SETS / "amex_2way.json"), *files, "--dry-run", "--json"]
    invoke(command)
    in_memory = json.loads(capsys.readouterr().out)
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=1, processes=False, protocol="tcp://", **on_loopback) as running:
        invoke([*command, "--scheduler", running.scheduler_address])
    assert json.loads(capsys.readouterr().out) == in_memory


@pytest.mark.slow
def test_ctrl_c_leaves_no_run_no_worker_and_no_spilled_rows(tmp_path):
    (spill := tmp_path / "spill").mkdir()
    url = f"sqlite:///{tmp_path}/store.db"
    command = [Path(sys.executable).with_name("tieout"), *RUN, "--db", url, *ONE_WORKER]
    process = psutil.Popen(
        command,
        env=os.environ | {"TMPDIR": str(spill)},
        process_group=0,
        stderr=PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores Ctrl-C.
    )
    wait_until((tmp_path / "store.db").exists, "the store, which is opened once the workers are up")
    process.suspend()  # or the run might finish while its sockets are being listed
    workers = process.children(recursive=True)
    sockets = [each for owner in (process, *workers) for each in owner.net_connections()]
    os.killpg(process.pid, signal.SIGINT)
    process.resume()
    said = process.communicate(timeout=PATIENCE_SECONDS)[1]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert (process.returncode, said.strip()) == (130, "Interrupted.")
    assert workers
    assert psutil.wait_procs(workers, timeout=PATIENCE_SECONDS)[1] == []
    assert (list(spill.iterdir()), list_runs(local_caller(url))) == ([], [])
