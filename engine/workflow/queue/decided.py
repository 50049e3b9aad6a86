"""What has been decided about a run, and how each decision stands now."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

import polars as pl

from engine.errors import NotFoundError
from engine.model.decision import RESOLVED, REVISES, UNDO, Decision, DecisionStanding
from engine.model.frames.join_keys import GROUP, LASTING
from engine.model.input_file import InputFile
from engine.store.blobs import get_blob
from engine.store.tables import DecisionRecord, RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, reading
from engine.workflow.history.series import Series, in_force, run_record, series_of
from engine.workflow.queue.load import Queue, history_of
from engine.workflow.queue.marks import lapses_from, marks_of
from engine.workflow.queue.overlay import BY_A_RULE

_ABOUT: dict[str, Any] = {"decision": pl.Int64, "day": pl.Date, "at": pl.Datetime("us", "UTC")}
_ABOUT |= {"reason": pl.String, "attachment": pl.String}


def list_decisions(caller: Caller, run_id: str) -> list[Decision]:
    """The decisions on the run's date, whichever revision they were made on, oldest first."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        series = series_of(tx, run)
        place = (getattr(DecisionRecord, name) == value for name, value in place_of(run).items())
        return _decisions(tx.find(DecisionRecord, *place), series, run)


def decided_rows(caller: Caller, run_id: str) -> pl.DataFrame:
    """A line for each row of each decision not undone, earlier runs' too. `lapse` is null where it holds."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        decisions = in_force(history_of(series_of(tx, run), run))
        marks = marks_of(tx, decisions)
    lines = [(each.number, each.day, each.at, each.reason, each.attachment) for each in decisions]
    about = pl.DataFrame(lines, _ABOUT, orient="row")
    told = marks.drop("row").join(about, on="decision", maintain_order="left")
    return told.join(lapses_from(run.lapses), on=GROUP, how="left", maintain_order="left")


def closed_rows(caller: Caller, queue: Queue) -> pl.DataFrame:
    """The rows that have left the queue unmatched, each with a `note` that says why.

    A posted row's `posting` is such as "rule interest" or "decision 12".
    """
    with reading(caller) as tx:
        run = run_record(tx, queue.run.id)
        reasons = {
            each.number: each.reason or None for each in series_of(tx, run).history if each.day == run.day
        }
    by_rule, reason = (
        pl.col("decision").is_null(),
        pl.col("decision").replace_strict(reasons, default=None, return_dtype=pl.String),
    )
    posting = pl.coalesce(pl.format("decision {}", "decision"), pl.format("rule {}", "posting"))
    return (
        queue.lines.rows_about(BY_A_RULE)
        .filter(pl.col("state").is_in(RESOLVED))
        .select(
            *LASTING,
            *("source", "row", "state", "at_stake", "decision", "description", "reference", "date"),
            note=pl.when(by_rule).then("posting").otherwise(reason),
            posting=pl.when(state="posted").then(posting),
        )
    )


def load_attachment(caller: Caller, number: int) -> InputFile:
    with reading(caller) as tx:
        record = decision_record(tx, number)
        if not (record.attachment and record.attachment_sha256):
            raise NotFoundError(f"Decision {number} has no attachment.")
        name = f"attachment {record.attachment} in decision {number}"
        return InputFile(record.attachment, get_blob(tx, record.attachment_sha256, name))


def place_of(run: RunRecord) -> dict[str, Any]:
    """What a decision or a sign-off belongs to, whichever revision it is made on."""
    return {"rule_set": run.rule_set, "account": run.account, "day": run.day}


def decision_record(tx: Transaction, number: int) -> DecisionRecord:
    if 0 < number <= tx.tenant.events:
        for record in tx.find(DecisionRecord, DecisionRecord.number == number, DecisionRecord.kind != UNDO):
            if record.run in series_of(tx, record).withdrawals:
                raise NotFoundError(f"Decision {number} is about run {record.run}, which has been withdrawn.")
            return record
    raise NotFoundError(f"There is no decision {number}.")


def decision_from(record: DecisionRecord, series: Series, run: RunRecord) -> Decision:
    return _decisions([record], series, run)[0]


def _decisions(records: list[DecisionRecord], series: Series, run: RunRecord) -> list[Decision]:
    history = {each.number: each for each in history_of(series, run)}
    undoers = {each.undoes: each.actor for each in history.values()}
    lapses: dict[int, list[DecisionStanding]] = defaultdict(list)
    for number, _, lapse in run.lapses:
        lapses[number].append(lapse)
    return [
        Decision(
            **record.model_dump(include={each.name for each in fields(Decision)} - {"rows"}),
            items=len(set(record.rows["group"])),
            rows=len(record.rows["group"]),
            standing="undone" if record.number in undoers else _standing(record, run, lapses[record.number]),
            lapsed=len(lapses[record.number]),
            undone_by=undoers.get(record.number),
        )
        for record in records
        if record.number in history and record.kind != UNDO
    ]


def _standing(record: DecisionRecord, run: RunRecord, lapses: list[DecisionStanding]) -> DecisionStanding:
    most_pressing: tuple[DecisionStanding, ...] = ("reopened", "orphaned", "cleared")
    waiting = record.kind in REVISES and record.number > run.number
    return next((lapse for lapse in most_pressing if lapse in lapses), "waiting" if waiting else "in_force")
