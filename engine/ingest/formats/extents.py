"""How far a sheet reaches, learnt before it is loaded. One stray cell at XFD1048576 asks for 500 GB."""

import re
from collections.abc import Iterator

import polars as pl

from engine.ingest.limits import MAX_SHEET_CELLS, check_limit, check_shape

# A cell beyond Z1999999, BZ999999 and ZZ99999. Within any of these, a sheet cannot pass the limit by much.
_FAR_CELLS = (
    r' r="(?:[A-Z]{2,7}[0-9]|[A-Z](?:[2-9][0-9]{6}|[0-9]{8}))',
    r' r="(?:[A-Z]{3}|[C-Z][A-Z][0-9]|[A-Z]{1,2}[0-9]{7})',
    r' r="(?:[A-Z]{3}|[A-Z]{1,2}[0-9]{6})',
)
_PIECE_BYTES, _OVERLAP_BYTES = 2**22, 32  # Searched whole, a sheet would be copied several times.
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)\b(?!-)([^<>]*)>")
_XLSB_ROW, _XLSB_FILLED_CELLS = 0, range(2, 12)


def check_extent(name: str, part_name: str, part: bytes) -> None:
    rows = columns = 0
    for row, column in _filled_places(part_name, part):
        rows, columns = max(rows, row), max(columns, column)
    check_shape(name, rows, columns)
    check_limit(name, rows * columns, MAX_SHEET_CELLS, "cells, blank ones included")


def column_position(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(reversed(letters))) - 1


def _filled_places(part_name: str, part: bytes) -> Iterator[tuple[int, int]]:
    if re.fullmatch(r"xl/worksheets/(?:[^/]+\.xml|sheet[^/]*\.bin)", part_name):
        yield from _in_xlsb(part) if part_name.endswith(".bin") else _in_xlsx(part)
    elif part_name == "content.xml":
        yield from _in_ods(part)


def _in_xlsx(sheet: bytes) -> Iterator[tuple[int, int]]:
    if all(_holds(sheet, far) for far in _FAR_CELLS):
        text = pl.Series([sheet.decode(errors="ignore")])
        places = text.str.extract_all(r' r="[A-Z]+\d+"(?:[^<>]*[^/<>])?>')
        place = places.explode().str.extract_groups(r'([A-Z]{1,7})(\d{1,12})"').struct.unnest().drop_nulls()
        last_row = int(place["2"].cast(pl.Int64).top_k(1).sum())
        yield from ((last_row, column_position(letters.encode()) + 1) for letters in place["1"].unique())


def _holds(sheet: bytes, pattern: str) -> bool:
    pieces = (sheet[at : at + _PIECE_BYTES + _OVERLAP_BYTES] for at in range(0, len(sheet), _PIECE_BYTES))
    return any(pl.Series([piece.decode("latin-1")]).str.contains(pattern).item() for piece in pieces)


def _in_ods(content: bytes) -> Iterator[tuple[int, int]]:
    if re.search(rb'-repeated="\d{3}', content):
        yield from ((row, column) for _, row, column, about in ods_cells(content) if b"value-type" in about)


def ods_cells(content: bytes) -> Iterator[tuple[int, int, int, bytes]]:
    """Each cell's sheet, row and column, counted from 1, and its attributes."""
    sheet = row = column = 0
    for tag, attributes in (found.groups() for found in _ODS_TAG.finditer(content)):
        repeated = re.search(rb'-repeated="(\d{1,18})', attributes) if b"-repeated" in attributes else None
        count = int(repeated[1]) if repeated else 1
        if tag.endswith(b"cell"):
            column += count
            yield sheet, row, column, attributes
        else:
            sheet += tag == b"table"
            row, column = (row + count if tag == b"table-row" else 0), 0


def _in_xlsb(sheet: bytes) -> Iterator[tuple[int, int]]:
    """A record is its kind, its size and its body. That of a row or a cell starts with its position."""
    at = row = 0
    while at < len(sheet):
        kind, at = _varint(sheet, at)
        size, at = _varint(sheet, at)
        if kind == _XLSB_ROW:
            row = int.from_bytes(sheet[at : at + 4], "little") + 1
        elif kind in _XLSB_FILLED_CELLS:
            yield row, int.from_bytes(sheet[at : at + 4], "little") + 1
        at += size


def _varint(content: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(content[at : at + 4]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    return value, at + 4
