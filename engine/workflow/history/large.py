"""A stored run that is too large to load, worked through in blocks that wait on disk."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from engine.distributed.room import FileOnDisk, is_large, put_on_disk
from engine.model.summary import summary_from
from engine.pipeline.manifest import Manifest
from engine.pipeline.result import Result
from engine.pipeline.run import IN_MEMORY, Runner
from engine.store.blobs import blob_chunks
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, reading
from engine.workflow.history.parts import (
    OPEN_ROWS,
    OUTCOMES,
    SOURCE_ROWS,
    block_count,
    stored_blocks,
    stored_manifest,
    stored_result,
)
from engine.workflow.history.runs import load_result
from engine.workflow.history.series import run_record

if TYPE_CHECKING:
    from engine.distributed.workers import Workers


def is_kept_in_blocks(caller: Caller, run_id: str) -> bool:
    """Whether the run is large and was made in blocks, so that no process has ever held it whole."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    blocks = (block_count(run, SOURCE_ROWS.format(each["source"])) for each in run.files)
    return max(blocks, default=0) > 1 and is_large(summary_from(run.summary))


def result_in_parts(caller: Caller, run_id: str) -> AbstractContextManager[Result]:
    """As `opened_result`, for work that takes no more memory than the run did. Loading it is far quicker."""
    if is_kept_in_blocks(caller, run_id):
        return opened_result(caller, run_id)
    return nullcontext(load_result(caller, run_id))


@contextmanager
def opened_result(caller: Caller, run_id: str, decided: pl.DataFrame | None = None) -> Iterator[Result]:
    """A run's result, for work that takes it a block or a part at a time. A large one is held in blocks.

    Its parts also keep together the rows, by `source` and `row`, that have one `tie` in `decided`.
    """
    with reading(caller) as tx:
        run = run_record(tx, run_id)
    whole = stored_result(caller, run)
    if not is_large(whole.summary):
        yield whole
        return
    from engine.distributed.workers import one_process

    with one_process() as workers:
        yield _in_blocks(workers, caller, run, whole, decided)


def _in_blocks(
    workers: "Workers", caller: Caller, run: RunRecord, whole: Result, decided: pl.DataFrame | None
) -> Result:
    from engine.distributed.parts.recorded import blocks_of, with_outcomes
    from engine.distributed.parts.result import Parts, result_of

    rows = blocks_of(
        workers, whole.rule_set, lambda name: stored_blocks(caller, run, SOURCE_ROWS.format(name))
    )
    blocks = with_outcomes(rows, partial(stored_outcomes, caller, run), stored_blocks(caller, run, OPEN_ROWS))
    return result_of(Parts(blocks, decided), whole.calendar, whole.rates, whole.summary, whole.findings)


def stored_outcomes(caller: Caller, run: RunRecord, stage: str) -> Iterator[pl.DataFrame]:
    return stored_blocks(caller, run, OUTCOMES.format(stage))


@contextmanager
def opened_manifest(caller: Caller, run: RunRecord) -> Iterator[tuple[Manifest, Runner]]:
    """All that is needed to perform the run again, and what can perform it. Large files are put on disk."""
    if not is_large(summary_from(run.summary)):
        with reading(caller) as tx:
            manifest = stored_manifest(tx, run)
        yield manifest, IN_MEMORY
        return
    from engine.distributed.run import InBlocks
    from engine.distributed.workers import one_process

    with one_process() as workers:
        with reading(caller) as tx:
            manifest = stored_manifest(tx, run, partial(_on_disk, workers.folder, tx))
        yield manifest, InBlocks(workers)


def _on_disk(folder: Path, tx: Transaction, name: str, sha256: str, about: str) -> FileOnDisk:
    return put_on_disk(folder, name, blob_chunks(tx, sha256, about))
