"""Step one of a tier: its items, which are rows, or groups of rows that act as one."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.match.sides import Sides
from engine.match.vectors import arrays
from engine.match.vectors.amounts import charge
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.outcome import SideName
from engine.rules.tier import Tier


@dataclass(frozen=True)
class Items:
    """Item `i` stands for `count[i]` rows from `members[start[i]]` on, and `row[i]` is the first of them.

    `amount` and `currency` are zero throughout where the other side has none to compare them with.
    """

    side: SideName
    row: Ints
    amount: Ints
    currency: Ints
    day: Ints
    business_day: Ints  # the same as `day`, unless the tier counts business days
    members: Ints | None = None  # None where each item is one row
    start: Ints | None = None
    count: Ints | None = None
    original: Ints | None = None  # None where no row states an amount in another currency
    original_currency: Ints | None = None
    text: pl.Series | None = None  # what the tier's `text` compares, where a search has read it for all

    def __len__(self) -> int:
        return len(self.row)

    def rows_of(self, items: Ints) -> tuple[Ints, Ints]:
        """The rows of these items, as (place in `items`, row)."""
        if self.members is None or self.start is None or self.count is None:
            return np.arange(len(items)), self.row[items]
        which, position = arrays.spread(self.start[items], self.count[items])
        return which, self.members[position]

    def originals(self, items: Ints) -> tuple[Ints, Ints]:
        """What these items state in another currency, and which, or NONE."""
        if self.original is None or self.original_currency is None:
            return np.zeros(len(items), np.int64), np.full(len(items), NONE)
        return self.original[items], self.original_currency[items]

    def shared(self, codes: Ints, items: Ints) -> Ints:
        """The code that an item's filled rows agree on. One whose rows disagree equals no other item."""
        if self.members is None:
            return codes[self.row[items]]
        which, rows = self.rows_of(items)
        filled = codes[rows] != NONE
        high = arrays.greatest(which, codes[rows], len(items))
        low = arrays.least(which[filled], codes[rows][filled], len(items))
        return np.where(low < high, len(codes) + self.row[items], high)


def make_items(sides: Sides, tier: Tier, side: SideName, open_rows: Mask) -> Items:
    """The side's open rows that have the tier's keys."""
    span = sides.span(side)
    rows = np.flatnonzero(open_rows[span] & (sides.block(tier)[span] != NONE))
    rows += span.start
    return (
        _groups(sides, tier, side, rows) if side in tier.grouped_sides else row_items(sides, tier, side, rows)
    )


def row_items(sides: Sides, tier: Tier, side: SideName, rows: Ints) -> Items:
    taken = arrays.as_slice(rows)

    def compared(values: Ints, is_compared: bool) -> Ints:
        return values[taken] if is_compared else arrays.zeros(len(rows))

    has_amounts, has_currencies = (
        all(map(fields.of, tier.sides)) for fields in (sides.amount_fields, sides.currency_fields)
    )
    day = sides.day[taken]
    return Items(
        side=side,
        row=rows,
        amount=compared(sides.amount, has_amounts),
        currency=compared(sides.currency, has_currencies and len(sides.currencies) > 1),
        day=day,
        business_day=sides.business_day[rows] if tier.business_days else day,
        original=sides.original[0][rows] if sides.original else None,
        original_currency=sides.original[1][rows] if sides.original else None,
    )


def group_codes(sides: Sides, tier: Tier, side: SideName, rows: Ints) -> Ints:
    """A row with a blank `group_by` value is a group by itself, since a blank equals nothing."""
    by = sides.key(tuple(pair.only(side) for pair in tier.group_by))[rows]
    return arrays.first_equal(
        sides.block(tier)[rows], sides.currency[rows], np.where(by == NONE, -1 - rows, by)
    )


def _groups(sides: Sides, tier: Tier, side: SideName, rows: Ints) -> Items:
    return grouped_items(sides, tier, side, rows, arrays.renumber(group_codes(sides, tier, side, rows))[0])


def grouped_items(sides: Sides, tier: Tier, side: SideName, rows: Ints, group: Ints) -> Items:
    """Row `rows[i]` is in item `group[i]`. A group has an original amount if all its rows state one."""
    singles, order, count = (
        row_items(sides, tier, side, rows),
        np.argsort(group, kind="stable"),
        np.bincount(group),
    )
    start, size = arrays.offsets(count), len(count)
    if singles.original is not None and singles.original_currency is not None:
        low, high = (end(group, singles.original_currency, size) for end in (arrays.least, arrays.greatest))
        original = arrays.total(group, singles.original, size)
        singles = replace(singles, original=original, original_currency=np.where(low == high, low, NONE))
    return replace(
        singles,
        row=rows[order[start]],
        amount=arrays.total(group, singles.amount, size),
        currency=singles.currency[order[start]],
        day=arrays.greatest(group, singles.day, size),
        business_day=arrays.greatest(group, singles.business_day, size),
        members=rows[order],
        start=start,
        count=count,
    )


def fee_on(sides: Sides, tier: Tier, amount: Ints, rows: Ints) -> Ints:
    """What the tier expects to be kept back from these amounts of side A, in the currency of `rows`."""
    if tier.fee is None:
        return np.zeros(len(amount), np.int64)
    return charge(tier.fee, amount, sides.minor_unit[rows], sides.scale)
