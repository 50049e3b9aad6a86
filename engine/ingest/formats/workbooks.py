"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from threading import Lock
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.errors import PasswordNeededError, UnreadableFileError
from engine.ingest.formats.encrypted import is_encrypted
from engine.ingest.formats.package import Places, WorkbookPackage, check_package, package_of
from engine.ingest.grid import CellGrid
from engine.ingest.limits import check_sheet, check_sheet_cells
from engine.ingest.values.cells import frame_of_rows
from engine.model.input_file import InputFile

UNCALCULATED = "#FORMULA (no saved value)"

# One stray cell at XFD1048576 would ask for 500 GB. Calamine stops at 100 million cells, in these words.
_TOO_MANY_CELLS = r"Cell limit exceeded \((\d+)"
# Turning cells into columns needs the interpreter, and two threads that share it take longer than in turn.
_IN_TURN = Lock()


def read_workbook(file: InputFile, kind: str, sheet: str | int | None) -> list[CellGrid]:
    """A grid for each worksheet. Those other than the one asked for are left empty."""
    if is_encrypted(file):
        raise _encrypted(file)
    check_package(file, kind)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        with ThreadPoolExecutor(1) as thread:
            search = cache(partial(thread.submit, package_of, file, kind))
            return list(_grids(file.name, kind, book, search, sheet))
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
    name: str,
    kind: str,
    book: CalamineWorkbook,
    search: Callable[[], Future[WorkbookPackage]],
    wanted: str | int | None,
) -> Iterator[CellGrid]:
    """The package is searched on the core that would be idle while cells are turned into columns."""
    sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    for number, about in enumerate(sheets, 1):
        is_wanted = wanted in (None, number) or str(wanted).strip().lower() == about.name.strip().lower()
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False) if is_wanted else None
        searching = search()
        with _IN_TURN:
            cells = frame_of_rows(_rows(name, sheet) if sheet else [])
        package = searching.result()
        if sheet and (places := package.uncalculated.get(number if kind == "ods" else about.name)):
            cells = frame_of_rows(_with_uncalculated(name, list(_rows(name, sheet)), places))
        is_hidden = about.visible != SheetVisibleEnum.Visible
        yield CellGrid(kind, cells, about.name, is_hidden=is_hidden, dates_from_1904=package.dates_from_1904)


def _rows(name: str, sheet: CalamineSheet) -> Iterable[list[Any]]:
    if sheet.start is None or sheet.end is None:
        return []
    check_sheet(name, sheet.end[0] + 1, sheet.end[1] + 1)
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
