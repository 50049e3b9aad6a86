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
from engine.model.frames.columns import TURN, optional
from engine.model.frames.evidence import CONTRADICTED, PROBABILITY
from engine.model.frames.reading import FILE, LINE, OWN
from engine.pipeline.items import LINE_NUMBER
from engine.pipeline.keys import row_keys
from engine.pipeline.postings import open_on_both_sides, with_postings
from engine.pipeline.result import Result
from engine.render.masking import cards_across_blocks, masked

SHOWN_FIELDS = ("id", "location", "reference", "description")
_AMOUNTS = ("amount", "difference", "at_stake")
_WORDS = ("stage", "side", "source", "status", "reason", "tier", "currency")
_POSITIONS = ("item", "row", "match", "question")


def queue_blocks(result: Result, day: date) -> Iterator[pl.DataFrame]:
    """The table of open rows that is stored with a run."""
    blocks = result.keyed.in_order(partial(_queue_rows, day, open_on_both_sides(result)))
    if (cards := cards_across_blocks(result)).is_empty():
        return blocks
    return (rows.with_columns(masked(rows.select(*SHOWN_FIELDS, PARTY), cards)) for rows in blocks)


def _queue_rows(day: date, on_both_sides: pl.DataFrame, result: Result) -> Iterator[pl.DataFrame]:
    rows = result.in_whole(with_postings(result, described(result, result.open_rows, day), on_both_sides))
    yield rows.hstack(result.open_rows.select(optional(result.open_rows, LINE_NUMBER, pl.UInt32).alias(TURN)))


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
    stage = result.rule_set.stage(stage_name)
    rows = result.outcomes[stage_name].filter(which)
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
    source_rows = result.source_rows[source]
    is_namesake = _sharing_an_id(source_rows, rows["row"])
    namesakes = pl.DataFrame(
        each.filter(is_namesake) for each in source_rows if not each.name.startswith(OWN)
    )
    places = is_namesake.arg_true().search_sorted(rows["row"])
    fields = [optional(namesakes, name).cast(pl.String) for name in SHOWN_FIELDS]
    fields += party_columns(result.rule_set, source, namesakes)
    shown = namesakes.select(pl.col(FILE).alias("file"), pl.col(LINE).alias("line"), *fields)[places]
    return rows.with_columns(row_keys(namesakes).gather(places)).hstack(masked(shown))


def _sharing_an_id(source_rows: pl.DataFrame, positions: pl.Series) -> pl.Series:
    """A key depends only on the rows that share its id, so the rest, nearly all, need not be keyed."""
    if "id" not in source_rows.columns:
        return pl.repeat(True, source_rows.height, eager=True)
    ids = source_rows["id"]
    return ids.is_in(ids.gather(positions).implode(), nulls_equal=True)


def _bucket(age: pl.Expr, limits: tuple[int, ...]) -> pl.Expr:
    spans = [f"{after + 1}-{last} days" for after, last in pairwise((-1, *limits))]
    labels = [*spans, f"over {limits[-1]} days" if limits else "any age"]
    place = sum(((age > limit).cast(pl.UInt32) for limit in limits), (age * 0).cast(pl.UInt32))
    return pl.lit(pl.Series(labels, dtype=pl.Enum(labels))).gather(place)
