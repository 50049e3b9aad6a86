"""The audit key: whoever can edit the database, and has not the key, cannot rewrite its history unseen."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from engine.cli.app import invoke
from engine.errors import UsageError
from engine.store.key import AuditKeyError, load_key
from engine.store.tables import AuditEvent, DecisionRecord
from engine.store.transaction import seal_of
from engine.workflow.access import Role, local_caller, writing
from engine.workflow.close.evidence import verify_run
from engine.workflow.close.integrity import audit_log, back_up, check_store, key_notes, rekey
from engine.workflow.close.periods import prepare
from engine.workflow.setup.profile import Profile
from engine.workflow.team.tenants import add_tenant
from tests.stores import decided, stored, tamper

ADDED_SINCE_FORMAT_1 = (
    "audit_event.signature",
    "run.format",
    "run.undated",
    "decision.posting",
    "sign_off.head",
    "sign_off.statements",
    "sign_off.waiver",
    "posting.day",
    "blob.made_from",
)


def rewrite_the_reason(caller):
    """Changes the last decision, and makes every hash agree again."""
    for table in ("decision", "audit_event"):
        tamper(caller, table, "SELECT 1")
    with writing(caller, Role.ANALYST) as tx:
        record, event = tx.find(DecisionRecord)[-1], tx.find(AuditEvent)[-1]
        record.reason, event.details = "other", event.details | {"reason": "other"}
        event.seal = seal_of(record)
        event.hash = tx.tenant.head = seal_of(event)


def test_a_log_rewritten_hashes_and_all_is_seen_even_after_more_work(ann):
    decided(ann, run := stored(ann), "resolve", "a3")
    rewrite_the_reason(ann)
    decided(ann, run, "ignore", "a4")
    (problem,) = check_store(ann)
    assert "did not sign 1 of the audit log's entries, from 2 to 2" in problem
    assert verify_run(ann, run.id).status == "changed"


def test_a_log_cannot_vouch_for_itself_without_the_key(ann, monkeypatch, url):
    decided(ann, stored(ann), "resolve", "a3")
    rewrite_the_reason(ann)
    monkeypatch.setenv("TIEOUT_AUDIT_KEY", "x" * 32)
    assert rekey(local_caller(url), "Nothing to see") == 1
    assert "from 2 to 3" in check_store(ann)[0]


def test_a_log_passed_off_as_format_1_is_not_signed_by_the_upgrade(ann, url):
    decided(ann, stored(ann), "resolve", "a3")
    rewrite_the_reason(ann)
    for table, column in (each.split(".") for each in ADDED_SINCE_FORMAT_1):
        tamper(ann, table, f"ALTER TABLE {table} DROP COLUMN {column}")
    for table in ("journal_export", "overdue_total"):
        tamper(ann, table, f"DROP TABLE {table}")
    tamper(ann, "run", "UPDATE alembic_version SET version_num = '0001'")
    assert "did not sign 2 of" in check_store(local_caller(url))[-1]


def test_a_lost_key_stops_no_work_and_is_replaced_on_the_record(ann, url, tmp_path, monkeypatch, capsys):
    run = stored(ann)
    add_tenant(ann, "north", Profile())
    monkeypatch.setenv("TIEOUT_KEY_DIR", str(tmp_path / "new laptop"))
    decided(moved := local_caller(url, actor="ann"), run, "resolve", "a3")
    assert "new laptop" in check_store(moved)[0]
    with pytest.raises(UsageError, match="why"):
        rekey(moved, " ")
    assert invoke(["rekey", "--db", url, "--reason", "The laptop was stolen"]) == 0
    assert check_store(moved) == check_store(replace(moved, tenant="north")) == []
    assert (rekey(moved, "Again"), invoke(["check", "--db", url])) == (0, 0)
    assert "The laptop was stolen" in capsys.readouterr().out
    assert key_notes(moved)[0] in verify_run(moved, run.id).notes


def test_a_moved_store_checks_with_its_key_and_a_rollback_is_seen_by_a_sign_offs_head(tmp_path, monkeypatch):
    run = stored(ann := local_caller(f"sqlite:///{tmp_path / 'live.db'}"))
    back_up(ann, tmp_path / "copy.db")
    head = prepare(ann, run.id).steps[0].head
    assert head == audit_log(ann)[-2].hash
    assert ann.store.key.secret.encode() not in (tmp_path / "live.db").read_bytes()
    monkeypatch.setenv("TIEOUT_AUDIT_KEY", (ann.store.key.folder / "audit.key").read_text())
    moved = local_caller(f"sqlite:///{shutil.move(tmp_path / 'live.db', tmp_path / 'moved.db')}")
    restored = local_caller(f"sqlite:///{tmp_path / 'copy.db'}")
    assert check_store(moved, head=head) == check_store(restored) == []
    assert "cut short" in check_store(restored, head=head)[0]


def test_one_key_is_made_for_its_owner_alone_and_is_never_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("TIEOUT_KEY_DIR", str(folder := tmp_path / "keys"))
    with ThreadPoolExecutor(8) as threads:
        (key,) = set(threads.map(lambda _: load_key(), range(8)))
    assert (list(folder.iterdir()), key.secret in repr(key)) == ([folder / "audit.key"], False)
    assert os.name == "nt" or stat.S_IMODE((folder / "audit.key").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("TIEOUT_AUDIT_KEY", "short", "32 characters"), ("TIEOUT_KEY_DIR", "{}/notes.txt", "Cannot keep")],
)
def test_a_key_that_cannot_be_used_says_why(tmp_path, monkeypatch, name, value, message):
    (tmp_path / "notes.txt").touch()
    monkeypatch.setenv(name, value.format(tmp_path))
    with pytest.raises(AuditKeyError, match=message):
        load_key()
