"""A stage's matches and suggestions for the workbook, with the evidence of any scored tier."""

from dataclasses import replace

import polars as pl

from engine.explain.runners_up import runners_up
from engine.model.frames.columns import TURN
from engine.model.frames.evidence import POINTS, PROBABILITY, RUNNERS_UP
from engine.pipeline.tables.outcomes import reference
from engine.render import listings
from engine.render.listings import Listing
from engine.render.report import RunReport
from engine.render.side_columns import SideColumns
from engine.render.text.evidence import percents, runners_up_in_words, with_reasons
from engine.rules.ruleset import Stage

_LEADING = ("match_id", "tier", "probability_pct", "reasons")
_STEPS_OF_DOUBT = 10**9


def matches_listing(report: RunReport, stage: Stage, shown: SideColumns, status: str) -> Listing:
    """The evidence stands on a match's first line. Suggestions come the likeliest first."""
    listing = listings.matches(report.result, report.words, stage, pl.col("status") == status, shown)
    if not stage.scores:
        return listing
    told = _evidence(report, stage, status)
    first = pl.col("match_id").is_first_distinct()
    table = listing.with_turns.join(told, on="match_id", how="left", maintain_order="left")
    if status == "suggested":
        doubt = ((1 - pl.col(PROBABILITY)) * _STEPS_OF_DOUBT).round().fill_null(_STEPS_OF_DOUBT + 1)
        table = table.with_columns(pl.col(TURN) + doubt.cast(pl.Int64) * 2**32).sort(
            TURN, maintain_order=True
        )
    table = table.with_columns(pl.when(first).then(name).alias(name) for name in told.columns[1:])
    names = [*_LEADING, *table.drop(*_LEADING, PROBABILITY, TURN).columns]
    return replace(listing, table=table[names], turns=table[TURN])


def _evidence(report: RunReport, stage: Stage, status: str) -> pl.DataFrame:
    result, words = report.result, report.words
    outcomes = result.outcomes[stage.name].filter(status=status)
    lines = with_reasons(outcomes, stage, words).unique("match").drop(RUNNERS_UP)
    if status == "suggested":
        offers = runners_up(outcomes, report.rows.filter(stage=stage.name))
        lines = lines.join(runners_up_in_words(result, stage, words, offers), on="match", how="left")
    return lines.with_columns(percents(lines[PROBABILITY])).select(
        reference(result, stage, "M", "match").alias("match_id"),
        PROBABILITY,
        "probability_pct",
        "reasons",
        *POINTS,
        *["runners_up"] * (status == "suggested"),
    )
