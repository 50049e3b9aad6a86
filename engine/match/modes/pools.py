"""Who may pay what in an `allocate` tier. Payments that have the same candidates form a pool with them.

So a party's 100,000 invoices and its payments are one pool, and no pair of them is ever listed. Pools that
share an item take turns, in the order of their first payments. Those of one turn are worked at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from engine.match.allocations import Groups, InLine
from engine.match.candidates import Candidates, find_candidates
from engine.match.conditions import Comparison
from engine.match.items import Items, make_items
from engine.match.modes.ages import by_age
from engine.match.sides import Sides
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.outcome import SideName
from engine.rules.tier import Tier, Tolerance

MAX_TURNS = 4_000


def links_of(sides: Sides, tier: Tier, open_rows: Mask) -> Candidates:
    """The tier's candidates, whatever their amounts."""
    owing = open_rows & (sides.amount != 0)

    def priceless(side: SideName) -> Items:
        items = make_items(sides, tier, side, owing)
        nothing = np.zeros(len(items), np.int64)
        items = replace(items, amount=nothing, currency=sides.currency[items.row], original=None)
        return items if tier.window else replace(items, day=nothing, business_day=nothing)

    sides.block(tier)  # Both sides need it.
    a, b = arrays.at_once(sides.size, lambda: priceless("a"), lambda: priceless("b"))
    return find_candidates(Comparison(sides, replace(tier, tolerance=Tolerance("any")), a, b))


@dataclass(frozen=True)
class _Kinds:
    """One side's rows that have a link. Twins are of one `kind`, and link `j` is to the kind `linked[j]`."""

    row: Ints
    kind: Ints
    linked: Ints
    count: int


@dataclass(frozen=True)
class Pools:
    """`payment[i]` is in `pool[i]`. Pool `link_pool[j]` may pay the items of the kind `items.linked[j]`.

    Pools are numbered turn by turn. `turns` has the first pool of each turn, and one more.
    """

    payment: Ints
    pool: Ints
    link_pool: Ints
    items: _Kinds
    turns: Ints

    @property
    def unreached(self) -> Ints:
        """The payments that are beyond the last turn."""
        return self.payment[self.pool >= int(self.turns[-1])]

    def first_turn(self, left: Ints) -> Groups:
        """Its rows are in no order, so that the many which fit exactly need never be sorted."""
        count, pool_of = int(self.turns[1]), np.full(self.items.count, NONE)
        pool_of[self.items.linked[self.link_pool < count]] = self.link_pool[self.link_pool < count]
        items = InLine(pool_of[self.items.kind], self.items.row, left[self.items.row])
        payments = InLine(self.pool, self.payment, left[self.payment])
        return Groups(items.where(items.group != NONE), payments.where(payments.group < count), count)


def pools_of(links: Candidates) -> Pools:
    sides, tier, a, b = links.comparison.sides, links.comparison.tier, links.comparison.a, links.comparison.b
    in_a, in_b = arrays.at_once(
        len(a), lambda: _kinds(a, links.twin_a, links.left), lambda: _kinds(b, links.twin_b, links.right)
    )
    items, payments = (in_a, in_b) if tier.items == "a" else (in_b, in_a)
    pool, link_pool, item = _pooled(items, payments, sides.amount[payments.row] < 0)
    turn = _turns(sides, sides.block(tier), payments.row, pool, link_pool, item)
    number = np.empty(len(turn), np.int64)
    number[np.argsort(turn, kind="stable")] = np.arange(len(turn))
    turns = np.append(0, np.cumsum(np.bincount(turn, minlength=1)[:MAX_TURNS]))
    return Pools(payments.row, number[pool], number[link_pool], replace(items, linked=item), turns)


def _kinds(items: Items, twin: Ints, ends: Ints) -> _Kinds:
    has_link = arrays.marked(ends, len(twin))
    kind, own = np.cumsum(has_link) - 1, np.flatnonzero(has_link[twin])
    return _Kinds(items.row[own], kind[twin[own]], kind[ends], int(has_link.sum()))


def _pooled(items: _Kinds, payments: _Kinds, is_refund: Mask) -> tuple[Ints, Ints, Ints]:
    """Each payment's pool, and the links as (pool, kind of item). Refunds have pools of their own.

    Payments that name the same one item, in whatever words, are one pool.
    """
    item, payment, names = items.linked, payments.linked, items.count + payments.count
    known_by = np.where(arrays.unrepeated(payment, payments.count), item, items.count + payment)
    name, speaker = np.empty(payments.count, np.int64), np.empty(names, np.int64)
    name[payment], speaker[known_by] = known_by, payment
    codes = name[payments.kind] + names * is_refund
    used = arrays.marked(codes, 2 * names)
    pool_of, once = np.cumsum(used) - 1, speaker[known_by] == payment
    linking, item = np.append(known_by[once], names + known_by[once]), np.tile(item[once], 2)
    return pool_of[codes], pool_of[linking[used[linking]]], item[used[linking]]


def _turns(sides: Sides, block: Ints, payments: Ints, pool: Ints, link_pool: Ints, item: Ints) -> Ints:
    """A pool's turn comes after that of every pool with an older first payment that shares an item."""
    turn, number = np.zeros(int(pool.max(initial=NONE)) + 1, np.int64), 0
    shared = ~arrays.unrepeated(item, int(item.max(initial=0)) + 1)
    link_pool, item = link_pool[shared], item[shared]
    rivals = np.flatnonzero(arrays.marked(link_pool, len(turn))[pool])
    rivals = rivals[by_age(sides, payments[rivals], block[payments[rivals]])]
    first = arrays.least(pool[rivals], np.arange(len(rivals)), len(turn))
    order = np.argsort(item * len(rivals) + first[link_pool])
    link_pool, follows = link_pool[order], np.diff(item[order]) == 0
    before, after = link_pool[:-1][follows], link_pool[1:][follows]
    while len(after) and number < MAX_TURNS:
        turn[after] = number = number + 1
        waiting = turn[before] == number
        before, after = before[waiting], after[waiting]
    return turn


class Turns:
    """The pools, with their rows that still have an amount `left` put in order of age."""

    def __init__(self, sides: Sides, tier: Tier, pools: Pools, left: Ints) -> None:
        owed, paying = (np.flatnonzero(left[rows]) for rows in (pools.items.row, pools.payment))
        items, payments = pools.items.row[owed], pools.payment[paying]
        of_items, of_payments = arrays.at_once(
            len(owed),
            lambda: by_age(sides, items, sides.block(tier)[items]),
            lambda: by_age(sides, payments, pools.pool[paying]),
        )
        self._item, kind = items[of_items], pools.items.kind[owed][of_items]
        self._payment, self._pool = payments[of_payments], pools.pool[paying][of_payments]
        self._by_kind, twins = arrays.in_order_of(kind), np.bincount(kind, minlength=pools.items.count)
        links = arrays.in_order_of(pools.link_pool)
        self._link_pool, linked = pools.link_pool[links], pools.items.linked[links]
        self._start, self._count = arrays.offsets(twins)[linked], twins[linked]
        self._turns = pools.turns

    def each(self, left: Ints, first_turn: int = 0) -> Iterator[Groups]:
        """Each turn's pools, with the rows that still have an amount `left` when it comes."""
        turns = self._turns[first_turn:]
        bounds = np.stack([turns, self._pool.searchsorted(turns), self._link_pool.searchsorted(turns)])
        for (first, payments, links), (beyond, last_payment, last_link) in pairwise(bounds.T.tolist()):
            rows = self._payment[payments:last_payment]
            paying = InLine(self._pool[payments:last_payment] - first, rows, left[rows])
            paying = paying.where(paying.amount != 0)
            live = arrays.marked(paying.group, beyond - first)[self._link_pool[links:last_link] - first]
            if len(items := self._items(links + np.flatnonzero(live), left)):
                yield Groups(replace(items, group=items.group - first), paying, beyond - first)

    def _items(self, links: Ints, left: Ints) -> InLine:
        which, position = arrays.spread(self._start[links], self._count[links])
        pool, age = self._link_pool[links][which], self._by_kind[position]
        # Each kind is in order already, and this sort only merges such runs.
        rows = self._item[age[np.argsort(pool * len(self._item) + age, kind="stable")]]
        items = InLine(pool, rows, left[rows])
        return items.where(items.amount != 0)
