"""A stage's rows by location and by day, worked out once so that no page has to."""

import polars as pl

from engine.match.outcomes import STATUSES
from engine.pipeline.flow import Flow
from engine.pipeline.tally import Tally
from engine.pipeline.totals import decimal_text
from engine.rules.document import Document
from engine.rules.ruleset import Stage
from engine.rules.tier import SIDES

MAX_GROUPS = 2_000  # Past this, a breakdown keeps the groups with the most exceptions.


def locations(flow: Flow, stage: str) -> pl.Series:
    """The location of each outcome of the stage, as `by_location` counts it."""
    return pl.concat(flow.locations(stage, side) for side in SIDES)


def by_location(stage: Stage, tally: Tally) -> list[Document]:
    if "location" not in {*stage.a.fields, *stage.b.fields}:
        return []
    group = pl.col("location").fill_null("").alias("group")
    return _breakdown(
        "location", tally.locations.with_columns(group), tally.lost_by_location.with_columns(group)
    )


def by_day(tally: Tally) -> list[Document]:
    group = pl.col("date").cast(pl.String).alias("group")
    return _breakdown("day", tally.days.with_columns(group), tally.lost_by_day.with_columns(group))


def _breakdown(name: str, counts: pl.DataFrame, lost: pl.DataFrame) -> list[Document]:
    """Rows of both sides by status, and the unmatched amounts of each side by currency."""
    by_status = (pl.col("rows").filter(pl.col("status") == s).sum().alias(s) for s in STATUSES)
    wide = counts.drop_nulls("group").group_by("group").agg(by_status)
    kept = wide.sort("exception", "group", descending=[True, False]).head(MAX_GROUPS).sort("group")
    groups = {
        group: {name: group, **dict(zip(STATUSES, rows, strict=True)), "unmatched_a": {}, "unmatched_b": {}}
        for group, *rows in kept.rows()
    }
    amounts = (
        lost.join(kept, on="group", how="semi").group_by("group", "side", "currency").agg(pl.sum("amount"))
    )
    for group, side, currency, amount in amounts.sort("currency").rows():
        groups[group][f"unmatched_{side}"][currency] = decimal_text(amount)
    return list(groups.values())
