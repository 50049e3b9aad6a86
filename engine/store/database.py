"""Opening a store, and its transactions. Only this module knows one database from another."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError
from sqlalchemy.pool import NullPool
from sqlmodel import Session, col, select

from engine.errors import TieoutError
from engine.store.blobs import DamagedStoreError
from engine.store.failures import cause_of
from engine.store.key import AuditKey, load_key
from engine.store.schema import SCHEMA_REVISION, create_schema
from engine.store.tables import Tenant
from engine.store.transaction import KEYED, Transaction

UNSIGNED_REVISION = "0001"
WRITE_WAIT_SECONDS = 120
MIGRATIONS = Path(__file__).with_name("migrations")

# Writers take turns, since each one extends a hash chain. A reader sees one moment and waits for nobody.
_BEGIN_WRITING = {
    "sqlite": ["BEGIN IMMEDIATE"],
    "postgresql": [f"SET LOCAL lock_timeout = '{WRITE_WAIT_SECONDS}s'", "SELECT pg_advisory_xact_lock(7130)"],
}
_BEGIN_READING = {
    "sqlite": ["BEGIN"],
    "postgresql": ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"],
}


class StoreError(TieoutError):
    code = "STORE_UNAVAILABLE"


@dataclass(frozen=True)
class Store:
    engine: Engine
    key: AuditKey

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Session]:
        """Commits when the block ends, and leaves no trace if it raises."""
        try:
            with Session(self.engine, expire_on_commit=False) as session, session.begin():
                for statement in (_BEGIN_WRITING if write else _BEGIN_READING)[self.engine.name]:
                    session.connection().exec_driver_sql(statement)
                yield session
        except IntegrityError:
            raise  # A use case let through what it should have refused: a bug.
        except DatabaseError as error:
            raise self._unusable(error.orig) from None

    @contextmanager
    def log_deferred(self) -> Iterator[Callable[[], None]]:
        """Commits are as safe, but SQLite folds its log in only at the end, or by the function given."""
        if self.engine.name != "sqlite":
            yield lambda: None
            return

        def unhurried(connection: sqlite3.Connection, _: object) -> None:
            connection.execute("PRAGMA wal_autocheckpoint = 0")

        with ExitStack() as stack:
            try:
                last = stack.enter_context(closing(self.engine.raw_connection()))
                last.cursor().execute("SELECT count(*) FROM sqlite_master").fetchall()
            except sqlite3.Error as error:
                raise self._unusable(error) from None
            event.listen(self.engine, "connect", unhurried)
            stack.callback(event.remove, self.engine, "connect", unhurried)
            yield last.close

    def _unusable(self, error: BaseException | None) -> StoreError:
        return StoreError(
            f"Cannot use the store {_shown(self.engine.url)}: {cause_of(error, self.engine.url)}."
        )


def default_url() -> str:
    from platformdirs import user_data_path

    return URL.create("sqlite", database=str(user_data_path("tieout") / "tieout.db")).render_as_string()


def open_store(address: str, key: AuditKey | None = None) -> Store:
    """Creates the store, or brings its schema up to date, if it has to."""
    store = Store(_connect(_url(address)), key or load_key())
    with store.transaction(write=False) as session:
        current = _revision(session.connection()) == SCHEMA_REVISION
    if not current:
        with store.transaction(write=True) as session:  # Another process may have done it meanwhile.
            if (revision := _revision(session.connection())) is None:
                create_schema(session.connection())
            elif revision != SCHEMA_REVISION:
                _migrate(store, session, revision)
    store.key.first_seen(_place(store.engine.url))
    return store


def copy_store(store: Store, path: Path) -> None:
    """The copy is of one moment, log included, and writers carry on meanwhile."""
    if store.engine.name != "sqlite":
        raise StoreError("A PostgreSQL store is backed up with pg_dump.")
    _create_private(path)
    try:
        with closing(store.engine.raw_connection()) as source:
            source.cursor().execute("VACUUM INTO ?", (str(path),))
    except sqlite3.Error as error:
        raise StoreError(f"Cannot copy the store {_shown(store.engine.url)}: {error}.") from None


def _url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).expanduser().absolute()))
    raise StoreError("Give the store as a URL: sqlite:///path/to/tieout.db or postgresql://user@host/name.")


def _shown(url: URL) -> str:
    return url.set(query={}).render_as_string(hide_password=True)


def _place(url: URL) -> str:
    """The same for a store whoever opens it."""
    return str([url.host, url.port, url.database, url.query.get("host"), url.query.get("options")])


@cache
def _connect(url: URL) -> Engine:
    if url.drivername == "sqlite":
        return _sqlite(url)
    try:  # A writer may open a second connection to read, and must not wait for those queued behind it.
        return create_engine(url, pool_pre_ping=True, max_overflow=-1, json_deserializer=_parsed)
    except ImportError:
        raise StoreError("PostgreSQL needs its driver: pip install 'tieout[postgres]'.") from None


def _parsed(stored: str | bytes) -> object:
    try:
        return json.loads(stored)
    except ValueError:
        raise DamagedStoreError(f"A record has changed and is no longer JSON: {stored[:60]!r}.") from None


def _sqlite(url: URL) -> Engine:
    # With no pool the last connection folds the write-ahead log in, and one file is the whole store.
    arguments = {"timeout": WRITE_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url, poolclass=NullPool, connect_args=arguments, json_deserializer=_parsed)
    event.listen(engine, "do_connect", lambda *_: _create_private(Path(str(url.database))))
    event.listen(engine, "connect", lambda connection, _: _configure(connection))
    return engine


def _create_private(path: Path) -> None:
    """The store holds card numbers. SQLite gives its side files the main file's permissions."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileExistsError):  # Closing another thread's new file would drop its locks.
                path.touch(mode=0o600, exist_ok=False)
        elif path.is_file() and path.stat().st_size == 0 and os.access(path, os.W_OK):
            path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"Cannot create the store {path}: {error.strerror}.") from None


def _configure(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA page_size = 32768")  # Most of a store is blobs. It holds for a new file only.
    deadline = time.monotonic() + WRITE_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # When several processes create one store, SQLite fails this change at once instead of waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _migrate(store: Store, session: Session, revision: str) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": session.connection()})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise StoreError(
            f"The store {_shown(store.engine.url)} was made by a newer Tieout or by another program."
        ) from None
    if revision == UNSIGNED_REVISION:
        _sign_old_logs(store, session)


def _sign_old_logs(store: Store, session: Session) -> None:
    """Only on a first meeting. Otherwise a rewritten log could be passed off as an old one, and be signed."""
    tenants = session.exec(select(Tenant).where(Tenant.events > 0).order_by(col(Tenant.name))).all()
    heads = " ".join(tenant.head for tenant in tenants)
    if store.key.first_seen(_place(store.engine.url), heads) == heads:
        for tenant in tenants:
            Transaction(session, tenant, "tieout", False, store.key).log(
                KEYED, reason="Upgraded from format 1"
            )
