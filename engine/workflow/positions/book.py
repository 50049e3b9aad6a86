"""The book of positions. Every change goes through `change_positions`, and leaves a PositionChanged event."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl
from sqlmodel import col

from engine.errors import UsageError
from engine.store.positions import book_of, last_event, post, used_trade_ids
from engine.store.tables import AuditEvent, PositionEvent, PostingRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, Role, reading, writing

MAX_INSTRUMENT_CHARS, MAX_TRADE_ID_CHARS = 32, 64
LEAST_QUANTITY, MOST_QUANTITY = -(2**63), 2**63 - 1
MAX_EVENTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Correction:
    """`quantity` is what the position should be, and not what to add to it."""

    instrument: str
    quantity: int
    trade_id: str


@dataclass(frozen=True)
class PositionChanged:
    """`number` is the cursor to read on from. `origin` is opening, custodian, closed or correction."""

    number: int
    trade_id: str
    instrument: str
    previous: int
    quantity: int
    origin: str
    actor: str
    at: datetime
    file: str | None = None
    reason: str | None = None


def load_book(caller: Caller) -> pl.DataFrame:
    with reading(caller) as tx:
        return book_of(tx)


def correct_position(caller: Caller, correction: Correction) -> PositionChanged:
    """A trade id that has been used changes nothing, and gives the event that it made the first time."""
    asked = _checked(correction)
    with writing(caller, Role.ANALYST) as tx:
        held = book_of(tx, [asked.instrument]).rename({"quantity": "previous"})
        change = pl.DataFrame([vars(asked)]).join(held, on="instrument", how="left")
        change_positions(tx, change, origin="correction")
        return _events(tx, tx.find(PositionEvent, PositionEvent.trade_id == asked.trade_id))[0]


def position_events(caller: Caller, after: int = 0, limit: int = 1_000) -> list[PositionChanged]:
    """In order. Writers take turns, so no event can appear later behind a cursor."""
    if after < 0 or not 1 <= limit <= MAX_EVENTS_AT_ONCE:
        raise UsageError(
            f"The cursor is 0 or more, and 1 to {MAX_EVENTS_AT_ONCE:,} events can be read at once."
        )
    with reading(caller) as tx:
        later = tx.select(PositionEvent, PositionEvent.number > min(after, last_event(tx)))
        return _events(tx, tx.session.exec(later.order_by(col(PositionEvent.number)).limit(limit)).all())


def latest_cursor(caller: Caller) -> int:
    with reading(caller) as tx:
        return last_event(tx)


def holdings_named(caller: Caller, text: str) -> pl.DataFrame:
    """The positions whose instrument has the text in its name, in either case."""
    name = pl.col("instrument").str.to_lowercase()
    return load_book(caller).filter(name.str.contains(text.lower(), literal=True))


def latest_events(caller: Caller, limit: int) -> pl.DataFrame:
    """The latest first. An event's `source` is its file or its trade."""
    events = pl.DataFrame(position_events(caller, max(latest_cursor(caller) - limit, 0), limit))
    return events.reverse().with_columns(source=pl.coalesce("file", "trade_id"))


def change_positions(tx: Transaction, corrections: pl.DataFrame, **source: object) -> int:
    """Makes the corrections whose trade ids are new, and says how many. A file is recorded anyway.

    Each has `previous`, its position as this transaction read it, which is null for a new instrument.
    """
    used = used_trade_ids(tx, corrections["trade_id"])
    changes = corrections.filter(~pl.col("trade_id").is_in(used.implode()))
    if changes.height or source.get("file"):
        post(tx, changes, **source)
    return changes.height


def _checked(correction: Correction) -> Correction:
    quantity = correction.quantity
    if type(quantity) is not int or not LEAST_QUANTITY <= quantity <= MOST_QUANTITY:
        raise UsageError("The quantity must be an integer that fits in 64 bits, with its sign.")
    instrument = _checked_text(correction.instrument, "instrument", MAX_INSTRUMENT_CHARS)
    return Correction(instrument, quantity, _checked_text(correction.trade_id, "tradeId", MAX_TRADE_ID_CHARS))


def _checked_text(text: str, name: str, most: int) -> str:
    if not (0 < len(text.strip()) <= most and text.strip().isprintable()):
        raise UsageError(f"The {name} must be 1 to {most} printable characters, and not blank.")
    return text.strip()


def _events(tx: Transaction, rows: Sequence[PositionEvent]) -> list[PositionChanged]:
    """Each with its posting's file. The reason for a closing is in the log entry that follows its posting."""
    if all(row.origin == "correction" for row in rows):
        return [_event(row) for row in rows]
    postings = tx.find(
        PostingRecord, PostingRecord.through >= rows[0].number, PostingRecord.after < rows[-1].number
    )
    closings = tx.find(
        AuditEvent,
        col(AuditEvent.number).in_([each.number + 1 for each in postings if each.origin == "closed"]),
    )
    reasons = {each.number - 1: each.details.get("reason") for each in closings}
    ends = [each.through for each in postings]
    posted = ((row, postings[bisect_left(ends, row.number)]) for row in rows)
    return [_event(row, posting.file, reasons.get(posting.number)) for row, posting in posted]


def _event(row: PositionEvent, file: str | None = None, reason: str | None = None) -> PositionChanged:
    return PositionChanged(**row.model_dump(exclude={"tenant", "authenticated"}), file=file, reason=reason)
