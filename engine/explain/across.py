"""What rows of two currencies come to, for a person who is about to pair them."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl

from engine.ingest.values.numbers import scale_of
from engine.match.fx.matches import with_exchange
from engine.match.matches import Exchange, from_sets
from engine.match.sides import Sides
from engine.match.vectors.amounts import from_units, to_units
from engine.match.vectors.arrays import NONE, as_ints, renumber
from engine.model.frames.allocation import whole_column
from engine.model.frames.columns import ROW
from engine.model.frames.outcome import BY_HAND, SIDES, SideName
from engine.model.money import converted
from engine.pipeline.flow import Flow
from engine.pipeline.result import Result
from engine.pipeline.tables.picking import rows_at
from engine.rules.ruleset import ORIGINAL, Stage
from engine.rules.tier import Tier


def differences_across(result: Result, rows: pl.DataFrame) -> pl.DataFrame:
    """For each `group` of one stage's rows that crosses currencies: the `gap` that no rate explains.

    That is in B's currency, and is null where there is no rate.
    """
    rows = rows.sort("side", "row")
    sides, groups = _sides_of(result, rows), rows["group"].unique().sort()
    matches = from_sets(sides, np.arange(sides.size), renumber(as_ints(rows["group"]))[0])
    matches = with_exchange(sides, Tier(BY_HAND, fx=sides.stage.fx), matches)
    exchange = matches.exchange or Exchange.blank(len(matches))
    gap = pl.when(pl.Series(exchange.is_converted)).then(from_units(matches.difference, sides.scale))
    return pl.select(group=groups, gap=gap).filter(exchange.currency != NONE)


def worth_in(result: Result, payments: pl.DataFrame, currency: str) -> list[Decimal | None]:
    """What is open of each payment: by the original amount that it states, or else at its date's rate."""
    stage, side = result.rule_set.stage(payments["stage"][0]), payments["side"][0]
    read = _as_read(result, stage, side, payments).iter_rows(named=True)
    amount, worth = stage.side(side).amount or "", []
    for payment, fields in zip(payments.iter_rows(named=True), read, strict=True):
        original, code = (fields.get(name) for name in ORIGINAL)
        rate: Fraction | None
        if original and str(code).upper() == currency:
            rate = abs(Fraction(original) / Fraction(fields.get(whole_column(amount)) or fields[amount]))
        else:
            rate = payment["date"] and result.rates.rate(payment["currency"], currency, payment["date"])
        worth.append(converted(payment["amount"], rate, currency) if rate else None)
    return worth


def _as_read(result: Result, stage: Stage, side: SideName, rows: pl.DataFrame) -> pl.DataFrame:
    source, positions = stage.side(side).source, rows.filter(side=side)["row"]
    if stage.side(side).feed:  # They have what they carried from earlier stages.
        own = result.side_rows(stage.name, side)
        return own[own[ROW].search_sorted(positions)]
    picked = Flow(result.rule_set, {source: rows_at(result, source, positions).drop(ROW)}, {})
    return picked.side_rows(stage.name, side).with_columns(positions.alias(ROW))


def _sides_of(result: Result, rows: pl.DataFrame) -> Sides:
    """Just these rows, which are in order of side and row, at what is open of them."""
    stage = result.rule_set.stage(rows["stage"][0])
    a, b = (_as_read(result, stage, side, rows) for side in SIDES)
    sides = Sides(stage, a, b, result.calendar, decimals=scale_of([rows["amount"]]), rates=result.rates)
    return sides.with_amounts(to_units(rows["amount"], sides.scale))
