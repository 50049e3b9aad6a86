"""A stored run that counts as large gives, from blocks on disk, what it gives when it is loaded whole."""

import shutil
from contextlib import contextmanager

import pytest

from engine.bundled import RULE_SETS
from engine.distributed import room, workers
from engine.rules.load import load_rule_set
from engine.workflow import close, history, local_caller
from engine.workflow.history import parts
from engine.workflow.runs import RunRequest, start_run


@pytest.fixture
def caller(tmp_path, empty_store_file):
    return local_caller(f"sqlite:///{shutil.copy(empty_store_file, tmp_path)}")


@contextmanager
def as_large(rows=12, block_bytes=1_000):
    """No table but the findings may then be loaded whole."""

    def only_findings(caller, blocks, name):
        assert name.startswith(parts.FINDINGS)
        return whole(caller, blocks, name)

    whole = parts._frame
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(room, "MOST_ROWS_WHOLE", 0)
        patch.setattr(workers, "LOCAL_PARTITION_ROWS", rows)
        patch.setattr(workers, "LOCAL_BLOCK_BYTES", block_bytes)
        patch.setattr(parts, "_frame", only_findings)
        yield


def stored_example(caller, name, **options):
    files = {path.stem: [path] for path in (RULE_SETS / "examples" / name).iterdir()}
    return start_run(caller, RunRequest(load_rule_set(RULE_SETS / f"{name}.json"), files, **options)).run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["hospital_group"])
def test_its_tables_and_its_replay(caller, tmp_path, name):
    run = stored_example(caller, name)
    history.write_run(caller, run.id, tmp_path / "whole")
    with as_large():
        history.write_run(caller, run.id, tmp_path / "blocks")
        assert close.verify_run(caller, run.id).ok
    assert contents(tmp_path / "blocks") == contents(tmp_path / "whole")
