"""Pairs of items in two currencies, valued in side B's.

A rate is an exact fraction. An amount is multiplied by it, and rounded once, half away from zero.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from fractions import Fraction

import numpy as np

from engine.match.items import Items, fee_on
from engine.match.sides import Sides
from engine.match.vectors.amounts import compact, multiplied, share
from engine.match.vectors.arrays import NONE, Ints, Mask, marked, renumber, total
from engine.rules.rates import MAX_AGE_DAYS
from engine.rules.tier import Tier

EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Ratios:
    """Rate `i` is `above[i] / below[i]`, and zero where there is none."""

    above: Ints
    below: Ints

    @property
    def known(self) -> Mask:
        return np.asarray(self.above != 0)

    def __getitem__(self, places: Ints | Mask) -> "Ratios":
        return Ratios(self.above[places], self.below[places])


def ratios_of(rates: list[Fraction]) -> Ratios:
    ends = ([rate.numerator for rate in rates], [rate.denominator for rate in rates])
    return Ratios(*(compact(np.array(each, dtype=object)) for each in ends))


def rates_on(sides: Sides, base: Ints, quote: Ints, day: Ints) -> Ratios:
    """The table is asked once for each pair of currencies and day that occurs."""
    rates, names = sides.rates, sides.currencies
    if rates.span is None or not len(day):
        return Ratios(np.zeros(len(day), np.int64), np.ones(len(day), np.int64))
    # All currencies that the table lacks count as one, and so do all days before it, and all after it.
    quoted = np.array([name in rates.quoted_against for name in names])
    number = np.cumsum(quoted) * quoted
    first, last = ((end - EPOCH).days for end in rates.span)
    day = day.clip(first - 1, min(last + MAX_AGE_DAYS + 1, (date.max - EPOCH).days))
    pair = renumber((number * (number.max() + 1))[base] + number[quote])[0]
    dated, days = renumber(day - (first - 1))
    asked, count = renumber(pair * days + dated)
    one = np.empty(count, np.int64)
    one[asked] = np.arange(len(day))
    found = [
        rates.rate(names[base[i]], names[quote[i]], EPOCH + timedelta(int(day[i])))
        if quoted[base[i]] and quoted[quote[i]]
        else None
        for i in one
    ]
    return ratios_of([rate or Fraction(0) for rate in found])[asked]


def extreme_rates(sides: Sides, base: int, quote: int, days: Ints) -> list[Fraction]:
    """The lowest and the highest of those days, if any has one."""
    rates = rates_on(sides, np.full(len(days), base), np.full(len(days), quote), days)
    known = sorted(Fraction(int(n), int(d)) for n, d in zip(rates.above, rates.below, strict=True) if n)
    return known[:1] + known[-1:]


def at_rates(sides: Sides, amount: Ints, rates: Ratios, currency: Ints) -> Ints:
    return multiplied(amount, rates.above, rates.below, sides.converted_unit[currency])


@dataclass(frozen=True)
class Basis:
    """What pairs are compared in. Where both state an amount in one `currency`, those are `a` and `b`.

    Elsewhere the currency is NONE and they are the items' own amounts, which need a rate if `by_rate`.
    """

    currency: Ints
    a: Ints
    b: Ints
    by_rate: Mask

    @property
    def stated(self) -> Mask:
        return np.asarray(self.currency != NONE)


def basis_of(a: Items, b: Items, left: Ints, right: Ints) -> Basis:
    """An original amount counts if it is in the other's currency, or in that of the other's original."""
    own_a, own_b, amount_a, amount_b = a.currency[left], b.currency[right], a.amount[left], b.amount[right]
    if a.original is None and b.original is None:
        return Basis(np.full(len(left), NONE), amount_a, amount_b, own_a != own_b)
    (original_a, in_a), (original_b, in_b) = a.originals(left), b.originals(right)
    currency = np.select([in_b == own_a, in_a == own_b, in_a == in_b], [own_a, own_b, in_a], NONE)
    stated = currency != NONE
    return Basis(
        currency,
        np.where(stated & (currency != own_a), original_a, amount_a),
        np.where(stated & (currency != own_b), original_b, amount_b),
        ~stated & (own_a != own_b),
    )


@dataclass(frozen=True)
class Conversion:
    """Each pair's A as it is worth in B's currency on B's date, where that is `known`.

    That is at the table's rate or, for stated amounts, at the rate which B's own two amounts imply.
    `explained` pairs differ by nothing but the rate, as far as the tier's `fx` allows.
    """

    basis: Basis
    amount: Ints
    known: Mask
    fee: Ints
    explained: Mask

    @property
    def applies(self) -> Mask:
        return self.basis.stated | self.basis.by_rate


def conversion_of(sides: Sides, tier: Tier, a: Items, b: Items, left: Ints, right: Ints) -> Conversion:
    basis, paid, currency = basis_of(a, b, left, right), b.amount[right], b.currency[right]
    rates, stated = rates_on(sides, a.currency[left], currency, b.day[right]), basis.stated
    known = stated | rates.known
    if stated.any():
        implied = np.where(basis.b == paid, 1, abs(paid)), np.where(basis.b == paid, 1, abs(basis.b))
        rates = Ratios(
            np.where(stated, implied[0], rates.above),
            np.where(stated, np.maximum(implied[1], 1), rates.below),
        )
    agrees = stated & (basis.a == basis.b)
    amount = np.where(agrees, paid, at_rates(sides, basis.a, rates, currency))
    fee = fee_on(sides, tier, amount, b.row[right]) * (basis.by_rate & known)
    near = abs(paid - amount + fee) <= rate_slack(tier, amount)
    return Conversion(basis, amount, known, fee, agrees | (basis.by_rate & known & near))


def rate_slack(tier: Tier, converted: Ints) -> Ints:
    return share(converted, Fraction(tier.fx.tolerance_pct if tier.fx else 0) / 100)


def booking_rates(sides: Sides, rows: Ints, currency: Ints) -> Ratios:
    """The rates at which rows arose: what the value that a file gives implies, or else their dates'."""
    rates, same = (
        rates_on(sides, sides.currency[rows], currency, sides.day[rows]),
        sides.currency[rows] == currency,
    )
    above, below = np.where(same, 1, rates.above), np.where(same, 1, rates.below)
    for stated in sides.stated_values.values():
        given = stated.currency[rows] == currency
        above, below = np.where(given, stated.value[rows], above), np.where(given, stated.whole[rows], below)
    return Ratios(above, below)


def booked_values(sides: Sides, a: Items, left: Ints, currency: Ints) -> tuple[Ints, Mask]:
    """What these items of A were worth in those currencies when they arose, and whether that is known."""
    which, rows = a.rows_of(left)
    rates = booking_rates(sides, rows, currency[which])
    value = at_rates(sides, sides.amount[rows], rates, currency[which])
    return total(which, value, len(left)), ~marked(which[~rates.known], len(left))


def has_rates(sides: Sides, a: Items, b: Items, left: Ints, right: Ints) -> Mask:
    """A pair that needs a rate needs two: B's date's to compare by, and A's for the exchange difference."""
    currency = b.currency[right]
    which, rows = a.rows_of(left)
    unbooked = marked(which[~booking_rates(sides, rows, currency[which]).known], len(left))
    rated = rates_on(sides, a.currency[left], currency, b.day[right]).known & ~unbooked
    return rated | ~basis_of(a, b, left, right).by_rate
