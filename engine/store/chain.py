"""Checking that the audit log, and the records and blobs that it seals, are as they were written."""

from collections import deque
from collections.abc import Iterator, Sequence

from engine.store.blobs import DamagedStoreError, blob_chunks
from engine.store.positions import position_changes
from engine.store.tables import RECORDS, AuditEvent, DocumentRecord, Record, RunRecord
from engine.store.transaction import KEYED, Transaction, seal_of


def changes(tx: Transaction, run_id: str | None = None) -> list[str]:
    """A sentence for each thing that has changed. With a run, only that run's blobs are read."""
    try:
        events = tx.find(AuditEvent)
        records = {table: tx.find(table) for table in RECORDS}
    except ValueError as error:
        return [f"A record has changed and can no longer be read: {error}."]
    found = list(_breaks_in_chain(tx, events))
    for table, rows in records.items():
        found += _broken_seals(table, rows, events)
    found += unsigned(tx)
    if run_id is None:
        found += position_changes(tx)
    seals = {event.seal for event in events if run_id in (None, event.run)}
    intact = [record for rows in records.values() for record in rows if seal_of(record) in seals]
    return found + list(_damaged_blobs(tx, intact))


def _breaks_in_chain(tx: Transaction, events: Sequence[AuditEvent]) -> Iterator[str]:
    number, previous = 0, ""
    for event in events:
        if event.number != number + 1:
            yield _missing(number + 1, event.number - 1)
        elif event.previous != previous:
            yield f"Audit log entry {event.number} does not follow from entry {number}: one was rewritten."
        if seal_of(event) != event.hash:
            yield f"Audit log entry {event.number} ({event.action}) has changed."
        number, previous = event.number, event.hash
    if number < tx.tenant.events:
        yield _missing(number + 1, tx.tenant.events)
    elif previous != tx.tenant.head:
        yield f"Audit log entry {number} is not the entry that the log ended with."


def anchor(tx: Transaction) -> AuditEvent | None:
    """The latest entry by which this key vouched for those before it."""
    keyed = tx.find(AuditEvent, AuditEvent.action == KEYED)
    return next((event for event in reversed(keyed) if _is_signed(tx, event)), None)


def _is_signed(tx: Transaction, event: AuditEvent) -> bool:
    return event.signature == tx.key.sign(str(event.hash))


def unsigned(tx: Transaction) -> list[str]:
    """Every entry is checked, since honest work that follows a rewritten entry is signed like any other."""
    vouched = last.number if (last := anchor(tx)) else 0
    since = tx.find(AuditEvent, AuditEvent.number > vouched)
    if not (numbers := [event.number for event in since if not _is_signed(tx, event)]):
        return []
    return [
        f"The key in {tx.key.origin} did not sign {len(numbers):,} of the audit log's entries, from "
        f"{numbers[0]} to {numbers[-1]}. They have been rewritten, or were written with another key or "
        "none. Put that key back, or accept the log as it stands with `tieout rekey --reason`."
    ]


def _missing(first: int, last: int) -> str:
    if first == last:
        return f"Audit log entry {first} is missing."
    return f"Audit log entries {first} to {last} are missing."


def _broken_seals(
    table: type[Record], records: Sequence[Record], events: Sequence[AuditEvent]
) -> Iterator[str]:
    sealing = {event.number: event for event in events if event.sealed == table.__tablename__}
    for record in records:
        if (event := sealing.pop(record.number, None)) is None:
            yield f"The {_name(record)} is not in the audit log."
        elif event.seal != seal_of(record):
            yield f"The {_name(record)} has changed since it was recorded."
    for event in sealing.values():
        yield f"The {table.noun} that audit log entry {event.number} ({event.action}) recorded is missing."


def _damaged_blobs(tx: Transaction, records: Sequence[Record]) -> Iterator[str]:
    blobs = {sha: f"{part} in {_name(record)}" for record in records for part, sha in record.blobs.items()}
    for sha256, name in blobs.items():
        try:
            deque(blob_chunks(tx, sha256, name), maxlen=0)
        except DamagedStoreError as error:
            yield str(error)


def _name(record: Record) -> str:
    if isinstance(record, DocumentRecord):
        return f"{record.kind.replace('_', ' ')} {record.name}, version {record.version},"
    return f"{record.noun} {record.id if isinstance(record, RunRecord) else record.number}"
