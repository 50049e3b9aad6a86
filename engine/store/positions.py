"""The book of positions and its events. `post` is the only code that writes either table."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import polars as pl
from sqlalchemy import Executable, Row, Select, cast, insert, inspect, literal, select
from sqlmodel import col, func

from engine.rules.document import canonical
from engine.store.bulk import BATCH_ROWS, elements_of, insert_or_update
from engine.store.tables import Position, PositionEvent, PostingRecord, now
from engine.store.transaction import Transaction

BOOK = pl.Schema({"instrument": pl.String(), "quantity": pl.Int64()})
SEALED = ("number", "trade_id", "instrument", "previous", "quantity", "origin", "actor")
_EVENT = inspect(PositionEvent, raiseerr=True).columns


def book_of(tx: Transaction, instruments: Sequence[str] | None = None) -> pl.DataFrame:
    query = select(col(Position.instrument), col(Position.quantity)).where(
        col(Position.tenant) == tx.tenant.name
    )
    named = query if instruments is None else query.where(col(Position.instrument).in_(instruments))
    frames = (pl.DataFrame(batch, BOOK, orient="row") for batch in _batches(_streamed(tx, named)))
    return pl.concat([BOOK.to_frame(), *frames]).sort("instrument")


def last_event(tx: Transaction) -> int:
    latest = select(func.max(PositionEvent.number)).where(col(PositionEvent.tenant) == tx.tenant.name)
    return tx.session.connection().execute(latest).scalar() or 0


def used_trade_ids(tx: Transaction, trade_ids: pl.Series) -> pl.Series:
    """Those of them that an event has already."""
    used = [trade_ids.clear()]
    for some in trade_ids.to_frame().iter_slices(BATCH_ROWS):
        asked = select(elements_of(tx, canonical(some.rows()))[0].as_string())
        query = _events(tx, "trade_id").where(_EVENT.trade_id.in_(asked))
        used.append(pl.Series(tx.session.connection().scalars(query).all(), dtype=pl.String))
    return pl.concat(used)


def post(tx: Transaction, changes: pl.DataFrame, **source: Any) -> PostingRecord:
    """`changes` has trade_id, instrument, quantity, and `previous`, which is null for a new instrument."""
    after = last_event(tx)
    events = changes.with_row_index("number", after + 1).with_columns(
        pl.col("previous").fill_null(0), origin=pl.lit(source["origin"]), actor=pl.lit(tx.actor)
    )
    arrays = (canonical(some.rows()) for some in events.select(SEALED).iter_slices(BATCH_ROWS))
    digest = _digest(_written(tx, arrays))
    moved = _events(tx, "tenant", *BOOK).where(_EVENT.number > after)
    insert_or_update(tx, Position, moved)
    posting = PostingRecord(after=after, through=after + events.height, digest=digest, **source)
    return tx.add(
        posting, "positions.changed", changes=events.height, origin=posting.origin, file=posting.file
    )


def position_changes(tx: Transaction) -> Iterator[str]:
    """What has been done to the events or the book other than by `post`."""
    postings, replayed = tx.find(PostingRecord), dict[str, int]()
    ends = [each.through for each in postings]

    def events() -> Iterator[Row[Any]]:
        for event in _streamed(tx, _events(tx, *SEALED).order_by(_EVENT.number)):
            replayed[event.instrument] = event.quantity
            yield event

    def posting_of(event: Row[Any]) -> int | None:
        place = bisect_left(ends, event.number)
        return place if place < len(ends) and postings[place].after < event.number else None

    digests = {place: _digest(map(canonical, _batches(own))) for place, own in groupby(events(), posting_of)}
    for place, each in enumerate(postings):
        if digests.get(place, _digest([])) != each.digest:
            yield f"The position events {each.after + 1} to {each.through} have changed."
    if None in digests:
        yield "There are position events that are not in the audit log."
    for instrument in sorted({name for name, _ in replayed.items() ^ dict(book_of(tx).iter_rows()).items()}):
        yield f"The position in {instrument} is not what its events come to."


def _events(tx: Transaction, *names: str) -> Select[Any]:
    return select(*(_EVENT[name] for name in names)).where(_EVENT.tenant == tx.tenant.name)


def _written(tx: Transaction, arrays: Iterable[bytes]) -> Iterator[bytes]:
    """Passes on each JSON array of events once it is written, so that the very text is what is sealed."""
    stamp = {"tenant": tx.tenant.name, "authenticated": tx.authenticated, "at": now()}
    for array in arrays:
        event = elements_of(tx, array)
        rows = select(
            *(cast(event[place].as_string(), _EVENT[name].type) for place, name in enumerate(SEALED)),
            *(literal(value, _EVENT[name].type) for name, value in stamp.items()),
        )
        tx.session.connection().execute(insert(PositionEvent).from_select([*SEALED, *stamp], rows))
        yield array


def _streamed(tx: Transaction, query: Executable) -> Iterator[Row[Any]]:
    return iter(tx.session.connection().execute(query.execution_options(yield_per=BATCH_ROWS)))


def _batches(rows: Iterator[Row[Any]]) -> Iterator[list[tuple[Any, ...]]]:
    while batch := list(map(tuple, islice(rows, BATCH_ROWS))):
        yield batch


def _digest(arrays: Iterable[bytes]) -> str:
    """Of the JSON arrays as if they were one."""
    digest = hashlib.sha256(b"[")
    for place, array in enumerate(arrays):
        digest.update(b"," * bool(place) + array[1:-1])
    digest.update(b"]")
    return digest.hexdigest()
