"""What Tieout 0.1.0 stored opens whole, and work goes on in it. `format_1/make.py` made the store."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy.exc import IntegrityError

from engine.audit.pack import Pack
from engine.audit.verify import verify_pack, verify_records
from engine.cli.app import invoke
from engine.pipeline.stored import FORMAT
from engine.render.text.statements import missing_balances
from engine.rules import document
from engine.store.database import StoreError
from engine.workflow.access import Role, local_caller, writing
from engine.workflow.close.evidence import gather, verify_run
from engine.workflow.close.integrity import audit_log, check_store, key_notes, rekey
from engine.workflow.history.runs import list_runs, load_manifest
from engine.workflow.history.saved_reports import saved_or_made
from engine.workflow.queue.decided import load_attachment
from engine.workflow.runs import revise_run
from tests.store.released import copy_released, unpack_released
from tests.stores import tamper
from tests.workflow.close.test_statement_papers import reperformed


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack_released(tmp_path_factory.mktemp("released"))


@pytest.fixture
def address(released, tmp_path):
    return f"sqlite:///{shutil.copy(released / 'tieout.db', tmp_path)}"


@pytest.fixture
def old(address):
    return local_caller(address, actor="preparer")


@pytest.fixture
def tieout(address, capsys):
    def printed(words):
        code = invoke([*shlex.split(words), "--db", address, "--json"])
        output = capsys.readouterr()
        assert code == 0, output
        return json.loads(output.out)

    return printed


def as_far_as(new, old):
    """`new` without the keys that `old` lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: as_far_as(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_far_as, new, old))
    return new


def run_of(caller, rule_set, month):
    return next(run for run in list_runs(caller, rule_set) if run.day.month == month)


def test_it_gives_all_that_the_release_printed(released, tieout):
    for words, then in json.loads((released / "printed.json").read_text()).items():
        now = tieout(words)
        if words.startswith("log"):
            assert now.pop()["action"] == "log.keyed"
        assert as_far_as(now, then) == then, words


def test_its_attachment_and_kept_workbook_are_there(released, old):
    assert load_attachment(old, 10).content == (released / "receipt.txt").read_bytes()
    with closing(sqlite3.connect(old.store.engine.url.database)) as database:
        kept = database.execute("SELECT run, name FROM kept_file ORDER BY at DESC").fetchone()
    assert saved_or_made(old, *kept, bytes) == (released / "packs/untidy/report.xlsx").read_bytes()


def test_its_log_runs_and_packs_verify(released, old):
    assert check_store(old) == []
    assert [verify_run(old, run.id).status for run in list_runs(old, "shop", replaced=True)] == [
        "verified"
    ] * 4
    seals = [event.details["sha256"] for event in audit_log(old) if event.action == "pack.made"]
    assert verify_pack(released / "packs/march", seals[0]).status == "verified"


def test_its_runs_packs_have_statements_that_say_what_is_missing(old, tmp_path):
    gather(old, run_of(old, "shop", 4).id, tmp_path)
    statements = Pack(tmp_path).statements
    assert statements and all(missing_balances(each) for each in statements)
    assert reperformed(tmp_path)["unexplained"] is None and verify_records(Pack(tmp_path)).ok


def test_files_that_are_read_better_today_replay_differently_and_have_not_changed(released, old):
    for verdict in (verify_run(old, run_of(old, "untidy", 3).id), verify_pack(released / "packs/untidy")):
        assert verdict.status == "replays_differently"
        assert "version 0.1.0" in verdict.notes[0]


def test_a_revision_of_such_a_run_says_which_files_are_now_read_otherwise(old):
    warnings = revise_run(old, run_of(old, "untidy", 3).id).summary.warnings
    (told,) = (each for each in warnings if each.startswith("books.csv is now read as"))
    assert "version 0.1.0 read it as 3 rows with a total of 77.70999999999999" in told


def test_such_a_run_still_gets_a_pack_which_says_so(old, tieout, tmp_path):
    tieout(f"audit {run_of(old, 'untidy', 3).id} --out '{tmp_path / 'pack'}'")
    assert "version 0.1.0" in (tmp_path / "pack/not-replayed.txt").read_text()
    assert verify_pack(tmp_path / "pack").status == "replays_differently"
    assert "411111******1111" in (tmp_path / "pack/inputs/1-books.csv").read_text()


def test_its_rules_are_not_held_to_todays_schema(released, old, monkeypatch):
    monkeypatch.setattr(document, "schema", lambda kind: {"required": ["a key of some later version"]})
    march = run_of(old, "shop", 3)
    assert load_manifest(old, march.id).rule_set.name == "shop"
    assert verify_run(old, march.id).ok and verify_pack(released / "packs/march").ok


def test_work_goes_on_in_it(old, tieout, tmp_path):
    april = run_of(old, "shop", 4)
    tieout(f"period approve {april.id} --actor reviewer")
    lines = {
        "till": "t13,R13,5.00,2026-05-04",
        "gateway": "g12,R12,45.00,2026-05-01",
        "bank": "b12,R12,45.00,2026-05-04",
    }
    for source, line in lines.items():
        (tmp_path / f"{source}.csv").write_text(f"id,reference,amount,txn_date\n{line}\n")
    files = " ".join(f"--file '{source}={tmp_path / source}.csv'" for source in lines)
    before = {line["id"] for line in tieout(f"queue {april.id} --rows")["lines"]}
    tieout(f"run shop {files} --date 2026-05-31")
    assert "t12" in before
    assert {line["id"] for line in tieout("queue latest --rows")["lines"]} == before - {"t12"} | {"t13"}
    tieout(f"audit {run_of(old, 'shop', 3).id} --out '{tmp_path / 'march'}'")
    assert (verify_pack(tmp_path / "march").status, Pack(tmp_path / "march").stored.format) == ("verified", 1)
    assert "5555 55** **** 4444" in (tmp_path / "march/attachments/10-receipt.txt").read_text()
    (may := tmp_path / "may").mkdir()
    gather(old, "latest", may)
    assert Pack(may).stored.format == FORMAT
    assert verify_run(old, "latest").ok and check_store(old) == []


def test_the_upgrade_keeps_the_seals_and_the_triggers_on_each_database(released, url):
    copy_released(released, url)
    caller = local_caller(url)
    assert check_store(caller) == []
    assert verify_run(caller, run_of(caller, "shop", 4).id).ok
    for table in ("audit_event", "run", "sign_off", "posting"):
        with (
            pytest.raises((IntegrityError, StoreError), match="append-only"),
            writing(caller, Role.ANALYST) as tx,
        ):
            tx.session.connection().exec_driver_sql(f"UPDATE {table} SET actor = 'other'")


def test_its_unsigned_entries_are_held_by_the_first_signed_one(old):
    assert "Upgraded from format 1" in key_notes(old)[0]
    tamper(old, "audit_event", "UPDATE audit_event SET hash = 'other' WHERE number = 5")
    assert "entry 5" in " ".join(check_store(old))


def test_a_backup_from_before_the_upgrade_can_be_put_back(released, old, address):
    shutil.copy(released / "tieout.db", old.store.engine.url.database)
    assert check_store(local_caller(address)) == []


def test_a_teams_key_signs_an_old_log_only_when_asked(address, monkeypatch):
    monkeypatch.setenv("TIEOUT_AUDIT_KEY", "k" * 32)
    assert "tieout rekey" in check_store(caller := local_caller(address))[0]
    assert (rekey(caller, "Upgraded"), check_store(caller)) == (1, [])
