"""What a stage's rows have settled in other currencies so far, and the columns that record it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.match.allocations import Allocations
from engine.match.matches import Exchange, Matches
from engine.match.sides import Sides
from engine.match.vectors.amounts import from_units, to_units
from engine.match.vectors.arrays import NONE, Ints, Mask, as_ints, as_series, marked, total
from engine.model.frames.exchange import (
    CONVERTED,
    EXCHANGE_GAIN,
    EXCHANGED,
    FX_CURRENCY,
    FX_DIFFERENCE,
    UNVALUED,
)


@dataclass
class ExchangedRows:
    """`shown` has the figures of a row's match, if that is `crossing` currencies, or else of its allocations.

    The rest are as `model/frames/exchange.py` has them.
    """

    sides: Sides
    shown: Exchange
    exchanged: Ints
    gain: Ints
    unvalued: Mask
    crossing: Mask

    @classmethod
    def blank(cls, sides: Sides) -> "ExchangedRows":
        nothing, none = np.zeros(sides.size, np.int64), np.zeros(sides.size, bool)
        return cls(sides, Exchange.blank(sides.size), nothing, nothing, none, none)

    @classmethod
    def resumed(cls, sides: Sides, columns: pl.DataFrame) -> "ExchangedRows":
        """The reverse of `columns`."""
        converted, difference, exchanged, gain = (
            to_units(columns[name], sides.scale)
            for name in (CONVERTED, FX_DIFFERENCE, EXCHANGED, EXCHANGE_GAIN)
        )
        known = (columns[name].is_not_null().to_numpy() for name in (CONVERTED, FX_DIFFERENCE))
        shown = Exchange(
            as_ints(columns[FX_CURRENCY].to_physical()), converted, next(known), difference, next(known)
        )
        unpriced = (columns["match"].is_not_null() & columns["difference"].is_null()).to_numpy()
        return cls(sides, shown, exchanged, gain, columns[UNVALUED].to_numpy(), unpriced)

    def link(self, rows: Ints, exchange: Exchange) -> None:
        self.shown = self.shown.with_lines(rows, exchange)
        self.crossing = self.crossing | marked(rows, self.sides.size)

    def _towards_b(self, rows: Ints) -> Ints:
        return np.where(rows < self.sides.a.height, -1, 1)

    def add_matches(self, matches: Matches, amount: Ints, settled: Mask, leads: Mask) -> None:
        """The masks are by row. A match's leading row takes all that is not its booked value."""
        if (exchange := matches.exchange) is None:
            return
        own = settled[matches.rows] & (exchange.currency != NONE)[matches.which]
        rows = marked(matches.rows[own], self.sides.size)
        self.exchanged = self.exchanged + amount * rows * self._towards_b(np.arange(self.sides.size))
        leading = np.flatnonzero(own & leads[matches.rows])
        lead, which = matches.rows[leading], matches.which[leading]
        gain = exchange.difference * exchange.has_difference
        self._add(lead, (matches.fee - matches.difference - gain)[which], gain[which])
        self.unvalued = self.unvalued | marked(lead[~exchange.has_difference[which]], self.sides.size)

    def add_allocations(self, lines: Allocations, exchange: Exchange) -> None:
        """A payment takes the exchange differences of its lines, and shows their sum."""
        lines, exchange = lines[exchange.currency != NONE], exchange[exchange.currency != NONE]
        gain, paying = np.where(exchange.has_difference, exchange.difference, 0), lines.payment
        self._add(lines.item, self._towards_b(lines.item) * lines.settled, 0 * gain)
        self._add(paying, self._towards_b(paying) * lines.paid - gain, gain)
        self.unvalued = self.unvalued | marked(paying[~exchange.has_difference], self.sides.size)
        unknown = np.zeros(len(paying), bool)
        sums = Exchange(exchange.currency, 0 * gain, unknown, self.gain[paying], ~self.unvalued[paying])
        self.shown = self.shown.with_lines(paying, sums)

    def _add(self, rows: Ints, exchanged: Ints, gain: Ints) -> None:
        self.exchanged = self.exchanged + total(rows, exchanged, self.sides.size)
        self.gain = self.gain + total(rows, gain, self.sides.size)

    def columns(self, is_exception: Mask) -> dict[str, pl.Series | pl.Expr]:
        shown, scale, names = self.shown, self.sides.scale, self.sides.currencies

        def where(known: Mask, units: Ints) -> pl.Expr:
            return pl.when(pl.Series(known)).then(from_units(units, scale))

        return {
            FX_CURRENCY: pl.Series(names, dtype=pl.Enum(names)).gather(as_series(shown.currency)),
            CONVERTED: where(shown.is_converted, shown.converted),
            FX_DIFFERENCE: where(shown.has_difference & ~(self.crossing & is_exception), shown.difference),
            EXCHANGED: from_units(self.exchanged, scale),
            EXCHANGE_GAIN: from_units(self.gain, scale),
            UNVALUED: pl.Series(self.unvalued),
        }
