"""Whether files fit in memory, and files that stay on disk until a block of them is wanted."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePath
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from engine.errors import LimitError, TieoutError, UnreadableFileError
from engine.model.input_file import InputFile

if TYPE_CHECKING:
    from engine.model.summary import Summary

MOST_ROWS_WHOLE = 2_000_000  # A stored run with more is read in blocks, which takes longer.
MEMORY_PER_FILE_BYTE = 8  # A run in memory peaks at about this many times the size of its text files.
SURELY_FITS_BYTES = 64 * 2**20
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class NoRoomError(TieoutError):
    code = "NO_ROOM"


class FileOnDisk(InputFile):
    path: Path

    def __init__(self, path: Path, name: str) -> None:
        path.open("rb").close()  # So that a folder, or a file that may not be read, is refused here.
        vars(self).update(path=path.absolute(), name=name, _stamp=_stamp(path))

    @property
    def content(self) -> bytes:
        return self.path.read_bytes()

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def chunks(self, size: int) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from iter(lambda: file.read(size), b"")
        self.check_unchanged()

    def check_unchanged(self) -> None:
        """It is read more than once, and must be the same file that was hashed."""
        if vars(self)["_stamp"] != _stamp(self.path):
            raise UnreadableFileError(
                f"{self.name} changed while it was being read. Run again once it is complete."
            )


def put_on_disk(folder: Path, name: str, chunks: Iterable[bytes]) -> FileOnDisk:
    """A file of that name, somewhere in a folder where a large run's blocks wait."""
    with needing_room(folder):
        path = Path(mkdtemp(dir=folder), PurePath(name).name)
        with path.open("wb") as file:
            file.writelines(chunks)
    return FileOnDisk(path, name)


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


def is_large(summary: "Summary") -> bool:
    return summary.totals.rows > MOST_ROWS_WHOLE


@contextmanager
def needing_room(folder: Path) -> Iterator[None]:
    """For writing blocks that wait on disk. A full disk says nothing about the run."""
    try:
        yield
    except OSError as error:
        raise NoRoomError(
            f"Cannot keep a large run's blocks in {folder.parent}: {error.strerror or error}. "
            "Set TMPDIR to a folder with more room."
        ) from None


def check_room(files: Iterable[InputFile | Path]) -> None:
    """Refuses at once what the system would otherwise kill minutes later."""
    size = sum(map(_size, files))
    if size > SURELY_FITS_BYTES and (needed := size * MEMORY_PER_FILE_BYTE) > (free := free_bytes()):
        raise LimitError(
            f"These files come to {size / 1e9:.1f} GB, and would take about {needed / 1e9:.1f} GB of memory "
            f"where {free / 1e9:.1f} GB is free. Add --scheduler local to work through them in blocks."
        )


def _size(file: InputFile | Path) -> int:
    if isinstance(file, InputFile):
        return len(file.content)
    return file.stat().st_size if file.is_file() else 0


def free_bytes() -> int:
    import psutil

    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):
        return min(free, int(CONTAINER_LIMIT.read_text()))
    return free
