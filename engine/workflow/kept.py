"""Reports that are slow to make, kept for a while. Any of them can be made again."""

from collections.abc import Callable, Sequence
from datetime import date

from sqlmodel import col, func, select

from engine.store.blobs import drop_blob, get_blob, put_blob
from engine.store.books import Books
from engine.store.packing import pack
from engine.store.tables import REPORTED, AuditEvent, KeptFile, now
from engine.workflow.access import Caller, Role, reading, writing
from engine.workflow.profile import profile_in
from engine.workflow.series import run_record


def kept_or_made(caller: Caller, run_id: str, name: str, make: Callable[[], bytes]) -> bytes:
    """The kept file, unless something has been recorded since it was made. Otherwise it is made and kept."""
    with reading(caller) as books:
        run, as_of = run_record(books, run_id).id, _latest_record(books)
        for kept in _kept(books, KeptFile.run == run, KeptFile.name == name, KeptFile.as_of == as_of):
            return get_blob(books, kept.sha256, f"kept file {name}")
    packed = pack(content := make(), compress=False)
    with writing(caller, Role.VIEWER) as books:
        _discard(books, _kept(books, KeptFile.run == run, KeptFile.name == name))
        put_blob(books, packed, lasting=False)
        books.put(KeptFile(run=run, name=name, sha256=packed.sha256, as_of=as_of))
        books.log("report.made", run, name=name, sha256=packed.sha256)
        purge_expired(books, now().date())
    return content


def purge_kept_files(caller: Caller, today: date | None = None) -> int:
    """Deletes those older than the profile's `retention_days`, and says how many there were."""
    with writing(caller, Role.FINANCE_ADMIN) as books:
        return purge_expired(books, today or now().date())


def purge_expired(books: Books, today: date) -> int:
    days = profile_in(books).retention_days
    expired = [kept for kept in _kept(books) if (today - kept.at.date()).days > days]
    _discard(books, expired)
    for kept in expired:
        books.log("report.purged", kept.run, name=kept.name, sha256=kept.sha256)
    return len(expired)


def _kept(books: Books, *conditions: object) -> Sequence[KeptFile]:
    return books.session.exec(books.select(KeptFile, *conditions)).all()


def _discard(books: Books, files: Sequence[KeptFile]) -> None:
    for kept in files:
        books.session.delete(kept)
        if not _kept(books, KeptFile.sha256 == kept.sha256):
            drop_blob(books, kept.sha256)


def _latest_record(books: Books) -> int:
    tables = [table.__tablename__ for table in REPORTED]
    sealing = AuditEvent.tenant == books.tenant.name, col(AuditEvent.sealed).in_(tables)
    return books.session.exec(select(func.max(AuditEvent.number)).where(*sealing)).one()
