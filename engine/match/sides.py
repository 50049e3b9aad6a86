"""Both sides of a stage in one numbering, A's rows first, as the integer arrays that tiers work on."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

import numpy as np
import polars as pl

from engine.ingest.values.filters import passes
from engine.ingest.values.numbers import scale_of
from engine.ingest.values.usable import na_is_no_value
from engine.match.vectors import arrays
from engine.match.vectors.amounts import compact, from_units, minor_units, multiplied, to_units, with_room_for
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask
from engine.match.vectors.content import Content
from engine.match.vectors.days import NO_DAY, business_days_through
from engine.match.vectors.texts import fold, in_one_case
from engine.model.currency import converted_digits, minor_digits
from engine.model.frames.allocation import whole_column
from engine.model.frames.columns import optional
from engine.model.frames.outcome import SIDES, SideName
from engine.model.frames.reading import problem, problem_column
from engine.rules.calendar import Calendar
from engine.rules.rates import NO_RATES, ExchangeRates
from engine.rules.ruleset import BOOKED, ORIGINAL, Stage
from engine.rules.tier import FieldPair, Tier

CURRENCY = "currency"

Written = tuple[frozenset[str], frozenset[str]]


@dataclass(frozen=True)
class StatedValues:
    """What each row says that its `whole` amount is worth in another `currency`, or NONE. Neither has a sign.

    A currency that is no row's own is numbered after those that are.
    """

    value: Ints
    whole: Ints
    currency: Ints
    coin: Ints


@dataclass(frozen=True, eq=False)
class Sides:
    """`set_aside` lists rows that take no part, and `provisional` those that rest on a suggestion.

    `old_duplicates` were brought forward as duplicates, of rows that stayed behind in their own run.
    `pins` are sets of rows that a person matched, and `forbidden` pairs that a person ruled out.
    `clearing` rows each clear an item of an earlier statement. It is None where the stage has none.
    `shares` has, for each allocation by hand, what it takes off each of its rows. It is None where the
    stage has none, and `decimals` is the most that any of them has.
    One with only part of a stage is told the currencies `written` in all of it, and its rows' `places`.
    """

    stage: Stage
    a: pl.DataFrame
    b: pl.DataFrame
    calendar: Calendar = field(default_factory=Calendar)
    set_aside: Ints = field(default_factory=EMPTY.copy)
    provisional: Ints = field(default_factory=EMPTY.copy)
    old_duplicates: Ints = field(default_factory=EMPTY.copy)
    pins: tuple[Ints, ...] = ()
    forbidden: tuple[tuple[int, int], ...] = ()
    clearing: Ints | None = None
    shares: tuple[Mapping[int, Decimal], ...] | None = None
    decimals: int = 0
    written: Written | None = None
    places: Ints | None = None
    rates: ExchangeRates = NO_RATES
    _keys: dict[tuple[FieldPair, ...], Ints] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> int:
        return self.a.height + self.b.height

    def frame(self, side: SideName) -> pl.DataFrame:
        return self.a if side == "a" else self.b

    def span(self, side: SideName) -> slice:
        return slice(0, self.a.height) if side == "a" else slice(self.a.height, self.size)

    def place(self, rows: Ints) -> Ints:
        return rows if self.places is None else self.places[rows]

    def rows(self, side: SideName, wanted: Mask) -> Ints:
        span = self.span(side)
        found = np.flatnonzero(wanted[span])
        found += span.start
        return found

    def column(self, pair: FieldPair) -> pl.Series:
        """A field of each side, end to end, as it was read."""
        parts = {side: self.frame(side)[pair.of(side)] for side in SIDES if pair.of(side)}
        dtype = next((part.dtype for part in parts.values()), pl.Null())
        if isinstance(dtype, pl.Decimal):
            dtype = pl.Decimal(38, scale_of(parts.values()))
        blank = pl.Series([None], dtype=dtype)
        return pl.concat(
            [
                parts[s].cast(dtype) if s in parts else blank.new_from_index(0, self.frame(s).height)
                for s in SIDES
            ]
        )

    def comparable(self, pair: FieldPair, rows: Ints | None = None) -> pl.Series:
        """The column, or those rows of it, with case folded unless either field is case-sensitive."""
        column = (
            self.column(pair) if rows is None else arrays.cells_at(self.column(pair), arrays.as_series(rows))
        )
        exact = any(self.stage.side(s).fields[pair.of(s)].case_sensitive for s in SIDES if pair.of(s))
        return fold(column) if column.dtype == pl.String and not exact else column

    def _equatable(self, pair: FieldPair) -> pl.Series:
        """Folding changes which values are equal only where a column mixes cases, and keys seldom do."""
        column = self.column(pair)
        return column if column.dtype == pl.String and in_one_case(column) else self.comparable(pair)

    def troubled(self, pair: FieldPair, only: str = "") -> Mask:
        """Rows on which the field cannot be read, or is no usable key. `only` is how the problem ends."""
        found = np.zeros(self.size, bool)
        for side in SIDES:
            if (name := problem_column(pair.of(side))) in self.frame(side).columns:
                found[self.span(side)] = (
                    self.frame(side)[name].str.ends_with(only).fill_null(False).to_numpy()
                )
        return found

    def usable(self, pair: FieldPair) -> Mask:
        column, is_sound = self.column(pair), ~self.troubled(pair)
        return np.asarray(is_sound & column.is_not_null().to_numpy()) if column.has_nulls() else is_sound

    def key(self, pairs: tuple[FieldPair, ...]) -> Ints:
        """For each row, the first row with the same values, or NONE where a part is blank or unusable."""
        if not pairs:
            return np.zeros(self.size, np.int64)
        if pairs not in self._keys:
            usable = np.logical_and.reduce([self.usable(pair) for pair in pairs])
            first = arrays.first_equal(*map(self._equatable, pairs))
            first[~usable] = NONE
            self._keys[pairs] = first
        return self._keys[pairs]

    def stated(self, pair: FieldPair) -> Ints:
        """The field as a key, for telling whether two rows contradict each other."""
        key = self.key((pair,))
        if not all(na_is_no_value(self.stage.side(s).fields[pair.of(s)]) for s in SIDES if pair.of(s)):
            return key
        return np.where(self.column(pair).is_in(["NA", "na", "Na"]).fill_null(False).to_numpy(), NONE, key)

    def sharing(self, pairs: tuple[FieldPair, ...], side: SideName) -> Ints:
        """The side's eligible rows whose key another of them has too."""
        span = self.span(side)
        key = self.key(pairs)[span]
        has_one = self.eligible[span] & (key != NONE)
        is_alone = arrays.unrepeated(key if has_one.all() else key[has_one], self.size)
        return EMPTY if is_alone.all() else np.flatnonzero(has_one)[~is_alone] + span.start

    def block(self, tier: Tier) -> Ints:
        """The tier's keys. An amount key is left to the amount condition, which knows signs and sums."""
        return self.key(tuple(key for key in tier.keys if not self.stage.is_amount(key)))

    def copies(self, side: SideName, rows: Ints, group: Ints) -> Ints:
        return self._contents[side].copies(rows, group)

    def content_rank(self, side: SideName, rows: Ints, group: Ints | None = None) -> Ints:
        return self._contents[side].rank(rows, group)

    @cached_property
    def _contents(self) -> dict[SideName, Content]:
        return {s: Content(self.frame(s), self.stage.side(s).fields, self.span(s).start) for s in SIDES}

    def with_amounts(self, units: Ints, in_one_currency: bool = False) -> "Sides":
        """The same rows with other amounts. What has been worked out from their other fields is kept."""
        signed, sides = from_units(units, self.scale), copy(self)
        for name in SIDES:
            side, own = self.stage.side(name), signed[self.span(name)]
            vars(sides)[name] = self.frame(name).with_columns(
                (-own if side.negate else own).alias(side.amount or "")
            )
        keys = {pairs: key for pairs, key in self._keys.items() if not any(map(self.stage.is_amount, pairs))}
        vars(sides).pop("_contents", None)
        vars(sides).update(amount=units, signed_amounts=signed, _keys=keys)
        if in_one_currency:
            vars(sides).update(currency=np.zeros(self.size, np.int64), original=None)
        elif self.stage.fx:
            vars(sides).update(stated_values=self.stated_values)
            vars(sides).pop("original", None)
        return sides

    @property
    def part_paid(self) -> Mask:
        """Rows that arrive with only a part of their amount, from an earlier run or stage."""
        found = np.zeros(self.size, bool)
        for side in SIDES:
            if (name := whole_column(self.stage.side(side).amount or "")) in self.frame(side).columns:
                found[self.span(side)] = self.frame(side)[name].is_not_null().to_numpy()
        return found

    @property
    def amount_fields(self) -> FieldPair:
        return FieldPair(self.stage.a.amount or "", self.stage.b.amount or "")

    @property
    def date_fields(self) -> FieldPair:
        return FieldPair(self.stage.a.date or "", self.stage.b.date or "")

    @cached_property
    def currencies_written(self) -> Written:
        return self.written or (written_currencies(self.a), written_currencies(self.b))

    @property
    def currency_fields(self) -> FieldPair:
        """A side whose currency is blank throughout, as an optional column is, has none."""
        return FieldPair(*(CURRENCY if written - {""} else "" for written in self.currencies_written))

    @cached_property
    def scale(self) -> int:
        fees = any(tier.fee or tier.fees for tier in self.stage.tiers)
        coins = [minor_digits(name) for name in self.currencies] if fees else []
        amounts = [self.column(self.amount_fields)]
        if self.stage.fx:
            coins += self._converted_digits
            amounts += [self.column(self._both(name)) for name, _ in (ORIGINAL, BOOKED)]
        return max([scale_of(amounts), self.decimals, *coins])

    def _both(self, name: str) -> FieldPair:
        return FieldPair(*(name if name in self.stage.side(side).fields else "" for side in SIDES))

    @cached_property
    def stated_values(self) -> dict[tuple[str, str], "StatedValues"]:
        """Those of ORIGINAL and BOOKED that any row has."""
        is_read = self.stage.fx and all(self.currency_fields)
        return {
            fields: self._stated_values(*fields)
            for fields in (ORIGINAL, BOOKED)
            if is_read and self.column(self._both(fields[0])).count()
        }

    def _stated_values(self, amount: str, currency: str) -> "StatedValues":
        units = abs(to_units(self.column(self._both(amount)), self.scale))
        written = self.column(self._both(currency)).cast(pl.String).str.to_uppercase()
        names = list(dict.fromkeys([*self.currencies, *written.drop_nulls().unique().sort()]))
        codes = arrays.as_ints(written.cast(pl.Enum(names)).to_physical())
        whole = pl.concat(
            self.frame(side)
            .select(pl.coalesce(optional(self.frame(side), whole_column(name), pl.Null), name))
            .to_series()
            .cast(pl.Decimal(38, self.scale))
            for side, name in zip(SIDES, self.amount_fields, strict=True)
        )
        size = abs(to_units(whole, self.scale))
        coins = np.array(
            [10 ** max(self.scale - converted_digits(name, is_quoted=True), 0) for name in names], object
        )
        is_stated = (units != 0) & (size != 0) & (codes != self.currency)
        return StatedValues(
            units, np.maximum(size, 1), np.where(is_stated, codes, NONE), compact(coins)[codes]
        )

    @cached_property
    def original(self) -> tuple[Ints, Ints] | None:
        """Each row's original amount, in its own sign, and its currency. A part-paid row has its share."""
        if (stated := self.stated_values.get(ORIGINAL)) is None:
            return None
        part = np.flatnonzero((abs(self.amount) != stated.whole) & (stated.currency != NONE))
        shares = multiplied(self.amount[part], stated.value[part], stated.whole[part], stated.coin[part])
        return arrays.with_values(stated.value * np.sign(self.amount), part, shares), stated.currency

    @property
    def _converted_digits(self) -> list[int]:
        return [converted_digits(name, name in self.rates.quoted_against) for name in self.currencies]

    @cached_property
    def converted_unit(self) -> Ints:
        """For each currency, how many units an amount is rounded to when it is converted into it."""
        return compact(np.array([10 ** (self.scale - each) for each in self._converted_digits], dtype=object))

    @cached_property
    def signed_amounts(self) -> pl.Series:
        amounts = self.column(self.amount_fields).cast(pl.Decimal(38, self.scale))
        return pl.concat(
            -amounts[self.span(s)] if self.stage.side(s).negate else amounts[self.span(s)] for s in SIDES
        )

    @cached_property
    def amount(self) -> Ints:
        """In units of 10^-scale, and zero where there is none."""
        units = to_units(self.signed_amounts, self.scale)
        return with_room_for(self.stage.tiers, units, self.scale)

    @cached_property
    def day(self) -> Ints:
        return arrays.as_ints(self.column(self.date_fields).to_physical(), NO_DAY)

    @cached_property
    def business_day(self) -> Ints:
        return business_days_through(self.day, self.calendar)

    @cached_property
    def currencies(self) -> list[str]:
        return sorted({written.upper() for side in self.currencies_written for written in side})

    @cached_property
    def currency(self) -> Ints:
        """Each row's place in `currencies`. A side that names none is in the other's only one."""
        if len(self.currencies) == 1:
            return arrays.zeros(self.size)
        in_a, in_b = ({name.upper() for name in written} for written in self.currencies_written)
        if {""} in (in_a, in_b) and len(only := in_b if in_a == {""} else in_a) == 1:
            return np.full(self.size, self.currencies.index(only.pop()))
        sides = zip((self.a, self.b), self.currencies_written, strict=True)
        return np.concatenate([currency_codes(rows, written, self.currencies) for rows, written in sides])

    @cached_property
    def minor_unit(self) -> Ints:
        return minor_units(self.currencies, self.scale)[self.currency]

    @cached_property
    def filtered(self) -> Mask:
        """A row is not filtered out on a value that cannot be read: it becomes an exception instead."""
        out = np.zeros(self.size, bool)
        for name in SIDES:
            side, frame = self.stage.side(name), self.frame(name)
            for condition in side.filters:
                fails = ~passes((condition,), frame, side.fields)
                if side.fields[condition.field].type != "text":
                    fails &= problem(frame, condition.field).is_null()
                out[self.span(name)] |= frame.with_columns(fails.alias(":fails"))[":fails"].to_numpy()
        out[self.set_aside] = True
        return out

    @cached_property
    def invalid(self) -> Mask:
        """Rows with a blank amount, or with a value that the stage uses and that cannot be read."""
        found = np.zeros(self.size, bool)
        for side in SIDES:
            for name in self.stage.parsed_fields(side):
                found |= self.troubled(FieldPair(name, name).only(side))
            if amount := self.stage.side(side).amount:
                found[self.span(side)] |= self.frame(side)[amount].is_null().to_numpy()
        return found & ~self.filtered

    @cached_property
    def eligible(self) -> Mask:
        return ~(self.filtered | self.invalid)


def written_currencies(rows: pl.DataFrame) -> frozenset[str]:
    """The currencies of the rows as they are spelt, with "" for none."""
    if CURRENCY not in rows.columns or rows.is_empty():
        return frozenset([""] * bool(rows.height))
    written = rows[CURRENCY].cast(pl.String).fill_null("")
    return frozenset([written[0]] if (written == written[0]).all() else written.unique())


def currency_codes(rows: pl.DataFrame, written: frozenset[str], names: list[str]) -> Ints:
    places = {spelling: names.index(spelling.upper()) for spelling in written}
    if len(places) <= 1:
        return np.full(rows.height, max(places.values(), default=0))
    return arrays.as_ints(rows[CURRENCY].cast(pl.String).fill_null("").replace_strict(places))
