"""What matches across currencies gain or lose by the rate, and which rows lacked one."""

from dataclasses import replace
from itertools import product

import numpy as np

from engine.match.candidates import find_candidates
from engine.match.conditions import Comparison, currency_blind, rate_holds
from engine.match.conversion import booked_values, conversion_of, rates_on
from engine.match.items import Items, grouped_items, make_items, row_items
from engine.match.matches import Exchange, Matches
from engine.match.sides import Sides
from engine.match.vectors.arrays import EMPTY, Ints, Mask, at_once, marked, with_values
from engine.model.frames.outcome import SIDES, SideName
from engine.rules.tier import Tier, Tolerance


def unrated_rows(sides: Sides, tier: Tier, left_open: Mask) -> Ints:
    """The rows that have a partner by all but the amount, which cannot be compared for want of a rate."""
    loose = replace(tier, tolerance=Tolerance("any"), fee=None)
    a, b = (make_items(sides, tier, side, left_open) for side in SIDES)
    whole = Comparison(sides, loose, a, b)
    if not _may_lack_a_rate(whole):
        return EMPTY
    blind = currency_blind(whole)  # With no amounts either, the rows of a day are twins, and pairs are few.
    a, b = (
        replace(items, amount=items.currency, original=None if items.original is None else items.currency)
        for items in (blind.a, blind.b)
    )
    found = find_candidates(replace(blind, a=a, b=b))
    found = found.where(~rate_holds(whole, found.left, found.right))
    ends = (whole.a, found.left, found.twin_a), (whole.b, found.right, found.twin_b)
    return np.concatenate(
        [items.rows_of(np.flatnonzero(marked(end, len(items))[twin]))[1] for items, end, twin in ends]
    )


def _may_lack_a_rate(comparison: Comparison) -> bool:
    """Whether some currency of A has no rate to one of B's, on a date that a row of either has."""
    sides = comparison.sides
    a, b = (items.rows_of(np.arange(len(items)))[1] for items in (comparison.a, comparison.b))
    days_a, days_b = (
        {own: np.unique(sides.day[rows][items == own]) for own in np.unique(items)}
        for rows, items in ((a, sides.currency[a]), (b, sides.currency[b]))
    )
    for base, quote in product(days_a, days_b) if all(sides.currency_fields) else ():
        days = np.union1d(days_a[base], days_b[quote])
        asked = np.full(len(days), base), np.full(len(days), quote), days
        if base != quote and not rates_on(sides, *asked).known.all():
            return True
    return False


def with_exchange(sides: Sides, tier: Tier, matches: Matches) -> Matches:
    """The matches, with the figures of those that cross currencies in B's.

    What the rate explains is an exchange difference. A gap that it does not explain is a difference.
    """
    if tier.fx is None or matches.exchange or not len(matches):
        return matches
    on_b = matches.rows >= sides.a.height
    two_sided = marked(matches.which[on_b], len(matches)) & marked(matches.which[~on_b], len(matches))
    number, members = np.cumsum(two_sided) - 1, two_sided[matches.which]
    each = np.arange(number[-1] + 1)

    def items(side: SideName, own: Mask) -> Items:
        """The side of each match, in order."""
        rows, which = matches.rows[own], number[matches.which[own]]
        if len(rows) > len(each):
            return grouped_items(sides, tier, side, rows, which)
        return row_items(sides, tier, side, with_values(rows, which, rows))

    a, b = at_once(len(each), lambda: items("a", members & ~on_b), lambda: items("b", members & on_b))
    conversion, values = at_once(
        len(each),
        lambda: conversion_of(sides, tier, a, b, each, each),
        lambda: booked_values(sides, a, each, b.currency),
    )
    booked, is_booked = values
    gap = b.amount - conversion.amount + conversion.fee
    difference = np.where(conversion.explained | ~conversion.known, 0, gap)
    exchange = Exchange(
        currency=b.currency,
        converted=conversion.amount,
        is_converted=conversion.known,
        difference=b.amount + conversion.fee - difference - booked,
        has_difference=conversion.known & is_booked,
    )
    crossing, places = conversion.applies, np.flatnonzero(two_sided)[conversion.applies]
    if len(places) == len(matches):
        return replace(matches, difference=difference, fee=conversion.fee, exchange=exchange)
    return replace(
        matches,
        difference=with_values(matches.difference, places, difference[crossing]),
        fee=with_values(matches.fee, places, conversion.fee[crossing]),
        exchange=Exchange.blank(len(matches)).with_lines(places, exchange[crossing]),
    )
