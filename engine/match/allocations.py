"""Allocations: how much of which payment goes to which item, worked out for many groups of rows at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from engine.match.vectors.amounts import multiplied
from engine.match.vectors.arrays import (
    EMPTY,
    NONE,
    Ints,
    Mask,
    first_equal,
    marked,
    offsets,
    running_total,
    total,
    with_values,
)


@dataclass(frozen=True)
class Allocations:
    """Line `i` takes `settled[i]` off the row `item[i]`, and `paid[i]` off the row `payment[i]`.

    The two differ by what closes as a difference. A credit note that is set against an invoice has the
    payment NONE. Lines of one `group` were made together, and later lines come later.
    """

    item: Ints
    payment: Ints
    settled: Ints
    paid: Ints
    group: Ints

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, wanted: Mask | Ints) -> "Allocations":
        return Allocations(*(getattr(self, each.name)[wanted] for each in fields(self)))

    @property
    def ends(self) -> tuple["InLine", "InLine"]:
        """What the lines take off items, and what they take off payments."""
        payments = InLine(self.group, self.payment, self.paid)
        return InLine(self.group, self.item, self.settled), payments.where(self.payment != NONE)

    def taken(self, size: int) -> Ints:
        """What comes off each of so many rows."""
        taken = np.zeros(size, np.result_type(self.settled, self.paid))
        for end in self.ends:
            np.add.at(taken, end.row, end.amount)
        return taken


def one_each(item: Ints, payment: Ints, amount: Ints) -> Allocations:
    """Each payment goes to an item of its own."""
    return Allocations(item, payment, amount, amount, np.arange(len(item)))


def in_turn(parts: Sequence[Allocations]) -> Allocations:
    return Allocations(
        *(
            np.concatenate([EMPTY, *(getattr(part, each.name) for part in parts)])
            for each in fields(Allocations)
        )
    )


@dataclass(frozen=True)
class InLine:
    """Rows with amounts. Where order counts, they come group after group, and in a group the oldest first."""

    group: Ints
    row: Ints
    amount: Ints

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, wanted: Mask | Ints) -> "InLine":
        return InLine(self.group[wanted], self.row[wanted], self.amount[wanted])

    def where(self, wanted: Mask) -> "InLine":
        return self if wanted.all() else self[np.flatnonzero(wanted)]

    @property
    def firsts(self) -> Ints:
        """Where each group starts."""
        return np.flatnonzero(np.diff(self.group, prepend=NONE))


@dataclass(frozen=True)
class Groups:
    """In each of `count` groups, any payment may go to any item."""

    items: InLine
    payments: InLine
    count: int

    def sums(self, rows: InLine) -> Ints:
        return total(rows.group, rows.amount, self.count)

    @property
    def direction(self) -> Ints:
        """1 or -1: the sign of each group's payments. An item of the other sign is a credit note."""
        return np.where(self.sums(self.payments) < 0, -1, 1)


def oldest_first(groups: Groups) -> Allocations:
    """Payments go to items until either runs out. Credit notes join the first payment, if more is owed."""
    direction = groups.direction
    items, payments = (
        replace(rows, amount=rows.amount * direction[rows.group]) for rows in (groups.items, groups.payments)
    )
    payments = payments.where(payments.amount > 0)
    firsts = payments.firsts
    first = np.full(groups.count, NONE)
    first[payments.group[firsts]] = payments.row[firsts]
    credits = items[(items.amount < 0) & ((groups.sums(items) > 0) & (first != NONE))[items.group]]
    payments.amount[firsts] -= groups.sums(credits)[payments.group[firsts]]
    applied = _overlaps(Groups(items.where(items.amount > 0), payments, groups.count))
    joining = Allocations(credits.row, first[credits.group], credits.amount, credits.amount, credits.group)
    lines = in_turn([applied, joining])
    amount = lines.settled * direction[lines.group]
    return replace(lines, settled=amount, paid=amount)


def _overlaps(groups: Groups) -> Allocations:
    """Items and payments, all positive, are each laid end to end. Every end on either side closes a line."""
    items, payments = groups.items, groups.payments
    covered = np.minimum(groups.sums(items), groups.sums(payments))

    def ends(rows: InLine) -> Ints:
        within = np.cumsum(rows.amount) - offsets(groups.sums(rows))[rows.group]
        return np.asarray(offsets(covered)[rows.group] + np.minimum(within, covered[rows.group]))

    item_ends, payment_ends = ends(items), ends(payments)
    cuts = np.sort(np.concatenate([item_ends, payment_ends]), kind="stable")
    amount = np.diff(cuts, prepend=0)
    cuts, amount = cuts[amount != 0], amount[amount != 0]
    item, payment = item_ends.searchsorted(cuts), payment_ends.searchsorted(cuts)
    return Allocations(items.row[item], payments.row[payment], amount, amount, items.group[item])


def in_full(groups: Groups) -> Allocations:
    """Every row is used up, and what a group's sides differ by goes on its last lines. Each has an item."""
    items, payments = groups.items, groups.payments
    if len(payments) == len(payments.firsts) == groups.count and np.array_equal(
        groups.sums(items), payments.amount
    ):
        return Allocations(items.row, payments.row[items.group], items.amount, items.amount, items.group)
    by_place = (replace(rows, row=np.arange(len(rows))) for rows in (items, payments))
    lines = oldest_first(Groups(next(by_place), next(by_place), groups.count))
    unpaid = items.amount - total(lines.item, lines.settled, len(items))
    unused = payments.amount - total(lines.payment, lines.paid, len(payments))
    short, over = np.flatnonzero(unpaid), np.flatnonzero(unused)
    in_short, in_over = items.group[short], payments.group[over]
    rests = (
        Allocations(short, _last(payments, groups)[in_short], unpaid[short], 0 * unpaid[short], in_short),
        Allocations(_last(items, groups)[in_over], over, 0 * unused[over], unused[over], in_over),
    )
    lines = _merged(in_turn([lines, *rests]))
    return replace(lines, item=items.row[lines.item], payment=np.append(payments.row, NONE)[lines.payment])


def in_full_across(groups: Groups, currency: Ints, coins: Ints) -> Allocations:
    """`in_full`, where a group's payments may be in another `currency` than its items, which is by row.

    They then count at the rate that the two sums imply. `coins` has the smallest of each currency.
    """
    items, payments = groups.items, groups.payments
    owed_in = with_values(np.full(groups.count, NONE), items.group, currency[items.row])
    foreign = marked(payments.group[currency[payments.row] != owed_in[payments.group]], groups.count)
    paid, owed = groups.sums(payments), np.where(foreign, groups.sums(items), groups.sums(payments))
    restated = _shares(payments.group, payments.amount, paid, owed, coins[owed_in])
    restated = np.where(foreign[payments.group] & (restated != 0), restated, payments.amount)
    lines = in_full(replace(groups, payments=InLine(payments.group, np.arange(len(payments)), restated)))
    paying = np.flatnonzero(lines.payment != NONE)
    own = _shares(
        lines.payment[paying], lines.paid[paying], restated, payments.amount, coins[currency[payments.row]]
    )
    rows = np.append(payments.row, NONE)[lines.payment]
    return replace(lines, payment=rows, paid=with_values(lines.paid, paying, own))


def in_own_amounts(lines: Allocations, restated: Ints, own: Ints, coin: Ints) -> Allocations:
    """Lines that were made of rows' `restated` amounts, as the same shares of their `own`."""
    settled, paid = (
        _shares(rows, parts, restated, own, coin)
        for rows, parts in ((lines.item, lines.settled), (lines.payment, lines.paid))
    )
    return replace(lines, settled=settled, paid=paid)


def _shares(owner: Ints, parts: Ints, whole: Ints, other: Ints, coin: Ints) -> Ints:
    """Parts of each owner's `whole`, as parts of its `other`. Running totals are rounded, so none is lost."""
    whole, other, coin = whole[owner], other[owner], coin[owner]

    def reached(so_far: Ints) -> Ints:
        share = multiplied(so_far, abs(other), np.maximum(abs(whole), 1), coin)
        return np.where(whole == other, so_far, np.where(so_far == whole, other, share))

    so_far = running_total(owner, parts)
    return reached(so_far) - reached(so_far - parts)


def _last(rows: InLine, groups: Groups) -> Ints:
    last = np.full(groups.count, NONE)
    np.maximum.at(last, rows.group, np.arange(len(rows)))
    return last


def _merged(lines: Allocations) -> Allocations:
    """One line for each pair of rows."""
    first = first_equal(lines.item, lines.payment)
    settled, paid = (total(first, part, len(lines)) for part in (lines.settled, lines.paid))
    return replace(lines, settled=settled, paid=paid)[first == np.arange(len(lines))]
