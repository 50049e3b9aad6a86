import os
import random
import stat
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from polars.testing import assert_frame_equal
from sqlalchemy import NullPool, create_engine, inspect
from sqlalchemy.exc import IntegrityError
from sqlmodel import SQLModel, select

from engine.store.blobs import DamagedStoreError, get_blob, put_blob
from engine.store.database import MIGRATIONS, StoreError, open_store
from engine.store.frames import frame_from, parquet_bytes
from engine.store.packing import CHUNK_BYTES, pack
from engine.store.schema import SCHEMA_REVISION
from engine.store.tables import BlobChunk
from engine.workflow.access import Role, local_caller, writing
from engine.workflow.close.integrity import check_store
from engine.workflow.history.runs import load_manifest
from tests.ledgers import file_of
from tests.stores import BANK, decided, stored, tamper


def schema_of(connection):
    about = inspect(connection)
    triggers = {
        "sqlite": "SELECT sql FROM sqlite_master WHERE type = 'trigger'",
        "postgresql": "SELECT pg_get_triggerdef(t.oid) FROM pg_trigger t JOIN pg_class c ON c.oid = tgrelid "
        "WHERE NOT tgisinternal AND relnamespace = current_schema()::regnamespace",
    }
    asked = about.get_columns, about.get_indexes, about.get_unique_constraints, about.get_foreign_keys
    tenants = connection.exec_driver_sql("SELECT name, actor, authenticated, events, head FROM tenant").all()
    return (
        tenants,
        set(connection.exec_driver_sql(triggers[connection.dialect.name]).scalars()),
        {
            table: (about.get_pk_constraint(table), *(sorted(map(str, ask(table))) for ask in asked))
            for table in about.get_table_names()
        },
    )


def test_a_new_store_has_the_schema_that_the_migrations_come_to(url):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == SCHEMA_REVISION
    with create_engine(url, poolclass=NullPool).connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        assert not inspect(connection).get_table_names()
        command.upgrade(config, "head")
        migrated = schema_of(connection)
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []
        connection.rollback()
        assert not inspect(connection).get_table_names()
    with open_store(url).transaction(write=False) as session:
        assert schema_of(session.connection()) == migrated


def test_a_kept_log_is_folded_in_when_asked_and_its_commits_are_seen_before(tmp_path):
    caller, content = local_caller(f"sqlite:///{tmp_path}/tieout.db"), os.urandom(40 * 2**20)
    with caller.store.log_deferred() as fold:
        with writing(caller, Role.ANALYST) as tx:
            put_blob(tx, packed := pack(content))
        assert (tmp_path / "tieout.db").stat().st_size < len(content)
        with writing(caller, Role.ANALYST) as tx:
            assert get_blob(tx, packed.sha256, "blob") == content
        fold()
        assert [path.name for path in tmp_path.iterdir()] == ["tieout.db"]
    assert (tmp_path / "tieout.db").stat().st_size > len(content)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permission bits")
def test_only_its_owner_can_read_the_store(tmp_path):
    with open_store(f"sqlite:///{tmp_path}/new/tieout.db").transaction(write=True):
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "new").iterdir()}
    assert modes == dict.fromkeys(["tieout.db", "tieout.db-wal", "tieout.db-shm"], 0o600)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tieout.db", "as a URL"),
        ("sqlite://", "as a URL"),
        ("sqlite:///{folder}/notes.txt", "not a database"),
        ("sqlite:///{folder}/notes.txt/tieout.db", "Cannot create"),
        ("postgresql://ann:secret@/books?host={folder}", r"ann:\*\*\*@"),
    ],
)
def test_a_store_that_cannot_be_opened_says_why(tmp_path, address, message):
    (tmp_path / "notes.txt").write_text("These are somebody's notes.")
    with pytest.raises(StoreError, match=message):
        open_store(address.format(folder=tmp_path))
    assert (tmp_path / "notes.txt").read_text() == "These are somebody's notes."


def test_a_store_from_a_newer_version_is_left_alone(tmp_path):
    with open_store(url := f"sqlite:///{tmp_path}/tieout.db").transaction(write=True) as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(StoreError, match="newer Tieout"):
        open_store(url)


@pytest.mark.parametrize(("size", "chunks"), [(0, 0), (CHUNK_BYTES, 1), (CHUNK_BYTES + 1, 2)])
def test_a_blob_is_stored_once_in_chunks(ann, size, chunks):
    packed = pack(content := random.Random(1).randbytes(size // 2).ljust(size))
    with writing(ann, Role.ANALYST) as tx:
        put_blob(tx, packed), put_blob(tx, packed)
        assert get_blob(tx, packed.sha256, "blob") == content
        assert len(tx.session.exec(select(BlobChunk.position)).all()) == chunks


@pytest.mark.parametrize("height", [0, 100])
def test_columns_that_repeat_others_are_stored_once_and_come_back(height):
    fields = pl.select(
        id=pl.int_range(100).cast(str),
        amount=Decimal("1.50"),
        day=date(2026, 3, 1),
        line=pl.int_range(100, dtype=pl.UInt32) % 70 + 2,
    )
    frame = fields.with_columns(
        fields["id"].alias(":own:^Id$"),
        fields["amount"].cast(str).alias("*"),
        fields["id"].clone().scatter(99, "differs late").alias(":own:Ref"),
        *(pl.lit("USD").alias(name) for name in ("^currency$", ":own:Ccy")),
        pl.Series("note", ["same"] * 99 + ["other"]),
        pl.Series("memo", ["same"] * 99 + [None]),
    ).head(height)
    assert_frame_equal(frame_from(parquet_bytes(frame)), frame)
    if height:
        stored_columns = pl.read_parquet(parquet_bytes(frame)).columns
        assert stored_columns == ["id", "amount", "day", "line", ":own:Ref", "note", "memo"]


def test_a_frame_of_one_value_keeps_its_height():
    frame = pl.DataFrame({"file": ["a.csv"] * 3, "currency": ["USD"] * 3})
    assert_frame_equal(frame_from(parquet_bytes(frame)), frame)


@pytest.mark.parametrize("statement", ["DELETE FROM audit_event", "UPDATE run SET actor = 'bob'"])
def test_the_database_refuses_to_change_a_record(ann, statement):
    stored(ann)
    with (
        pytest.raises((IntegrityError, StoreError), match="append-only"),
        writing(ann, Role.ANALYST) as tx,
    ):
        tx.session.connection().exec_driver_sql(statement)


@pytest.mark.parametrize(
    ("table", "statement", "named"),
    [
        (
            "audit_event",
            "UPDATE audit_event SET actor = 'bob' WHERE number = 2",
            "entry 2 (decision.resolve) has changed",
        ),
        ("audit_event", "DELETE FROM audit_event WHERE number = 2", "entry 2 is missing"),
        ("audit_event", "DELETE FROM audit_event WHERE number > 1", "entries 2 to 3 are missing"),
        ("decision", "UPDATE decision SET reason = 'other' WHERE number = 3", "decision 3 has changed"),
        (
            "decision",
            "DELETE FROM decision WHERE number = 3",
            "entry 3 (decision.ignore) recorded is missing",
        ),
        ("run", "UPDATE run SET summary = '{{}}'", "run {run} has changed"),
        ("run", "UPDATE run SET files = '[1]'", "run {run} has changed"),
        (
            "blob_chunk",
            "UPDATE blob_chunk SET content = 'x' WHERE sha256 = '{bank}'",
            "input b.csv of b in run {run} has changed",
        ),
        ("blob", "DELETE FROM blob", "outcomes of s in run {run} is missing"),
    ],
)
def test_a_change_behind_the_products_back_is_named(ann, table, statement, named):
    run = stored(ann)
    decided(ann, run, "resolve", "a3"), decided(ann, run, "ignore", "a4")
    assert check_store(ann) == []
    tamper(ann, table, statement.format(bank=file_of(BANK).sha256))
    assert named.format(run=run.id) in " ".join(check_store(ann, run.id))


def test_a_record_that_is_no_longer_json_is_a_change_and_no_crash(tmp_path):
    run = stored(caller := local_caller(f"sqlite:///{tmp_path}/tieout.db"))
    tamper(caller, "run", "UPDATE run SET summary = 'edited'")
    assert check_store(caller, run.id) == ["A record has changed and is no longer JSON: 'edited'."]


def test_a_damaged_input_is_never_handed_out(ann):
    run = stored(ann)
    tamper(ann, "blob_chunk", f"DELETE FROM blob_chunk WHERE sha256 = '{file_of(BANK).sha256}'")
    with pytest.raises(DamagedStoreError, match=r"b\.csv"):
        load_manifest(ann, run.id)
