"""Balanced journal entries for a run's costs and postings.

Each entry credits the cash or clearing account of the source that says what should arrive, and debits
what will never arrive to another account. A gain is the reverse.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

import polars as pl

from engine.accounting.costs import POSTINGS
from engine.ingest.values.numbers import scale_of
from engine.model.currency import minor_digits
from engine.model.frames.columns import stacked, times
from engine.rules.postings import Split

CLEARING, POSTED_TAX = "clearing", "tax"
_ABOUT = ("stage", "source", "account", "currency", "location", "memo", "date", "posting")


def journal_lines(costs: pl.DataFrame, postings: Mapping[str, Sequence[Split]]) -> pl.DataFrame:
    """A line's `account` is a purpose, or `CLEARING` for its `source`'s own. A posting's line has a `code`.

    `postings` has the splits of each `posting` that the costs name. `tracking` is `dimensions` as JSON.
    """
    sums = costs.group_by("reference", maintain_order=True).agg(
        pl.col(_ABOUT).first(), pl.col("cost").sum(), rows=times(costs).sum()
    )
    entries = sums.filter(pl.col("cost") != 0).with_row_index("entry", 1)
    posted = entries.filter(account=POSTINGS).group_by("posting", "currency", maintain_order=True)
    debits = [
        entries.filter(pl.col("account") != POSTINGS),
        *(part for (name, currency), own in posted for part in _split(own, postings[name], currency)),
    ]
    lines, cost = (
        stacked([*debits, entries.with_columns(-pl.col("cost"), account=pl.lit(CLEARING))]),
        pl.col("cost"),
    )
    blank = (
        pl.lit(None, pl.String).alias(name)
        for name in ("code", "tax_code", "dimensions", "tracking")
        if name not in lines
    )
    return (
        lines.filter(cost != 0)
        .sort("entry", cost < 0, maintain_order=True)
        .with_columns(blank)
        .with_columns(debit=pl.when(cost > 0).then(cost), credit=pl.when(cost < 0).then(-cost))
        .drop("cost", "posting")
    )


def _split(entries: pl.DataFrame, splits: Sequence[Split], currency: str) -> Iterator[pl.DataFrame]:
    """Each share is rounded, and the last takes what is left. So is each share's tax, which is inside it."""
    digits = minor_digits(currency)
    whole = left = entries["cost"].cast(pl.Decimal(38, max(digits, scale_of([entries["cost"]]))))
    for number, split in enumerate(splits, 1):
        gross = left if number == len(splits) else _share(whole, Fraction(split.pct) / 100, digits)
        tax, left = (
            _share(gross, Fraction(split.tax_pct) / (100 + Fraction(split.tax_pct)), digits),
            left - gross,
        )
        dimensions = "; ".join(f"{name}={value}" for name, value in split.dimensions.items())
        lines = entries.with_columns(
            tax_code=pl.lit(split.tax_code or None, pl.String),
            dimensions=pl.lit(dimensions or None, pl.String),
            tracking=pl.lit(json.dumps(split.dimensions, sort_keys=True) if dimensions else None, pl.String),
            location=pl.lit(split.dimensions["location"]) if "location" in split.dimensions else "location",
        )
        yield lines.with_columns(cost=gross - tax, code=pl.lit(split.account))
        yield lines.with_columns(cost=tax, account=pl.lit(POSTED_TAX))


def _share(amounts: pl.Series, part: Fraction, digits: int) -> pl.Series:
    """Exactly, and then rounded half away from zero to so many decimals."""
    scale = scale_of([amounts])
    units, coin = amounts.to_physical(), 10 ** (scale - digits)
    whole = part.denominator * coin
    size, sign = pl.lit(units).abs(), pl.lit(units).sign()
    twice, half, two = (pl.lit(each, pl.Int128) for each in (2 * part.numerator, whole, 2 * whole))
    coins = pl.select((size * twice + half) // two * sign).to_series()
    return (coins.cast(pl.Decimal(38, scale)) * Decimal(1).scaleb(-digits)).cast(amounts.dtype)
