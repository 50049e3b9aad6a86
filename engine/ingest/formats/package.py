"""What the parts of a zipped workbook say that calamine does not."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile, ZipInfo

import polars as pl

from engine.ingest.formats.archives import check_unpacked_size, entry_bytes, opened
from engine.ingest.limits import check_shape, check_sheet, unpacking_room
from engine.model.input_file import InputFile

Places = list[tuple[int, int]]  # rows and columns, counted from 0

_BOOK, _LINKS, _ODS_CONTENT = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "content.xml"
_PIECE_BYTES = 2**22
_FORMULA_WITHOUT_VALUE = re.compile(
    rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)\s*(<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>))?\s*</"
)
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)\b(?!-)([^<>]*)>")


@dataclass(frozen=True)
class WorkbookPackage:
    """`uncalculated` has the formulas with no saved value, by the sheet's name, or in ods by its number."""

    uncalculated: Mapping[Any, Places]
    dates_from_1904: bool = False


def check_package(file: InputFile, kind: str) -> None:
    """Refuses what would be too large to load. Calamine unpacks no more than the zip declares."""
    if kind == "xls":
        return
    with opened(file) as archive:
        check_unpacked_size(file.name, archive, unpacking_room(len(file.content)))
        for entry in (entry for entry in archive.infolist() if entry.filename == _ODS_CONTENT):
            _check_extent_of_ods(file.name, entry_bytes(archive, entry))


def package_of(file: InputFile, kind: str) -> WorkbookPackage:
    """Every part is read through, since calamine does not check that one agrees with its checksum."""
    if kind == "xls":
        return WorkbookPackage({})
    uncalculated, index = {}, {}
    with opened(file) as archive:
        for entry in archive.infolist():
            if entry.filename in (_BOOK, _LINKS, _ODS_CONTENT):
                index[entry.filename] = entry_bytes(archive, entry)
            elif not re.fullmatch(r"xl/worksheets/.*\.xml", entry.filename):
                entry_bytes(archive, entry)
            elif _has_formulas(archive, entry):
                places = _uncalculated(entry_bytes(archive, entry))
                uncalculated[posixpath.basename(entry.filename)] = list(places)
    if kind != "xlsx":
        return WorkbookPackage(_uncalculated_in_ods(file.name, index.get(_ODS_CONTENT, b"")))
    from_1904 = re.search(rb"""date1904=["'](?:1|true)""", index[_BOOK]) is not None
    by_sheet = _by_sheet(file.name, uncalculated, index) if any(uncalculated.values()) else {}
    return WorkbookPackage(by_sheet, from_1904)


def _has_formulas(archive: ZipFile, entry: ZipInfo) -> bool:
    """Most exports have none, and then a sheet need never be held whole."""
    with archive.open(entry) as sheet:
        last = b""
        while piece := sheet.read(_PIECE_BYTES):
            if pl.Series([last + piece[:1], piece]).bin.contains(b"f>").any():
                return True
            last = piece[-1:]
    return False


def _uncalculated(sheet: bytes) -> Iterator[tuple[int, int]]:
    for formula in _FORMULA_WITHOUT_VALUE.finditer(sheet):
        start = sheet.rfind(b' r="', max(formula.start() - 10_000, 0), formula.start())
        tag = sheet[sheet.rfind(b"<", 0, start) : sheet.find(b">", start)]
        is_empty_text = formula[1] and b't="str"' in tag
        if (place := re.search(rb' r="([A-Z]{1,3})([1-9]\d{0,6})"', tag)) and not is_empty_text:
            yield int(place[2]) - 1, _column_position(place[1])


def _column_position(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(reversed(letters))) - 1


def _by_sheet(name: str, by_part: dict[str, Places], index: dict[str, bytes]) -> dict[str, Places]:
    from engine.ingest.formats.markup import xml_root

    links = xml_root(name, index.get(_LINKS, b"<none/>"))
    parts = {link.get("Id"): posixpath.basename(link.get("Target", "")) for link in links}
    return {
        sheet.get("name"): by_part.get(parts.get(value, ""), [])
        for sheet in xml_root(name, index[_BOOK]).iter("{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }


def _check_extent_of_ods(name: str, content: bytes) -> None:
    """One row may stand for a billion, and calamine would drop those past the end of a sheet."""
    rows = columns = 0
    if re.search(rb'-repeated="\d{3}', content):
        for _, row, column, about in _ods_cells(content):
            if b"value-type" in about:
                rows, columns = max(rows, row), max(columns, column)
    check_sheet(name, rows, columns)


def _uncalculated_in_ods(name: str, content: bytes) -> dict[int, Places]:
    """A formula that came to an empty text has no type either, but it has a paragraph."""
    places = defaultdict(list)
    if re.search(rb"table:formula=[^<>]*/>", content):
        for sheet, row, column, about in _ods_cells(content):
            if b"table:formula=" in about and about.endswith(b"/") and not re.search(rb"[:-]value=", about):
                check_shape(name, row, column, len(content))
                places[sheet].append((row - 1, column - 1))
    return places


def _ods_cells(content: bytes) -> Iterator[tuple[int, int, int, bytes]]:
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
