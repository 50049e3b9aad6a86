"""Payments that fit items: one item, all that is owed, or the only set that adds up.

Each function takes one turn's pools, and gives the payments that fit, each with the items that it closes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import comb

import numpy as np

from engine.match.allocations import Allocations, Groups, InLine, one_each
from engine.match.modes.sums import STEPS_AT_ONCE, Sets, joined, sets_within
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask

MAX_STEPS_PER_POOL = 5_000  # Among more sets than this leads to, one would often add up by chance.

Near = Callable[[Ints, Ints], Mask]  # Whether each amount owed is within the tolerance of the amount paid.
ByAge = Callable[[Ints, Ints], Ints]  # The positions of some rows, by their codes and then by their age.


def _in_line(_rows: Ints, codes: Ints) -> Ints:
    return arrays.in_order_of(codes)


def one_item(pools: Groups, named: bool, by_age: ByAge = _in_line) -> Allocations:
    """A payment leaves out no credit note that it has `named`, or with which it pays all that is owed.

    Given `by_age`, the pools' rows may be in any order.
    """
    items, payments, with_credits = pools.items, pools.payments, _credits(pools) != 0
    if with_credits.any() and not named:
        settles_all = pools.sums(items)[payments.group] == payments.amount
        with_credits &= arrays.marked(payments.group[settles_all], pools.count)
    payments = payments.where(~with_credits[payments.group])
    item, payment = _equal_amounts(items, payments, by_age)
    return one_each(items.row[item], payments.row[payment], items.amount[item])


def nearest_item(pools: Groups, near: Near) -> Groups:
    """The item whose amount is closest, if that is within the tolerance."""
    items, payments = pools.items, pools.payments
    amounts, level = np.unique(np.concatenate([items.amount, payments.amount]), return_inverse=True)
    place = np.concatenate([items.group, payments.group]) * len(amounts) + level
    order = np.argsort(place[: len(items)])
    after = place[order].searchsorted(place[len(items) :])
    below, above = (items[order[at.clip(0, len(items) - 1)]] for at in (after - 1, after))
    low, high = (
        (each.group == payments.group) & near(each.amount, payments.amount) for each in (below, above)
    )
    is_above = high & (~low | (abs(above.amount - payments.amount) <= abs(below.amount - payments.amount)))
    sought = np.where(is_above, above.amount, below.amount)
    seeking = np.flatnonzero(low | high)
    item, payment = _equal_amounts(items, replace(payments, amount=sought)[seeking], _in_line)
    each = np.arange(len(item))
    return Groups(
        replace(items[item], group=each), replace(payments[seeking[payment]], group=each), len(each)
    )


def _equal_amounts(items: InLine, payments: InLine, by_age: ByAge) -> tuple[Ints, Ints]:
    """The places of the pairs. The oldest payment of an amount takes the oldest item of it, and so on."""
    code = arrays.first_equal(
        np.append(items.group, payments.group), np.append(items.amount, payments.amount)
    )
    of_items, of_payments = code[: len(items)], code[len(items) :]
    payer, is_contested = np.full(len(code), NONE), np.bincount(code) > 2
    payer[of_payments] = np.arange(len(payments))

    def rivals(rows: Ints, codes: Ints) -> Ints:
        own = np.flatnonzero(is_contested[codes])
        return own[by_age(rows[own], codes[own])]

    owed, waiting = rivals(items.row, of_items), rivals(payments.row, of_payments)
    offered, wanted = of_items[owed], of_payments[waiting]
    nth = offered.searchsorted(wanted) + np.arange(len(wanted)) - wanted.searchsorted(wanted)
    served = nth < offered.searchsorted(wanted, "right")
    payer[owed] = NONE
    payer[owed[nth[served]]] = waiting[served]
    item = np.flatnonzero(payer[: len(items)] != NONE)
    return item, payer[item]


def all_items(pools: Groups, near: Near) -> Groups:
    """The first payment of a pool that is for all of its items together."""
    owed = pools.sums(pools.items)[pools.payments.group]
    payments = pools.payments[(owed != 0) & near(owed, pools.payments.amount)]
    payments = payments[payments.firsts]
    group = np.full(pools.count, NONE)
    group[payments.group] = np.arange(len(payments))
    items = replace(pools.items, group=group[pools.items.group])
    return Groups(
        items[items.group != NONE], replace(payments, group=np.arange(len(payments))), len(payments)
    )


def only_set(pools: Groups, named: bool, max_rows: int) -> Groups:
    """Credit notes may be in a set, and must be if they are `named`. Of two claims, the older stands."""
    items, payments = pools.items, pools.payments
    sets = joined(list(_sets(pools, max_rows)))
    if named:
        credit = items.amount * (items.amount * pools.direction[items.group] < 0)
        within = arrays.total(sets.which, credit[sets.entry], len(sets.target))
        sets = sets.where(within == _credits(pools)[payments.group[sets.target]])
    sets = sets.where(arrays.unrepeated(sets.target, len(payments)))
    claimant = sets.target[sets.which]
    beaten = arrays.least(sets.entry, claimant, len(items))[sets.entry] < claimant
    sets = sets.where(~arrays.marked(sets.which[beaten], len(sets.target)))
    order, each = np.lexsort((sets.entry, sets.which)), np.arange(len(sets.target))
    members = replace(items[sets.entry[order]], group=sets.which[order])
    return Groups(members, replace(payments[sets.target], group=each), len(each))


def _sets(pools: Groups, max_rows: int) -> Iterator[Sets]:
    """A set's `target` is a place among the payments, and an `entry` a place among the items."""
    items, payments = pools.items, pools.payments
    size, paying = (np.bincount(rows.group, minlength=pools.count) for rows in (items, payments))
    longest, start = _longest_sets(size, paying, max_rows)[payments.group], arrays.offsets(size)
    reach = abs(payments.amount) + abs(_credits(pools))[payments.group]
    for rows in range(2, max_rows + 1):
        seeking = np.flatnonzero(longest == rows)
        for part in arrays.batches(size[payments.group[seeking]], STEPS_AT_ONCE) if len(seeking) else ():
            own = seeking[part]
            pool, amount = payments.group[own], payments.amount[own]
            target, entry = arrays.spread(start[pool], size[pool])
            small = items.amount[entry] * np.where(amount < 0, -1, 1)[target] <= reach[own][target]
            target, entry, gave_up = target[small], entry[small], np.zeros(len(own), bool)
            for sets in sets_within(target, items.amount[entry], amount, amount, rows, gave_up):
                sets = sets.where(~gave_up[sets.target])
                yield replace(sets, target=own[sets.target], entry=entry[sets.entry])


def _longest_sets(items: Ints, payments: Ints, max_rows: int) -> Ints:
    """For pools of so many items and payments, the most rows in a set that they can afford to look for."""
    sizes, which = np.flatnonzero(np.bincount(items)), arrays.renumber(items)[0]
    longest = np.ones(len(items), np.int64)
    for rows in range(2, max_rows + 1):
        steps = [min(sum(comb(n, k) for k in range(rows)), MAX_STEPS_PER_POOL + 1) for n in sizes.tolist()]
        longest += (items >= rows) & (np.array(steps)[which] * payments <= MAX_STEPS_PER_POOL)
    return longest


def _credits(pools: Groups) -> Ints:
    items = pools.items
    return pools.sums(items.where(items.amount * pools.direction[items.group] < 0))
