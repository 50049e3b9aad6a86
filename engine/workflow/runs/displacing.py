"""The guards on replacing a run: its files may add to it, be another account's, or now be read otherwise."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from engine.errors import UsageError
from engine.model.frames.columns import ENTERS, OVERLAP, SET_ASIDE, optional
from engine.model.frames.reading import field_names
from engine.model.money import moneys
from engine.model.summary import FileSummary, Summary, summary_from
from engine.model.words import counted
from engine.pipeline.keys import fingerprint
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import SOURCE_ROWS, stored_blocks
from engine.workflow.history.series import run_record
from engine.workflow.runs.submission import Submission


def displacement(caller: Caller, submission: Submission) -> list[str]:
    """Losing most of a source's rows is refused unless the day was given, and then it is a warning."""
    with reading(caller) as tx:
        if (latest := submission.series(tx).runs.get(submission.day)) is None:
            return []
        run = run_record(tx, latest.id)
        changed = _changed_sources(run, submission)
    earlier = {source: stored_blocks(caller, run, SOURCE_ROWS.format(source)) for source in changed}
    if not (lost := [source for source in changed if _mostly_gone(earlier[source], submission, source)]):
        return []
    told = f"These files replace run {run.id} of {run.day}, and lack most of its rows of {', '.join(lost)}."
    if submission.manifest.day is None:
        raise UsageError(
            f"{told} To add to that run, give its files as well. For another date or account, give that. "
            f"To replace it all the same, give the date {run.day}."
        )
    return [told]


def read_otherwise(caller: Caller, replaced: ListedRun | None, summary: Summary) -> list[str]:
    """A warning for each file in which an earlier version found other rows, or another total."""
    if replaced is None:
        return []
    with reading(caller) as tx:
        earlier = summary_from(run_record(tx, replaced.id).summary)
    if earlier.tool_version == summary.tool_version:
        return []
    then = {(file.source, file.sha256): file for file in earlier.files}
    return [
        f"{file.name} is now read as {_found(file)}. In run {replaced.id} of {replaced.day}, which this "
        f"replaces, version {earlier.tool_version} read it as {_found(old)}."
        for file in summary.files
        if (old := then.get((file.source, file.sha256)))
        and (old.rows, old.invalid_rows, old.totals) != (file.rows, file.invalid_rows, file.totals)
    ]


def _found(file: FileSummary) -> str:
    invalid = f" ({file.invalid_rows:,} invalid)" if file.invalid_rows else ""
    return f"{counted(file.rows, 'row')}{invalid} with a total of {moneys(file.totals)}"


def _changed_sources(run: RunRecord, submission: Submission) -> list[str]:
    given = {(file["source"], file["sha256"]) for file in submission.file_list}
    gone = {file["source"] for file in run.files if (file["source"], file["sha256"]) not in given}
    return sorted(gone & submission.readings.keys())


def _mostly_gone(earlier: Iterator[pl.DataFrame], submission: Submission, source: str) -> bool:
    """A corrected row still has its id and date. Rows without ids go by all their fields."""
    first, read = next(earlier), submission.readings[source]
    shared = [name for name in field_names(read.rows) if name in first.columns]
    if "id" in shared:
        shared = [name for name in shared if name in ("id", "txn_date")]
    if not shared:
        return False
    then = pl.concat([_hashes(shared, _own(first)), *(_hashes(shared, _own(rows)) for rows in earlier)])
    now = pl.concat(submission.runner.each_block(read, partial(_hashes, shared)))
    return 2 * then.is_in(now.implode()).sum() < len(then)


def _own(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(optional(rows, ENTERS).is_null(), optional(rows, OVERLAP).ne_missing(SET_ASIDE))


def _hashes(fields: Sequence[str], rows: pl.DataFrame) -> pl.Series:
    """They stand in for the rows, so that a run larger than memory can be compared."""
    return rows.select(fingerprint(rows.select(fields)).hash()).to_series()
