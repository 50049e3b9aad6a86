"""Which of an account's earlier runs may have had a submission's rows, and what they had."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial

import polars as pl

from engine.model.input_file import InputFile
from engine.pipeline.carry.overlap import on_the_days_of, seen_before
from engine.store.transaction import Transaction
from engine.workflow.access import Caller
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import stored_result, stored_seen
from engine.workflow.history.series import Series, run_record
from engine.workflow.history.spans import span_stored
from engine.workflow.runs.submission import Submission


def rows_seen(
    caller: Caller, tx: Transaction, series: Series, submission: Submission
) -> dict[str, InputFile]:
    """By source, what earlier runs had on the days that its rows have."""
    seen = {}
    for source in submission.sources_with_rows:
        rows, known = submission.readings[source].rows, None
        runs = [run for run in series.before(submission.day) if _may_overlap(run, source, submission)]
        if runs and _last_saw_the_rest(series, runs, source, submission.undated.get(source)):
            runs, known = runs[-1:], stored_seen(tx, run_record(tx, runs[-1].id), source)
        if file := seen_before(_rows_of(caller, runs, source, rows), rows, known):
            seen[source] = file
    return seen


def _may_overlap(earlier: ListedRun, source: str, submission: Submission) -> bool:
    """Rows with no dates could overlap any. Format 1 did not tell those from a file with no rows."""
    if (then := span_stored(earlier, source)) is None:
        return earlier.undated is None or source in earlier.undated
    return source not in submission.spans or submission.spans[source].meets(then)


def _last_saw_the_rest(
    series: Series, runs: Sequence[ListedRun], source: str, fields: list[str] | None
) -> bool:
    """Without dates each run is set against all before it, so the last has stored what the others had.

    That serves while they all have today's fields, and none has changed since.
    """
    last = runs[-1]
    if not fields or "txn_date" in fields or any((run.undated or {}).get(source) != fields for run in runs):
        return False
    return last.carry_forward and not series.changed_since(last.number, date.min, last.day - timedelta(1))


def _rows_of(
    caller: Caller, runs: Sequence[ListedRun], source: str, now: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    for result in (stored_result(caller, run) for run in runs):
        if source in list(result.source_rows):
            yield pl.concat(result.source_blocks(source, partial(on_the_days_of, now)))
