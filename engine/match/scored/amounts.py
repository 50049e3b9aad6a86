"""Amounts as evidence: how rare each is, and which known kind of difference lies between two."""

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.points import Floats
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.model.frames.evidence import AmountEvidence

MAX_ZEROS = 8
# How many of a few more amounts would end in no zero, in one, and so on, counted from the cent.
PRIOR_ZEROS = np.array([3.6, 0.6, 0.9, 0.45, 0.3, 0.1, 0.03, 0.01, 0.01])
LEAST_TWICE = (0, 0.2)  # entries of other amounts, and of round ones, which recur even if none has yet
SIZES_PER_DIGIT = 2
MAX_ROUNDING = 1  # in whole money, as are charges
MAX_FLAT_CHARGE = 60
MAX_CHARGE_SHARE = 0.06
DISCOUNTS_PCT = (1, 1.5, 2, 2.5, 3, 4, 5, 10)
LEAST_TIP, MAX_TIP = 0.06, 0.35
TIPS_PCT = (10, 12.5, 15, 18, 20, 22, 25, 30)  # as tills offer them
PRICE_ENDINGS = (0, 25, 49, 50, 75, 90, 95, 99)
MAX_SWAPPED_DIGITS = 12
LEAST_RATIO_OF_A_KIND = 1 / 16  # A kind that explains an amount so much worse than chance explains nothing.
OPPOSITE_SHARE = 0.01
SLIPS = (-1, 10, 100)  # the wrong way round, or with the decimal mark in the wrong place


def amount_shares(entries: Entries) -> tuple[Floats, Mask]:
    """For each entry, the chance that a stranger has its amount, and whether no file has it twice.

    The chance is the share of others that have it, and the share that would by their sizes and round
    figures. One that is seen once may be on a price list, as Good and Turing infer from those seen twice.
    """
    code = arrays.first_equal(entries.block, entries.amount)
    count = np.maximum(*(np.bincount(code[entries.side == side], minlength=len(code)) for side in (0, 1)))
    zeros = _zeros(entries.amount)
    is_round = zeros >= max(entries.sides.scale, 1)
    once, twice = (np.bincount(is_round[count == n], minlength=2) for n in (1, 2))
    listed = np.minimum(np.maximum(twice - 1, LEAST_TWICE) / (once + 1), 1)[is_round.astype(int)]
    others = np.where(count[code] > 1, count[code] - 1, listed) / max(*entries.counts, 1)
    return np.minimum(others + _by_size_and_zeros(entries, zeros), 1), count[code] == 1


def look_like_prices(entries: Entries) -> Mask:
    """Strangers share 40.00 and 49.99 far more often than 43.17."""
    if entries.sides.scale < 2:
        return np.ones(len(entries), bool)
    cents = abs(entries.amount) // 10 ** (entries.sides.scale - 2) % 100
    return np.isin(cents.astype(np.int64), PRICE_ENDINGS)


def _zeros(amount: Ints) -> Ints:
    return np.asarray(np.sum([amount % 10**power == 0 for power in range(1, MAX_ZEROS + 1)], axis=0))


def _by_size_and_zeros(entries: Entries, zeros: Ints) -> Floats:
    size = np.floor(SIZES_PER_DIGIT * np.log10(np.maximum(abs(entries.amount).astype(float), 1))).astype(int)
    values = 10 ** ((size + 1) / SIZES_PER_DIGIT) - 10 ** (size / SIZES_PER_DIGIT)
    signed = 2 * size + (entries.amount < 0)
    prior = np.roll(PRIOR_ZEROS, max(entries.sides.scale - 2, 0))
    by_zeros = (np.bincount(zeros, minlength=len(prior)) + prior)[zeros] / (len(entries) + prior.sum())
    share = np.bincount(signed)[signed] / len(entries) * by_zeros
    return np.asarray(share / np.maximum(0.9 * values / 10.0**zeros, 1))


def with_swapped_digits(amount: Ints) -> tuple[Ints, Ints]:
    """Every amount that one of these becomes if two neighbouring digits change places, as (which, amount)."""
    places, found = [arrays.EMPTY], [amount[:0]]
    for power in range(min(len(str(abs(amount).max(initial=0))) - 1, MAX_SWAPPED_DIGITS)):
        high, low = abs(amount) // 10 ** (power + 1) % 10, abs(amount) // 10**power % 10
        places.append(np.flatnonzero((high != low) & (abs(amount) >= 10 ** (power + 1))))
        found.append((amount + np.sign(amount) * (low - high) * 9 * 10**power)[places[-1]])
    return np.concatenate(places), np.concatenate(found)


def are_swapped(one: Ints, other: Ints) -> Mask:
    """Such a slip always leaves a difference that nine divides."""
    tried = np.flatnonzero((one != other) & ((one - other) % 9 == 0))
    which, swapped = with_swapped_digits(one[tried])
    return arrays.marked(tried[which[swapped == other[tried][which]]], len(one))


def differences(one: Ints, other: Ints, scale: int, shares: tuple[Floats, Floats]) -> tuple[Ints, Floats]:
    """The kind of each difference, and how much likelier that kind makes the amount than chance does."""
    gap = abs(one - other).astype(float)
    small, large = (end(abs(one), abs(other)).astype(float) for end in (np.minimum, np.maximum))
    alike, whole, cent = (one > 0) == (other > 0), 10.0**scale, 10.0 ** max(scale - 2, 0)
    is_slip = np.any([(one * by == other) | (other * by == one) for by in SLIPS], axis=0)
    is_discount = np.any([abs(large * pct / 100 - gap) <= 0.51 * cent for pct in DISCOUNTS_PCT], axis=0)
    is_flat = (gap % whole == 0) & (gap <= np.minimum(MAX_FLAT_CHARGE * whole, small / 4))
    is_rounded = (small % whole == 0) | (large % whole == 0)
    is_tip = (gap > LEAST_TIP * small) & (gap <= MAX_TIP * small)
    is_offered = np.any([abs(small * pct / 100 - gap) < cent for pct in TIPS_PCT], axis=0)
    step = np.where((small % whole == 0) & (large % whole == 0), whole, cent)
    any_tip = step / (2 * (MAX_TIP - LEAST_TIP) * np.maximum(small, step))
    # Either amount may be the larger, and small gaps are common.
    by_size = step / (2 * np.maximum(gap, step))
    kinds = {
        AmountEvidence.slip: (is_slip, 1 / (2 * len(SLIPS))),
        AmountEvidence.swapped_digits: (are_swapped(one, other), 1 / np.maximum(np.log10(large / cent), 1)),
        AmountEvidence.discount: (alike & is_discount, 1 / (2 * len(DISCOUNTS_PCT))),
        AmountEvidence.rounding: (
            alike & (gap < np.minimum(MAX_ROUNDING * whole, small / 20)),
            np.where(is_rounded, 1 / 4, by_size / 5),
        ),
        AmountEvidence.charge: (
            alike & (is_flat | (gap <= MAX_CHARGE_SHARE * large)),
            np.where(is_flat, 1 / MAX_FLAT_CHARGE, by_size / 8),
        ),
        AmountEvidence.tip: (alike & is_tip, np.maximum(any_tip, is_offered / (4 * len(TIPS_PCT)))),
    }
    found = [holds for holds, _ in kinds.values()]
    # A discount comes off the larger amount. Otherwise either may be the first, so the commoner one counts.
    share = np.where(is_discount, np.where(abs(one) < abs(other), *shares), np.maximum(*shares))
    chance = np.select(found, [each for _, each in kinds.values()], 0)
    ratio = np.minimum(chance, 1) / share
    is_known = np.any(found, axis=0) & (ratio >= LEAST_RATIO_OF_A_KIND)
    return (
        np.where(is_known, np.select(found, list(kinds)), AmountEvidence.other),
        np.where(is_known, ratio, np.where(alike, 1, OPPOSITE_SHARE)),
    )
