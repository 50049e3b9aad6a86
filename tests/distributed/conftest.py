import pytest

from engine.distributed.cluster import connected
from engine.distributed.workers import one_process


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes."""
    with connected("local", "1.6GB") as cluster:
        yield cluster


@pytest.fixture
def workers():
    with one_process() as workers:
        yield workers
