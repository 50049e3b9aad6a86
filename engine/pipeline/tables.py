"""The two tables of a run: every row's outcome, and every exception."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Literal

import polars as pl

from engine.ingest.reading import FILE, LINE
from engine.match.amounts import scale_of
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
    return pl.concat(rows_in_blocks(result, detail))


def rows_in_blocks(result: Result, detail: str) -> Iterator[pl.DataFrame]:
    """Every block has the same columns, with the decimals of the stage that has most."""
    money = pl.Decimal(38, scale_of(outcomes["amount"] for outcomes in result.outcomes.values()))
    for stage in result.rule_set.stages:
        ids = {
            f"{name}_id": reference(result, stage, name[0].upper(), name)
            for name in ("match", "question", "duplicate")
        }
        for side in SIDES:
            lines = partial(_side_lines, stage, side, money, ids)
            if detail == "all":
                yield from result.side_blocks(stage.name, side, lines)
            else:
                rows, outcomes = (
                    result.side_rows(stage.name, side),
                    result.flow.side_outcomes(stage.name, side),
                )
                wanted = outcomes.select(OPEN).to_series()
                yield lines(_origin(rows).filter(wanted), outcomes.filter(wanted))


def reference(result: Result, stage: Stage, letter: str, column: str) -> pl.Expr:
    """How a match, question or duplicate group is written: S2-M17 starts at the second stage's 17th row."""
    return pl.format(f"S{result.rule_set.stages.index(stage) + 1}-{letter}{{}}", pl.col(column) + 1)


def _origin(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(FILE, LINE, optional(rows, "id").cast(pl.String))


def _side_lines(
    stage: Stage,
    side: SideName,
    money: pl.Decimal,
    ids: Mapping[str, pl.Expr],
    rows: pl.DataFrame,
    outcomes: pl.DataFrame,
) -> pl.DataFrame:
    lines = outcomes.hstack(_origin(rows).rename({FILE: "file", LINE: "line"})).with_columns(**ids)
    return lines.select(
        pl.repeat(stage.name, pl.len()).alias("stage"),
        pl.col("side").cast(pl.String),
        pl.repeat(stage.side(side).source, pl.len()).alias("source"),
        "file",
        "line",
        "id",
        pl.col("status", "reason", "tier").cast(pl.String),
        "match_id",
        "ambiguous",
        pl.col("amount", "difference").cast(money),
        pl.col("currency").cast(pl.String).replace("", None),
        "date",
        pl.col("fee").cast(money),
        "days_apart",
        "question_id",
        "duplicate_id",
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
