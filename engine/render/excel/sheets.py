"""Tables as the sheets of a workbook, within Excel's limits on names, rows, text, digits and dates."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import count
from typing import IO

import polars as pl

from engine.render.excel.xlsx.cells import Formula
from engine.render.excel.xlsx.package import write_package
from engine.render.excel.xlsx.sheet import SheetContent, SheetLayout, header_row
from engine.render.excel.xlsx.styles import CellStyle

MAX_SHEET_ROWS = 1_048_576
MAX_NAME_CHARS = 31
MAX_CELL_CHARS = 32_767
MAX_DIGITS = 15
FIRST_DAY = date(1900, 3, 1)
NARROWEST, WIDEST, WIDEST_PAGE = 8, 70, 240  # in characters
TALLEST = 409  # in points, which is Excel's limit
ROWS_MEASURED = 2_000
ROWS_FROZEN = 7  # More would fill a small screen.
INK, PALE, MUTED = "#1F3A5F", "#E8EEF5", "#55626F"
GAP = "_W"  # In a number format, a space as wide as that letter.
TITLE = CellStyle(is_bold=True, size=14, colour=INK, wraps=True)
NOTE = CellStyle(colour=MUTED, wraps=True)
HEADER = CellStyle(is_bold=True, colour="#FFFFFF", fill=INK, wraps=True, is_centred=True)


@dataclass(frozen=True, eq=False)
class Sheet:
    """`above` is a title and lines of text over the table.

    `totals` are rows to set in bold. Their only figure is in the last column. `lay_out` changes the
    layout, which is otherwise that of a listing.
    """

    name: str
    table: pl.DataFrame
    headers: Mapping[str, str] = field(default_factory=dict)
    above: Sequence[str] = ()
    totals: Sequence[int] = ()
    formulas: Sequence[Formula] = ()
    lay_out: Callable[[SheetLayout], SheetLayout] = lambda layout: layout


def write_xlsx(sheets: Iterable[Sheet], file: IO[bytes]) -> None:
    """Each sheet is written before the next is asked for. One that repeats a name gets a number."""
    taken: set[str] = set()
    parts = (part for sheet in sheets for part in _continued(_fit_for_excel(sheet)))
    write_package((_content(part, _free(_legal(part.name), MAX_NAME_CHARS, taken)) for part in parts), file)


def sheet_names(wanted: Iterable[str]) -> list[str]:
    return distinct(map(_legal, wanted), MAX_NAME_CHARS)


def holds_numbers(table: pl.DataFrame) -> bool:
    """Whether Excel can hold each of its amounts as a number."""
    return all(_cells(column).dtype != pl.String for column in table if column.dtype.is_decimal())


def distinct(names: Iterable[str], most_chars: int) -> list[str]:
    taken: set[str] = set()
    return [_free(name, most_chars, taken) for name in names]


def number_format(column: pl.Series) -> str:
    """A gap follows each figure, or it would run into the text of the next column."""
    if isinstance(column.dtype, pl.Decimal):
        return f"#,##0.{'0' * column.dtype.scale}".rstrip(".") + GAP
    if column.dtype.is_numeric():
        return ("0.0" if column.dtype.is_float() else "#,##0") + GAP
    return "yyyy-mm-dd" + GAP if column.dtype == pl.Date else "General"


def width_of(column: pl.Series) -> float:
    """The header wraps, so only its longest word has to fit, beside the filter's button."""
    sample = column.gather_every(max(len(column) // ROWS_MEASURED, 1))
    if column.dtype.is_numeric():
        sample = pl.Series([column.min(), column.max()], dtype=column.dtype)
    longest = max(sample.cast(pl.String).str.len_chars().drop_nulls(), default=0)
    fitted = longest * (1.35 if column.dtype.is_numeric() else 1.1) + 3
    header = max(len(column.name) / 2 + 5, max(map(len, column.name.split()), default=0) + 4)
    return float(min(max(fitted, header, NARROWEST), WIDEST))


def _free(name: str, most_chars: int, taken: set[str]) -> str:
    """Takes the name, or else the first with a number that is free. To Excel, case makes no difference."""
    endings = (f" ({number})" if number > 1 else "" for number in count(1))
    tries = (_cut(name, most_chars - len(ending)) + ending for ending in endings)
    free = next(each for each in tries if each.casefold() not in taken)
    taken.add(free.casefold())
    return free


def _cut(name: str, most_chars: int) -> str:
    """Excel counts a name's length in UTF-16."""
    return name.encode("utf-16-le")[: 2 * most_chars].decode("utf-16-le", "ignore").rstrip(" '")


def _legal(name: str) -> str:
    tidy = " ".join(re.sub(r"[\[\]:*?/\\\x00-\x1f\ufffe\uffff]", " ", name).split()).strip("' ") or "Sheet"
    return f"{tidy} sheet" if tidy.casefold() == "history" else tidy  # Excel keeps that name for itself.


def _continued(sheet: Sheet) -> Iterator[Sheet]:
    room = MAX_SHEET_ROWS - header_row(sheet.above)
    for start in range(0, max(sheet.table.height, 1), room):
        yield replace(sheet, table=sheet.table.slice(start, room))


def _fit_for_excel(sheet: Sheet) -> Sheet:
    headers = distinct((sheet.headers.get(name, name) for name in sheet.table.columns), MAX_CELL_CHARS)
    columns = (_cells(column).alias(name) for column, name in zip(sheet.table, headers, strict=True))
    above = _cells(pl.Series(sheet.above, dtype=pl.String)).to_list()
    return replace(sheet, table=pl.DataFrame(columns), above=above)


def _cells(column: pl.Series) -> pl.Series:
    """A column that Excel would round or misdate goes in as text."""
    if isinstance(column.dtype, pl.Decimal):
        digits = column.filter(column.to_physical().abs() >= 10**MAX_DIGITS).cast(pl.String)
        significant = digits.str.replace_all(r"\D", "").str.strip_chars("0").str.len_bytes()
        return column.cast(pl.String) if (significant > MAX_DIGITS).any() else column
    if column.dtype == pl.Date:
        return column.cast(pl.String) if (column < FIRST_DAY).any() else column
    if column.dtype.is_numeric():
        return column
    text = column.cast(pl.String)
    if not (text.str.len_bytes() > MAX_CELL_CHARS).any():
        return text
    shortened = text.str.head(MAX_CELL_CHARS // 2 - 1) + "…"  # Excel counts some characters twice.
    return shortened.zip_with(text.str.len_chars() > MAX_CELL_CHARS // 2, text)


def _content(sheet: Sheet, name: str) -> SheetContent:
    return SheetContent(name, sheet.table, sheet.above, sheet.formulas, sheet.lay_out(_layout(sheet)))


def _layout(sheet: Sheet) -> SheetLayout:
    table, top = sheet.table, header_row(sheet.above)
    widths = [width_of(column) for column in table]
    titles = {row: TITLE if row == 1 else NOTE for row in range(1, len(sheet.above) + 1)}
    total = CellStyle(number_format(table[:, -1]), is_bold=True, fill=PALE)
    return SheetLayout(
        widths,
        heights={top: 32, **_heights(sheet.above, sum(widths))},
        row_styles={**titles, top: HEADER, **{top + 1 + row: total for row in sheet.totals}},
        column_styles=_column_styles(sheet),
        is_frozen=top <= ROWS_FROZEN,
        has_filter=bool(table.height and not sheet.totals),
        pages_tall=0 if sum(widths) <= WIDEST_PAGE else None,
        footer="&L&A&RPage &P of &N",
    )


def _column_styles(sheet: Sheet) -> dict[str, CellStyle]:
    """A column's style beats a row's, so the column that a total fills has none."""
    figures = [column for column in sheet.table if column.dtype != pl.String]
    # A listing's whole numbers are lines and days, which need no format.
    own = figures[:-1] if sheet.totals else [c for c in figures if sheet.above or not c.dtype.is_integer()]
    return {column.name: CellStyle(number_format(column)) for column in own}


def _heights(lines: Sequence[str], width: float) -> dict[int, float]:
    """A merged cell does not grow to fit its text."""
    return {
        n + 1: min((15 if n else 22) * (1 + len(text) * (1 if n else 1.4) // width), TALLEST)
        for n, text in enumerate(lines)
    }
