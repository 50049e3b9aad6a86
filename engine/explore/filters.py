"""The rows of a sheet that pass a view's filters, in its order, and the values that a filter can offer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import reduce
from operator import and_
from typing import Literal

import polars as pl

from engine.caching import cached_with_first
from engine.errors import UsageError
from engine.explain.search import mentions
from engine.explore.sheet import RowSheet, SheetColumn
from engine.explore.view import BLANK, ColumnFilter, ColumnSort, ExplorerView
from engine.ingest.grid import Cells
from engine.ingest.values.numbers import read_numbers
from engine.model.frames.ordering import depth_for, in_order
from engine.model.money import Amounts

MOST_VALUES = 300
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class RowTotal:
    rows: int
    amounts: Amounts


@dataclass(frozen=True)
class ColumnValues:
    """`values` has each `cell`, the `value` that a filter knows it by, and its `rows`. There may be more."""

    values: pl.DataFrame
    complete: bool
    range: Literal["date", "number", ""]


def passing(sheet: RowSheet, view: ExplorerView) -> pl.Series | None:
    """The places of the rows that the view shows, or None for all of them."""
    return _passing(sheet, view.conditions, view.text)


@cached_with_first
def _passing(sheet: RowSheet, filters: tuple[ColumnFilter, ...], text: str) -> pl.Series | None:
    tests = [test for each in filters for test in _tests(sheet.column(each.column), each)]
    tests += [_mentioning(sheet, text)] if text else []
    return reduce(and_, tests).arg_true() if tests else None


def _tests(column: SheetColumn, wanted: ColumnFilter) -> Iterator[pl.Series]:
    if wanted.only is not None:
        yield _is_among(column.cells, wanted.only)
    if wanted.without:
        yield ~_is_among(column.cells, wanted.without)
    if wanted.contains:
        yield _contains(column.cells, wanted.contains)
    if wanted.least:
        yield column.ranks >= _limit(column, wanted.least)
    if wanted.most:
        yield column.ranks <= _limit(column, wanted.most)


def _is_among(cells: pl.Series, values: Sequence[str]) -> pl.Series:
    typed = pl.Series([each for each in values if each != BLANK], dtype=pl.String)
    typed = typed.str.to_date("%F", strict=False) if cells.dtype == pl.Date else typed
    return cells.is_in(typed.cast(cells.dtype, strict=False).drop_nulls().implode()).fill_null(
        BLANK in values
    )


def _contains(cells: pl.Series, text: str) -> pl.Series:
    if isinstance(cells.dtype, pl.Enum):
        names = cells.dtype.categories
        return _is_among(cells, names.filter(_contains(names, text)).to_list())
    return cells.cast(pl.String).str.contains(f"(?i){pl.escape_regex(text)}")


def _range_of(column: SheetColumn) -> Literal["date", "number", ""]:
    return "date" if column.ranks.dtype == pl.Date else "number" if column.ranks.dtype.is_numeric() else ""


def _limit(column: SheetColumn, typed: str) -> date | Decimal:
    kind = _range_of(column)
    if not kind:
        raise UsageError(f"{column.label} holds text here, so it has no range. Remove its filter.")
    text = pl.Series([typed.strip()])
    limit = text.str.to_date("%F", strict=False) if kind == "date" else read_numbers(Cells(text), ".")
    if limit.has_nulls():
        example = "a date, such as 2026-03-31" if kind == "date" else "a number, such as 1,250.50"
        raise UsageError(f"The filter on {column.label} has {typed!r}. Give {example}.")
    found: date | Decimal = limit[0]
    return found


def _mentioning(sheet: RowSheet, text: str) -> pl.Series:
    """In any column, shown or not."""
    cells = pl.DataFrame([each.cells for each in sheet.searched])
    amounts = [each.name for each in sheet.searched if each.kind == "money"]
    return cells.select(mentions(cells, text, cells.columns, amounts)).to_series()


def cells_of(columns: dict[str, pl.Series], places: pl.Series | None) -> pl.DataFrame:
    return pl.DataFrame(columns) if places is None else pl.DataFrame(columns)[places]


def places_shown(sheet: RowSheet, view: ExplorerView, first: int, end: int) -> pl.Series:
    """The places of the view's rows from `first` to `end`, in its order."""
    among = passing(sheet, view)
    if view.sort is None:
        return (sheet.lines["place"] if among is None else among)[first:end]
    return _sorted(sheet, view.conditions, view.text, view.sort, depth_for(end, sheet.lines.height))[
        first:end
    ]


@cached_with_first
def _sorted(
    sheet: RowSheet, filters: tuple[ColumnFilter, ...], text: str, sort: ColumnSort, depth: int
) -> pl.Series:
    """Text that is ranked by its day may also have a time, which orders the day's rows."""
    column = sheet.column(sort.column)
    keys = [column.ranks, *([column.cells] if column.kind == "text" and _range_of(column) == "date" else [])]
    currency = sheet.column("currency").cells if column.kind == "money" else None
    return in_order(keys, currency, _passing(sheet, filters, text), sort.descending, depth)


def total_at(sheet: RowSheet, measure: SheetColumn, places: pl.Series | None) -> RowTotal:
    cells = cells_of({"currency": sheet.column("currency").cells, "sum": measure.cells}, places)
    sums = cells.group_by("currency").agg(pl.col("sum").sum())
    return RowTotal(cells.height, {currency or "": amount for currency, amount in sums.iter_rows()})


def total_shown(sheet: RowSheet, view: ExplorerView) -> RowTotal:
    return _total(sheet, view.conditions, view.text, sheet.measure(view).name)


@cached_with_first
def _total(sheet: RowSheet, filters: tuple[ColumnFilter, ...], text: str, measure: str) -> RowTotal:
    return total_at(sheet, sheet.column(measure), _passing(sheet, filters, text))


def values_of(sheet: RowSheet, view: ExplorerView, name: str, sought: str = "") -> ColumnValues:
    """What the column has among the rows that the other columns' filters let through."""
    others = view.without(name)
    return _values(sheet, (*others.conditions, ColumnFilter(name, contains=sought)), view.text, name)


@cached_with_first
def _values(sheet: RowSheet, filters: tuple[ColumnFilter, ...], text: str, name: str) -> ColumnValues:
    """Where the first rows alone have too many values to list, only some of theirs are counted."""
    column = sheet.column(name)
    cells = cells_of({"cell": column.cells, "rank": column.ranks}, _passing(sheet, filters, text))
    early = cells["cell"].head(_SAMPLE_ROWS).unique(maintain_order=True)
    if len(early) > MOST_VALUES:
        cells = cells.filter(pl.col("cell").is_in(early.head(MOST_VALUES + 1).implode(), nulls_equal=True))
    counts = cells.group_by("cell").agg(pl.col("rank").first(), rows=pl.len()).sort("rank", "cell")
    values = counts.head(MOST_VALUES).select("cell", "rows", value=value_of(pl.col("cell")))
    return ColumnValues(values, counts.height <= MOST_VALUES, _range_of(column))


def value_of(cell: pl.Expr) -> pl.Expr:
    """A cell as a filter names it."""
    return cell.cast(pl.String).fill_null(BLANK)
