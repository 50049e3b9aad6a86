"""A queue's totals: what is overdue, not yet due or suggested, and how old. Pages and reports share them."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from engine.accounting.items import by_currency
from engine.model.frames.columns import TIMES, times
from engine.model.money import Amounts
from engine.rules.ruleset import RuleSet

OPEN = pl.col("state") == "open"
SUGGESTED = pl.col("status") == "suggested"
STANDINGS = {
    "open": OPEN,
    "overdue": OPEN & (pl.col("timing") == "overdue"),
    "not_yet_due": OPEN & (pl.col("timing") == "not_yet_due"),
    "suggested": OPEN & SUGGESTED,
    "decided": ~OPEN,
}
NO_DATE = "No date"


@dataclass(frozen=True)
class ItemTotal:
    items: int
    amounts: Amounts


def not_yet_due(rule_set: RuleSet, day: date | None) -> pl.Expr:
    """Only a partner, or the rest of a payment, can be awaited. An invoice is not late on its due date."""
    awaited = pl.col("reason").cast(pl.String).is_in(["MISSING_IN_A", "MISSING_IN_B", "PART_MATCHED"])
    invoices = (
        (pl.col("stage") == stage.name) & (pl.col("side") == stage.owed)
        for stage in rule_set.stages
        if stage.allocates and stage.side(stage.owed).due_date
    )
    due, today = pl.col("due"), pl.lit(day, pl.Date)
    return awaited & ((due > today) | ((due == today) & pl.any_horizontal(False, *invoices)))


def total_of(items: pl.DataFrame, figure: str = "money", standing: str = "") -> ItemTotal:
    """Of all the items, or of those that have one of the STANDINGS."""
    items = (
        items.lazy()
        .filter(STANDINGS[standing] if standing else True)
        .select("amounts", times(items))
        .collect()
    )
    sums = by_currency(items).group_by("currency").agg(pl.col(figure).sum())
    return ItemTotal(int(items[TIMES].sum()), dict(sums.sort("currency").iter_rows()))


def aged(items: pl.DataFrame) -> pl.DataFrame:
    """The open exceptions by currency, age and timing, the youngest first. `net` is signed."""
    return (
        by_currency(items.filter(OPEN, ~SUGGESTED).with_columns(times(items)), "aging", "timing", TIMES)
        .group_by("currency", "aging", "timing")
        .agg(pl.col("net", "at_stake").sum(), items=pl.sum(TIMES))
        .sort("currency", "aging", "timing", nulls_last=True)
        .with_columns(pl.col("aging").cast(pl.String).fill_null(NO_DATE))
    )
