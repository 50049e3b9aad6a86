"""Files that a command saves for a person to keep or edit."""

import json
from pathlib import Path

from engine.errors import UsageError


def write_document(path: Path, document: object) -> None:
    write_new(path, (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode())


def write_new(path: Path, content: bytes) -> None:
    """A file that holds anything else may be an input, or somebody's work, and is never replaced."""
    from engine.render.exports import OutputError

    try:
        if path.is_file() and path.read_bytes() not in (b"", content):
            raise UsageError(f"{path} already exists, and holds something else. Choose another name.")
        path.write_bytes(content)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from None
