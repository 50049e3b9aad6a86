"""Exact money as whole units of 10^-scale.

An array is int64 where no sum of it can overflow, and holds Python integers otherwise. NumPy treats
both alike, so a crypto ledger with 18 decimals takes the same code as one in cents.
"""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
import polars as pl

from engine.match.vectors.arrays import Ints, exact_series
from engine.model.currency import minor_digits
from engine.rules.tier import Fee, Tier

SAFE_INT64 = 2**61


def to_units(amounts: pl.Series, scale: int) -> Ints:
    """A blank becomes zero."""
    units = amounts.cast(pl.Decimal(38, scale)).to_physical().fill_null(0)
    largest = max(abs(int(str(end or 0))) for end in (units.min(), units.max()))
    if largest * len(units) < SAFE_INT64:
        return units.cast(pl.Int64).to_numpy()
    return np.array(units.to_list(), dtype=object)


def with_room_for(tiers: Iterable[Tier], units: Ints, scale: int) -> Ints:
    """With many decimals, a fixed fee or a tolerance can pass int64 though no amount does."""
    fees = ((tier, fee) for tier in tiers for fee in tier.fees or [tier.fee or Fee()])
    added = (2 * fee.fixed + tier.tolerance.value for tier, fee in fees)  # Tax may double a fee.
    return units if all(units_in(each, scale) < SAFE_INT64 for each in added) else units.astype(object)


def from_units(units: Ints, scale: int) -> pl.Series:
    if not units.any():
        return pl.repeat(0, len(units), dtype=pl.Decimal(38, scale), eager=True)
    return exact_series(units).cast(pl.Int128).reinterpret(dtype=pl.Decimal(38, scale))


def units_in(amount: Decimal, scale: int) -> int:
    """Rounded down, which is exact for an inclusive bound."""
    return int(Fraction(amount) * 10**scale)


def share(units: Ints, ratio: Fraction) -> Ints:
    """That share of each magnitude, rounded down."""
    product = _roomy(abs(units), ratio.numerator, ratio.denominator) * ratio.numerator
    return compact(product // ratio.denominator)


def multiplied(units: Ints, above: Ints, below: Ints, coin: Ints) -> Ints:
    """Each amount times its own fraction, rounded once, half away from zero, to a whole number of coins."""
    size, times, over, step = _wide_enough(abs(units), above, below, coin)
    exact, whole = size * times, over * step
    coins = (exact + exact + whole) // (whole + whole)
    coins = to_units(coins, 0) if isinstance(coins, pl.Series) else coins
    return compact(np.sign(units) * _roomy(coins, int(coin.max(initial=1)), 0) * coin)


def _wide_enough(*terms: Ints) -> list[Any]:
    """Four terms that are not negative, in the quickest type that holds the products of their two pairs."""
    if any(each.dtype == object for each in terms):
        return [each.astype(object) for each in terms]
    first, second, third, fourth = (int(each.max(initial=0)) for each in terms)
    if first * second + third * fourth < SAFE_INT64:
        return list(terms)
    return [pl.Series(each).cast(pl.Int128) for each in terms]


def minor_units(names: Sequence[str], scale: int) -> Ints:
    """How many units make the smallest coin of each currency."""
    return compact(np.array([10 ** (scale - minor_digits(name)) for name in names], dtype=object))


def charge(fee: Fee, units: Ints, minor_unit: Ints, scale: int) -> Ints:
    """The fee and its tax on each amount, rounded once, half up, to the currency's minor unit."""
    taxed = 1 + Fraction(fee.tax_pct) / 100
    rate, fixed = Fraction(fee.pct) / 100 * taxed, Fraction(fee.fixed) * 10**scale * taxed
    parts = lcm(rate.denominator, fixed.denominator)
    headroom = int(fixed * parts) + parts * int(minor_unit.max(initial=1))
    exact = _roomy(units, int(rate * parts), headroom) * int(rate * parts) + int(fixed * parts)
    coin = minor_unit.astype(exact.dtype) * parts
    rounded = np.sign(exact) * ((2 * abs(exact) + coin) // (2 * coin)) * minor_unit
    return compact(rounded if fee.on_refunds else np.where(units < 0, 0, rounded))


def _roomy(units: Ints, factor: int, addend: int) -> Ints:
    fits = (int(abs(units).max(initial=0)) + 1) * factor + addend < SAFE_INT64
    return units if fits else units.astype(object)


def compact(units: Ints) -> Ints:
    fits = int(abs(units).max(initial=0)) * len(units) < SAFE_INT64
    return units.astype(np.int64, copy=False) if fits else units.astype(object)
