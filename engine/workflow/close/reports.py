"""The workbook and the journal of a stored run, from the store alone."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, cast

import polars as pl

from engine.accounting.items import added_up
from engine.distributed.room import is_large
from engine.errors import UsageError
from engine.model.frames.columns import stacked
from engine.model.run import Run
from engine.model.statement import RunStatement
from engine.pipeline.result import Result
from engine.render.exports import csv_bytes
from engine.render.files import drafted
from engine.render.journal import journal_table
from engine.render.masking import masked
from engine.render.report import RunReport
from engine.render.text.wording import Wording
from engine.version import __version__
from engine.workflow.access import Caller, Role, reading, require, writing
from engine.workflow.accounts.itemised import itemised
from engine.workflow.close.periods import period_of
from engine.workflow.history.large import is_kept_in_blocks, opened_result
from engine.workflow.history.runs import find_run, load_result
from engine.workflow.history.saved_reports import saved_or_made
from engine.workflow.history.series import run_record, series_of
from engine.workflow.queue.decided import closed_rows, list_decisions
from engine.workflow.queue.load import Overlay, Queue, last_seen, load_queue, overlay_of, set_aside_in
from engine.workflow.queue.parts import QueuePart
from engine.workflow.setup.chart import load_chart
from engine.workflow.setup.profile import profile_for
from engine.workflow.setup.roll_ups import load_roll_ups

_WORKBOOK = f"workbook {__version__}"

Statements = Iterable[tuple[RunStatement, pl.DataFrame]]


def load_report(caller: Caller, run_id: str) -> RunReport:
    """With the whole run at hand, however large it is."""
    queue = load_queue(caller, run_id)
    result = load_result(caller, queue.run.id)
    return _with_queue(caller, _bare(caller, queue.run, queue.seen, result), result, queue)


def report_in_parts(caller: Caller, run_id: str) -> AbstractContextManager[RunReport]:
    """For the journal, which takes no more memory than the run did, and needs nothing added up."""
    if is_kept_in_blocks(caller, run_id):
        return _in_blocks(caller, find_run(caller, run_id))
    return nullcontext(load_report(caller, run_id))


@contextmanager
def opened_report(caller: Caller, run_id: str) -> Iterator[RunReport]:
    """For work that takes the run a part at a time. A large one is held in blocks."""
    if not is_large((run := find_run(caller, run_id)).summary):
        yield load_report(caller, run.id)
        return
    with _in_blocks(caller, run) as report:
        items, closed = map(stacked, zip(*report.each_part(partial(_of_queue, caller)), strict=True))
        yield replace(report, gather=lambda: items, closed=closed)


@contextmanager
def _in_blocks(caller: Caller, run: Run) -> Iterator[RunReport]:
    with reading(caller) as tx:
        series = series_of(tx, record := run_record(tx, run.id))
        overlay, seen = overlay_of(caller, series, record), last_seen(series, record)
    with opened_result(caller, run.id, overlay.ties) as result:
        # Rows that were unmatched join the queue by their keys, which are not stored.
        result = result.keyed if "unmatch" in overlay.waiting["kind"] else result
        yield replace(_bare(caller, run, seen, result), of_part=partial(_of_part, caller, overlay))


def _bare(caller: Caller, run: Run, seen: int, result: Result) -> RunReport:
    profile, nothing = profile_for(caller, run.rule_set), pl.DataFrame()
    return RunReport(
        result=result,
        words=Wording(result.rule_set, profile.labels),
        business_name=profile.business_name,
        run=run,
        period=period_of(caller, run.id),
        rows=nothing,
        gather=pl.DataFrame,
        seen=seen,
        closed=nothing,
        set_aside=nothing,
        decisions=list_decisions(caller, run.id),
        roll_ups=load_roll_ups(caller),
        findings=load_result(caller, run.id).findings,
    )


def _with_queue(caller: Caller, report: RunReport, result: Result, queue: Queue) -> RunReport:
    repeats = any(source.set_aside for source in result.summary.totals.sources.values())
    return replace(
        report,
        result=result,
        rows=queue.rows,
        gather=lambda: queue.items,
        closed=closed_rows(caller, queue),
        set_aside=set_aside_in(result, queue.run.day) if repeats else queue.rows.clear(),
        of_part=None,
    )


def _of_part(caller: Caller, overlay: Overlay, report: RunReport, part: Result) -> RunReport:
    return _with_queue(
        caller, report, part, Queue(report.run, QueuePart(overlay.over_part(part)), report.seen)
    )


def _of_queue(caller: Caller, part: RunReport) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A part's items added up, and its closed rows as the whole run numbers them."""
    rows = part.rows.with_columns(part.result.in_whole(part.rows.select("source", "row")))
    return added_up(part.items), closed_rows(caller, Queue(part.run, QueuePart(rows), part.seen))


def workbook(caller: Caller, run_id: str, full_card_numbers: bool = False) -> bytes:
    """The run's report. One with full card numbers is never saved, and the log says who asked for it."""

    def made() -> bytes:
        with opened_report(caller, run_id) as report:
            _write(caller, report, itemised(caller, report), content := io.BytesIO(), full_card_numbers)
        return content.getvalue()

    run_id = _asked_for(caller, run_id, full_card_numbers).id
    return made() if full_card_numbers else saved_or_made(caller, run_id, _WORKBOOK, made)


def write_workbook(caller: Caller, run_id: str, path: Path, full_card_numbers: bool = False) -> None:
    run = find_run(caller, run_id)
    with drafted(path) as draft, draft.open("w+b") as file:
        workbook_into(caller, run.id, file, full_card_numbers)


def workbook_into(caller: Caller, run_id: str, file: IO[bytes], full_card_numbers: bool = False) -> None:
    """Writes it to an empty file. A large run's goes straight there, and is not saved in the store."""
    if not is_large((run := _asked_for(caller, run_id, full_card_numbers)).summary):
        file.write(workbook(caller, run.id, full_card_numbers))
        return
    with opened_report(caller, run.id) as report:
        write_unsaved(caller, report, itemised(caller, report), file, full_card_numbers)


def write_unsaved(
    caller: Caller, report: RunReport, statements: Statements, file: IO[bytes], full_card_numbers: bool
) -> None:
    _write(caller, report, statements, file, full_card_numbers)
    file.seek(0)
    sha256 = hashlib.file_digest(cast(io.BufferedRandom, file), "sha256").hexdigest()
    with writing(caller, Role.VIEWER) as tx:
        tx.log("report.made", report.run.id, name=_WORKBOOK, sha256=sha256)


def _asked_for(caller: Caller, run_id: str, full_card_numbers: bool) -> Run:
    require(caller, Role.FINANCE_ADMIN if full_card_numbers else Role.VIEWER)
    return find_run(caller, run_id)


def _write(
    caller: Caller, report: RunReport, statements: Statements, file: IO[bytes], full_card_numbers: bool
) -> None:
    from engine.render.excel.workbook import write_report

    if full_card_numbers:
        with writing(caller, Role.FINANCE_ADMIN) as tx:
            tx.log("cards.revealed", report.run.id)
    write_report(report, statements, file, full_card_numbers)


def journal_csv(caller: Caller, run_id: str) -> bytes:
    """The run's whole journal, for the record. What goes into the ledger is an export."""
    run = find_run(caller, run_id)
    refuse_if_out_of_date(run.id, run.state)
    with report_in_parts(caller, run.id) as report:
        return whole_journal(caller, report)


def whole_journal(caller: Caller, report: RunReport) -> bytes:
    return csv_bytes(masked(journal_table(report, load_chart(caller))))


def refuse_if_out_of_date(run_id: str, state: str) -> None:
    """Entries go into the books, so they come only from a run that is up to date."""
    if state != "current":
        raise UsageError(
            f"Run {run_id} is out of date ({state.replace('_', ' ')}), and so is "
            f"its journal. `tieout runs revise {run_id}` gives the current revision."
        )
