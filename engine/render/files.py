"""Files and folders that appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.render.exports import OutputError


def write_whole(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A place beside `path` to make a file or folder in, which takes its name if all goes well."""
    final = path.resolve()
    draft = final.with_name(f".draft-{secrets.token_hex(4)}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if draft.is_dir() and final.is_dir():
            for entry in list(draft.iterdir()):  # The folder itself may be somebody's working directory.
                entry.rename(final / entry.name)
        else:
            draft.replace(final)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
