"""The steps of a command, as it takes them: each SQL statement, commit and change to a file.

They are seen from outside the product, through the hooks that SQLAlchemy, Python and SQLite have.
"""

import _sqlite3
import ctypes
import os
import sys
from contextlib import contextmanager
from ctypes import CFUNCTYPE, Structure, c_char_p, c_int, c_int64, c_size_t, c_ssize_t, c_void_p
from functools import cache
from itertools import count

from sqlalchemy import Engine, event

FILE_EVENTS = ("os.mkdir", "os.rmdir", "os.rename", "os.link", "os.remove", "os.chmod", "os.truncate")
SQLITE_CALLS = {
    "pwrite64": CFUNCTYPE(c_ssize_t, c_int, c_void_p, c_size_t, c_int64, use_errno=True),
    "ftruncate": CFUNCTYPE(c_int, c_int, c_int64, use_errno=True),
    "unlink": CFUNCTYPE(c_int, c_char_p, use_errno=True),
}
_watchers = []
_in_use = []  # SQLite has only their addresses.


class FileSystem(Structure):
    """`sqlite3_vfs`, as far as the functions by which SQLite lets a test stand in for its system calls."""

    _fields_ = (
        ("sizes", c_int * 3),
        ("others", c_void_p * 16),
        ("set_call", CFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p)),
        ("get_call", CFUNCTYPE(c_void_p, c_void_p, c_char_p)),
    )


@contextmanager
def fault_at(number, fault):
    """Calls `fault` just before the step of that number, counted from 1. Gives the steps taken."""
    _install_hooks()
    steps, numbers = [], count(1)

    def note(step):
        steps.append(step)
        if next(numbers) == number:
            os.write(1, f"Before step {number}: {step}\n".encode())
            fault()

    _watchers.append(note)
    try:
        yield steps
    finally:
        _watchers.remove(note)


def _tell(step):
    for watcher in _watchers:
        watcher(step)


@cache
def _install_hooks():
    event.listen(
        Engine, "before_cursor_execute", lambda *call: _tell(f"SQL {' '.join(call[2].split())[:70]}")
    )
    event.listen(Engine, "commit", lambda _: _tell("commit"))

    def audit(name, arguments):
        if name in FILE_EVENTS or (name == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            _tell(f"{name} {arguments[0]}")

    sys.addaudithook(audit)
    for name in SQLITE_CALLS:
        _before_sqlite_calls(name)


def _before_sqlite_calls(name):
    find = ctypes.CDLL(_sqlite3.__file__).sqlite3_vfs_find
    find.restype = ctypes.POINTER(FileSystem)
    files, signature = find(None), SQLITE_CALLS[name]
    real = signature(files.contents.get_call(files, name.encode()))

    @signature
    def call(*arguments):
        _tell(f"SQLite {name}")
        return real(*arguments)

    _in_use.append(call)
    files.contents.set_call(files, name.encode(), ctypes.cast(call, c_void_p))
