"""A stage's rows by location and by day, worked out once so that no page has to."""

import polars as pl

from engine.match.outcomes import STATUSES
from engine.pipeline.columns import optional
from engine.pipeline.flow import Flow
from engine.pipeline.totals import decimal_text
from engine.rules.document import Document
from engine.rules.tier import SIDES

MAX_GROUPS = 2_000  # Past this, a breakdown keeps the groups with the most exceptions.


def locations(flow: Flow, stage: str) -> pl.Series:
    """For each outcome of the stage, the row's location or, where its side has none, its partner's."""
    sides = [flow.side_rows(stage, side) for side in SIDES]
    own = pl.concat(rows.select(optional(rows, "location").cast(pl.String)).to_series() for rows in sides)
    if sum("location" in rows.columns for rows in sides) != 1:
        return own
    lines = pl.DataFrame({"location": own, "match": flow.outcomes[stage]["match"]})
    agreed = pl.when(pl.col("location").min() == pl.col("location").max()).then(pl.col("location").min())
    partners = lines.drop_nulls().group_by("match").agg(partner=agreed)
    joined = lines.join(partners, on="match", how="left", maintain_order="left")
    return joined.select(pl.coalesce("location", "partner")).to_series()


def by_location(flow: Flow, stage: str) -> list[Document]:
    if not any("location" in flow.side_rows(stage, side).columns for side in SIDES):
        return []
    return _breakdown(flow.outcomes[stage], locations(flow, stage).fill_null(""))


def by_day(flow: Flow, stage: str) -> list[Document]:
    outcomes = flow.outcomes[stage]
    days = _breakdown(outcomes, outcomes["date"].alias("day"))
    return [line | {"day": line["day"].isoformat()} for line in days]


def _breakdown(outcomes: pl.DataFrame, by: pl.Series) -> list[Document]:
    """Rows of both sides by status, and the unmatched amounts of each side by currency."""
    lines = outcomes.select("status", "side", "currency", "amount", group=by)
    counts = lines.group_by("group", "status").len().drop_nulls("group")
    wide = counts.group_by("group").agg(
        pl.col("len").filter(pl.col("status") == s).sum().alias(s) for s in STATUSES
    )
    kept = wide.sort("exception", "group", descending=[True, False]).head(MAX_GROUPS).sort("group")
    groups = {
        group: {
            by.name: group,
            **dict(zip(STATUSES, rows, strict=True)),
            "unmatched_a": {},
            "unmatched_b": {},
        }
        for group, *rows in kept.rows()
    }
    unmatched = (
        lines.filter(status="exception").group_by("group", "side", "currency").agg(pl.col("amount").sum())
    )
    for group, side, currency, amount in unmatched.join(kept, on="group", how="semi").sort("currency").rows():
        groups[group][f"unmatched_{side}"][currency] = decimal_text(amount)
    return list(groups.values())
