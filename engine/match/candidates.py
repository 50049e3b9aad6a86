"""Step two of a tier: its candidate pairs, found by sorted range search and counted before they are made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from engine.errors import LimitError
from engine.match.conditions import (
    Comparison,
    amount_range,
    converted_range,
    currency_blind,
    item_of_row,
    passing,
)
from engine.match.conversion import at_rates, extreme_rates, ratios_of
from engine.match.items import Items
from engine.match.text import shared_words, text_of, with_text
from engine.match.vectors import arrays
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.rules.ruleset import BOOKED
from engine.rules.tier import TextCondition, Tolerance

SEVERAL = -2
MAX_PAIRS = 20_000_000
MAX_PAIRS_PER_ITEM = 20  # Larger inputs get a larger budget.
PAIRS_AT_ONCE = 1_000_000
FEW_PAIRS_PER_ITEM = 3  # Below this, trying every pair is quicker than narrowing them further.


@dataclass(frozen=True)
class Candidates:
    """Items that are equal on everything compared are twins, and only the first of them has pairs.

    So 100,000 payments of 9.99 on each side make one pair, which stands for all of theirs.
    """

    comparison: Comparison
    left: Ints
    right: Ints
    twin_a: Ints
    twin_b: Ints
    known_lone: int = 0  # The first so many pairs have keys that no other item has.

    def where(self, wanted: Mask) -> "Candidates":
        known_lone = np.count_nonzero(wanted[: self.known_lone])
        return replace(self, left=self.left[wanted], right=self.right[wanted], known_lone=int(known_lone))

    @cached_property
    def gap(self) -> Ints:
        """Each pair's difference, whatever its sign."""
        return abs(self.comparison.difference(self.left, self.right))

    @cached_property
    def window_days_apart(self) -> Ints:
        return self.comparison.window_days_apart(self.left, self.right)

    @cached_property
    def lone(self) -> Mask:
        """Pairs that share no item with another."""

        def alone(ends: Ints, twin: Ints) -> Mask:
            single, twinned = arrays.unrepeated(ends, len(twin)), twin[twin != np.arange(len(twin))]
            return single & ~arrays.marked(twinned, len(twin))[ends] if len(twinned) else single

        lone, rest = np.ones(len(self.left), bool), slice(self.known_lone, None)
        if len(lone[rest]):
            a, b = partial(alone, self.left[rest], self.twin_a), partial(alone, self.right[rest], self.twin_b)
            lone[rest] = np.bitwise_and(*arrays.at_once(len(lone), a, b))
        return lone


@dataclass(frozen=True)
class _Entries:
    """Items filed under codes. Only entries with the same code can be a pair."""

    item: Ints
    code: Ints

    def refile(
        self, place: Ints, label: Ints, other: "_Entries", other_place: Ints, other_label: Ints
    ) -> "_Filed":
        """Split the codes of both sides by a label. An entry may get several labels, or none."""
        codes = np.concatenate([self.code[place], other.code[other_place]])
        code = arrays.first_equal(codes, np.concatenate([label, other_label]))
        return _Entries(self.item[place], code[: len(place)]), _Entries(
            other.item[other_place], code[len(place) :]
        )


_Filed = tuple[_Entries, _Entries]


@dataclass(frozen=True)
class Ranges:
    """Item `left[i]` of A may pair with `count[i]` items of B, from `right[start[i]]` on.

    Ranges that hold too many pairs are only counted, so B is not `lined_up` until it is needed.
    """

    left: Ints
    start: Ints
    count: Ints
    lined_up: Callable[[], Ints]
    may_repeat: bool = False

    @cached_property
    def right(self) -> Ints:
        return self.lined_up()

    def without(self, items: Mask) -> "Ranges":
        return replace(self, count=np.where(items[self.left], 0, self.count))

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        for part in arrays.batches(self.count, PAIRS_AT_ONCE):
            which, position = arrays.spread(self.start[part], self.count[part])
            yield self.left[part][which], self.right[position]


def find_candidates(comparison: Comparison) -> Candidates:
    """The texts that it reads are not kept, since a caller may go on to try the items under another tier."""
    return replace(_candidates(_with_texts(comparison)), comparison=comparison)


def _candidates(comparison: Comparison) -> Candidates:
    """Nearly every key is on one item of each side, and such a pair needs no search."""
    sides, a, b = comparison.sides, comparison.a, comparison.b
    block = sides.block(comparison.tier)
    (block_a, holder_a), (block_b, holder_b) = arrays.at_once(
        len(a), lambda: _holders(block, a), lambda: _holders(block, b)
    )
    partner, own = holder_b[block_a], holder_a[block_a]
    lone = np.flatnonzero((partner >= 0) & (own >= 0))
    left, right = passing(comparison, lone, partner[lone].astype(np.int64))
    known_lone, every = len(left), np.arange(max(len(a), len(b)))
    twin_a, twin_b = every[: len(a)], every[: len(b)]
    if len(crowded_a := np.flatnonzero((partner != NONE) & ((partner == SEVERAL) | (own == SEVERAL)))):
        twin_b = twin_b.copy()
        crowded_b = np.flatnonzero(arrays.marked(block_a[crowded_a], sides.size)[block_b])
        twin_a[crowded_a], twin_b[crowded_b] = arrays.at_once(
            len(crowded_a), lambda: _twins(comparison, a, crowded_a), lambda: _twins(comparison, b, crowded_b)
        )
        ranges = search(
            comparison, crowded_a[twin_a[crowded_a] == crowded_a], crowded_b[twin_b[crowded_b] == crowded_b]
        )
        more_left, more_right = pairs_in(comparison, ranges)
        left, right = np.concatenate([left, more_left]), np.concatenate([right, more_right])
    return Candidates(comparison, left, right, twin_a, twin_b, known_lone)


def _with_texts(comparison: Comparison) -> Comparison:
    if (text := comparison.tier.text) is None:
        return comparison
    a, b = (partial(with_text, comparison.sides, text, items) for items in (comparison.a, comparison.b))
    with_a, with_b = arrays.at_once(len(comparison.a), a, b)
    return replace(comparison, a=with_a, b=with_b)


def _holders(block: Ints, items: Items) -> tuple[Ints, NDArray[np.int32]]:
    """Each item's block, and for each block the item that has it, or NONE, or SEVERAL."""
    blocks, holder = block[arrays.as_slice(items.row)], np.full(len(block), NONE, np.int32)
    holder[blocks] = item = np.arange(len(items), dtype=np.int32)
    if np.count_nonzero(holder != NONE) < len(items):
        holder[blocks[holder[blocks] != item]] = SEVERAL
    return blocks, holder


def _twins(comparison: Comparison, items: Items, chosen: Ints) -> Ints:
    sides, tier = comparison.sides, comparison.tier
    rows = items.row[chosen]
    block, compared = sides.block(tier)[rows], [sides.currency[rows], items.amount[chosen], items.day[chosen]]
    compared += [items.shared(sides.key((pair,)), chosen) for pair in tier.unless_different]
    if items.original is not None:
        compared += items.originals(chosen)
    if booked := sides.stated_values.get(BOOKED):
        compared.append(items.shared(booked.currency, chosen))
    if sides.forbidden:
        ruled = item_of_row(sides, items)[np.array(sides.forbidden).ravel()]
        compared.append(np.where(arrays.marked(ruled[ruled != NONE], len(items))[chosen], chosen, NONE))
    telling = [each for each in compared if (each != each[:1]).any()]
    if tier.text:  # Texts mostly differ within a block.
        return chosen[arrays.first_equal(block, *telling, text_of(sides, tier.text, items, chosen))]
    return chosen[arrays.first_equal_within(block, *telling)]


def search(comparison: Comparison, chosen_a: Ints, chosen_b: Ints) -> Ranges:
    """Ranges that hold every pair that can pass, and few that cannot."""
    sides, tier, a, b = comparison.sides, comparison.tier, comparison.a, comparison.b
    if tier.fx:
        return _together([search(*each) for each in _in_each_currency(comparison, chosen_a, chosen_b)])
    block = sides.block(tier)
    filed = _Entries(chosen_a, block[a.row[chosen_a]]), _Entries(chosen_b, block[b.row[chosen_b]])
    if a.currency.any() or b.currency.any():
        every_a, every_b = np.arange(len(chosen_a)), np.arange(len(chosen_b))
        filed = filed[0].refile(every_a, a.currency[chosen_a], filed[1], every_b, b.currency[chosen_b])
    ranges = _ranges(comparison, filed)
    few = FEW_PAIRS_PER_ITEM * (len(chosen_a) + len(chosen_b))
    if ranges.count.sum() > few and tier.unless_different:
        filed = _by_reference(comparison, *filed)
        ranges = _ranges(comparison, filed)
    if ranges.count.sum() > few and tier.text and tier.text.method != "similar":
        ranges = replace(_ranges(comparison, _by_word(comparison, tier.text, *filed)), may_repeat=True)
    return ranges


_Search = tuple[Comparison, Ints, Ints]  # with the items of A and of B to look among


def _in_each_currency(comparison: Comparison, left: Ints, right: Ints) -> Iterator[_Search]:
    """Searches in one currency each, which between them find every pair that the tier can take."""
    plain = replace(comparison, tier=replace(comparison.tier, fx=None))
    if plain.tier.tolerance.type == "any":
        yield currency_blind(plain), left, right
        return
    yield plain, left, right
    exact = replace(plain.tier, tolerance=Tolerance(), fee=None)
    ways = product(_as_stated(plain.a, left), _as_stated(plain.b, right))
    for (a, in_a), (b, in_b) in list(ways)[1:]:
        yield replace(plain, tier=exact, a=a, b=b), in_a, in_b
    for currency in np.unique(plain.b.currency[right]):
        yield _converted_to(comparison, left, right[plain.b.currency[right] == currency])


def _as_stated(items: Items, chosen: Ints) -> Iterator[tuple[Items, Ints]]:
    """The items at their own amounts, and then those that state an original amount at that."""
    yield items, chosen
    amount, currency = items.originals(np.arange(len(items)))
    if len(stating := chosen[currency[chosen] != NONE]):
        yield replace(items, amount=amount, currency=currency), stating


def _converted_to(comparison: Comparison, left: Ints, right: Ints) -> _Search:
    """An item of A reaches from its worth at the lowest rate of B's dates to its worth at the highest."""
    sides, a, b = comparison.sides, comparison.a, comparison.b
    currency, days = int(b.currency[right[0]]), np.unique(b.day[right])
    extremes = {
        int(own): extreme_rates(sides, own, currency, days)
        for own in set(np.unique(a.currency[left])) - {currency}
    }
    left = left[np.isin(a.currency[left], [own for own, rates in extremes.items() if rates])]
    ends: list[Ints] = []
    for end in (0, -1):
        rates = ratios_of([(extremes.get(own) or [Fraction(0)])[end] for own in range(len(sides.currencies))])
        worth = at_rates(sides, a.amount[left], rates[a.currency[left]], np.full(len(left), currency))
        ends += converted_range(sides, comparison.tier, worth, np.full(len(left), b.row[right[0]]))
    margin, blank = 2 * sides.converted_unit[currency], np.zeros(len(a), np.int64)
    reach = np.minimum.reduce(ends) - margin, np.maximum.reduce(ends) + margin
    search = replace(
        currency_blind(comparison),
        reach=(arrays.with_values(blank, left, reach[0]), arrays.with_values(blank, left, reach[1])),
    )
    return search, left, right


def _together(parts: list[Ranges]) -> Ranges:
    before = arrays.offsets(np.array([len(part.right) for part in parts]))
    return Ranges(
        left=np.concatenate([part.left for part in parts]),
        start=np.concatenate([part.start + shift for part, shift in zip(parts, before, strict=True)]),
        count=np.concatenate([part.count for part in parts]),
        lined_up=lambda: np.concatenate([part.right for part in parts]),
        may_repeat=True,
    )


def _by_reference(comparison: Comparison, a: _Entries, b: _Entries) -> _Filed:
    """File items so that they meet once if their references are equal or one is blank, and else never."""
    blank_a, blank_b, both_blank = -2, -3, -4
    codes = comparison.sides.stated(comparison.tier.unless_different[0])
    code_a, code_b = comparison.a.shared(codes, a.item), comparison.b.shared(codes, b.item)
    labels_a = [np.where(code_a == NONE, both_blank, code_a), np.where(code_a == NONE, blank_a, blank_b)]
    labels_b = [np.where(code_b == NONE, both_blank, code_b), np.where(code_b == NONE, blank_b, blank_a)]
    twice_a, twice_b = np.tile(np.arange(len(code_a)), 2), np.tile(np.arange(len(code_b)), 2)
    return a.refile(twice_a, np.concatenate(labels_a), b, twice_b, np.concatenate(labels_b))


def _by_word(comparison: Comparison, text: TextCondition, a: _Entries, b: _Entries) -> _Filed:
    of_a, of_b = (
        partial(text_of, comparison.sides, text, *each)
        for each in ((comparison.a, a.item), (comparison.b, b.item))
    )
    (place_a, code_a), (place_b, code_b) = shared_words(
        text, *arrays.at_once(len(a.item), of_a, of_b), a.code, b.code
    )
    return _Entries(a.item[place_a], code_a), _Entries(b.item[place_b], code_b)


def _by_period(comparison: Comparison, a: _Entries, b: _Entries) -> _Filed:
    """Cut time into periods as long as the window, so that an item of A has at most two to look in."""
    if (window := comparison.tier.window) is None:
        return a, b
    length = window.latest - window.earliest + 1
    day_a, day_b = comparison.a.business_day[a.item], comparison.b.business_day[b.item]
    dated_a, dated_b = np.flatnonzero(day_a != NO_DAY), np.flatnonzero(day_b != NO_DAY)
    first, last = (day_a[dated_a] + window.earliest) // length, (day_a[dated_a] + window.latest) // length
    which, period = arrays.spread(first, last - first + 1)
    return a.refile(dated_a[which], period, b, dated_b, day_b[dated_b] // length)


def _ranges(comparison: Comparison, filed: _Filed) -> Ranges:
    """Sort B by code and amount. Each entry of A then has one stretch of it to look at."""
    a, b = _by_period(comparison, *filed)
    if comparison.tier.tolerance.type == "any":
        count = np.bincount(b.code, minlength=int(a.code.max(initial=0)) + 1)
        start = arrays.offsets(count)[a.code]
        return Ranges(a.item, start, count[a.code], lambda: b.item[arrays.in_order_of(b.code)])
    levels, rank, low, high = _amount_levels(comparison, a.item, b.item)
    place = b.code * levels + rank
    order = np.argsort(place)
    start, end = (np.searchsorted(place[order], a.code * levels + bound) for bound in (low, high))
    return Ranges(a.item, start, end - start, lambda: b.item[order])


def _amount_levels(comparison: Comparison, left: Ints, right: Ints) -> tuple[int, Ints, Ints, Ints]:
    """How many amounts B has, which of them each of its items has, and the stretch that suits each of A's."""
    amounts, rank = np.unique(comparison.b.amount[right], return_inverse=True)
    least, most = (
        (end[left] for end in comparison.reach)
        if comparison.reach
        else amount_range(
            comparison.sides, comparison.tier, comparison.a.amount[left], comparison.a.row[left]
        )
    )
    return len(amounts), rank, np.searchsorted(amounts, least), np.searchsorted(amounts, most, "right")


def pairs_in(comparison: Comparison, ranges: Ranges) -> tuple[Ints, Ints]:
    """The pairs in the ranges that pass every condition."""
    _refuse_too_many(comparison, ranges)
    found = [(EMPTY, EMPTY), *(passing(comparison, *pairs) for pairs in ranges.pairs())]
    left, right = (np.concatenate(side) for side in zip(*found, strict=True))
    if ranges.may_repeat and not arrays.unrepeated(left, len(comparison.a)).all():
        first = arrays.first_equal(left, right) == np.arange(len(left))
        return left[first], right[first]
    return left, right


def _refuse_too_many(comparison: Comparison, ranges: Ranges) -> None:
    sides, tier = comparison.sides, comparison.tier
    pairs, budget = int(ranges.count.sum()), max(MAX_PAIRS, MAX_PAIRS_PER_ITEM * sides.size)
    if pairs <= budget:
        return
    block = sides.block(tier)
    worst = int(arrays.total(block[comparison.a.row[ranges.left]], ranges.count, sides.size).argmax())
    rows_a, rows_b = (int((block[items.row] == worst).sum()) for items in (comparison.a, comparison.b))
    keys = [key for key in tier.keys if not sides.stage.is_amount(key)]
    values = ", ".join(f"{key.a or key.b} {str(sides.column(key)[worst])!r}" for key in keys)
    raise LimitError(
        f"Tier {tier.name!r} of stage {sides.stage.name!r} would compare {pairs:,} pairs of rows, and the "
        f"limit is {budget:,}. Its largest block ({values or 'all rows, as it has no key'}) has "
        f"{rows_a:,} rows against {rows_b:,}. Add a key, narrow the tolerance or the date window, "
        "or put a stricter tier first."
    )
