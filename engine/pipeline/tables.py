"""The two tables of a run: every row's outcome, and every exception."""

from typing import Literal

import polars as pl

from engine.ingest.reading import FILE, LINE
from engine.pipeline.columns import optional, stacked
from engine.pipeline.items import OPEN
from engine.pipeline.result import Result
from engine.pipeline.sentences import explained, shown_fields
from engine.rules.ruleset import Stage
from engine.rules.tier import SIDES, SideName

LEADING = ("exception_type", "reason", "source_a_id", "source_b_id")
TRAILING = (
    "field",
    "source_a_value",
    "source_b_value",
    "stage",
    "file",
    "line",
    "amount",
    "currency",
    "difference",
    "open",
)


def rows_table(result: Result, detail: Literal["all", "exceptions"] = "all") -> pl.DataFrame:
    return stacked(
        _side_lines(result, stage, side, detail) for stage in result.rule_set.stages for side in SIDES
    )


def reference(result: Result, stage: Stage, letter: str, column: str) -> pl.Expr:
    """How a match, question or duplicate group is written: S2-M17 starts at the second stage's 17th row."""
    return pl.format(f"S{result.rule_set.stages.index(stage) + 1}-{letter}{{}}", pl.col(column) + 1)


def _side_lines(result: Result, stage: Stage, side: SideName, detail: str) -> pl.DataFrame:
    rows = result.side_rows(stage.name, side)
    origin = rows.select(file=FILE, line=LINE, id=optional(rows, "id").cast(pl.String))
    lines = result.flow.side_outcomes(stage.name, side).hstack(origin)
    return (lines if detail == "all" else lines.filter(OPEN)).select(
        pl.repeat(stage.name, pl.len()).alias("stage"),
        pl.col("side").cast(pl.String),
        pl.repeat(stage.side(side).source, pl.len()).alias("source"),
        "file",
        "line",
        "id",
        pl.col("status", "reason", "tier").cast(pl.String),
        reference(result, stage, "M", "match").alias("match_id"),
        "ambiguous",
        "amount",
        "difference",
        pl.col("currency").cast(pl.String).replace("", None),
        "date",
        "fee",
        "days_apart",
        reference(result, stage, "Q", "question").alias("question_id"),
        reference(result, stage, "D", "duplicate").alias("duplicate_id"),
    )


def exceptions_table(result: Result) -> pl.DataFrame:
    """Open exceptions come first. The rest are rows that a later stage matched, or explains better."""
    names = dict.fromkeys(name for stage in result.rule_set.stages for name in shown_fields(result, stage))
    lines = stacked(_exceptions(result, stage) for stage in result.rule_set.stages)
    shown = (
        pl.col(f"shown:{name}").alias(f"{name}_field" if name in LEADING + TRAILING else name)
        for name in names
        if name not in ("amount", "currency")
    )
    renamed = lines.sort("open", descending=True, maintain_order=True).with_columns(
        exception_type=pl.col("reason").cast(pl.String),
        reason="sentence",
        currency=pl.col("currency").replace("", None),
    )
    return renamed.select(*LEADING, *shown, *TRAILING)


def _exceptions(result: Result, stage: Stage) -> pl.DataFrame:
    left = result.open_rows.filter(stage=stage.name, status="exception")
    known_by = pl.coalesce(
        pl.col("match").cast(pl.Int64), -1 - 2 * pl.col("row").cast(pl.Int64) - (pl.col("side") == "b")
    )
    return explained(result, stage.name).with_columns(
        pl.col("currency", "tier").cast(pl.String),
        stage=pl.lit(stage.name),
        open=known_by.is_in(left.select(known_by).to_series().implode()),
    )
