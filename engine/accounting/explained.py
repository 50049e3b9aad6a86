"""What a run leaves on the next statement, though not in the next queue."""

from collections.abc import Iterable, Mapping
from datetime import date

import polars as pl

from engine.accounting.statement import as_items
from engine.model.frames.columns import stacked, times
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import SideName
from engine.model.statement import Statement
from engine.pipeline.carry.explained import CONVERTED, EXCESS, EXPLAINED, IN_THE_BOOKS

_ALIKE = ["stage", "currency", "size"]


def explained_after(
    before: pl.DataFrame, left: pl.DataFrame, costs: pl.DataFrame, day: date, books: Mapping[str, SideName]
) -> pl.DataFrame:
    """The items that a run took in and did not clear, with those that it adds.

    `left` are its open rows that are not carried forward, and `costs` what its journal books.
    `books` has the side of each stage that takes the entries.
    """
    own = stacked([_of_rows(left, costs), _accepted(costs, day)]).with_columns(since=day)
    items = stacked([EXPLAINED.to_frame(), before.filter(pl.col("cleared_by").is_null(), ~CONVERTED), own])
    return _without_offsets(items.select(EXPLAINED.names()), books)


def converted_so_far(statements: Iterable[Statement], day: date) -> pl.DataFrame:
    """What has been settled in another currency goes on as one sum, which no row clears."""
    about = {
        "heading": "converted",
        "date": day,
        "since": day,
        "state": "accepted",
        "description": "Earlier runs' matches",
    }
    sums = [
        {"stage": s.stage, "currency": s.currency, "amount": s.converted} | about
        for s in statements
        if s.converted
    ]
    return stacked([EXPLAINED.to_frame(), pl.DataFrame(sums)])


def _of_rows(left: pl.DataFrame, costs: pl.DataFrame) -> pl.DataFrame:
    """Rows that a later stage matched have no state. They count as one difference."""
    is_fee, items = pl.col("heading") == "fees", as_items(left)
    entries = costs.drop_nulls("heading").select(*ROW, is_fee=is_fee, entry="reference")
    closed = items.drop_nulls("state").with_columns(is_fee=is_fee)
    later = (
        items.filter(pl.col("state").is_null())
        .group_by("stage", "currency", maintain_order=True)
        .agg(amount=-EXCESS.sum(), date=pl.col("date").max())
        .with_columns(
            heading=pl.lit("differences"),
            state=pl.lit("accepted"),
            description=pl.lit("Matched in a later stage"),
        )
    )
    booked = closed.join(entries, on=[*ROW, "is_fee"], how="left", maintain_order="left")
    return stacked([booked, later.filter(pl.col("amount") != 0)])


def _accepted(costs: pl.DataFrame, day: date) -> pl.DataFrame:
    """One item for each entry, since a million matches may each have a fee."""
    count = times(costs).sum()
    rows = pl.when(count == 1).then(pl.lit("1 match")).otherwise(pl.format("{} matches", count))
    return (
        costs.filter("accepted")
        .group_by("stage", "currency", "heading", "reference", maintain_order=True)
        .agg(amount=pl.col("on_statement").sum(), description=rows)
        .filter(pl.col("amount") != 0)
        .rename({"reference": "entry"})
        .with_columns(date=day, state=pl.lit("accepted"))
    )


def _without_offsets(items: pl.DataFrame, books: Mapping[str, SideName]) -> pl.DataFrame:
    """A row that somebody resolved clears an item of the opposite amount, the oldest first.

    Only a row of the books clears one that has an entry. If they showed that entry in the item's own run,
    the item goes together with its opposite.
    """
    items = items.with_row_index().with_columns(size=EXCESS.abs(), is_over=EXCESS > 0)
    is_booked = pl.col("state") == IN_THE_BOOKS
    same_entry = [*_ALIKE, "entry", "excess"]
    booked = items.filter(is_booked).with_columns(excess=-EXCESS)
    items = _less_pairs(items, booked, items.filter(~is_booked).with_columns(excess=EXCESS), same_entry)
    no_entry = pl.col("entry").is_null()
    in_books = pl.col("heading").str.starts_with("only_" + pl.col("stage").replace(books))
    for rows, others, is_over in (
        (no_entry, no_entry, True),
        (in_books, ~no_entry, True),
        (in_books, ~no_entry, False),
    ):
        resolved = items.filter(no_entry, rows, is_over=is_over)
        items = _less_pairs(items, resolved, items.filter(others, is_over=not is_over), _ALIKE)
    return items.select(EXPLAINED.names())


def _less_pairs(items: pl.DataFrame, some: pl.DataFrame, others: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    copy = pl.int_range(pl.len()).over(on).alias("copy")
    pairs = some.with_columns(copy).join(others.with_columns(copy), on=[*on, "copy"])
    return items.filter(~pl.col("index").is_in(pl.concat([pairs["index"], pairs["index_right"]]).implode()))
