"""Some of a run's rows, picked out of its tables a block at a time."""

from collections.abc import Callable, Iterator

import polars as pl

from engine.model.frames.columns import ROW
from engine.pipeline.result import Result

Rows = Callable[[pl.DataFrame], pl.DataFrame]


def numbered_blocks(result: Result, source: str) -> Iterator[pl.DataFrame]:
    """Each row has its position in the source, as `ROW`."""
    first = 0
    for rows in result.source_blocks(source, lambda rows: rows):
        yield rows.with_row_index(ROW, first)
        first += rows.height


def rows_picked(result: Result, source: str, pick: Rows) -> pl.DataFrame:
    """What `pick` keeps of each of the `numbered_blocks`."""
    return pl.concat(map(pick, numbered_blocks(result, source)))


def rows_at(
    result: Result, source: str, positions: pl.Series, columns: Rows = lambda rows: rows
) -> pl.DataFrame:
    """One for each position, in their order. No block is read beyond the last of them."""
    found, in_order = [], positions.sort()
    wanted = in_order
    for rows in numbered_blocks(result, source):
        first = rows[ROW][0] if rows.height else 0
        count = int(wanted.search_sorted(first + rows.height))
        found.append(columns(rows)[wanted[:count] - first])
        if (wanted := wanted[count:]).is_empty():
            break
    return pl.concat(found) if positions.is_sorted() else pl.concat(found)[in_order.search_sorted(positions)]


def outcomes_where(result: Result, stage: str, which: pl.Expr) -> pl.DataFrame:
    """`which` must judge each outcome by itself."""
    return pl.concat(block.filter(which) for block in result.outcome_blocks(stage))
