"""What each column of a table holds, judged on the lines that look like rows."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import polars as pl

from engine.ingest.controls.stated import stated_by_summary
from engine.ingest.grid import Cells, cells_at
from engine.ingest.questions import UndecidedError
from engine.ingest.table.find import FileColumn, Table
from engine.ingest.table.lines import opens_the_table
from engine.ingest.table.reports import ROLE
from engine.ingest.values import labels, words
from engine.ingest.values.dates import DATE_SHAPE, could_be_date
from engine.ingest.values.numbers import decide_mark, read_numbers
from engine.ingest.values.shapes import shape_of
from engine.ingest.values.steps import trimmed
from engine.ingest.values.usable import ERROR_CELLS, says_no_amount
from engine.model.frames.reading import LINE

_SAMPLE_CELLS = 60
_LEAST_SHARE = 0.5
_MOST = 0.75
_ID_DIGITS = 9
_MONEY = words.AMOUNT | words.DEBIT | words.CREDIT | words.BALANCE
_TALLYS_QUANTITY = re.compile(" (?:In|Out)wards Qty$")  # A day book has goods and money under one header.
_CODE = re.compile("[A-Z]{1,2}-?[0-9]+")  # R16 is a receipt, and not sixteen rand.


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    column: FileColumn
    cells: Cells
    position: int = 0
    numbers: pl.Series | None = None
    mark: str | None = None
    footers: tuple[Decimal, ...] = ()  # what the total lines have in this column

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def text(self) -> pl.Series:
        return self.cells.text

    def says(self, vocabulary: words.Words) -> bool:
        return bool(self.column.headers) and words.says(_TALLYS_QUANTITY.sub("", self.name), vocabulary)

    def follows(self, other: "ColumnProfile") -> bool:
        return self.position == other.position + 1

    @cached_property
    def filled(self) -> pl.Series:
        return self.text.drop_nulls()

    @cached_property
    def sample(self) -> list[str]:
        return self.filled.gather_every(len(self.filled) // _SAMPLE_CELLS + 1).to_list()

    @cached_property
    def distinct(self) -> int:
        return self.filled.n_unique()

    @cached_property
    def is_dates(self) -> bool:
        """A bare number is a date only under a header that says so, or if most are like 20260302."""
        dated = sum(shape_of(cell) == "date" for cell in self.sample)
        if self.says(words.DATE) and not self.says(words.AMOUNT) and not self.says(words.IDENTIFIER):
            dated = sum(could_be_date(cell) or _is_unix_time(cell) for cell in self.sample)
        elif sum(map(_is_compact_date, self.sample)) >= _MOST * len(self.sample):
            return bool(self.sample) and not self.says(words.NOT_A_QUANTITY | words.AMOUNT | words.REFERENCE)
        return dated >= _LEAST_SHARE * len(self.sample) > 0

    @cached_property
    def is_whole_numbers(self) -> bool:
        return bool(self.filled.str.contains("^[0-9]+$").all())

    @cached_property
    def is_identifiers(self) -> bool:
        """Digits that name something, and are no quantity."""
        if self.says(_MONEY) and not self.says(words.IDENTIFIER):
            return False
        is_a_sum = self.says(words.AMOUNT | words.LESSER_AMOUNT)
        if self.says(words.IDENTIFIER | words.REFERENCE) and not is_a_sum:
            return True
        if self.sample and not self.says(words.LESSER_AMOUNT) and all(map(_CODE.fullmatch, self.sample)):
            return True
        if not self.is_whole_numbers or self.numbers is None:
            return False
        counts_up = len(self.numbers) > 1 and (self.numbers.sort().diff().drop_nulls() == 1).all()
        is_code = self.filled.str.contains(rf"^0[0-9]|[0-9]{{{_ID_DIGITS}}}").any()
        return bool(counts_up or is_code or self.says(words.NOT_A_QUANTITY))


def _is_compact_date(cell: str) -> bool:
    return len(cell) == 8 and cell.startswith("20") and could_be_date(cell)


def _is_unix_time(cell: str) -> bool:
    return cell.isdigit() and len(cell) in (10, 13) and cell.startswith("1")


def profiles_of(table: Table, decimal: str | None) -> list[ColumnProfile]:
    if not table.columns:
        return []
    rows, totals = _rows_and_totals(table)
    profiles = [
        ColumnProfile(column, cells_at(rows, column.key), at) for at, column in enumerate(table.columns)
    ]
    numeric = {profile: _mark(profile) for profile in profiles if _is_numbers(profile)}
    # Debit, credit and balance are one account's figures, so a mark that one of them shows holds for all.
    shown = {mark for profile, mark in numeric.items() if mark and profile.says(_MONEY)}
    shared = shown.pop() if len(shown) == 1 else None
    return [
        _with_numbers(p, decimal or numeric[p] or shared, totals) if p in numeric else p for p in profiles
    ]


def _rows_and_totals(table: Table) -> tuple[pl.DataFrame, pl.DataFrame]:
    keys = [column.key for column in table.columns]
    lines = _without_headings_and_summary(table).with_columns(trimmed(pl.col(keys)))
    is_header = pl.all_horizontal(
        pl.col(c.key).is_in(c.headers) for c in table.columns if c.headers or c is table.columns[0]
    )
    is_full = pl.sum_horizontal(pl.col(keys).is_not_null()) >= min(2, len(keys))
    lines = lines.filter(is_full & ~is_header.fill_null(False))
    unlabelled = lines.filter(~_any(keys, labels.ON_ANY_LINE) & ~opens_the_table(table))
    lines = unlabelled if unlabelled.height else lines
    # A long summary under a few rows may outnumber their dates.
    headed = [column.key for column in table.columns if words.says(column.name, words.DATE)]
    dated = _date_keys(table, lines) or _date_keys(table, lines.filter(_any(headed, DATE_SHAPE)))
    if not dated:
        is_total = lines.select(_any(keys, labels.TOTAL)).to_series()
        return lines.filter(~is_total), lines.filter(is_total)
    is_dated = lines.select(_any(dated, "[0-9]") & ~_any(dated, labels.MENTIONS_TOTAL)).to_series()
    return lines.filter(is_dated), lines.filter(~is_dated).filter(_any(keys, labels.TOTAL))


def _without_headings_and_summary(table: Table) -> pl.DataFrame:
    """A summary lacks the cells that rows have. An order's first row, alone with its total, does not."""
    if table.report:
        return table.body.filter(pl.col(ROLE).is_null())
    for summary in stated_by_summary(table):
        is_filled = [trimmed(pl.col(column.key)).is_not_null() for column in table.columns]
        top = table.top.filter(pl.col(LINE) >= summary.line, pl.any_horizontal(is_filled)).select(is_filled)
        lacks = [not cells[0] for cells in top if 2 * cells.slice(1).sum() > top.height]
        if 2 * sum(lacks) >= len(lacks) > 0:
            return table.body.filter(pl.col(LINE) > summary.line)
    return table.body


def _date_keys(table: Table, lines: pl.DataFrame) -> list[str]:
    return [
        key for column in table.columns if ColumnProfile(column, cells_at(lines, key := column.key)).is_dates
    ]


def _any(keys: list[str], pattern: str) -> pl.Expr:
    return pl.any_horizontal(
        pl.repeat(False, pl.len()), *(pl.col(key).str.contains(pattern) for key in keys)
    ).fill_null(False)


def _is_numbers(profile: ColumnProfile) -> bool:
    """An empty column counts: a month may have no deposits. So does one of formulas that failed."""
    sample = pl.Series(profile.sample, dtype=pl.String)
    is_error = sample.str.contains(f"^(?:#N/A|{ERROR_CELLS})$")
    sample = sample.filter(~is_error & ~says_no_amount(sample) & (sample != "-"))
    read = read_numbers(Cells(sample), ".").is_not_null() | read_numbers(Cells(sample), ",").is_not_null()
    return not profile.is_dates and read.sum() >= _LEAST_SHARE * len(sample)


def _mark(profile: ColumnProfile) -> str | None:
    try:
        return decide_mark(profile.cells.written)
    except UndecidedError:
        return None  # It is asked if the column turns out to matter.


def _with_numbers(profile: ColumnProfile, mark: str | None, totals: pl.DataFrame) -> ColumnProfile:
    footers = read_numbers(cells_at(totals, profile.column.key), mark).drop_nulls()
    return replace(profile, numbers=read_numbers(profile.cells, mark), mark=mark, footers=tuple(footers))
