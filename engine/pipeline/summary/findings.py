"""Row checks, which find errors in rows that may well match perfectly."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from engine.ingest.values.filters import passes
from engine.ingest.values.numbers import scale_of
from engine.match.sides import CURRENCY, currency_codes, written_currencies
from engine.match.vectors.amounts import charge, from_units, minor_units, to_units
from engine.match.vectors.arrays import as_ints
from engine.model.currency import minor_digits
from engine.model.frames.columns import ENTERS, OVERLAP, SET_ASIDE, optional, stacked
from engine.model.frames.reading import problem
from engine.rules.ruleset import RateCardCheck, RuleSet, SumCheck
from engine.rules.template import Field

MONEY = pl.Decimal(38, 0)
NO_FINDINGS = pl.DataFrame(
    schema={
        "check": pl.String,
        "source": pl.String,
        "row": pl.UInt32,
        "currency": pl.String,
        "expected": MONEY,
        "found": MONEY,
        "amount": MONEY,
    }
)


def findings_of(rule_set: RuleSet, source_rows: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """One line for each breach. `amount` is what was found less what was expected."""
    found = (
        _breaches(check, source_rows[check.source], rule_set)
        for check in rule_set.checks
        if check.source in source_rows
    )
    return stacked([NO_FINDINGS, *found])


def finding_sums(findings: pl.DataFrame) -> pl.DataFrame:
    """Those of separate blocks of rows add up to those of the whole."""
    return findings.group_by("check", "source", "currency").agg(pl.sum("amount"), rows=pl.len())


def _breaches(check: SumCheck | RateCardCheck, rows: pl.DataFrame, rule_set: RuleSet) -> pl.DataFrame:
    """A row is checked in the run that first reads it, and only if its figures can be read."""
    readable = pl.all_horizontal(problem(rows, name).is_null() for name in check.money_fields)
    fresh = optional(rows, ENTERS).is_null() & optional(rows, OVERLAP).ne_missing(SET_ASIDE)
    rows = rows.with_row_index(":row").filter(readable & fresh)
    if isinstance(check, SumCheck):
        parts = (pl.col(p.removeprefix("-")).fill_null(0) * (-1 if p[0] == "-" else 1) for p in check.of)
        expected, found = pl.sum_horizontal(parts), pl.col(check.equals).fill_null(0)
    else:
        fields = rule_set.sources[check.source].template.fields
        expected, found = _rated(check, rows, fields), pl.col(check.fee).fill_null(0)
    checked = rows.select(
        check=pl.repeat(check.name, pl.len()),
        source=pl.repeat(check.source, pl.len()),
        row=":row",
        currency=optional(rows, CURRENCY).str.to_uppercase().fill_null(""),
        expected=expected,
        found=found,
        amount=found - expected,
    )
    return checked.filter(pl.col("amount").abs() > check.tolerance)


def _rated(check: RateCardCheck, rows: pl.DataFrame, fields: Mapping[str, Field]) -> pl.Expr:
    """The fee under the first rate that covers each row, and blank where none does."""
    covering = [
        pl.when(passes(check.conditions(rate), rows, fields)).then(n) for n, rate in enumerate(check.rates)
    ]
    rate_of = as_ints(rows.with_columns(pl.coalesce(covering).alias(":rate"))[":rate"])
    written = written_currencies(rows)
    names = sorted({name.upper() for name in written})
    currency = currency_codes(rows, written, names)
    scale = max([scale_of([rows[check.amount]]), *map(minor_digits, names)])
    amount, coin = to_units(rows[check.amount], scale), minor_units(names, scale)[currency]
    fee = np.zeros(rows.height, amount.dtype)
    for number, rate in enumerate(check.rates):
        covered = rate_of == number
        fee[covered] = charge(rate.fee, amount[covered], coin[covered], scale)
    return pl.when(pl.lit(pl.Series(rate_of >= 0)) & pl.col(check.amount).is_not_null()).then(
        from_units(fee, scale)
    )
