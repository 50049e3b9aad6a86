"""Quotes in delimited text. Polars drops stray quotes or runs lines together, so it sees only sound ones."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.values.dates import DATE_SHAPE

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_BYTES_AT_ONCE = 2**18


def soundly_quoted(name: str, text: bytes, delimiter: str, first_line: int) -> bytes:
    """The same cells, with padding around quotes removed and stray quotes made part of their cell."""
    if b'"' not in text or _is_sound(text, delimiter):
        return text
    if b"\r" in text:
        return soundly_quoted(name, text.replace(b"\r", b""), delimiter, first_line)
    return _mended(name, text, _escaped(delimiter).encode(), first_line)


def _escaped(delimiter: str) -> str:
    return f"\\x{ord(delimiter):02x}"


def _is_sound(text: bytes, delimiter: str) -> bool:
    """Quotes open and close by turns, and touch no other text outside them. Polars would keep a CR inside.

    It works on a bit for each byte. The text ends with a line end.
    """
    is_open = False
    for codes in overlapping_stretches(text):
        if not ((is_quote := codes == ord('"')).any() or is_open):
            continue
        quotes, returns = _bits(is_quote), _bits(codes == ord("\r"))
        others = _bits((codes != ord("\n")) & (codes != ord(delimiter))) & ~(quotes | returns)
        inside = ~_after_an_odd_number(quotes) if is_open else _after_an_odd_number(quotes)
        bare = others & ~inside
        if (bare & _moved_on(quotes) | _moved_on(bare) & quotes | returns & inside).any():
            return False
        is_open = bool(inside[-1] >> 63) != is_quote[-1]  # The next stretch has that byte again.
    return not is_open


def _bits(marks: "NDArray[np.bool_]") -> "NDArray[np.uint64]":
    import numpy as np

    packed = np.packbits(marks, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _moved_on(bits: "NDArray[np.uint64]") -> "NDArray[np.uint64]":
    moved = bits + bits
    moved[1:] |= bits[:-1] >> 63
    return moved


def _after_an_odd_number(bits: "NDArray[np.uint64]") -> "NDArray[np.uint64]":
    """Each place at which an odd number of bits have been set, its own included."""
    bits = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        bits ^= bits << shift
    bits[1:] ^= -((bits[:-1] >> 63).cumsum() & 1)
    return bits


def overlapping_stretches(text: bytes) -> "Iterator[NDArray[np.uint8]]":
    """The bytes, in stretches that stay in the processor's cache. Each starts on the last one's end."""
    import numpy as np

    codes = np.frombuffer(text, np.uint8)
    return (codes[start : start + _BYTES_AT_ONCE + 1] for start in range(0, len(codes), _BYTES_AT_ONCE))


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
