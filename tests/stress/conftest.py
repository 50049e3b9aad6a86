"""A place to work in, on each kind of database. A test that asks for `disk` has its place on that."""

from contextlib import ExitStack

import pytest

from tests.stress.disks import small_disk
from tests.stress.places import PostgresPlace, SqlitePlace, own_server


@pytest.fixture(scope="session")
def _without_fsync():
    """Unlike the other suites, this one leaves SQLite as the product sets it."""


@pytest.fixture(scope="session")
def server(program):
    with own_server(program("pg_virtualenv")) as started:
        yield started


@pytest.fixture
def disk(missing):
    with small_disk() as mounted:
        yield mounted or missing("This process may not mount a tmpfs. Run the suite with `make stress`.")


@pytest.fixture(params=["sqlite", "postgresql"])
def place(request, tmp_path, monkeypatch):
    disk = request.getfixturevalue("disk") if "disk" in request.fixturenames else None
    (folder := (disk.folder if disk else tmp_path) / "place").mkdir()
    with ExitStack() as stack:
        made = SqlitePlace(folder, tmp_path / "saved")
        if request.param == "postgresql":
            server = request.getfixturevalue("server")
            tablespace = stack.enter_context(server.tablespace_on(disk)) if disk else "pg_default"
            made = PostgresPlace(folder, tmp_path / "saved", server, tablespace)
            made.create()
            stack.callback(made.drop, "tieout", "saved")
        for name, value in made.settings.items():
            monkeypatch.setenv(name, value)
        yield made
