"""Decisions laid over a run's open rows."""

import polars as pl

from engine.model.decision import PINS, RESOLVES
from engine.model.frames.allocation import ALLOCATED
from engine.model.frames.columns import optional
from engine.model.frames.evidence import CONTRADICTED, PROBABILITY
from engine.model.frames.join_keys import GROUP, LASTING, MATCH
from engine.workflow.queue.marks import NO_MARKS, lapses_from
from engine.workflow.queue.open_rows import suggestion_columns

# The reason of a row that a person has parted from its partner, until the next revision.
UNPAIRED = "UNPAIRED"
BY_A_RULE = pl.col("posting").is_not_null()  # the only rows that are not open without a decision


def with_no_decision(rows: pl.DataFrame) -> pl.DataFrame:
    """Stored open rows that no decision is about, as the queue has them."""
    return laid_over(with_pairings(rows, NO_MARKS, 0), NO_MARKS, lapses_from([]))


def with_pairings(rows: pl.DataFrame, waiting: pl.DataFrame, unused: int) -> pl.DataFrame:
    """Pairing decisions that the run has yet to take in.

    Each new match, and each parted row, is an item, numbered from `unused`.
    """
    rows = rows.with_columns(
        *(optional(rows, name) for name in ("posting", "counterparty")),
        optional(rows, "due_date", pl.Date),
        optional(rows, ALLOCATED, rows.schema["amount"]),
        *suggestion_columns(rows),
        state=pl.lit("open"),
        decision=pl.lit(None, pl.Int64),
        decided_by=pl.lit(None, pl.String),
    )
    if waiting.is_empty():
        return rows
    rows, waiting = _less_parts(rows, waiting)
    pin, place = pl.col("kind").is_in(PINS), pl.col("place")
    latest = (
        _with_effect(waiting.with_row_index("place"), rows)
        .with_columns(new=unused + pl.when(pin).then(place.min().over(GROUP)).otherwise(place))
        .unique(LASTING, keep="last")
        .select(*LASTING, "new", pinned=pin, by="actor", number="decision")
    )
    pinned, touched = pl.col("pinned").fill_null(False), pl.col("new").is_not_null()
    broken = pl.col("match").is_not_null() & touched.any().over(MATCH)
    parted = ~pinned & (touched | broken)
    parted_as = pl.when(pl.col(ALLOCATED) != 0).then(pl.lit("PART_MATCHED")).otherwise(pl.lit(UNPAIRED))

    def becoming(name: str, if_pinned: pl.Expr, if_parted: pl.Expr | None = None) -> pl.Expr:
        choice = pl.when(pinned).then(if_pinned).when(parted).then(if_parted)
        return choice.otherwise(pl.col(name)).alias(name)

    return (
        rows.join(latest, on=LASTING, how="left", maintain_order="left")
        .with_columns(
            becoming("state", pl.lit("matched"), pl.lit("open")),
            becoming("status", pl.lit("matched"), pl.lit("exception")),
            becoming("reason", pl.lit(None), parted_as),
            becoming("match", pl.col("new")),
            becoming("difference", pl.lit(None)),
            *(becoming(name, pl.lit(None)) for name in ("posting", PROBABILITY, CONTRADICTED)),
            becoming("at_stake", pl.lit(0), pl.col("amount").abs().fill_null(0)),
            item=pl.coalesce("new", "item"),
            decision="number",
            decided_by="by",
        )
        .select(rows.columns)
    )


def _less_parts(rows: pl.DataFrame, waiting: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows at what is now open of them. One that keeps something is not matched by its decision."""
    if not waiting["part"].count() and not rows[ALLOCATED].count():
        return rows, waiting
    decimals = waiting.select(pl.col("part").str.extract(r"\.(\d+)").str.len_chars().max()).item() or 0
    parts = (
        waiting.drop_nulls("part").group_by(LASTING).agg(pl.col("part").cast(pl.Decimal(38, decimals)).sum())
    )
    amount, part, before = pl.col("amount"), pl.col("part").fill_null(0), pl.col(ALLOCATED).fill_null(0)
    left = pl.when(status="matched").then(amount - before).otherwise(amount) - part
    rows = rows.join(parts, on=LASTING, how="left", maintain_order="left").with_columns(left=left)
    unfinished = rows.filter(pl.col("left") != 0).select(*LASTING, unfinished=True)
    in_part = pl.col("unfinished") & pl.col("part").is_not_null()
    waiting = waiting.join(unfinished, on=LASTING, how="left", maintain_order="left")
    return rows.with_columns(
        pl.when(pl.col("part").is_null()).then(ALLOCATED).otherwise(before + part).alias(ALLOCATED),
        amount=pl.when(pl.col("left") != 0).then("left").otherwise(amount),
    ).drop("part", "left"), waiting.with_columns(kind=pl.when(in_part).then(pl.lit("part")).otherwise("kind"))


def _with_effect(waiting: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Saying that rows must never pair changes nothing now, unless the run has paired them."""
    paired = pl.col("match").is_not_null() & (pl.col("side").n_unique().over("decision", *MATCH) > 1)
    placed = waiting.join(rows.select(*LASTING, "match"), on=LASTING, maintain_order="left")
    return placed.filter((pl.col("kind") != "never_pair") | paired)


def laid_over(rows: pl.DataFrame, marks: pl.DataFrame, lapses: pl.DataFrame) -> pl.DataFrame:
    return _with_notes(_with_resolutions(rows, marks, lapses), marks)


def _with_resolutions(rows: pl.DataFrame, marks: pl.DataFrame, lapses: pl.DataFrame) -> pl.DataFrame:
    """An item stays resolved only while every row of it is. A row that joins it opens it again.

    A posting rule has a row until a person decides otherwise.
    """
    latest = (
        marks.filter(pl.col("kind").is_in([*RESOLVES, *PINS]))
        .join(lapses, on=GROUP, how="left", maintain_order="left")
        .unique(LASTING, keep="last")
        .select(
            *LASTING,
            said=pl.when(pl.col("lapse").is_null()).then(
                pl.col("kind").replace_strict(RESOLVES, default=None)
            ),
            undid=pl.col("lapse").is_not_null() | pl.col("kind").is_in(list(RESOLVES)),
            by=pl.when(pl.col("lapse").is_null()).then("actor"),
            number=pl.when(pl.col("lapse").is_null()).then("decision"),
        )
    )
    by_rule = pl.when(BY_A_RULE).then(pl.lit("posted"))
    resolved = (pl.col("state") == "open") & (pl.col("said").fill_null("open") != "open").all().over("item")
    return (
        rows.join(latest, on=LASTING, how="left", maintain_order="left")
        .with_columns(said=pl.coalesce("said", by_rule))
        .with_columns(resolved=resolved)
        .with_columns(
            state=pl.when("resolved").then("said").otherwise("state"),
            decision=pl.when("resolved").then("number").otherwise("decision"),
            decided_by=pl.when("resolved").then("by").otherwise("decided_by"),
            reopened=(pl.col("state") == "open") & ~pl.col("resolved") & pl.col("undid").fill_null(False),
        )
        .select(*rows.columns, "reopened")
    )


def _with_notes(rows: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    def count(kind: str) -> pl.Expr:
        return (pl.col("kind") == kind).sum()

    notes = marks.group_by(LASTING).agg(
        owner=pl.col("owner").filter(kind="assign").last(),
        comments=count("comment"),
        attachments=count("attach"),
    )
    noted = rows.join(notes, on=LASTING, how="left", maintain_order="left")
    return noted.with_columns(pl.col("comments", "attachments").fill_null(0))
