"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from engine.errors import PasswordNeededError, UnreadableFileError
from engine.ingest.formats.encrypted import is_encrypted
from engine.ingest.formats.package import Places, WorkbookPackage, package_of
from engine.ingest.grid import CellGrid
from engine.ingest.limits import check_sheet, check_sheet_cells
from engine.ingest.values.cells import frame_of_rows
from engine.model.input_file import InputFile

UNCALCULATED = "#FORMULA (no saved value)"

# One stray cell at XFD1048576 would ask for 500 GB. Calamine stops at 100 million cells, in these words.
_TOO_MANY_CELLS = r"Cell limit exceeded \((\d+)"


def read_workbook(file: InputFile, kind: str, sheet: str | int | None) -> list[CellGrid]:
    """A grid for each worksheet. Those other than the one asked for are left empty."""
    if is_encrypted(file):
        raise _encrypted(file)
    package = WorkbookPackage({}) if kind == "xls" else package_of(file, kind)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        return list(_grids(file.name, kind, book, package, sheet))
    except PasswordError:
        raise _encrypted(file) from None
    except BaseException as error:
        # A panic in calamine's Rust code has no class that can be imported.
        if not isinstance(error, CalamineError | ValueError | OverflowError | OSError) and (
            type(error).__name__ != "PanicException"
        ):
            raise
        if refused := re.search(_TOO_MANY_CELLS, str(error)):
            check_sheet_cells(file.name, int(refused[1]))
        raise UnreadableFileError(f"{file.name} is damaged, or is not a workbook. Save it again.") from None


def _encrypted(file: InputFile) -> UnreadableFileError:
    return PasswordNeededError(file.name, "workbook")


def _grids(
    name: str, kind: str, book: CalamineWorkbook, package: WorkbookPackage, wanted: str | int | None
) -> Iterator[CellGrid]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    for number, sheet in enumerate(sheets, 1):
        is_wanted = wanted in (None, number) or str(wanted).strip().lower() == sheet.name.strip().lower()
        rows = _rows(name, book, sheet.name) if is_wanted else []
        key = number if kind == "ods" else sheet.name
        if is_wanted and (places := package.uncalculated.get(key)):
            rows = _with_uncalculated(name, list(rows), places)
        is_hidden = sheet.visible != SheetVisibleEnum.Visible
        yield CellGrid(
            kind,
            frame_of_rows(rows),
            sheet.name,
            is_hidden=is_hidden,
            dates_from_1904=package.dates_from_1904,
        )


def _rows(name: str, book: CalamineWorkbook, sheet_name: str) -> Iterable[list[Any]]:
    sheet = book.get_sheet_by_name(sheet_name, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    check_sheet(name, last_row + 1, last_column + 1)
    if sheet.start is None:
        return []
    rows, margin = sheet.iter_rows(preserve_errors=True, empty_as_none=True), [None] * sheet.start[1]
    return (margin + row for row in rows) if margin else rows  # It leaves out blank columns on the left.


def _with_uncalculated(name: str, rows: list[list[Any]], places: Places) -> list[list[Any]]:
    """Calamine gives a blank for a formula with no saved value, and a blank fee would count as zero."""
    last_row, last_column = map(max, zip(*places, strict=True))
    check_sheet(name, max(len(rows), last_row + 1), max([last_column + 1, *map(len, rows[:1])]))
    for row, column in places:
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row].extend([None] * (column + 1 - len(rows[row])))
        rows[row][column] = UNCALCULATED
    return rows
