"""A small file system that can be filled to its last byte."""

import ctypes
import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MEGABYTES = 40
_DETACH = 2


@dataclass(frozen=True)
class Disk:
    folder: Path

    def fill(self):
        """The space is really taken, so whoever writes next is refused by the kernel."""
        with (self.folder / "filler").open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(2**18))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise

    def make_room(self):
        (self.folder / "filler").unlink(missing_ok=True)


@contextmanager
def small_disk() -> Iterator[Disk | None]:
    """A tmpfs, or None where this process may not mount one."""
    libc, options = ctypes.CDLL(None), f"size={MEGABYTES}m,mode=755".encode()
    with tempfile.TemporaryDirectory(prefix="tieout-disk-") as folder:
        if libc.mount(b"tmpfs", os.fsencode(folder), b"tmpfs", 0, options):
            yield None
            return
        try:
            yield Disk(Path(folder))
        finally:
            libc.umount2(os.fsencode(folder), _DETACH)
