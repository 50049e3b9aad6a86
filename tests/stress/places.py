"""Where a command works: a store of either kind, with a folder for the audit key and for what is written."""

import os
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from tests.stress.disks import Disk

TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table'",
    "postgresql": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
}


@dataclass(frozen=True)
class Place:
    """`save` notes how it stands, and `put_back` returns it to that."""

    folder: Path
    spare: Path

    @property
    def settings(self):
        return {"TIEOUT_DB": self.url, "TIEOUT_KEY_DIR": str(self.folder / "key"), "TIEOUT_ACTOR": "ann"}

    def save(self):
        shutil.copytree(self.folder, self.spare)

    def put_back(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.spare, self.folder)

    def files(self):
        """The names of those that are not drafts."""
        paths = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return frozenset(
            path for path in paths if not any(part.startswith((".", "tmp")) for part in path.parts)
        )

    def contents(self):
        """Every row of every table, as the database's own driver gives them."""
        with closing(self.connect()) as database:
            names = [name for (name,) in database.execute(TABLES[self.kind]).fetchall()]
            return {n: sorted(map(repr, database.execute(f'SELECT * FROM "{n}"').fetchall())) for n in names}


@dataclass(frozen=True)
class SqlitePlace(Place):
    kind = "sqlite"

    @property
    def url(self):
        return f"sqlite:///{self.folder / 'tieout.db'}"

    def connect(self):
        database = sqlite3.connect(self.folder / "tieout.db")
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return database


@dataclass(frozen=True)
class Server:
    port: int
    user: str
    password: str

    def connect(self, name="postgres"):
        return psycopg.connect(make_conninfo(host="127.0.0.1", dbname=name, **vars(self)), autocommit=True)

    def execute(self, *statements):
        with self.connect() as database:
            for statement in statements:
                database.execute(statement)

    @contextmanager
    def tablespace_on(self, disk: Disk):
        """Gives its name. The server's own log stays where it is."""
        with self.connect() as database:
            owner = Path(database.execute("SHOW data_directory").fetchone()[0]).stat()
        (folder := disk.folder / "tables").mkdir()
        os.chown(folder, owner.st_uid, owner.st_gid)
        self.execute(f"CREATE TABLESPACE small LOCATION '{folder}'")
        try:
            yield "small"
        finally:
            self.execute("DROP TABLESPACE small")


@dataclass(frozen=True)
class PostgresPlace(Place):
    server: Server
    tablespace: str
    kind = "postgresql"

    @property
    def url(self):
        server = self.server
        return f"postgresql+psycopg://{server.user}:{server.password}@127.0.0.1:{server.port}/tieout"

    def connect(self):
        return self.server.connect("tieout")

    def create(self, template="template1"):
        self.drop("tieout")
        self.server.execute(f"CREATE DATABASE tieout TEMPLATE {template} TABLESPACE {self.tablespace}")

    def drop(self, *names):
        self.server.execute(*(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)" for name in names))

    def save(self):
        super().save()
        self.server.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'tieout'",
            "CREATE DATABASE saved TEMPLATE tieout TABLESPACE pg_default",
        )

    def put_back(self):
        super().put_back()
        self.create("saved")


@contextmanager
def own_server(pg_virtualenv):
    """A throwaway PostgreSQL server on loopback, which goes when its input is closed."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [pg_virtualenv, "-t", "sh", "-c", 'echo ready "$PGUSER" "$PGPASSWORD"; cat']
    settings = os.environ | {"PGPORT": str(port)}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=settings, text=True
    ) as process:
        ready = next(line for line in process.stdout if line.startswith("ready"))
        try:
            yield Server(port, *ready.split()[1:])
        finally:
            process.communicate()
