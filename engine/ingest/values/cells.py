"""Typed values, from a workbook or a frame, written as the text of a grid."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any

import polars as pl

from engine.ingest.grid import Cells, frame_of, numbered

# A spreadsheet keeps and shows this many digits of a number. The rest is binary noise.
NUMBER_CELL_DIGITS = 15
BLOCK_ROWS = 8_192  # Their values are still in the processor's cache when they are turned into columns.
_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()


def frame_of_rows(rows: Iterable[Sequence[Any]]) -> pl.DataFrame:
    """Titles and totals stand at the ends, so a column has one type in most blocks, which is quick."""
    rest, blocks = iter(rows), [frame_of([], [])]
    while block := list(islice(rest, BLOCK_ROWS)):
        lines = numbered(len(block), 1 + BLOCK_ROWS * (len(blocks) - 1))
        blocks.append(frame_of([cells_of(column) for column in zip_longest(*block)], lines))
    return pl.concat(blocks, how="diagonal", rechunk=True).with_columns(pl.col(pl.Boolean).fill_null(False))


def cells_of(values: Sequence[Any]) -> Cells:
    """A column of Python values, which may be of mixed types."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) <= 1:
        return _of_one_type(values, kinds.pop() if kinds else str)
    parts = [_of_one_type([v if type(v) is kind else None for v in values], kind) for kind in kinds]
    numbers = [part.text.is_not_null() for part in parts if part.is_number is not None]
    text = pl.select(pl.coalesce(pl.lit(part.text) for part in parts)).to_series()
    return Cells(text, pl.select(pl.any_horizontal(map(pl.lit, numbers))).to_series() if numbers else None)


def _of_one_type(values: Sequence[Any], kind: type) -> Cells:
    if kind is str:
        return Cells(pl.Series(values, dtype=pl.String, strict=False))
    if issubclass(kind, float):
        return cells_from(pl.Series(values, dtype=pl.Float64))
    if kind is date:  # polars takes in numbers five times as fast as dates.
        ordinals = pl.Series([day and day.toordinal() for day in values], dtype=pl.Int32)
        return cells_from((ordinals - _ORDINAL_OF_1970).cast(pl.Date))
    text = pl.Series([None if value is None else _written(value) for value in values], dtype=pl.String)
    return Cells(text, text.is_not_null() if kind in (int, Decimal) else None)


def _written(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, Decimal):
        return f"{value:f}" if value.is_finite() and abs(value.adjusted()) < 40 else str(value)
    return str(value).lower() if isinstance(value, bool) else str(getattr(value, "value", value))


def cells_from(series: pl.Series) -> Cells:
    """A column of one polars type."""
    dtype = series.dtype
    if dtype.is_numeric():
        text = _shown(series) if dtype.is_float() else series.cast(pl.String)
        return Cells(text, text.is_not_null())
    if isinstance(dtype, pl.Datetime):
        return Cells(_dated(series, "%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else "")))
    if dtype == pl.Date:
        return Cells(_dated(series, "%Y-%m-%d"))
    if dtype == pl.Binary:  # Some programs write their text so.
        try:
            return Cells(series.cast(pl.String))
        except pl.exceptions.PolarsError:
            return Cells(series.bin.encode("hex"))
    if dtype.is_nested() or dtype == pl.Duration:
        return cells_of([None if value is None else str(value) for value in series.to_list()])
    return Cells(series.cast(pl.String))


def _dated(moments: pl.Series, form: str) -> pl.Series:
    """Most columns have few distinct dates, and each is written once."""
    distinct = moments.unique().drop_nulls()
    if 2 * len(distinct) >= len(moments) or distinct.is_empty():
        return moments.dt.to_string(form)
    return moments.replace_strict(distinct, distinct.dt.to_string(form), default=None)


def _shown(floats: pl.Series) -> pl.Series:
    shortest = floats.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    is_long = (shortest.str.len_bytes() > NUMBER_CELL_DIGITS) | shortest.str.contains("e", literal=True)
    long = shortest.filter(is_long).unique()
    return shortest.replace(long, [shown(float(text)) for text in long]) if len(long) else shortest


def shown(number: float) -> str:
    """A float as a spreadsheet shows it. One too long to keep every digit says so, as 1.2E+17 does."""
    if abs(number) >= 10**NUMBER_CELL_DIGITS:
        return f"{number:.{NUMBER_CELL_DIGITS - 1}E}"
    rounded = Decimal(f"{number:.{NUMBER_CELL_DIGITS}g}")
    return f"{round(rounded, NUMBER_CELL_DIGITS).normalize() if abs(number) < 1 else rounded:f}"
