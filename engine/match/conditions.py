"""A tier's conditions, each tried on many pairs at once. Pair `i` is `a[left[i]]` with `b[right[i]]`."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from engine.match.amounts import share, units_in
from engine.match.arrays import NONE, Ints, Mask, in_halves
from engine.match.board import Board
from engine.match.days import NO_DAY, days_between
from engine.match.items import Items, fee_on
from engine.match.text import text_holds, text_of
from engine.rules.tier import Tier


@dataclass(frozen=True)
class Contest:
    """One tier and the items that it may pair."""

    board: Board
    tier: Tier
    a: Items
    b: Items

    def fee(self, left: Ints) -> Ints:
        if self.tier.fee is None:
            return np.zeros(len(left), np.int64)
        return fee_on(self.board, self.tier, self.a.amount[left], self.a.row[left])

    def difference(self, left: Ints, right: Ints) -> Ints:
        """B less A, less what the fee explains."""
        gap = self.b.amount[right] - self.a.amount[left]
        return gap + self.fee(left) if self.tier.fee else gap

    def days_apart(self, left: Ints, right: Ints) -> Ints:
        return days_between(self.a.day[left], self.b.day[right])

    def window_days_apart(self, left: Ints, right: Ints) -> Ints:
        """In the days that the tier counts, which may be business days."""
        return days_between(self.a.business_day[left], self.b.business_day[right])


def amount_range(board: Board, tier: Tier, amount: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The least and the most that B may be, for these amounts of A. Not for a tolerance of `any`."""
    expected = amount - fee_on(board, tier, amount, rows) if tier.fee else amount
    tolerance = tier.tolerance
    if not tolerance.value:
        return expected, expected
    if tolerance.type == "pct":
        slack = share(amount, Fraction(tolerance.value) / 100)
    else:
        slack = share(np.ones(1, np.int64), Fraction(units_in(tolerance.value, board.scale)))
    low, high = expected - slack, expected + slack
    # A tolerance never joins a payment to a refund.
    return np.where(expected > 0, np.maximum(low, 0), low), np.where(expected < 0, np.minimum(high, 0), high)


def currency_holds(contest: Contest, left: Ints, right: Ints) -> Mask:
    if len(contest.board.currencies) == 1:
        return np.ones(len(left), bool)
    return np.asarray(contest.a.currency[left] == contest.b.currency[right])


def amount_holds(contest: Contest, left: Ints, right: Ints) -> Mask:
    if contest.tier.tolerance.type == "any":
        return np.ones(len(left), bool)
    low, high = amount_range(contest.board, contest.tier, contest.a.amount[left], contest.a.row[left])
    amount = contest.b.amount[right]
    return (low <= amount) & (amount <= high)


def date_holds(contest: Contest, left: Ints, right: Ints) -> Mask:
    if (window := contest.tier.window) is None:
        return np.ones(len(left), bool)
    apart = contest.window_days_apart(left, right)
    return np.asarray((apart != NO_DAY) & (window.earliest <= apart) & (apart <= window.latest))


def none_differ(contest: Contest, left: Ints, right: Ints) -> Mask:
    holds = np.ones(len(left), bool)
    for pair in contest.tier.unless_different:
        codes = contest.board.key((pair,))
        a, b = contest.a.shared(codes, left), contest.b.shared(codes, right)
        holds &= (a == b) | (a == NONE) | (b == NONE)
    return holds


def text_agrees(contest: Contest, left: Ints, right: Ints) -> Mask:
    if (text := contest.tier.text) is None:
        return np.ones(len(left), bool)
    a, b = text_of(contest.board, text, contest.a, left), text_of(contest.board, text, contest.b, right)
    return text_holds(text, a, b)


def not_forbidden(contest: Contest, left: Ints, right: Ints) -> Mask:
    """A group is kept from a row that any of its own rows is kept from."""
    board = contest.board
    if not board.forbidden:
        return np.ones(len(left), bool)
    a, b = item_of_row(board, contest.a), item_of_row(board, contest.b)
    pairs = np.array(board.forbidden)
    pairs = np.concatenate([pairs, pairs[:, ::-1]])
    pairs = pairs[(a[pairs[:, 0]] != NONE) & (b[pairs[:, 1]] != NONE)]
    return ~np.isin(left * board.size + right, a[pairs[:, 0]] * board.size + b[pairs[:, 1]])


def item_of_row(board: Board, items: Items) -> Ints:
    owner = np.full(board.size, NONE)
    which, rows = items.rows_of(np.arange(len(items)))
    owner[rows] = which
    return owner


# Everything but the keys, which the search itself ensures. The cheapest come first.
CONDITIONS: dict[str, Callable[[Contest, Ints, Ints], Mask]] = {
    "currency": currency_holds,
    "amount": amount_holds,
    "date": date_holds,
    "unless_different": none_differ,
    "never_pair": not_forbidden,
    "text": text_agrees,
}


def passing(contest: Contest, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    lefts, rights = zip(
        *in_halves(len(left), lambda part: _passing(contest, left[part], right[part])), strict=True
    )
    return np.concatenate(lefts), np.concatenate(rights)


def _passing(contest: Contest, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    for condition in CONDITIONS.values():
        if not (holds := condition(contest, left, right)).all():
            left, right = left[holds], right[holds]
    return left, right
