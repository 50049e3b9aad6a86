"""Making and undoing decisions. One decision covers any number of rows, and is undone whole."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import get_args

import polars as pl

from engine.errors import LimitError, UsageError
from engine.model.decision import CLOSES, NOTES, REVISES, UNDO, Decision, Kind
from engine.model.frames.allocation import ALLOCATED
from engine.model.frames.columns import optional
from engine.model.frames.join_keys import LASTING, ROW
from engine.model.input_file import InputFile
from engine.model.money import Amounts
from engine.rules.document import Document, did_you_mean
from engine.rules.postings import checked_posting
from engine.store.blobs import put_blob
from engine.store.tables import DecisionRecord, RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, ConflictError, Role, checked_name, checked_note, reading, writing
from engine.workflow.history.inputs import pack_input
from engine.workflow.history.listed import AnyDecision, ListedDecision
from engine.workflow.history.parts import stored_result
from engine.workflow.history.series import Series, run_record, series_of
from engine.workflow.queue.allocating import shared_across, shared_out, with_parts
from engine.workflow.queue.decided import decision_from, decision_record, place_of
from engine.workflow.queue.load import Queue, queue_of
from engine.workflow.queue.marks import marked, marks_of
from engine.workflow.queue.postings import share_written_off
from engine.workflow.queue.selection import (
    DecisionError,
    mixes_currencies,
    named,
    picks_from,
    selected,
    with_differences,
)
from engine.workflow.queue.trails import refuse_if_closed_later
from engine.workflow.setup.documents import stored_chart
from engine.workflow.setup.profile import Profile, profile_in

MAX_ATTACHMENT_BYTES = 100 * 2**20
NEED_A_REASON = ("resolve", "ignore", "write_off", "reopen", "comment")


@dataclass(frozen=True)
class Request:
    """A decision to make. `rows` has stage, side and row, and `seen` is that of the queue on show."""

    kind: Kind
    rows: pl.DataFrame = field(repr=False)
    reason: str = ""
    owner: str | None = None
    attachment: InputFile | None = None
    seen: int | None = None
    posting: Document | None = None  # For `post`: its account or splits, as a posting rule has them.
    amount: Decimal | None = None  # For `allocate`: how much of the payments. A row may have its own `part`.


@dataclass(frozen=True)
class Preview:
    """What a decision would cover: its discrepancy, or the money paired, and a match's B less A."""

    items: int
    rows: int
    amounts: Amounts
    difference: Decimal | None
    parts: Sequence[Document] = ()  # For `allocate`: each row, its `part`, and what is `left` of it.
    currency: str = ""  # of the difference


def preview(caller: Caller, run_id: str, request: Request) -> Preview:
    """What the decision would cover. It raises what `decide` would, but asks for no reason yet."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        return _cover(caller, tx, series_of(tx, run), run, request)[1]


def decide(caller: Caller, run_id: str, request: Request) -> Decision:
    with writing(caller, Role.ANALYST) as tx:
        run = run_record(tx, run_id)
        series, record = series_of(tx, run), _draft(run, request)
        record.posting = _posting(tx, request)
        if repeat := _repeat(tx, series, record, picks_from(request.rows)):
            return decision_from(decision_record(tx, repeat.number), series, run)
        rows, covered = _cover(caller, tx, series, run, request)
        if covered.difference and not record.reason:
            raise DecisionError(f"The two sides differ by {covered.difference:,f}. Give a reason for that.")
        if request.attachment:
            put_blob(tx, pack_input(request.attachment))
        record.rows = marked(rows)
        amounts = {currency: f"{amount:f}" for currency, amount in covered.amounts.items()}
        tx.add(
            record, f"decision.{record.kind}", run.id, reason=record.reason, rows=rows.height, amounts=amounts
        )
        return decision_from(record, series_of(tx, run), run)


def undo(caller: Caller, number: int, reason: str = "") -> Decision:
    """Gives the decision as it now stands. It stays on the record, beside its undoing."""
    with writing(caller, Role.ANALYST) as tx:
        decision = decision_record(tx, number)
        series = series_of(tx, decision)
        run = run_record(tx, series.runs[decision.day].id)
        done = next((each for each in series.history if each.undoes == number), None)
        if done and done.actor != caller.actor:
            raise ConflictError(f"{done.actor} has already undone decision {number}.")
        if not done:
            _refuse_unless_undoable(tx, series, decision)
            record = _record(run, UNDO, checked_note(reason))
            record.undoes = number
            tx.add(record, "decision.undo", run.id, undoes=number, reason=record.reason)
        return decision_from(decision, series_of(tx, run), run)


def _record(run: RunRecord, kind: str, reason: str) -> DecisionRecord:
    return DecisionRecord(**place_of(run), run=run.id, kind=kind, reason=reason, rows={})


def _draft(run: RunRecord, request: Request) -> DecisionRecord:
    record = _record(run, request.kind, checked_note(request.reason))
    if request.kind in NEED_A_REASON and not record.reason:
        is_comment = request.kind == "comment"
        raise UsageError("The comment is empty." if is_comment else "Say why, for whoever reviews this.")
    if request.kind == "assign" and request.owner:  # With no owner, the items go back to nobody.
        record.owner = checked_name(request.owner, "owner")
    if (request.kind == "post") != bool(request.posting):
        raise UsageError(
            "Say which account to post to, with --to."
            if request.kind == "post"
            else "Only `post` takes an account."
        )
    if file := request.attachment:
        if len(file.content) > MAX_ATTACHMENT_BYTES:
            raise LimitError(
                f"{file.name} is over the {MAX_ATTACHMENT_BYTES // 2**20} MB that evidence may be."
            )
        record.attachment, record.attachment_sha256 = checked_name(file.name, "file"), file.sha256
    elif request.kind == "attach":
        raise UsageError("Choose a file to attach.")
    return record


def _posting(tx: Transaction, request: Request) -> Document | None:
    return request.posting and stored_chart(tx).with_keys(checked_posting(request.posting))


def _repeat(
    tx: Transaction, series: Series, draft: DecisionRecord, picks: pl.DataFrame
) -> ListedDecision | None:
    """The second half of a double click: this person's last word again, on rows untouched since."""
    same = ("run", "kind", "reason", "owner", "attachment_sha256", "posting")
    last = next((each for each in reversed(series.decisions) if each.actor == tx.actor), None)
    if draft.kind == "allocate":  # The same rows may well have a second part.
        return None
    if last is None or any(getattr(last, name) != getattr(draft, name) for name in same):
        return None
    marks = marks_of(tx, [last])
    exact = draft.kind not in ("match", "never_pair") or marks.height == picks.height
    covers = picks.join(marks, on=ROW, how="anti").is_empty()
    return last if exact and covers and not _since(tx, series, last, last.number, marks) else None


def _cover(
    caller: Caller, tx: Transaction, series: Series, run: RunRecord, request: Request
) -> tuple[pl.DataFrame, Preview]:
    if request.kind not in get_args(Kind):
        raise UsageError(f"{request.kind!r} is no decision. {did_you_mean(request.kind, get_args(Kind))}")
    series.refuse_if_replaced(run)
    series.refuse_if_locked(run.day)
    queue, picks = queue_of(caller, series, run), picks_from(request.rows)
    near = queue.about(pl.col("row").is_in(picks["row"].implode()))
    if request.seen is not None and request.kind not in ("comment", "attach"):
        rows = near.rows.join(picks, on=ROW, how="semi")
        if other := _since(tx, series, _record(run, request.kind, ""), request.seen, rows):
            raise ConflictError(
                f"{other.actor} decided on these rows while you were looking at them "
                f"({other.kind.replace('_', ' ')}, decision {other.number}). Look again."
            )
    rows = _in_parts(caller, run, queue, request, selected(caller, run, near, request.kind, picks))
    if request.kind in (*CLOSES, "reject"):
        refuse_if_closed_later(caller, series, run, rows)
    if request.kind in ("write_off", "post"):
        _refuse_unless_bookable(rows, request.kind.replace("_", " "))
    if request.kind == "write_off":
        _refuse_over_limit(rows, profile_in(tx))
    if request.kind == "post" and (posting := _posting(tx, request)):
        share = share_written_off(caller, stored_result(caller, run).rule_set, posting)
        _refuse_over_limit(rows, profile_in(tx), share)
    if request.kind in ("match", "confirm"):
        compared = with_differences(caller, run, rows, request.kind)
        _refuse_difference_over_limit(caller, run, compared, profile_in(tx))
        return rows, _preview(compared, request.kind)
    return rows, _preview(rows, request.kind)


def _in_parts(
    caller: Caller, run: RunRecord, queue: Queue, request: Request, rows: pl.DataFrame
) -> pl.DataFrame:
    picks = picks_from(request.rows)
    typed = request.rows.with_columns(optional(request.rows, "part", pl.Null)).drop_nulls("part")
    if request.kind == "allocate":
        stage = stored_result(caller, run).rule_set.stage(rows["stage"][0])
        if typed.height:
            rows = rows.join(
                picks_from(typed).with_columns(typed.unique(ROW, maintain_order=True)["part"]),
                on=ROW,
                how="left",
            )
        across = stage.fx and mixes_currencies(rows)
        share = partial(shared_across, stored_result(caller, run)) if across else shared_out
        return share(rows, stage.owed, request.amount).filter(pl.col("part") != 0)
    if request.amount is not None or typed.height:
        raise UsageError("Only `allocate` takes an amount.")
    if request.kind in ("match", "confirm", "unmatch") and rows[ALLOCATED].count():
        return with_parts(stored_result(caller, run), queue, request.kind, rows, picks)
    return rows


def _since(
    tx: Transaction, series: Series, decision: AnyDecision, number: int, rows: pl.DataFrame
) -> ListedDecision | None:
    """A decision after that number, on any of the rows, that this one would contradict."""
    later = [
        each
        for each in series.on(decision.day)
        if each.number > number
        and (
            each.kind == decision.kind == "assign" or (each.kind not in NOTES and decision.kind not in NOTES)
        )
    ]
    touching = marks_of(tx, later).join(rows, on=LASTING, how="semi")["decision"].max()
    return next((each for each in later if each.number == touching), None)


def _refuse_unless_undoable(tx: Transaction, series: Series, decision: DecisionRecord) -> None:
    series.refuse_if_locked(decision.day)
    if later := _since(tx, series, decision, decision.number, marks_of(tx, [decision])):
        raise ConflictError(
            f"{later.actor} has decided on these rows since. Undo decision {later.number} first."
        )


def _refuse_unless_bookable(rows: pl.DataFrame, verb: str) -> None:
    if (proposed := rows.filter(status="suggested")).height:
        raise DecisionError(f"{named(proposed)} has a suggested match. Confirm or reject that first.")
    if (unknown := rows.filter(pl.col("amount").is_null())).height:
        raise DecisionError(f"{named(unknown)} has no amount to {verb}. Resolve it instead.")


def limit_of(profile: Profile, currency: str, pct: Decimal = Decimal(100)) -> pl.Expr:
    """The write-off limit in the `currency` column, for items of which that share is written off."""

    def most(limit: Decimal) -> pl.Expr:
        return pl.lit(round(limit * 100 / pct, 6), pl.Decimal(38, 6))

    own = (
        pl.when(pl.col(currency) == code).then(most(each)) for code, each in profile.write_off_limits.items()
    )
    return pl.coalesce(*own, most(profile.write_off_limit))


def _refuse_over_limit(rows: pl.DataFrame, profile: Profile, pct: Decimal = Decimal(100)) -> None:
    """`pct` is the share of each item that is written off."""
    rows = rows.with_columns(pl.col("at_stake").sum().over("group", "currency"))
    if pct and (over := rows.filter(pl.col("at_stake") > limit_of(profile, "currency", pct))).height:
        share = "" if pct == 100 else f", and {pct:f}% of it would be written off"
        raise DecisionError(
            f"{named(over)} has a discrepancy of {over['at_stake'][0]:,f}{share}. "
            f"The write-off limit is {profile.limit_in(over['currency'][0]):,f}."
        )


def _refuse_difference_over_limit(
    caller: Caller, run: RunRecord, rows: pl.DataFrame, profile: Profile
) -> None:
    """The journal gives up what a match's sides differ by, just as it does a write-off."""
    if (over := rows.filter(pl.col("difference").abs() > limit_of(profile, "difference_in"))).is_empty():
        return
    in_money = [stage.name for stage in stored_result(caller, run).rule_set.stages if stage.is_money]
    if (over := over.filter(pl.col("stage").is_in(in_money))).height:
        raise DecisionError(
            f"{named(over)} would leave a difference of {abs(over['difference'][0]):,f} to be written off. "
            f"The write-off limit is {profile.limit_in(over['difference_in'][0]):,f}. Match it together with "
            "the rows that make up the rest, or leave it open until they come."
        )


def _preview(rows: pl.DataFrame, kind: Kind) -> Preview:
    if kind == "allocate":
        return _allocation_preview(rows)
    if kind in REVISES:  # A match is worth its larger side, since the other side is the same money.
        sides = rows.group_by("group", "stage", "side", "currency").agg(pl.col("amount").sum().abs())
        money = sides.group_by("group", "currency").agg(value=pl.col("amount").max())
    else:
        money = rows.select("currency", value="at_stake")
    amounts = money.group_by(pl.col("currency").fill_null("")).agg(pl.col("value").sum()).sort("currency")
    gap, currency = rows.select("difference", "difference_in").row(0) if kind == "match" else (None, "")
    return Preview(rows["group"].n_unique(), rows.height, dict(amounts.iter_rows()), gap, currency=currency)


def _allocation_preview(rows: pl.DataFrame) -> Preview:
    """It is worth what goes to its items, from payments and credit notes alike."""
    signed = pl.when(side="a").then("part").otherwise(-pl.col("part"))
    own = rows.filter(currency=rows["currency"][0])  # Payments may be in another, and then count for nothing.
    worth = max(own.select(each.filter(each > 0).sum()).item() for each in (signed, -signed))
    parts = rows.select("source", "id", "file", "line", "currency", "amount", "part", "left").to_dicts()
    return Preview(1, rows.height, {rows["currency"][0] or "": worth}, None, parts)
