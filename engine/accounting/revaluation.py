"""A statement's open items in the reporting currency: as they arose, and at the closing rate."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import polars as pl

from engine.ingest.values.numbers import scale_of
from engine.match.conversion import Ratios, ratios_of
from engine.match.vectors.amounts import from_units, multiplied, to_units
from engine.match.vectors.arrays import as_ints, with_values
from engine.model.currency import converted_digits
from engine.model.frames.columns import times
from engine.model.frames.outcome import SIDES, SideName
from engine.model.money import converted
from engine.model.statement import Revaluation, RevaluedSide, Statement
from engine.pipeline.result import Result
from engine.rules.ruleset import BOOKED, ORIGINAL

_IS_OPEN = pl.col("heading").str.starts_with("only_") & pl.col("state").is_in(["open", "suggested"])


def closing_rate(result: Result, statement: Statement) -> str | None:
    """None unless the statement is in another currency than the reporting one, and there is a rate."""
    return result.summary.converted.rates.get(statement.currency) if result.summary.converted else None


def with_revalued(result: Result, statement: Statement, items: pl.DataFrame) -> pl.DataFrame:
    """Each open item gains what it was `booked` at, where that is known, and what it is `revalued` at."""
    if not ((rate := closing_rate(result, statement)) and (currency := result.rule_set.reporting_currency)):
        return items
    digits = converted_digits(currency, is_quoted=True)
    scale = max(scale_of([items["amount"]]), digits)
    units, coin = to_units(items["amount"], scale), np.full(items.height, 10 ** (scale - digits))

    def at(rates: Ratios) -> pl.Expr:
        values = from_units(multiplied(units, rates.above, rates.below, coin), scale)
        return pl.when(_IS_OPEN, pl.Series(rates.known)).then(values.cast(pl.Decimal(38, digits)))

    closing = ratios_of([Fraction(rate)])[np.zeros(items.height, np.int64)]
    return items.with_columns(booked=at(_own_rates(result, statement, items, currency)), revalued=at(closing))


def _own_rates(result: Result, statement: Statement, items: pl.DataFrame, currency: str) -> Ratios:
    """The rate of each item's date or, where its file gives its value, the rate which that implies."""
    days = items["date"].unique().drop_nulls().sort()
    found = [result.rates.rate(statement.currency, currency, day) or Fraction(0) for day in days]
    rates = ratios_of([*found, Fraction(0)])[as_ints(items["date"].rank("dense") - 1)]
    for side, (value, code) in ((side, fields) for fields in (ORIGINAL, BOOKED) for side in SIDES):
        of = result.rule_set.stage(statement.stage).side(side)
        if (
            of.amount
            and {value, code, of.amount} <= result.rule_set.sources[of.source].template.fields.keys()
        ):
            own = items.with_row_index().filter(side=side).drop_nulls("row")
            rows = result.source_rows[of.source][own["row"]].with_columns(own["index"].alias(":item"))
            rows = rows.filter(
                pl.col(code).str.to_uppercase() == currency, pl.col(value) != 0, pl.col(of.amount) != 0
            )
            places, scale = as_ints(rows[":item"]), scale_of([rows[value], rows[of.amount]])
            above, below = (abs(to_units(rows[name], scale)) for name in (value, of.amount))
            rates = Ratios(with_values(rates.above, places, above), with_values(rates.below, places, below))
    return rates


def revaluation_of(result: Result, statement: Statement, items: pl.DataFrame) -> Revaluation | None:
    """`items` are as `with_revalued` gives them."""
    if not ((rate := closing_rate(result, statement)) and (currency := result.rule_set.reporting_currency)):
        return None

    def of(side: SideName) -> RevaluedSide:
        own, balance = items.filter(_IS_OPEN, side=side), statement.balance(side)
        return RevaluedSide(
            balance=None if balance is None else converted(balance, Fraction(rate), currency),
            items=own.select(times(own).sum()).item(),
            amount=Decimal(own["amount"].sum()),
            booked=None if own["booked"].has_nulls() else Decimal(own["booked"].sum()),
            revalued=Decimal(own["revalued"].sum()),
        )

    return Revaluation(currency, rate, {side: of(side) for side in SIDES})
