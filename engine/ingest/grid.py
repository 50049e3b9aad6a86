"""What every format is read into: cells of text, in lines that know their number."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from engine.errors import LimitError
from engine.ingest.limits import MAX_CELL_CHARS
from engine.model.balance import Stretch
from engine.model.frames.reading import LINE, Control

WIDTH = ":width"
_LISTED_LINES = 10


@dataclass(frozen=True)
class CellGrid:
    """One sheet of a file.

    `cells` has `LINE`, and a String column under `cell_key` for each column of the sheet. Where a
    column has number cells, a Boolean under `number_key` marks them: they are written as plain
    decimals, whatever the decimal mark of the text around them. Date cells are written in ISO form.
    A column that came as numbers or dates keeps them under `typed_key`, so that they need no parsing.
    Delimited text also has `WIDTH`, the count of a line's cells, which is null where it is the usual one.
    """

    format: str
    cells: pl.DataFrame
    sheet: str = ""
    headers: tuple[str, ...] | None = None  # where the format names its columns
    controls: tuple[Control, ...] = ()
    stretches: tuple[Stretch, ...] = ()
    warnings: tuple[str, ...] = ()
    doubt: str = ""  # why its rows are not proved, in a format that must prove them
    is_statement: bool = False  # It has the columns of `statements/statement.py`, and every line is a row.
    accounts: tuple[str, ...] = ()  # that a program's export posts to, the busiest first
    batches: int = 0  # entries whose payments could be rows of their own
    is_hidden: bool = False
    dates_from_1904: bool = False
    may_have_loose_accents: bool = True  # written apart from their letters

    @property
    def keys(self) -> list[str]:
        return [name for name in self.cells.columns if name[1:].isupper() and name[1:].isalpha()]


@dataclass(frozen=True)
class Cells:
    """One column: its text, which of its cells were numbers, and its values if they all had one type."""

    text: pl.Series
    is_number: pl.Series | None = None
    typed: pl.Series | None = None

    @property
    def written(self) -> pl.Series:
        """The cells that were written as text, and so have a decimal mark to decide."""
        return self.text if self.is_number is None else self.text.filter(~self.is_number)


def letter(position: int) -> str:
    before, last = divmod(position, 26)
    return (letter(before - 1) if before else "") + chr(ord("A") + last)


def cell_key(position: int) -> str:
    return ":" + letter(position)


def number_key(key: str) -> str:
    return key + "#"


def typed_key(key: str) -> str:
    return key + "="


def cells_at(frame: pl.DataFrame, key: str) -> Cells:
    is_number, typed = (frame.get_column(name, default=None) for name in (number_key(key), typed_key(key)))
    return Cells(frame[key], is_number, typed)


def frame_of(columns: Sequence[Cells], lines: Sequence[int] | pl.Series) -> pl.DataFrame:
    series = [pl.Series(LINE, lines, pl.UInt32)]
    for position, column in enumerate(columns):
        series.append(column.text.alias(cell_key(position)))
        if column.is_number is not None:
            series.append(column.is_number.alias(number_key(cell_key(position))))
        if column.typed is not None:
            series.append(column.typed.alias(typed_key(cell_key(position))))
    return pl.DataFrame(series)


def numbered(count: int, first: int = 1) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.UInt32, eager=True).alias(LINE)


def lines_in_words(lines: Sequence[int] | pl.Series) -> str:
    return "line " + ", ".join(map(str, lines[:_LISTED_LINES])) + ", …" * (len(lines) > _LISTED_LINES)


def check_cell_lengths(name: str, grid: CellGrid) -> None:
    for key in grid.keys:
        if (grid.cells[key].str.len_bytes() > MAX_CELL_CHARS).any():
            for line in grid.cells.filter(pl.col(key).str.len_chars() > MAX_CELL_CHARS)[LINE].head(1):
                raise LimitError(
                    f"{name}, line {line}, column {key[1:]}: the cell is longer than the limit of "
                    f"{MAX_CELL_CHARS:,} characters."
                )
