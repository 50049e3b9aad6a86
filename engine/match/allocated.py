"""What a stage's allocations have taken off its rows so far, and the columns that record it."""

import numpy as np
import polars as pl

from engine.errors import BrokenInvariantError
from engine.match.allocations import Allocations, in_turn
from engine.match.matches import Exchange
from engine.match.sides import Sides
from engine.match.vectors.amounts import from_units
from engine.match.vectors.arrays import NONE, Ints, Mask, as_series, at_once
from engine.model.frames.allocation import ALLOCATED, ALLOCATIONS
from engine.model.frames.exchange import FX_CURRENCY, FX_DIFFERENCE


class Allocated:
    """`taken` is by row. A suggestion takes nothing until it is confirmed."""

    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self.taken = np.zeros(sides.size, sides.amount.dtype)
        self._lines: list[Allocations] = []
        self._tiers, self._suggested = [np.zeros(0, np.uint8)], [np.zeros(0, bool)]
        self._exchange = [Exchange.blank(0)]

    def record(self, tier: int, lines: Allocations, suggested: Mask, exchange: Exchange | None) -> None:
        if self.sides.stage.fx:
            self._exchange.append(exchange or Exchange.blank(len(lines)))
        self.taken = self.taken + (lines[~suggested] if suggested.any() else lines).taken(self.sides.size)
        self._lines.append(lines)
        self._tiers.append(np.full(len(lines), tier, np.uint8))
        self._suggested.append(suggested)
        whole = self.sides.amount
        if (np.minimum(whole, 0) > self.taken).any() or (self.taken > np.maximum(whole, 0)).any():
            raise BrokenInvariantError(f"Stage {self.sides.stage.name!r} allocated more than a row has.")

    @property
    def left(self) -> Ints:
        return self.sides.amount - self.taken

    def columns(self, matched: Mask, source_rows: pl.Series) -> dict[str, pl.Series]:
        """See `model/frames/allocation.py`."""
        amounts, lines = at_once(
            self.sides.size, lambda: self._amounts(matched), lambda: self._listed(source_rows)
        )
        return {**amounts, ALLOCATIONS: lines}

    def _amounts(self, matched: Mask) -> dict[str, pl.Series]:
        whole, scale = self.sides.signed_amounts, self.sides.scale
        return {
            "amount": whole - from_units(self.taken * ~matched, scale),
            ALLOCATED: from_units(self.taken, scale),
        }

    def _exchange_columns(self, order: Ints) -> dict[str, pl.Expr]:
        columns = zip(*(vars(each).values() for each in self._exchange), strict=True)
        lines, names = (
            Exchange(*map(np.concatenate, columns))[order],
            pl.Series(self.sides.currencies, dtype=pl.String),
        )
        known = pl.Series(lines.has_difference & (lines.currency != NONE))
        return {
            FX_CURRENCY: pl.lit(names.gather(as_series(lines.currency))),
            FX_DIFFERENCE: pl.when(known).then(from_units(lines.difference, self.sides.scale)),
        }

    def _listed(self, source_rows: pl.Series) -> pl.Series:
        lines, scale = in_turn(self._lines), self.sides.scale
        # Most lines are in order already, and this sort only merges such runs.
        order = np.argsort(lines.item, kind="stable")
        flat = pl.DataFrame(
            {
                "partner": source_rows.gather(as_series(lines.payment[order])),
                "tier": np.concatenate(self._tiers)[order],
                "suggested": np.concatenate(self._suggested)[order],
                "settled": from_units(lines.settled[order], scale),
                "paid": from_units(lines.paid[order], scale),
            }
        )
        if self.sides.stage.fx:
            flat = flat.with_columns(**self._exchange_columns(order))
        by_item = pl.LazyFrame({"item": pl.Series(lines.item[order]).set_sorted(), "line": flat.to_struct()})
        lists = by_item.group_by("item", maintain_order=True).agg("line").collect(engine="in-memory")
        place = np.full(self.sides.size, NONE, np.int32)
        place[lists["item"].to_numpy()] = np.arange(lists.height, dtype=np.int32)
        return lists["line"].gather(as_series(place))
