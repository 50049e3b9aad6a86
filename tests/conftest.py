"""What every suite shares: a scratch store, and the programs that not every machine has."""

import gc
import os
import shutil
import sqlite3
import sys

import pytest

# These drive whole pages, processes, servers, packs or runs of months, or search many settings.
SLOW = (
    "accounting/test_bridge.py::test_any_chain",
    "api/",
    "audit/test_redaction.py",
    "cli/test_match_accounts.py",
    "cli/test_team.py",
    "cli/test_tune.py",
    "distributed/test_command.py",
    "docs/test_examples.py",
    "ingest/test_blocks.py",
    "match/test_against_brute_force.py::test_a_",
    "pages/",
    "propose/test_quality.py",
    "store/test_durability.py",
    "store/test_format_1.py::test_work_goes_on_in_it",
    "tuning/test_grid.py",
    "workflow/accounts/test_part_payments.py",
    "workflow/accounts/test_six_months.py",
    "workflow/close/",
    "workflow/jobs/",
    "workflow/runs/test_series.py",
    "workflow/test_access.py",
    "workflow/tuning/",
)

collect_ignore = ["stress"]  # It is left to `make stress`.


def pytest_addoption(parser):
    parser.addoption("--require-programs", action="store_true", help="Fail a test whose program is missing.")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left to `make test-slow`")


def pytest_itemcollected(item):
    """Marks a test by the fixtures that it uses, so that `make test` can leave out the slow suites."""
    if "chromium" in item.fixturenames:
        item.add_marker("browser")
    if "cluster" in item.fixturenames or item.nodeid.removeprefix("tests/").startswith(SLOW):
        item.add_marker("slow")
    store = item.callspec.params.get("url") if hasattr(item, "callspec") else None
    if "postgres_url" in item.fixturenames or store == "postgresql":
        item.add_marker("postgres")


def pytest_collection_finish():
    """Every library is loaded by now, and each full collection would walk them all again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def missing(pytestconfig):
    """Ends a test whose program is missing. A skip would hide it from .ci/run, so there it fails."""
    return pytest.fail if pytestconfig.getoption("require_programs") else pytest.skip


@pytest.fixture(scope="session")
def program(missing):
    """Gives the path of the first of these programs that is installed."""

    def path_of(*names):
        return next(filter(None, map(shutil.which, names)), None) or missing(f"{names[0]} is not on the PATH")

    return path_of


@pytest.fixture(scope="session")
def chromium(program):
    return program("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="session")
def postgres_url(missing):
    """A server that all test processes share, so a test makes a database or schema of its own there."""
    return os.environ.get("TIEOUT_TEST_POSTGRES") or missing(
        "TIEOUT_TEST_POSTGRES names no PostgreSQL server"
    )


@pytest.fixture(scope="session", autouse=True)
def scratch_store(tmp_path_factory):
    """No test may reach the store or the audit key of the person who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIEOUT_DB", f"sqlite:///{tmp_path_factory.mktemp('store') / 'tieout.db'}")
        patch.setenv("TIEOUT_KEY_DIR", str(tmp_path_factory.mktemp("key")))
        patch.delenv("TIEOUT_AUDIT_KEY", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _without_fsync():
    """No test cuts the power. The processes that tests start, and kill, keep the real setting."""
    from sqlalchemy import Engine, event

    @event.listens_for(Engine, "connect")
    def unsynced(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.execute("PRAGMA synchronous = OFF")


@pytest.fixture(scope="session")
def empty_store_file(tmp_path_factory, scratch_store):
    """Copying a store is quicker than migrating one."""
    from engine.store.database import open_store

    open_store(f"sqlite:///{(path := tmp_path_factory.mktemp('empty') / 'tieout.db')}")
    return path


@pytest.fixture(autouse=True)
def _main_module(monkeypatch):
    """Streamlit's AppTest leaves a page as `__main__`, which every process spawned later would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
