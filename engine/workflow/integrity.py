"""Reading the audit log, and checking the store against it."""

from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path

from sqlmodel import col

from engine.errors import UsageError
from engine.render.files import drafted
from engine.rules.document import Document
from engine.store.blobs import DamagedStoreError
from engine.store.chain import changes
from engine.store.database import copy_store
from engine.store.tables import AuditEvent
from engine.workflow.access import Caller, Role, reading, require, writing
from engine.workflow.series import run_record


@dataclass(frozen=True)
class Event:
    """`hash` covers every other field, and so, through `previous`, the whole log before it."""

    tenant: str
    number: int
    at: datetime
    actor: str
    authenticated: bool
    action: str
    run: str | None
    details: Document
    sealed: str | None
    seal: str | None
    previous: str
    hash: str


def audit_log(caller: Caller, run_id: str | None = None, limit: int | None = None) -> list[Event]:
    """The latest `limit` events, oldest first."""
    with reading(caller) as books:
        about = [AuditEvent.run == run_record(books, run_id).id] if run_id else []
        latest = books.select(AuditEvent, *about).order_by(col(AuditEvent.number).desc()).limit(limit)
        events = books.session.exec(latest).all()
    return [Event(*(getattr(event, each.name) for each in fields(Event))) for event in reversed(events)]


def check_store(caller: Caller, run_id: str | None = None) -> list[str]:
    """What has changed in the log, the records, and the blobs of one run or of all. Empty if nothing."""
    with reading(caller) as books:
        try:
            return changes(books, run_id and run_record(books, run_id).id)
        except DamagedStoreError as error:
            return [str(error)]


def back_up(caller: Caller, path: Path) -> None:
    """The copy has every tenant's records, and is itself a store."""
    require(caller, Role.SUPERADMIN)
    if path.exists():
        raise UsageError(f"{path} is there already. A backup never replaces a file, so choose another name.")
    with drafted(path) as draft:
        copy_store(caller.store, draft)
    with writing(caller, Role.SUPERADMIN) as books:
        books.log("store.copied")
