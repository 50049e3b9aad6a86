"""The columns that a run adds to a source's rows, beside those that reading gives."""

from collections.abc import Iterable

import polars as pl

from engine.model.frames.outcome import SideName

ROW = ":row"  # on a side's rows: the position in their source
KEY = ":key"  # on rows brought forward: the lasting key that they already had
ENTERS = ":enters"  # on rows brought forward: the places where they stopped
DUPLICATE = ":duplicate"  # on rows brought forward: whether they stopped as duplicates
OVERLAP = ":overlap"  # on rows that an earlier file already gave: SET_ASIDE, or KEPT by a person
ALIKE = ":alike"  # on rows that equal an earlier file's, perhaps by chance, and that count as new
TURN = ":turn"  # on the lines of a table that is made in parts: a number that puts them in order
TIMES = ":times"  # on a line that stands for several, added up: how many

SET_ASIDE = "set_aside"
KEPT = "kept"


def place(stage: str, side: SideName) -> str:
    return f"{stage}:{side}"


def carried_prefix(stage: str, side: SideName) -> str:
    """Starts the columns that hold what a row brought forward had carried to that place."""
    return f":carried:{place(stage, side)}:"


def optional(rows: pl.DataFrame, name: str, dtype: pl.DataType | type[pl.DataType] = pl.String) -> pl.Expr:
    """The column, or blanks where the rows have none."""
    return pl.col(name) if name in rows.columns else pl.repeat(None, pl.len(), dtype=dtype).alias(name)


def times(lines: pl.DataFrame) -> pl.Expr:
    """How many lines each one stands for."""
    return optional(lines, TIMES, pl.UInt32).fill_null(1)


def rows_where(outcomes: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    """As `filter` does, which is slow on a column of lists, however blank."""
    return outcomes[wanted.arg_true()]


def stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One under another, with every column of each and every decimal of each amount."""
    return pl.concat(frames, how="diagonal_relaxed")
