"""The sums behind a summary. Those of separate blocks of rows add up to those of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial

import polars as pl

from engine.match.vectors.arrays import at_once
from engine.model.frames.allocation import settled_part
from engine.model.frames.columns import ALIKE, ENTERS, OVERLAP, SET_ASIDE, optional, stacked
from engine.model.frames.exchange import EXCHANGE_GAIN, EXCHANGED, UNVALUED, exchange_figure
from engine.model.frames.outcome import SIDES, SideName
from engine.model.statement import POSTED
from engine.pipeline.flow import Flow
from engine.rules.ruleset import Stage

WORTH_STREAMING = 200_000  # rows

# A match's figures are repeated on each of its rows, so sums take them from the first.
PLACE = pl.int_range(pl.len(), dtype=pl.UInt32)
FIRST_OF_MATCH = pl.col("match") == PLACE
IN_PLAY = pl.col("status") != "filtered"

# A row that clears an explained item is matched alone. Its difference is booked already.
_UNDER_POSTED = pl.col("tier").cast(pl.String).eq_missing(POSTED)
CLEARS = (
    _UNDER_POSTED & (pl.col("difference").abs() == pl.col("amount").abs()) & pl.col("days_apart").is_null()
)


def clears(outcomes: pl.DataFrame) -> pl.Expr:
    """`CLEARS`, at no cost where a stage's tiers show that no row does."""
    tiers = outcomes.schema["tier"]
    return pl.lit(False) if isinstance(tiers, pl.Enum) and POSTED not in tiers.categories else CLEARS


def with_own_differences(outcomes: pl.DataFrame) -> pl.DataFrame:
    """For showing. A row that clears an item has no partner to differ from, so it has no difference."""
    return outcomes.with_columns(pl.when(~clears(outcomes)).then("difference").alias("difference"))


@dataclass(frozen=True)
class StageSums:
    """Small frames, each with a `side` and a count of `rows`.

    `classes` has sums of outcomes, `inputs` what came in to be accounted for, `days` and `locations`
    rows by status, and `lost_by_day` and `lost_by_location` the exceptions' amounts.
    """

    classes: pl.DataFrame
    inputs: pl.DataFrame
    days: pl.DataFrame
    lost_by_day: pl.DataFrame
    locations: pl.DataFrame
    lost_by_location: pl.DataFrame


def merged(sums: Sequence[StageSums]) -> StageSums:
    return StageSums(*(stacked(getattr(each, part.name) for each in sums) for part in fields(StageSums)))


def stage_sums(flow: Flow, stage: Stage) -> StageSums:
    first_of_b = flow.side_rows(stage.name, "a").height
    a, b = (partial(side_sums, flow, stage, *place) for place in (("a", 0), ("b", first_of_b)))
    return merged(at_once(first_of_b, a, b))


def side_sums(flow: Flow, stage: Stage, side: SideName, first_place: int) -> StageSums:
    """`first_place` is where the first of these rows stands among all the stage's outcomes."""
    rows, amount = flow.side_rows(stage.name, side), stage.side(side).amount
    outcomes = flow.side_outcomes(stage.name, side)
    lines = outcomes.lazy().with_columns(
        clears=clears(outcomes),
        leads=pl.col("match").eq_missing(PLACE + first_place),
        heads_duplicates=pl.col("duplicate").eq_missing(PLACE + first_place),
        priced=pl.col("difference").is_not_null(),
        counted=_counted_before(flow, stage, side),
        brought=rows[ENTERS].is_not_null() if ENTERS in rows.columns else False,
        location=flow.locations(stage.name, side),
    )
    classes = lines.group_by(
        "status", "reason", "tier", "currency", "leads", "priced", "counted", "brought", "clears"
    ).agg(
        pl.col("amount", "difference", "fee", "heads_duplicates").sum(),
        rows=pl.len(),
        worth=pl.col("amount").abs().sum(),
        gap=pl.col("difference").abs().sum(),
        **{name: exchange_figure(outcomes, name).sum() for name in (EXCHANGED, EXCHANGE_GAIN, UNVALUED)},
        settled=settled_part(outcomes).sum(),
        settled_worth=settled_part(outcomes).abs().sum(),
    )
    inputs = rows.lazy().select(
        rows=pl.len(), amount=pl.col(amount).sum() if amount else pl.lit(0, pl.Decimal(38, 0))
    )
    lost = lines.filter(status="exception")
    parts = (
        classes,
        inputs,
        lines.group_by("date", "status", "brought").len("rows"),
        lost.group_by("date", "currency").agg(pl.col("amount").sum()),
        lines.group_by("location", "status").len("rows"),
        lost.group_by("location", "currency").agg(pl.col("amount").sum()),
    )
    # Streaming is the quicker for many rows, and the slower to start. Sharing `lines` would mean storing it.
    sums = pl.collect_all(
        [part.with_columns(side=pl.lit(side)) for part in parts],
        engine="streaming" if rows.height > WORTH_STREAMING else "in-memory",
        optimizations=pl.QueryOptFlags(comm_subplan_elim=False),
    )
    return StageSums(*sums)


def _counted_before(flow: Flow, stage: Stage, side: SideName) -> pl.Expr:
    """Whether a row was in play at an earlier place, so that the run's totals have it already."""
    places = [(each, name) for each in flow.rule_set.stages for name in SIDES]
    earlier = [
        flow.side_outcomes(each.name, name).select("status", "row").filter(IN_PLAY)["row"]
        for each, name in places[: places.index((stage, side))]
        if each.side(name).source == stage.side(side).source
    ]
    return pl.col("row").is_in(pl.concat(earlier).implode()) if earlier else pl.lit(False)


def source_counts(rows: pl.DataFrame) -> dict[str, int]:
    counts = rows.select(
        rows=pl.len(),
        brought_forward=optional(rows, ENTERS).count(),
        set_aside=optional(rows, OVERLAP).eq(SET_ASIDE).sum(),
        alike=optional(rows, ALIKE, pl.Boolean).sum(),
    )
    return counts.row(0, named=True)
