"""One server for the whole suite, since starting one takes longer than most journeys."""

import re
import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest

from engine.workflow.access import local_caller
from engine.workflow.demo import load_demo
from tests.browsing import browsing, new_page, serving

# A notebook's kernel that is asked to stop may close a socket before its last flush.
KERNEL_STOPPING = r"(?s)Uncaught exception in ZMQStream callback.*?Socket operation on non-socket"


@pytest.fixture(scope="session", autouse=True)
def _no_collection_after_each_run():
    """Streamlit's guards a long-lived server's memory, and costs more than drawing a small page."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREAMLIT_RUNNER_POST_SCRIPT_GC", "false")
        yield


@pytest.fixture(scope="module")
def browser(chromium):
    """A process can have one Playwright at a time, and other suites start their own."""
    with browsing(chromium) as browser:
        yield browser


@pytest.fixture(scope="session")
def store_file(tmp_path_factory, empty_store_file):
    return shutil.copyfile(empty_store_file, tmp_path_factory.mktemp("served") / "tieout.db")


@pytest.fixture(scope="session")
def server(store_file):
    with serving(f"sqlite:///{store_file}", store_file.parent) as address:
        yield address


@pytest.fixture
def store_url(store_file, empty_store_file):
    """The server's store, emptied."""
    with closing(sqlite3.connect(empty_store_file)) as empty, closing(sqlite3.connect(store_file)) as store:
        empty.backup(store)
    return f"sqlite:///{store_file}"


@pytest.fixture
def caller(store_url):
    """For putting things in the store that the page then shows."""
    return local_caller(store_url, actor="Analyst")


@pytest.fixture
def demo(caller):
    return load_demo(caller)


@contextmanager
def _no_fault_logged(folder):
    with (folder / "server.log").open() as log:
        log.read()
        yield
        assert "Traceback" not in (logged := re.sub(KERNEL_STOPPING, "", log.read())), logged


@pytest.fixture(scope="module")
def window(browser, server):
    """A file's tests share it, since a new one has to fetch and compile Streamlit's scripts."""
    return new_page(browser, server)


@pytest.fixture
def page(window, store_file, store_url):
    """A laptop's window on an empty store. The test fails if the server logs a fault."""
    with _no_fault_logged(store_file.parent):
        yield window
        window.goto("about:blank")
        window.context.clear_cookies()


@pytest.fixture
def cold_page(browser, store_url, tmp_path):
    """The same, on a server of its own that has drawn no page yet."""
    with serving(store_url, tmp_path) as address, _no_fault_logged(tmp_path):
        page = new_page(browser, address)
        yield page
        page.context.close()
