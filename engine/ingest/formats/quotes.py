"""Quotes in delimited text. Polars drops stray quotes or runs lines together, so it sees only sound ones."""

import re
from collections.abc import Iterator

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.values.dates import DATE_SHAPE

_BYTES_AT_ONCE = 2**19


def soundly_quoted(name: str, text: bytes, delimiter: str, first_line: int) -> bytes:
    """The same cells, with padding around quotes removed and stray quotes made part of their cell."""
    if b'"' not in text or _is_sound(text, delimiter):
        return text
    return _mended(name, text, _escaped(delimiter).encode(), first_line)


def _escaped(delimiter: str) -> str:
    return f"\\x{ord(delimiter):02x}"


def _is_sound(text: bytes, delimiter: str) -> bool:
    """Quotes open and close by turns. Outside each is an edge of its cell, or the other of a doubled pair."""
    edges, is_open = f'{delimiter}\n"'.encode(), 0
    for before, after in neighbours(text, b'"'):
        if (before[is_open::2] + after[1 - is_open :: 2]).translate(None, edges):
            return False
        is_open = (is_open + len(before)) % 2
    return not is_open


def neighbours(text: bytes, byte: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The bytes before and after each such byte, a stretch at a time. At either end it is its own."""
    import numpy as np

    codes = np.frombuffer(text, np.uint8)
    for start in range(0, len(codes), _BYTES_AT_ONCE):
        places = start + np.flatnonzero(codes[start : start + _BYTES_AT_ONCE] == ord(byte))
        yield codes.take(places - 1, mode="clip").tobytes(), codes.take(places + 1, mode="clip").tobytes()


def _mended(name: str, text: bytes, mark: bytes, first_line: int) -> bytes:
    pad = rb"[ ]*+" if mark == rb"\x09" else rb"[ \t]*+"
    pattern = rb"""
        (?P<sound>(?:(?:"(?:[^"]++|"")*+"|[^"MARK\n]*+)(?:[MARK\n]|\Z)){0,1000}+)
        (?: PAD(?P<padded>"(?:[^"]++|"")*+")PAD
          | (?!PAD")(?P<bare>[^MARK\n]++)
          | PAD"(?P<inner>(?:[^"\n]|(?<![MARK])")*?)"PAD
          | (?P<partly>PAD"[^"MARK\n]*+"[^MARK\n]*+)
          | (?P<unclosed>[^\n]++)
          | )(?P<end>[MARK\n]|\Z)"""

    def mend(found: re.Match[bytes]) -> bytes:
        if found["unclosed"]:
            raise _unclosed(name, text.count(b"\n", 0, found.start("unclosed")) + first_line)
        loose = found["bare"] or found["partly"] or (found["inner"] or b"").replace(b'""', b'"')
        return found["sound"] + (found["padded"] or b'"%s"' % loose.replace(b'"', b'""')) + found["end"]

    cells = re.compile(pattern.replace(b"MARK", mark).replace(b"PAD", pad), re.VERBOSE)
    return cells.sub(lambda found: found[0] if found[0] == found["sound"] else mend(found), text)


def check_no_lines_swallowed(name: str, cells: pl.DataFrame, delimiter: str, first_line: int) -> None:
    """Two stray quotes make one valid cell of all the lines between them. Such lines still look like rows."""
    mark, others = _escaped(delimiter), max(cells.width - 1, 1)
    for column in cells.iter_columns():
        inner = column.filter(column.str.contains("\n", literal=True))
        lines = inner.str.splitn("\n", 2).struct.field("field_1").str.split("\n")
        line = pl.element()
        is_row = line.str.contains(rf"(?:^|{mark}){DATE_SHAPE}[ T0-9:]*{mark}") & (
            line.str.count_matches(mark) >= min(others, cells.get_column_index(column.name) or others)
        )
        if len(swallowing := inner.filter(lines.list.eval(is_row).list.any())):
            raise _unclosed(name, (column.index_of(swallowing[0]) or 0) + first_line)


def _unclosed(name: str, line: int) -> UnreadableFileError:
    return UnreadableFileError(
        f"{name}, line {line}: a quote opens a cell and is never closed, so the lines after it cannot be "
        'told apart. Close the quote or remove it. Inside a quoted cell, a quote is written "".'
    )
