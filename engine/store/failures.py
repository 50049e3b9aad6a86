"""Why a database refused, in words that say what to do."""

import shutil
from pathlib import Path

from sqlalchemy import URL

FULL = "its disk is full. Make room there and try again: all that was stored is safe"
LITTLE_ROOM_BYTES = 2**20
_DISK_FULL = ("SQLITE_FULL", "53100")  # The second is PostgreSQL's.
_SQLITE_FILE_ERRORS = ("SQLITE_IOERR", "SQLITE_CANTOPEN")


def cause_of(error: BaseException | None, url: URL) -> str:
    """Neither database names a full disk when it meets one in connecting."""
    said = str(error).partition("\n")[0]
    name = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    if name in _DISK_FULL or (name.startswith(_SQLITE_FILE_ERRORS) and _has_no_room(url)):
        return FULL
    return f"{said}. See whether the server's disk is full" if "could not write" in said else said


def _has_no_room(url: URL) -> bool:
    try:
        return shutil.disk_usage(Path(str(url.database)).parent).free < LITTLE_ROOM_BYTES
    except OSError:
        return False
