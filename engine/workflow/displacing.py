"""Running a day again replaces it. Files that add to the day, and do not correct it, would lose its rows."""

import polars as pl

from engine.errors import UsageError
from engine.ingest.reading import field_names
from engine.pipeline.columns import ENTERS, OVERLAP, SET_ASIDE, optional
from engine.pipeline.keys import fingerprint
from engine.pipeline.run import IN_MEMORY
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.parts import stored_result
from engine.workflow.series import run_record
from engine.workflow.submission import Submission


def displacement(caller: Caller, submission: Submission) -> list[str]:
    """A warning if most of a source's rows would go. Where they would carry forward, that needs a date."""
    with reading(caller) as books:
        if (latest := submission.series(books).runs.get(submission.day)) is None:
            return []
        run = run_record(books, latest.id)
        changed = _changed_sources(run, submission)
    earlier = stored_result(caller, run).source_rows
    lost = [name for name in changed if _mostly_gone(earlier[name], submission.readings[name].rows)]
    if not lost:
        return []
    told = f"These files replace run {run.id} of {run.day}, and lack most of its rows of {', '.join(lost)}."
    if submission.rule_set.carry_forward and submission.manifest.day is None:
        raise UsageError(
            f"{told} To add to that day, give its files as well. For a new day, give that day's date. "
            f"To replace it all the same, give the date {run.day}."
        )
    return [told]


def _changed_sources(run: RunRecord, submission: Submission) -> list[str]:
    """A run that needs a cluster is too large to be read back from the store."""
    given = {(file["source"], file["sha256"]) for file in submission.file_list}
    gone = {file["source"] for file in run.files if (file["source"], file["sha256"]) not in given}
    return sorted(gone & submission.readings.keys()) if submission.runner is IN_MEMORY else []


def _mostly_gone(earlier: pl.DataFrame, rows: pl.DataFrame) -> bool:
    """A corrected row still has its id and date. Rows without ids go by all their fields."""
    own = earlier.filter(
        optional(earlier, ENTERS).is_null(), optional(earlier, OVERLAP).ne_missing(SET_ASIDE)
    )
    shared = [name for name in field_names(rows) if name in own.columns]
    if "id" in shared:
        shared = [name for name in shared if name in ("id", "txn_date")]
    if not shared:
        return False
    then, now = (frame.select(shared).pipe(lambda f: f.select(fingerprint(f))) for frame in (own, rows))
    return 2 * then.to_series().is_in(now.to_series().implode()).sum() < own.height
