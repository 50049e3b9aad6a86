"""A queue's rows gathered into items, each with its money in every currency that it has."""

from dataclasses import fields

import polars as pl

from engine.model.frames.columns import TIMES, optional
from engine.model.item import QueueLine

# A suggestion or a match has no discrepancy, so `money` is what those are worth.
SUMS = ("at_stake", "net", "value", "money")

_EXCEPTION = pl.col("status") == "exception"
_FIRST_FILLED = ("reason", "location", "reference", "description", "owner")
_LEAST, _MOST = ("date", "due", "probability"), ("age_days", "aging", "reopened", "comments", "attachments")
_WORKED_OUT = ("item", "timing", "at_stake", *_FIRST_FILLED, *_LEAST, *_MOST)
_LEADING = [each.name for each in fields(QueueLine) if each.name not in _WORKED_OUT]


def items_of(rows: pl.DataFrame) -> pl.DataFrame:
    """An `Item` for each item of the rows. It is as old as its oldest row, and only an exception is timed."""
    rows = _in_partners_currency(rows)
    late = (pl.col("timing") == "overdue").any()
    terms = (optional(rows, "due_date", pl.Date) - pl.col("date")).dt.total_days().fill_null(0)
    items = (
        leading_first(rows)
        .group_by("item")
        .agg(
            pl.col(_LEADING).first(),
            pl.col(_FIRST_FILLED).first(ignore_nulls=True),
            pl.col(_LEAST).min(),
            pl.col(_MOST).max(),
            timing=pl.when(late).then(pl.lit("overdue")).otherwise(pl.lit("not_yet_due")),
            days_overdue=(pl.col("age_days") - terms).max().clip(0),
            rows=pl.len(),
        )
        .with_columns(timing=pl.when(_EXCEPTION).then("timing"))
    )
    sums = (
        rows.group_by("item", "currency")
        .agg(pl.col("at_stake").sum(), net=_net().sum())
        .join(_values(rows), on=["item", "currency"])
        .join(items.select("item", "status"), on="item")
        .with_columns(money=pl.when(_EXCEPTION).then("at_stake").otherwise("value"))
    )
    return with_amounts(items, sums, "item")


def leading_first(rows: pl.DataFrame) -> pl.DataFrame:
    """An item goes by the row that has the largest discrepancy, in the first of its currencies."""
    stake = pl.col("at_stake")
    return rows.sort(stake == 0, "currency", -stake, maintain_order=True)


def with_amounts(lines: pl.DataFrame, sums: pl.DataFrame, by: str) -> pl.DataFrame:
    """`sums` has the SUMS of each line in each currency."""
    listed = sums.sort("currency").group_by(by).agg(amounts=pl.struct("currency", *SUMS))
    return lines.join(sums.select(by, "currency", *SUMS), on=[by, "currency"]).join(listed, on=by)


def by_currency(items: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """A line for each currency of each item, with its SUMS. Every total of items starts here."""
    return items.select(*columns, "amounts").explode("amounts").drop_nulls("amounts").unnest("amounts")


def added_up(items: pl.DataFrame) -> pl.DataFrame:
    """For totals alone: a line for all the items that stand alike and have the same currencies."""
    alike = ["stage", "state", "status", "timing", "aging", "currencies"]
    currencies = pl.col("amounts").list.eval(pl.element().struct.field("currency")).list.join(" ")
    lines = by_currency(items.with_columns(currencies=currencies), *alike)
    sums = lines.group_by(*alike, "currency").agg(pl.col(SUMS).sum(), pl.len().alias(TIMES))
    return sums.group_by(alike).agg(pl.col(TIMES).first(), amounts=pl.struct("currency", *SUMS))


def largest_first(items: pl.DataFrame, then: str = "item") -> pl.DataFrame:
    """Currency by currency, since 900 yen is not more than 100 euros."""
    return items.sort(
        "currency", "at_stake", "money", then, descending=[False, True, True, False], nulls_last=True
    )


def in_queue_order(items: pl.DataFrame, is_scored: bool) -> pl.DataFrame:
    """The largest first, but suggestions come last and the likeliest first, where a scored tier says."""
    items = largest_first(items)
    if not is_scored:
        return items
    suggested = pl.col("status") == "suggested"
    return items.sort(
        suggested, "probability", descending=[False, True], nulls_last=True, maintain_order=True
    )


def _values(rows: pl.DataFrame) -> pl.DataFrame:
    """What an item is worth in each currency: its larger side, since the other is the same money."""
    sides = rows.group_by("item", "currency", "stage", "side").agg(pl.col("amount").sum().abs())
    return sides.group_by("item", "currency").agg(value=pl.col("amount").max())


def _in_partners_currency(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that names no currency is in that of the row that it is matched with."""
    own = pl.col("currency").fill_null("")
    borrows = (own == "") & ~_EXCEPTION
    return rows.with_columns(currency=pl.when(borrows).then(own.max().over("item")).otherwise(own))


def _net() -> pl.Expr:
    """The discrepancy, signed as side A less side B. A credit or an unapplied receipt offsets a debt."""
    amount, gap, stake = pl.col("amount"), pl.col("difference"), pl.col("at_stake")
    own = pl.when(side="a").then(amount).otherwise(-amount)
    excess = pl.when(gap.abs() == stake).then(-gap).otherwise(own)
    return pl.when(excess < 0).then(-stake).otherwise(stake)
