"""Rows of cells as XML. Text goes in as an inline string, which no program takes for a formula."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from html import escape

import polars as pl

from engine.ingest.grid import letter

_DAYS_BEFORE_1970 = (date(1970, 1, 1) - date(1899, 12, 30)).days
_NOT_IN_XML = [chr(code) for code in (*range(0x20), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n"]
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {each: f"_x{ord(each):04X}_" for each in _NOT_IN_XML}
_LIKE_AN_ESCAPE = "_(x[0-9A-Fa-f]{4})"
_NOT_PLAIN = rf"[&<>\x00-\x1f\u{{FFFE}}\u{{FFFF}}]|{_LIKE_AN_ESCAPE}|^ | $|^$"
_NUMBER = pl.col("number")


@dataclass(frozen=True)
class Formula:
    """It takes the place of the value in `cell`, such as "C7". Its result is saved, for a preview to show."""

    cell: str
    text: str
    result: Decimal | str


@dataclass(frozen=True, eq=False)
class CellBlock:
    """Rows that follow each other from `first_row`, counted from 1.

    `column_styles` and `row_styles` are attributes of a cell, and a column's beats a row's.
    `row_attributes` are those of the rows themselves.
    """

    table: pl.DataFrame
    first_row: int
    column_styles: Sequence[str]
    row_styles: Mapping[int, str]
    row_attributes: Mapping[int, str]
    formulas: Sequence[Formula] = ()

    def xml(self) -> bytes:
        """A blank cell is left out. The CSV writer only strings the elements together, and is quick at it."""
        numbers = pl.int_range(self.first_row, self.first_row + self.table.height, eager=True)
        elements = (
            pl.format('<row r="{}"{}>', _NUMBER, _by_row(self.row_attributes)),
            *(self._cells(place, column) for place, column in enumerate(self.table)),
            pl.lit("</row>"),
        )
        rows = numbers.cast(pl.String).to_frame("number")
        rows.select(each.alias(str(place)) for place, each in enumerate(elements)).write_csv(
            written := io.BytesIO(), include_header=False, separator=" ", quote_style="never"
        )
        return written.getvalue()

    def _cells(self, place: int, column: pl.Series) -> pl.Expr:
        own = self.column_styles[place]
        style = pl.lit(own) if own else _by_row(self.row_styles)
        start, (rest, values) = f'<c r="{letter(place)}' + '{}"{}', _contents(column)
        cells = pl.format(start + rest, _NUMBER, style, pl.lit(values))
        for formula in self.formulas:
            written = pl.format(start + "{}", _NUMBER, style, pl.lit(_formula(formula)))
            cells = pl.when(letter(place) + _NUMBER == formula.cell).then(written).otherwise(cells)
        return cells


def _by_row(attributes: Mapping[int, str]) -> pl.Expr:
    named = {str(row): text for row, text in attributes.items()}
    return _NUMBER.replace_strict(named, default="") if named else pl.lit("")


def _contents(column: pl.Series) -> tuple[str, pl.Series]:
    """The rest of each cell, with {} for its value, and the values."""
    if column.dtype != pl.String:
        return "><v>{}</v></c>", _numbers(column)
    if not column.str.contains(_NOT_PLAIN).any():
        return ' t="inlineStr"><is><t>{}</t></is></c>', column
    text = column.replace("", None).str.replace_all(_LIKE_AN_ESCAPE, "_x005F_$1").str.replace_many(_ESCAPES)
    return ' t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', text


def _numbers(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Date:
        return column.to_physical() + _DAYS_BEFORE_1970
    return column.set(~column.is_finite(), None) if column.dtype.is_float() else column


def _formula(formula: Formula) -> str:
    result = formula.result
    kind, value = (' t="str"', escape(result)) if isinstance(result, str) else ("", f"{result:f}")
    return f"{kind}><f>{escape(formula.text, quote=False)}</f><v>{value}</v></c>"
