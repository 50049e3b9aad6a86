"""Explanations across currencies: two entries whose amounts agree as stated, or at the day's rate."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.match.conversion import Conversion, conversion_of, has_rates, rates_on
from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Evidence, Explanations, together
from engine.match.scored.points import Floats, points
from engine.match.scored.search.nearest import Filed, Pairs, by_text, merged, nearest, nearest_across
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.evidence import AmountEvidence

NEAREST = 4  # on each side of an entry's date
DRIFT = 0.03  # How far a rate may have moved between two entries that only their sizes bring together.
NEIGHBOURHOOD = 0.5  # Amounts this far on either side, in logarithms, show how crowded a size is.


def with_converted(evidence: Evidence, plain: Explanations, lag: int) -> Explanations:
    """Pairs of equal amounts, less those whose original amounts differ, and with those that convert."""
    entries, wanted = evidence.entries, evidence.entries.open & (evidence.entries.amount != 0)
    keys = entries.sides.block(entries.tier)[entries.row]
    named = nearest_across(entries, *by_text(evidence, wanted, keys), lag, NEAREST)
    a, b = merged(
        [named, _stating_alike(entries, wanted, keys, lag), *_of_a_size(entries, wanted, keys, lag)]
    )
    conversion = _conversion(entries, a, b)
    holds = conversion.explained & evidence.allowed(a, b)
    holds &= has_rates(entries.sides, *entries.items, entries.item[a], entries.item[b])
    found = evidence.of_pairs(a[holds], b[holds], AmountEvidence.equal)
    by_rate = points(1 / _share_nearby(entries, found.part))
    rarity = np.where(
        conversion.basis.stated[holds], found.amount_rarity, np.minimum(by_rate, found.amount_rarity)
    )
    return together([unconverted(entries, plain), replace(found, amount_rarity=rarity)])


def unconverted(entries: Entries, pairs: Explanations) -> Explanations:
    """The pairs whose own amounts are the ones to compare."""
    return pairs.where(~_conversion(entries, pairs.anchor, pairs.part).applies) if entries.tier.fx else pairs


def _conversion(entries: Entries, a: Ints, b: Ints) -> Conversion:
    return conversion_of(entries.sides, entries.tier, *entries.items, entries.item[a], entries.item[b])


def _tolerance(entries: Entries) -> float:
    return float(entries.tier.fx.tolerance_pct if entries.tier.fx else 0) / 100


def _stating_alike(entries: Entries, wanted: Mask, keys: Ints, lag: int) -> Pairs:
    """Each entry is filed under its own amount, and under any original amount that it states."""
    originals = [
        items.originals(entries.item[entries.side == side]) for side, items in enumerate(entries.items)
    ]
    original, stated_in = map(np.concatenate, zip(*originals, strict=True))
    own, stating = np.flatnonzero(wanted), np.flatnonzero(wanted & (stated_in != NONE))
    entry = np.concatenate([stating, own])
    currency = np.concatenate([stated_in[stating], entries.sides.currency[entries.row[own]]])
    code = arrays.first_equal(keys[entry], currency, np.concatenate([original[stating], entries.amount[own]]))
    return nearest_across(entries, Filed(stating, code[: len(stating)]), Filed(entry, code), lag, NEAREST)


def _of_a_size(entries: Entries, wanted: Mask, keys: Ints, lag: int) -> Iterator[Pairs]:
    """In each currency of B, sizes are cut into bands. An entry of A looks in its own and those beside it."""
    sides, width = entries.sides, _tolerance(entries) + DRIFT
    currency, size = sides.currency[entries.row], _sizes(entries)
    for paid_in in np.unique(currency[entries.of("b", wanted)]):
        a, b = (
            entries.of("a", wanted & (currency != paid_in)),
            entries.of("b", wanted & (currency == paid_in)),
        )
        rates = rates_on(sides, currency[a], np.full(len(a), paid_in), sides.day[entries.row[a]])
        a, rates = a[rates.known], rates[rates.known]
        own = (size[a] + np.log((rates.above / rates.below).astype(float))) // width
        band, entry = np.concatenate([own - 1, own, own + 1, size[b] // width]), np.concatenate([a, a, a, b])
        code = arrays.first_equal(keys[entry], entries.amount[entry] > 0, band.astype(np.int64))
        yield nearest(
            entries, Filed(entry[: -len(b)], code[: -len(b)]), Filed(b, code[-len(b) :]), lag, NEAREST
        )


def _sizes(entries: Entries) -> Floats:
    return np.asarray(np.log(np.maximum(abs(entries.amount), 1).astype(float)))


def _share_nearby(entries: Entries, b: Ints) -> Floats:
    """For these entries of B, the chance that a stranger comes within the tolerance of them."""
    tolerance, sides = _tolerance(entries), entries.sides
    place = _sizes(entries) + 1_000 * (2 * sides.currency[entries.row] + (entries.amount > 0))
    ordered = np.sort(place[entries.side == 1])
    close, around = (
        ordered.searchsorted(place[b] + reach, "right") - ordered.searchsorted(place[b] - reach)
        for reach in (tolerance, NEIGHBOURHOOD)
    )
    others = np.maximum(close - 1, around * tolerance / NEIGHBOURHOOD)
    return np.asarray(np.clip(others / max(*entries.counts, 1), np.finfo(float).eps, 1))
