"""The two tables of a run: every row's outcome, and every exception."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise

import polars as pl

from engine.ingest.values.numbers import scale_of
from engine.model.frames.allocation import whole_amount
from engine.model.frames.columns import TURN, optional, rows_where, stacked
from engine.model.frames.evidence import PROBABILITY
from engine.model.frames.exchange import CONVERTED, FX_CURRENCY, FX_DIFFERENCE
from engine.model.frames.outcome import SIDES, SideName
from engine.model.frames.places import are_paged, with_pages
from engine.model.frames.reading import FILE, LINE
from engine.pipeline.items import EXCEPTION, OPEN
from engine.pipeline.result import Result
from engine.pipeline.tables.sentences import explained, shown_fields
from engine.rules.ruleset import Stage

EXCEPTIONS_AT_ONCE = 200_000
MAX_BLOCKS = 50  # Each block costs a pass over the outcomes, so in a very long table they grow instead.
NOT_OPEN = 2**61  # added to the turn of an exception that is not open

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


def rows_table(result: Result) -> pl.DataFrame:
    return pl.concat(rows_in_blocks(result, "all"))


def rows_in_blocks(result: Result, detail: str) -> Iterator[pl.DataFrame]:
    return (with_pages(block, result.file_names) for block in _row_blocks(result, detail))


def _row_blocks(result: Result, detail: str) -> Iterator[pl.DataFrame]:
    """Every block has the same columns, with the decimals of the stage that has most."""
    money = pl.Decimal(38, scale_of(outcomes["amount"] for outcomes in result.outcomes.values()))
    converts = any(stage.fx for stage in result.rule_set.stages)
    for stage in result.rule_set.stages:
        ids = {
            f"{name}_id": reference(result, stage, name[0].upper(), name)
            for name in ("match", "question", "duplicate")
        }
        for side in SIDES:
            lines = partial(_side_lines, stage, side, money, ids, converts)
            yield from result.side_blocks(
                stage.name, side, lines if detail == "all" else partial(_open, lines)
            )


def _open(
    lines: Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame], rows: pl.DataFrame, outcomes: pl.DataFrame
) -> pl.DataFrame:
    wanted = outcomes.select(OPEN).to_series()
    return lines(_origin(rows).filter(wanted).rechunk(), rows_where(outcomes, wanted))


def reference(result: Result, stage: Stage, letter: str, column: str) -> pl.Expr:
    """How a match, question or duplicate group is written: S2-M17 starts at the second stage's 17th row."""
    first = result.place(stage.name, pl.col(column)) if column == "match" else pl.col(column)
    return pl.format(f"S{result.rule_set.stages.index(stage) + 1}-{letter}{{}}", first + 1)


def _origin(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(FILE, LINE, optional(rows, "id").cast(pl.String))


def _side_lines(
    stage: Stage,
    side: SideName,
    money: pl.Decimal,
    ids: Mapping[str, pl.Expr],
    converts: bool,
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
        whole_amount(outcomes).cast(money),
        pl.col("difference").cast(money),
        pl.col("currency").cast(pl.String).replace("", None),
        "date",
        pl.col("fee").cast(money),
        "days_apart",
        "question_id",
        "duplicate_id",
        open_amount=pl.when(OPEN)
        .then("amount")
        .when(status="matched")
        .then(pl.col("amount") * 0)
        .cast(money),
        probability=optional(outcomes, PROBABILITY).cast(pl.Float64),
        **(_exchange(lines, money) if converts else {}),
    )


def _exchange(lines: pl.DataFrame, money: pl.Decimal) -> dict[str, pl.Expr]:
    types = {FX_CURRENCY: pl.String(), CONVERTED: money, FX_DIFFERENCE: money}
    return {name: optional(lines, name, dtype).cast(dtype) for name, dtype in types.items()}


def exceptions_table(result: Result) -> pl.DataFrame:
    return pl.concat(exceptions_in_blocks(result))


def exceptions_in_blocks(result: Result) -> Iterator[pl.DataFrame]:
    """Open exceptions come first. The rest are rows that a later stage matched, or explains better."""
    return result.in_order(_exceptions_in_turn)


def _exceptions_in_turn(result: Result) -> Iterator[pl.DataFrame]:
    stages = result.rule_set.stages
    turns = [_turns(result, stage) for stage in stages]
    in_order = pl.concat(turns).drop_nulls().sort()
    cuts = in_order.gather_every(max(EXCEPTIONS_AT_ONCE, len(in_order) // MAX_BLOCKS))[1:].unique().sort()
    for first, beyond in pairwise([0, *cuts, 2 * NOT_OPEN]):
        parts = (
            _exceptions(result, stage, turn, turn.is_between(first, beyond, "left").fill_null(False))
            for stage, turn in zip(stages, turns, strict=True)
        )
        yield with_pages(_laid_out(result, stacked(parts)), result.file_names)


def _turns(result: Result, stage: Stage) -> pl.Series:
    """For each outcome that is an exception, a number that sorts it in the table. A mismatch has one."""
    known_by = pl.coalesce(
        pl.col("match").cast(pl.Int64), -1 - 2 * pl.col("row").cast(pl.Int64) - (pl.col("side") == "b")
    )
    left = result.open_rows.lazy().filter(EXCEPTION, stage=stage.name).select(known_by).collect().to_series()
    outcomes = result.outcomes[stage.name].select("status", "match", "row", "side").with_row_index()
    lines = outcomes.filter(EXCEPTION)
    first = pl.when(pl.col("match").is_null()).then("index").otherwise(pl.col("index").min().over("match"))
    place = result.place(stage.name, first).cast(pl.Int64) + (result.rule_set.stages.index(stage) << 32)
    turns = lines.select(place + pl.when(known_by.is_in(left.implode())).then(0).otherwise(NOT_OPEN))
    return turns.to_series().clear(outcomes.height).scatter(lines["index"], turns.to_series())


def _exceptions(result: Result, stage: Stage, turns: pl.Series, wanted: pl.Series) -> pl.DataFrame:
    lines = explained(result, stage.name, wanted)
    turn = turns.gather(lines["first"]).alias(TURN)
    return lines.with_columns(
        turn,
        pl.col("currency", "tier").cast(pl.String),
        stage=pl.lit(stage.name),
        open=turn < NOT_OPEN,
    )


def _laid_out(result: Result, lines: pl.DataFrame) -> pl.DataFrame:
    names = dict.fromkeys(name for stage in result.rule_set.stages for name in shown_fields(result, stage))
    taken = LEADING + TRAILING + ("page",) * are_paged(result.file_names)
    shown = (
        pl.col(f"shown:{name}").alias(f"{name}_field" if name in taken else name)
        for name in names
        if name not in ("amount", "currency")
    )
    renamed = lines.with_columns(
        exception_type=pl.col("reason").cast(pl.String),
        reason="sentence",
        currency=pl.col("currency").replace("", None),
    ).select(*LEADING, *shown, *TRAILING, TURN)
    return renamed if renamed["open"].all() else renamed.sort("open", descending=True, maintain_order=True)
