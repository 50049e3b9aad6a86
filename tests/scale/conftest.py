import pytest

from engine.scale.cluster import connected


@pytest.fixture(scope="module")
def cluster():
    """Two worker processes."""
    with connected("local", "1.6GB") as cluster:
        yield cluster
