"""The order of a table's rows, of which a page needs only the first."""

from collections.abc import Sequence

import polars as pl

SORTED_AHEAD = 500  # Few people page further, and the first rows are found without sorting the rest.


def row_turn(stages: Sequence[str]) -> pl.Expr:
    """A number that puts the rows of a run in order: by stage, then side, then position in their source."""
    stage = pl.col("stage").cast(pl.Enum(stages)).to_physical().cast(pl.Int64)
    return (stage * 2 + (pl.col("side") == "b")) * 2**32 + pl.col("row")


def depth_for(end: int, count: int) -> int:
    """How many of `count` rows to put in order, so as to show those before `end`."""
    return SORTED_AHEAD if end <= SORTED_AHEAD else count


def in_order(
    keys: Sequence[pl.Series],
    currency: pl.Series | None,
    among: pl.Series | None,
    descending: bool,
    depth: int,
) -> pl.Series:
    """The first `depth` of the positions `among`, or of all. Money is ranked within its `currency`."""
    within = [] if currency is None else [currency]
    columns = {str(place): column for place, column in enumerate([*within, *keys])}
    placed = pl.DataFrame(columns).with_row_index("place")
    lines = (placed if among is None else placed[among]).lazy()
    ways = [False] * len(within) + [descending] * len(keys) + [False]
    return lines.sort(*columns, "place", descending=ways, nulls_last=True).head(depth).collect()["place"]
