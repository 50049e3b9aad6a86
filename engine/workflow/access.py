"""Who is asking, and the one gate that every use case goes through."""

import getpass
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from enum import IntEnum

from engine.errors import NotFoundError, TieoutError, UsageError
from engine.store.books import Books
from engine.store.database import Store, default_url, open_store
from engine.store.tables import DEFAULT_TENANT, Tenant

MAX_NAME_CHARS = 200
MAX_NOTE_CHARS = 10_000


class ForbiddenError(TieoutError):
    code = "FORBIDDEN"


class ConflictError(TieoutError):
    """Somebody else got there first."""

    code = "CONFLICT"


class Role(IntEnum):
    """Each role may do all that those before it may."""

    VIEWER = 1
    ANALYST = 2
    FINANCE_ADMIN = 3
    SUPERADMIN = 4


@dataclass(frozen=True)
class Caller:
    store: Store
    tenant: str
    actor: str
    role: Role
    authenticated: bool


def local_caller(db: str | None = None, tenant: str | None = None, actor: str | None = None) -> Caller:
    """Whoever can open the store without signing in may do everything, under a name of their choice."""
    return Caller(
        tenant=checked_name(tenant or os.environ.get("TIEOUT_TENANT") or DEFAULT_TENANT, "tenant"),
        actor=checked_name(actor or os.environ.get("TIEOUT_ACTOR") or _login_name(), "actor"),
        store=open_store(db or os.environ.get("TIEOUT_DB") or default_url()),
        role=Role.SUPERADMIN,
        authenticated=False,
    )


def reading(caller: Caller, role: Role = Role.VIEWER) -> AbstractContextManager[Books]:
    return _admit(caller, role, write=False)


def writing(caller: Caller, role: Role) -> AbstractContextManager[Books]:
    return _admit(caller, role, write=True)


@contextmanager
def _admit(caller: Caller, role: Role, *, write: bool) -> Iterator[Books]:
    if caller.role < role:
        raise ForbiddenError(
            f"This needs the role {role.name.lower()}, and {caller.actor} has {caller.role.name.lower()}."
        )
    with caller.store.transaction(write=write) as session:
        if (tenant := session.get(Tenant, caller.tenant)) is None:
            raise NotFoundError(f"There is no tenant named {caller.tenant!r}.")
        yield Books(session, tenant, caller.actor, caller.authenticated)


def checked_name(name: str, of: str) -> str:
    """Spacing is evened out, so that two names which look the same are the same."""
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable()):
        raise UsageError(f"The {of}'s name must be 1 to {MAX_NAME_CHARS} printable characters.")
    return name


def checked_note(note: str) -> str:
    if len(note) > MAX_NOTE_CHARS:
        raise UsageError(f"A note can have {MAX_NOTE_CHARS:,} characters. Attach anything longer as a file.")
    # No database takes a NUL or half of a surrogate pair, and text pasted from a PDF can hold either.
    return note.replace("\0", "").encode(errors="replace").decode().strip()


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "local"
