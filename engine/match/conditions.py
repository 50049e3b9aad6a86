"""A tier's conditions, each tried on many pairs at once. Pair `i` is `a[left[i]]` with `b[right[i]]`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from engine.match.conversion import Conversion, conversion_of, has_rates, rate_slack
from engine.match.items import Items, fee_on
from engine.match.sides import Sides
from engine.match.text import text_holds, text_of
from engine.match.vectors.amounts import share, units_in
from engine.match.vectors.arrays import NONE, Ints, Mask, in_parts, zeros
from engine.match.vectors.days import NO_DAY, days_between
from engine.rules.tier import Tier, Tolerance


@dataclass(frozen=True)
class Comparison:
    """One tier and the items that it may pair.

    A search may be given the least and the most that B can be for each item of A, as its `reach`.
    """

    sides: Sides
    tier: Tier
    a: Items
    b: Items
    reach: tuple[Ints, Ints] | None = None

    def conversion(self, left: Ints, right: Ints) -> Conversion:
        return conversion_of(self.sides, self.tier, self.a, self.b, left, right)

    def fee(self, left: Ints) -> Ints:
        if self.tier.fee is None:
            return zeros(len(left))
        return fee_on(self.sides, self.tier, self.a.amount[left], self.a.row[left])

    def own_difference(self, left: Ints, right: Ints) -> Ints:
        """B less A, less what the fee explains, whatever their currencies."""
        gap = self.b.amount[right] - self.a.amount[left]
        return gap + self.fee(left) if self.tier.fee else gap

    def difference(self, left: Ints, right: Ints) -> Ints:
        """The same, but across currencies A is first converted to B's."""
        gap = self.own_difference(left, right)
        if self.tier.fx is None:
            return gap
        converted = self.conversion(left, right)
        return np.where(converted.applies, self.b.amount[right] - converted.amount + converted.fee, gap)

    def days_apart(self, left: Ints, right: Ints) -> Ints:
        return days_between(self.a.day[left], self.b.day[right])

    def window_days_apart(self, left: Ints, right: Ints) -> Ints:
        """In the days that the tier counts, which may be business days."""
        return days_between(self.a.business_day[left], self.b.business_day[right])


def amount_range(sides: Sides, tier: Tier, amount: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The least and the most that B may be, for these amounts of A. Not for a tolerance of `any`."""
    expected = amount - fee_on(sides, tier, amount, rows) if tier.fee else amount
    tolerance = tier.tolerance
    if not tolerance.value:
        return expected, expected
    if tolerance.type == "pct":
        slack = share(amount, Fraction(tolerance.value) / 100)
    else:
        slack = share(np.ones(1, np.int64), Fraction(units_in(tolerance.value, sides.scale)))
    low, high = expected - slack, expected + slack
    # A tolerance never joins a payment to a refund.
    return np.where(expected > 0, np.maximum(low, 0), low), np.where(expected < 0, np.minimum(high, 0), high)


def converted_range(sides: Sides, tier: Tier, converted: Ints, rows_of_b: Ints) -> tuple[Ints, Ints]:
    """The least and the most that B may be, by the tier's tolerance of the rate or of the amount."""
    low, high = amount_range(sides, tier, converted, rows_of_b)
    expected = amount_range(sides, replace(tier, tolerance=Tolerance()), converted, rows_of_b)[0]
    slack = rate_slack(tier, converted)
    return np.minimum(low, expected - slack), np.maximum(high, expected + slack)


def currency_blind(comparison: Comparison) -> Comparison:
    """The comparison, as if all its items were in one currency."""
    a, b = (replace(items, currency=np.zeros(len(items), np.int64)) for items in (comparison.a, comparison.b))
    return replace(comparison, tier=replace(comparison.tier, fx=None), a=a, b=b)


def currency_holds(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    if comparison.tier.fx or len(comparison.sides.currencies) == 1:
        return np.ones(len(left), bool)
    return np.asarray(comparison.a.currency[left] == comparison.b.currency[right])


def rate_holds(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    if comparison.tier.fx is None:
        return np.ones(len(left), bool)
    return has_rates(comparison.sides, comparison.a, comparison.b, left, right)


def amount_holds(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    if comparison.tier.tolerance.type == "any":
        return np.ones(len(left), bool)
    if comparison.tier.fx:
        return _converted_amount_holds(comparison, left, right)
    low, high = amount_range(
        comparison.sides, comparison.tier, comparison.a.amount[left], comparison.a.row[left]
    )
    amount = comparison.b.amount[right]
    return (low <= amount) & (amount <= high)


def _converted_amount_holds(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    """Stated amounts must be equal. Any others may also be within the tier's tolerance of the amount."""
    converted, amount = comparison.conversion(left, right), comparison.b.amount[right]
    expected = np.where(converted.applies, converted.amount, comparison.a.amount[left])
    low, high = amount_range(comparison.sides, comparison.tier, expected, comparison.b.row[right])
    comparable = ~converted.applies | (converted.basis.by_rate & converted.known)
    return converted.explained | (comparable & (low <= amount) & (amount <= high))


def date_holds(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    if (window := comparison.tier.window) is None:
        return np.ones(len(left), bool)
    apart = comparison.window_days_apart(left, right)
    return np.asarray((apart != NO_DAY) & (window.earliest <= apart) & (apart <= window.latest))


def none_differ(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    holds = np.ones(len(left), bool)
    for pair in comparison.tier.unless_different:
        codes = comparison.sides.stated(pair)
        a, b = comparison.a.shared(codes, left), comparison.b.shared(codes, right)
        holds &= (a == b) | (a == NONE) | (b == NONE)
    return holds


def text_agrees(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    if (text := comparison.tier.text) is None:
        return np.ones(len(left), bool)
    a, b = (
        text_of(comparison.sides, text, comparison.a, left),
        text_of(comparison.sides, text, comparison.b, right),
    )
    return text_holds(text, a, b)


def not_forbidden(comparison: Comparison, left: Ints, right: Ints) -> Mask:
    """A group is kept from a row that any of its own rows is kept from."""
    sides = comparison.sides
    if not sides.forbidden:
        return np.ones(len(left), bool)
    a, b = item_of_row(sides, comparison.a), item_of_row(sides, comparison.b)
    pairs = np.array(sides.forbidden)
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    pairs = pairs[(a[pairs[:, 0]] != NONE) & (b[pairs[:, 1]] != NONE)]
    return ~np.isin(left * sides.size + right, a[pairs[:, 0]] * sides.size + b[pairs[:, 1]])


def item_of_row(sides: Sides, items: Items) -> Ints:
    owner = np.full(sides.size, NONE)
    which, rows = items.rows_of(np.arange(len(items)))
    owner[rows] = which
    return owner


# Everything but the keys, which the search itself ensures. The cheapest come first.
CONDITIONS: dict[str, Callable[[Comparison, Ints, Ints], Mask]] = {
    "currency": currency_holds,
    "rate": rate_holds,
    "amount": amount_holds,
    "date": date_holds,
    "unless_different": none_differ,
    "never_pair": not_forbidden,
    "text": text_agrees,
}


def passing(comparison: Comparison, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    lefts, rights = zip(
        *in_parts(len(left), lambda part: _passing(comparison, left[part], right[part])),
        strict=True,
    )
    return np.concatenate(lefts), np.concatenate(rights)


def _passing(comparison: Comparison, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    for condition in CONDITIONS.values():
        if not (holds := condition(comparison, left, right)).all():
            left, right = left[holds], right[holds]
    return left, right
