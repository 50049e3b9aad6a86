"""The entries that a scored tier weighs: rows, or batches of rows, in an order that no file decides."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from engine.match.items import Items, make_items
from engine.match.scored.points import points
from engine.match.sides import Sides
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.outcome import SIDES, SideName
from engine.rules.tier import FieldPair, Tier

PRIOR_PAIRS_OF_DAYS = 30


@dataclass(frozen=True, eq=False)
class Entries:
    """Side A's come first, and each side's are in order of date. Only those that are `open` can be matched.

    The rest show what is rare. Entries can meet only within their `block`, which is one currency and one
    value of the tier's keys. `copy` is the first entry that nothing tells apart from it. Under
    one reference, not even an `id` does.
    """

    sides: Sides
    tier: Tier
    items: tuple[Items, Items]
    item: Ints
    row: Ints
    amount: Ints
    day: Ints
    block: Ints
    copy: Ints
    open: Mask

    def __len__(self) -> int:
        return len(self.row)

    @property
    def counts(self) -> tuple[int, int]:
        return len(self.items[0]), len(self.items[1])

    @cached_property
    def side(self) -> Ints:
        """0 for A and 1 for B."""
        return np.repeat([0, 1], self.counts)

    def of(self, side: SideName, wanted: Mask) -> Ints:
        return np.flatnonzero(wanted & (self.side == SIDES.index(side)))

    def rows_of(self, entries: Ints) -> tuple[Ints, Ints]:
        """The rows of these entries, as (place in `entries`, row)."""
        places, rows = [], []
        for side, items in enumerate(self.items):
            own = np.flatnonzero(self.side[entries] == side)
            which, members = items.rows_of(self.item[entries[own]])
            places.append(own[which])
            rows.append(members)
        return np.concatenate(places), np.concatenate(rows)

    def stating(self, pair: FieldPair) -> Ints:
        """For each entry, a row with its value of the field, or NONE. A batch's rows must agree on it."""
        rows = np.where(self.sides.usable(pair)[self.row], self.row, NONE)
        for side, items in enumerate(self.items):
            if items.members is not None:
                own = np.flatnonzero(self.side == side)
                shared = items.shared(self.sides.key((pair,)), self.item[own])
                rows[own] = np.where(shared < self.sides.size, shared, NONE)
        return rows

    def values(self, pair: FieldPair, chosen: Ints | slice = slice(None)) -> pl.Series:
        return self.sides.column(pair).gather(arrays.as_series(self.stating(pair)[chosen])).cast(pl.String)

    @cached_property
    def text(self) -> pl.Series:
        """All that each entry says, in capitals."""
        return pl.concat(arrays.map_at_once(len(self), self._text_of, SIDES)).rechunk()

    def _text_of(self, side: SideName) -> pl.Series:
        own = self.side == SIDES.index(side)
        blank = pl.repeat("", int(own.sum()), eager=True)
        joined = pl.concat_str(
            [blank, *self.texts(side, np.flatnonzero(own))], separator=" ", ignore_nulls=True
        )
        return pl.select(joined).to_series().str.to_uppercase()

    def texts(self, side: SideName, chosen: Ints) -> list[pl.Series]:
        """What these entries of one side say, column by column."""
        pairs = (FieldPair(name, name).only(side) for name in self.sides.stage.scored_texts(self.tier, side))
        return [self.values(pair, chosen) for pair in pairs]

    @cached_property
    def _dates(self) -> list["_Dates"]:
        dated = (self.of(side, self.day != NO_DAY) for side in SIDES)
        return [
            _Dates(own, np.unique(self.day[own], return_counts=True)[1], _span(self.day[own]))
            for own in dated
            if len(own)
        ]

    @cached_property
    def same_day_share(self) -> float:
        """How often two unrelated entries of one side have the same date."""
        return min((each.same_day_share for each in self._dates), default=1.0)

    @cached_property
    def day_rarity(self) -> Ints:
        """The points for falling on each entry's date. Where most is due on the 1st, the 9th says more."""
        rarity = np.full(len(self), -points(self.same_day_share))
        for each in self._dates:
            rarity[each.entries] = np.maximum(rarity[each.entries], each.rarity)
        return rarity


@dataclass(frozen=True)
class _Dates:
    """One side's dated entries, how many each of its days has, and how many days they are spread over."""

    entries: Ints
    counts: Ints
    span: int

    @property
    def same_day_share(self) -> float:
        alike = self.counts @ (self.counts - 1) + PRIOR_PAIRS_OF_DAYS / self.span
        pairs = len(self.entries) * (len(self.entries) - 1) + PRIOR_PAIRS_OF_DAYS
        return max(float(alike / pairs), 1 / self.span)

    @property
    def rarity(self) -> Ints:
        share = np.maximum((self.counts - 1) / len(self.entries), 1 / self.span)
        return np.repeat(-points(share), self.counts)


def _span(days: Ints) -> int:
    low, high = np.quantile(days, [0.02, 0.98], method="nearest")
    return int(high - low + 1)


def entries_of(sides: Sides, tier: Tier, open_rows: Mask) -> Entries:
    counted = sides.eligible if tier.counts_all_rows else open_rows
    a, b = (make_items(sides, tier, side, counted) for side in SIDES)
    (item_a, copy_a), (item_b, copy_b) = arrays.map_at_once(len(a), partial(_in_order, sides, tier), (a, b))

    def both(name: str) -> Ints:
        return np.concatenate([getattr(a, name)[item_a], getattr(b, name)[item_b]])

    row = both("row")
    return Entries(
        sides=sides,
        tier=tier,
        items=(a, b),
        item=np.concatenate([item_a, item_b]),
        row=row,
        amount=both("amount"),
        day=both("business_day"),
        block=arrays.first_equal(sides.block(tier)[row], both("currency")),
        copy=np.concatenate([copy_a, copy_b + len(a)]),
        open=open_rows[row],
    )


def _in_order(sides: Sides, tier: Tier, items: Items) -> tuple[Ints, Ints]:
    """The items by date, amount and content, and for each place the first place of a copy."""
    figures = arrays.first_equal(items.day, items.amount)
    tied = np.flatnonzero(~arrays.unrepeated(figures, len(items)))
    which, rows = items.rows_of(tied)
    rank, original = np.zeros(len(items), np.int64), np.arange(len(items))
    if len(tied):
        rank[tied] = arrays.least(
            which, sides.content_rank(items.side, rows, figures[tied][which]), len(tied)
        )
        if items.members is None:
            copy = sides.copies(items.side, rows, figures[tied])
            if not tier.references and "id" in sides.frame(items.side).columns:
                copy = arrays.first_equal(copy, sides.column(FieldPair("id", "id").only(items.side))[rows])
            original[tied] = tied[copy]
    order = np.lexsort((rank, np.unique(items.amount, return_inverse=True)[1], items.day))
    return order, arrays.first_of(original[order])
