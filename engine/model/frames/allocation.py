"""Part payments in a run's frames.

An open row's `amount` among the outcomes is what is still open, so whatever works on open rows sees no
more. A stage that allocates has two further columns:

- `ALLOCATED`: what allocations took off the row in this stage of this run, leaving out suggestions.
- `ALLOCATIONS`: on an item, a list of its lines. Each has the payment's source row as `partner`, its `tier`
  as a place among the stage's, whether it is `suggested`, and what it `settled` of the item and what was
  `paid` for that. The last two differ by what closed as a difference.
"""

import polars as pl

ALLOCATED, ALLOCATIONS = "allocated", "allocations"
NOTHING = pl.lit(0, pl.Decimal(38, 0))


def whole_column(field: str) -> str:
    """On a side's rows that arrive part paid: the field as it was read. The field itself has the rest."""
    return f":whole:{field}"


def open_column(place: str) -> str:
    """On rows brought forward part paid: what was open at that place, in the sign of their files."""
    return f":carried:open:{place}"


def settled_part(outcomes: pl.DataFrame) -> pl.Expr:
    """What a row has beyond its `amount`: the part of an open row that allocations have settled."""
    if ALLOCATED not in outcomes.columns:
        return NOTHING
    return pl.when(pl.col("status") != "matched").then(ALLOCATED).otherwise(0).fill_null(0)


def whole_amount(outcomes: pl.DataFrame) -> pl.Expr:
    """The amount with which a row entered the stage."""
    return pl.col("amount") + settled_part(outcomes) if ALLOCATED in outcomes.columns else pl.col("amount")


def with_allocation_columns(outcomes: pl.DataFrame) -> pl.DataFrame:
    """For a stage that has none: no row has any allocation."""
    if ALLOCATIONS in outcomes.columns:
        return outcomes
    money = outcomes.schema["amount"]
    line = pl.Struct(
        {"partner": pl.UInt32, "tier": pl.UInt8, "suggested": pl.Boolean, "settled": money, "paid": money}
    )
    return outcomes.with_columns(
        pl.lit(0, money).alias(ALLOCATED), pl.lit(None, pl.List(line)).alias(ALLOCATIONS)
    )


def allocation_lines(outcomes: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """A line for each allocation, with those columns of its item, and its tier by name."""
    lists = outcomes.select(*columns, ALLOCATIONS)
    lines = lists.explode(ALLOCATIONS, empty_as_null=False, keep_nulls=False).unnest(ALLOCATIONS)
    names: pl.Series = outcomes.schema["tier"].categories  # type: ignore[attr-defined]
    return lines.with_columns(tier=names.gather(lines["tier"]))
