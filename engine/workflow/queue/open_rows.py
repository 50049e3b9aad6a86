"""Open rows with all that a queue shows, so that it can be worked without loading the run.

Card numbers are masked in all but `key`, which is never shown. `model/item.py` lists the columns.
"""

from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import pairwise

import polars as pl

from engine.accounting.aging import not_yet_due
from engine.accounting.parties import PARTY, party_columns
from engine.model.frames.allocation import ALLOCATED
from engine.model.frames.columns import ROW, TURN, optional
from engine.model.frames.evidence import CONTRADICTED, PROBABILITY
from engine.model.frames.ordering import row_turn
from engine.model.frames.reading import FILE, LINE, OWN
from engine.pipeline.keys import fingerprint, row_keys
from engine.pipeline.postings import open_on_both_sides, with_postings
from engine.pipeline.result import Result
from engine.pipeline.tables.picking import outcomes_where, rows_at, rows_picked
from engine.render.masking import cards_across_blocks, masked

SHOWN_FIELDS = ("id", "location", "reference", "description")
_AMOUNTS = ("amount", "difference", "at_stake")
_WORDS = ("stage", "side", "source", "status", "reason", "tier", "currency")
_POSITIONS = ("item", "row", "match", "question")


def queue_blocks(result: Result, day: date) -> Iterator[pl.DataFrame]:
    """The table of open rows that is stored with a run, in blocks of whole items."""
    blocks = result.keyed.in_order(partial(_queue_rows, day, open_on_both_sides(result)))
    if result.is_in_blocks:
        blocks = (rows.sort(row_turn([stage.name for stage in result.rule_set.stages])) for rows in blocks)
    if (cards := cards_across_blocks(result)).is_empty():
        return blocks
    return (rows.with_columns(masked(rows.select(*SHOWN_FIELDS, PARTY), cards)) for rows in blocks)


def _queue_rows(day: date, on_both_sides: pl.DataFrame, result: Result) -> Iterator[pl.DataFrame]:
    rows = result.in_whole(with_postings(result, described(result, result.open_rows, day), on_both_sides))
    yield rows.with_columns(pl.col("item").alias(TURN))


def described(result: Result, rows: pl.DataFrame, day: date) -> pl.DataFrame:
    """`rows` is laid out as `Result.open_rows` is. Each gains its key, place, main fields and age."""
    rows = rows.select(
        pl.col(_WORDS).cast(pl.String),
        pl.col(_POSITIONS).cast(pl.UInt32),
        *_AMOUNTS,
        optional(rows, ALLOCATED, rows.schema["amount"]),
        "date",
        "due",
        *suggestion_columns(rows),
    ).with_row_index("order")
    parts = [_with_fields(rows.filter(source=name), result, name) for name in result.source_rows]
    age = (day - pl.col("date")).dt.total_days().clip(0).cast(pl.Int32)
    return (
        pl.concat(parts)
        .sort("order")
        .drop("order")
        .with_columns(
            age_days=age,
            aging=_bucket(age, result.rule_set.aging_days),
            timing=pl.when(not_yet_due(result.rule_set, day))
            .then(pl.lit("not_yet_due"))
            .otherwise(pl.lit("overdue")),
        )
    )


def as_stored(open_rows: pl.DataFrame) -> pl.DataFrame:
    """A stored run's `open_rows`, with their words as plain text again."""
    return open_rows.with_columns(pl.col(_WORDS).cast(pl.String))


def suggestion_columns(rows: pl.DataFrame) -> list[pl.Expr]:
    """How sure a scored tier is of each row's suggestion. They are blank for any other row."""
    columns = optional(rows, PROBABILITY, pl.Float64), optional(rows, CONTRADICTED, pl.Boolean)
    return [pl.when(status="suggested").then(column) for column in columns]


def outcome_rows(result: Result, stage_name: str, which: pl.Expr, day: date) -> pl.DataFrame:
    """Any of a stage's rows, described as open ones are."""
    return _described_outcomes(result, stage_name, result.outcomes[stage_name].filter(which), day)


def described_where(result: Result, stage_name: str, which: pl.Expr, day: date) -> pl.DataFrame:
    """The same with no table loaded whole, where `which` judges each outcome by itself."""
    return _described_outcomes(result, stage_name, outcomes_where(result, stage_name, which), day)


def _described_outcomes(result: Result, stage_name: str, rows: pl.DataFrame, day: date) -> pl.DataFrame:
    stage = result.rule_set.stage(stage_name)
    source = pl.when(side="a").then(pl.lit(stage.a.source)).otherwise(pl.lit(stage.b.source))
    placed = rows.with_columns(
        stage=pl.lit(stage_name),
        source=source,
        item=0,
        due=pl.lit(None, pl.Date),
        at_stake=pl.col("amount") * 0,
    )
    return described(result, placed, day)


def among(rows: pl.DataFrame) -> pl.Expr:
    """Whether an outcome is one of these rows of its stage."""
    on_side = (
        (pl.col("side") == side) & pl.col("row").is_in(rows.filter(side=side)["row"].implode())
        for side in "ab"
    )
    return pl.any_horizontal(on_side)


def _with_fields(rows: pl.DataFrame, result: Result, source: str) -> pl.DataFrame:
    namesakes = _namesakes(result, source, rows["row"])
    places = namesakes.drop_in_place(ROW).search_sorted(rows["row"])
    fields = [optional(namesakes, name).cast(pl.String) for name in SHOWN_FIELDS]
    fields += party_columns(result.rule_set, source, namesakes)
    shown = namesakes.select(pl.col(FILE).alias("file"), pl.col(LINE).alias("line"), *fields)[places]
    return rows.with_columns(row_keys(namesakes).gather(places)).hstack(masked(shown))


def _namesakes(result: Result, source: str, positions: pl.Series) -> pl.DataFrame:
    """A key depends only on the rows that share its id or content, so the rest need not be keyed."""

    def fields(rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame(each for each in rows if not each.name.startswith(OWN))

    def naming(rows: pl.DataFrame) -> pl.DataFrame:
        return rows[["id"]] if "id" in rows.columns else fields(rows)

    def name(rows: pl.DataFrame) -> pl.Series:
        return rows["id"] if "id" in rows.columns else rows.select(fingerprint(rows)).to_series()

    if positions.is_empty():
        return rows_at(result, source, positions, fields)
    names = name(rows_at(result, source, positions, naming)).implode()
    return rows_picked(
        result, source, lambda rows: fields(rows).filter(name(rows).is_in(names, nulls_equal=True))
    )


def _bucket(age: pl.Expr, limits: tuple[int, ...]) -> pl.Expr:
    spans = [f"{after + 1}-{last} days" for after, last in pairwise((-1, *limits))]
    labels = [*spans, f"over {limits[-1]} days" if limits else "any age"]
    place = sum(((age > limit).cast(pl.UInt32) for limit in limits), (age * 0).cast(pl.UInt32))
    return pl.lit(pl.Series(labels, dtype=pl.Enum(labels))).gather(place)
