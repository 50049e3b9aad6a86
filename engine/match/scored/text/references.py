"""References as evidence: the numbers and codes that two entries share, or that tell them apart."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.match.scored.amounts import are_swapped
from engine.match.scored.entries import Entries
from engine.match.scored.pieces import Pieces, distinct
from engine.match.scored.points import Floats, points
from engine.match.scored.text.numbers import (
    MAX_NUMBERS,
    are_flats,
    labelled,
    numbers_in,
    spelt_alike,
    with_other_spellings,
)
from engine.match.scored.text.periods import months_in
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask, as_ints
from engine.model.frames.evidence import ReferenceEvidence
from engine.model.frames.outcome import SIDES
from engine.rules.tier import FieldPair

FEW_ENTRIES = 4
COMMON_SHARE = 0.25  # A number on more of a file's entries is the account's own, or the like.
DAYS_IN_A_YEAR = 365.25
NEIGHBOURS = 100  # How many of these are in use says how likely a stranger is to have the number.
LEAST_CHANCE = 0.001  # that some stranger has a number
MAX_STEP_IN_A_SERIES, MAX_SHARE_IN_A_SERIES = 200, 0.02
CHANCE_OF_A_KEY = 0.25
LEAST_STALE = 2  # more days in one file than in the other
MAX_SHORT = 9_999  # Shops, flats and cheques all have such numbers.
SWAPPED_POINTS = -20  # A number can be misspelt in several ways.
LEAST_ENDING = 5  # digits
CHANCE_OF_A_FLAT = 0.1


class _Key(NamedTuple):
    """For each entry: its value of a reference as a code, the points for sharing it, and how many have it.

    One `is_stale` if its file has it on more days than the other, as when a payer has saved an old number.
    A number that is picked out of a text may be a paying-in slip's, so two that the other file lacks are of
    one kind only if they have one `length`. It is 0 for any other value.
    """

    code: Ints
    rarity: Ints
    holders: Ints
    is_stale: Mask
    length: Ints


class Comparison(NamedTuple):
    """For pairs of entries: how their references agree, and the points for the rarest that they share.

    It `is_sole` if no other entry has it, and `is_bare` if it is a short number after no shared word.
    Two that differ may do so only because one `is_stale`.
    """

    level: Ints
    rarity: Ints
    is_sole: Mask
    is_bare: Mask
    is_stale: Mask


class References:
    """Numbers lose their leading zeros. `numbers` gives each entry's, as codes."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._keys = [self._key(pair) for pair in entries.tier.references]
        own = [numbers_in(entries.values(pair).str.to_uppercase()) for pair in entries.tier.references]
        text = spelt_alike(entries.text)
        found = with_other_spellings(text, pl.concat([numbers_in(text), *own]))
        known = found["number"].unique().sort()
        codes = known.to_frame().with_row_index("code")
        numbers = _coded(found, codes)
        self._value = as_ints(known.cast(pl.Int64, strict=False))
        self._length = as_ints(known.str.len_chars()) * np.where(self._value == NONE, -1, 1)
        self._is_flat = are_flats(known)
        self._holders = self._count(numbers, len(known))
        sizes = np.maximum(entries.counts, 1)[:, None]
        is_common = np.asarray((self._holders > np.maximum(COMMON_SHARE * sizes, FEW_ENTRIES)).any(axis=0))
        year = 1970 + entries.sides.day[entries.row[numbers.owner]] / DAYS_IN_A_YEAR
        is_a_year = abs(self._value[numbers.piece] + 0.5 - year) < 1.5
        numbers = numbers.where(~is_common[numbers.piece] & ~is_a_year)
        self.numbers = numbers.least(-self._holders.min(axis=0)[numbers.piece].clip(max=1), MAX_NUMBERS)
        keyed = _coded(pl.concat([found.clear(), *own]), codes)
        self._is_key = keyed.have(self.numbers.owner, self.numbers.piece)
        self._labelled, self._after_label = labelled(text)
        self._months = months_in(entries.text)
        self._rarity = points(sizes.max() / self._strangers())

    def _key(self, pair: FieldPair) -> _Key:
        entries, rows = self._entries, self._entries.stating(pair)
        code = np.where(rows == NONE, NONE, entries.sides.stated(pair)[rows])
        values = entries.values(pair)
        has_digits = values.str.contains("[0-9]").fill_null(False).to_numpy()
        if 2 * has_digits.sum() > (code != NONE).sum():  # Then a payer's name in its place is no reference.
            code = np.where(has_digits, code, NONE)
        stated = np.flatnonzero(code != NONE)
        counts = self._count(Pieces(stated, code[stated]), entries.sides.size + 1)[:, code]
        holders, is_stray = counts.max(axis=0), (counts.min(axis=0) == 0) & _is_picked_out(entries, pair)
        rarity = points(max(*entries.counts, 1) / (np.maximum(holders - 1, 0) + CHANCE_OF_A_KEY))
        signed = 2 * code + (entries.amount > 0)  # A voided cheque has not used its number twice.
        first = arrays.first_equal(*(each[stated] for each in (signed, entries.day, entries.side)))
        dated = stated[first == np.arange(len(stated))]
        days = self._count(Pieces(dated, signed[dated]), 2 * entries.sides.size + 2)
        surplus = days[entries.side, signed] - days[1 - entries.side, signed]
        return _Key(code, rarity, holders, surplus >= LEAST_STALE, as_ints(values.str.len_chars()) * is_stray)

    def _count(self, pieces: Pieces, size: int) -> Ints:
        side = self._entries.side[pieces.owner]
        return np.stack([np.bincount(pieces.piece[side == each], minlength=size) for each in (0, 1)])

    def _strangers(self) -> Floats:
        """How many unrelated entries are expected to have each number."""
        value, holders = self._value, self._holders.max(axis=0)
        near = arrays.first_equal(value // NEIGHBOURS)
        digits = np.log10(np.maximum(value, 1)).astype(int)
        crowding = (np.bincount(near)[near] - 1) / NEIGHBOURS + np.bincount(digits)[digits] / 10.0 ** (
            digits + 1
        )
        by_chance = np.where(value == NONE, CHANCE_OF_A_FLAT * self._is_flat, np.minimum(crowding, 1))
        expected: Floats = holders - 1 + by_chance + LEAST_CHANCE
        return np.minimum(expected, max(*self._entries.counts, 1))

    def sought(self) -> Pieces:
        """The numbers that both files have."""
        return self.numbers.where(self._holders.min(axis=0)[self.numbers.piece] > 0)

    @cached_property
    def may_quote(self) -> Mask:
        """The entries that have a reference, or a number that the other file has too."""
        owners = [each.owner for each in (self.sought(), *self.keys())]
        return arrays.marked(np.concatenate(owners), len(self._entries))

    def keys(self) -> list[Pieces]:
        return [Pieces(np.flatnonzero(code != NONE), code[code != NONE]) for code, *_ in self._keys]

    def compare(self, left: Ints, right: Ints) -> Comparison:
        """Two references that the tier names are different unless one entry quotes the other's.

        Two other numbers are different if they follow the same word, or are neighbours in a series, as
        cheques' are. Numbers of different lengths are not of one kind, so a trace number says nothing.
        The month that a row is for is a reference too.
        """
        pair, one, other = _pairs(self.numbers, left, right)
        x, y = self.numbers.piece[one], self.numbers.piece[other]
        a, b, agree = self._value[x], self._value[y], (x == y) | self._end_alike(x, y)

        def best(wanted: Mask) -> Ints:
            return arrays.greatest(pair[wanted], self._rarity[x[wanted]], len(left)).clip(min=NONE)

        def any_of(wanted: Mask) -> Mask:
            return arrays.marked(pair[wanted], len(left))

        own = 1 + (self._entries.side[left] == self._entries.side[right])
        keyed, is_sole, at_odds, is_stale = self._compare_keys(left, right, own)
        is_sole |= any_of(agree & (self._holders.max(axis=0)[x] == own[pair]))
        shared, quoted = (
            best(agree),
            np.maximum(keyed, best(agree & (self._is_key[one] | self._is_key[other]))),
        )
        is_known = self._holders.min(axis=0) > 0
        is_unknown, are_alike = ~is_known[x] & ~is_known[y], self._length[x] == self._length[y]
        # A series of long numbers gains a digit at times.
        are_long = (np.minimum(a, b) > MAX_SHORT) & (abs(self._length[x] - self._length[y]) == 1)
        are_others = is_known[x] & is_known[y] & ((are_alike & (a != NONE)) | are_long)
        swapped = best(is_unknown & (np.minimum(a, b) >= 1_000) & are_swapped(a, b))
        in_series = abs(a - b) <= np.minimum(MAX_SHARE_IN_A_SERIES * np.minimum(a, b), MAX_STEP_IN_A_SERIES)
        share_a_label, share_a_number, share_both = self._labels(left, right)
        clashes = ((share_a_label & ~share_a_number) | self._are_for_other_months(left, right)) & ~is_sole
        at_odds |= clashes
        findings = [
            ((quoted != NONE) & ~clashes, ReferenceEvidence.same, np.maximum(quoted, shared)),
            ((shared != NONE) & ~at_odds, ReferenceEvidence.same, shared),
            (swapped != NONE, ReferenceEvidence.swapped_digits, np.maximum(swapped + SWAPPED_POINTS, 0)),
            (at_odds | any_of((in_series | are_others) & ~agree), ReferenceEvidence.different, 0),
            (any_of(are_alike | are_long), ReferenceEvidence.unrelated, 0),
        ]
        is_long = (a > MAX_SHORT) | ((a == NONE) & ~self._is_flat[x])
        holds, levels, rarities = zip(*findings, strict=True)
        level = np.select(holds, levels, ReferenceEvidence.blank)
        return Comparison(
            level,
            np.select(holds, rarities, 0),
            is_sole=is_sole & (level == ReferenceEvidence.same),
            is_bare=(shared != NONE) & ~any_of(agree & is_long) & ~share_both,
            is_stale=is_stale & (level == ReferenceEvidence.different),
        )

    def are_two_documents(self, left: Ints, right: Ints) -> Mask:
        """Whether each entry has its own value of one of the tier's references."""
        return self._compare_keys(left, right, np.zeros(len(left), np.int64))[2]

    def _compare_keys(self, left: Ints, right: Ints, own: Ints) -> tuple[Ints, Mask, Mask, Mask]:
        """The points for a shared key, and whether one is these two's `own` alone, differs, or is stale."""
        shared, (is_sole, at_odds, is_stale) = np.full(len(left), NONE), np.zeros((3, len(left)), bool)
        for code, rarity, holders, stale, length in self._keys:
            stated = (code[left] != NONE) & (code[right] != NONE)
            agree = stated & (code[left] == code[right])
            shared = np.maximum(shared, np.where(agree, rarity[left], NONE))
            is_sole |= agree & (holders[left] == own)
            are_of_one_kind = (length[left] == length[right]) | (length[left] * length[right] == 0)
            at_odds |= stated & ~agree & are_of_one_kind
            is_stale |= (stale[left] & (holders[right] == 1)) | (stale[right] & (holders[left] == 1))
        return shared, is_sole, at_odds, is_stale

    def _are_for_other_months(self, left: Ints, right: Ints) -> Mask:
        """Of equal amounts only, since a payment of two months' rent often names just one."""
        one, other, amount = self._months[left], self._months[right], self._entries.amount
        return np.asarray((one != 0) & (other != 0) & (one & other == 0) & (amount[left] == amount[right]))

    def _end_alike(self, x: Ints, y: Ints) -> Mask:
        """Whether one number is the end of the other, as where a supplier's prefix is left out."""
        digits, found = np.minimum(self._length[x], self._length[y]), np.zeros(len(x), bool)
        tried = np.flatnonzero((digits >= LEAST_ENDING) & (self._length[x] != self._length[y]))
        found[tried] = (self._value[x[tried]] - self._value[y[tried]]) % 10 ** digits[tried] == 0
        return found

    def _labels(self, left: Ints, right: Ints) -> list[Mask]:
        """Of numbers that follow a word: whether two entries share the word, the number, and both."""
        pair, one, other = _pairs(self._labelled, left, right)
        alike = self._labelled.piece[one] == self._labelled.piece[other]
        agree = self._after_label[one] == self._after_label[other]
        return [arrays.marked(pair[each], len(left)) for each in (alike, agree, alike & agree)]


def _is_picked_out(entries: Entries, pair: FieldPair) -> bool:
    fields = (entries.sides.stage.side(side).fields[pair.of(side)] for side in SIDES)
    return any(step.op in ("digits", "extract") for field in fields for step in field.steps)


def _pairs(pieces: Pieces, left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """Each piece of one entry with each of the other's, as (pair, place, place)."""
    pair, one = pieces.of(left)
    which, other = pieces.of(right[pair])
    return pair[which], one[which], other


def _coded(found: pl.DataFrame, codes: pl.DataFrame) -> Pieces:
    joined = found.join(codes, on="number")
    return Pieces(*distinct(as_ints(joined["entry"]), as_ints(joined["code"])))
