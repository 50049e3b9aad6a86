"""Explanations of two entries whose amounts differ."""

from dataclasses import replace

import numpy as np

from engine.match.scored.amounts import SLIPS, differences, with_swapped_digits
from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Evidence, Explanations, together
from engine.match.scored.points import points
from engine.match.scored.search.converted import unconverted
from engine.match.scored.search.nearest import (
    Filed,
    Pairs,
    by_text,
    merged,
    nearest,
    nearest_across,
    permitted,
)
from engine.match.vectors import arrays
from engine.match.vectors.amounts import charge
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.evidence import AmountEvidence, NameEvidence, ReferenceEvidence

NEAREST_NAMED = 8


def named_alike(evidence: Evidence, free: Mask, loose: Mask, lag: int) -> Explanations:
    """Free entries with loose ones that share a rare word or a number, whatever their amounts."""
    entries = evidence.entries
    seekers, sought = by_text(evidence, loose, entries.block)
    pairs = nearest_across(entries, seekers.where(free[seekers.entry]), sought, lag, NEAREST_NAMED)
    found = evidence.of_pairs(*permitted(evidence, pairs), AmountEvidence.other)
    return found.where(
        (found.name > NameEvidence.different) | (found.reference > ReferenceEvidence.different)
    )


def with_a_difference(evidence: Evidence, free: Mask, named: Explanations, lag: int) -> Explanations:
    """Those that are named alike, and those whose amounts are a slip of the hand apart."""
    entries = evidence.entries
    slipped = permitted(evidence, merged([_slipped(entries, free, lag), _closest_in_amount(entries, free)]))
    is_new = ~named.have(*slipped)
    found = together([named, evidence.of_pairs(slipped[0][is_new], slipped[1][is_new], AmountEvidence.other)])
    found = _by_difference(evidence, unconverted(entries, found))
    is_named = np.maximum(found.name_rarity, found.reference_rarity) > 0
    return found.where(
        (found.amount != AmountEvidence.equal) & (is_named | (found.amount != AmountEvidence.other))
    )


def _by_difference(evidence: Evidence, found: Explanations) -> Explanations:
    a, b = (evidence.entries.amount[each] for each in (found.anchor, found.part))
    shares = evidence.amount_share[found.anchor], evidence.amount_share[found.part]
    kind, ratio = differences(a, b, evidence.entries.sides.scale, shares)
    return replace(
        found,
        amount=np.where(a == b, AmountEvidence.equal, kind),
        amount_rarity=np.where(a == b, found.amount_rarity, points(ratio)),
    )


def explained_pairs(evidence: Evidence, a: Ints, b: Ints) -> Explanations:
    """These pairs of an entry of A and one of B, whatever their amounts."""
    entries, found = evidence.entries, _by_difference(evidence, evidence.of_pairs(a, b, AmountEvidence.other))
    for fee in entries.tier.fees[::-1]:
        charged = charge(
            fee, entries.amount[a], entries.sides.minor_unit[entries.row[a]], entries.sides.scale
        )
        fits = (entries.amount[a] - charged == entries.amount[b]) & (charged != 0)
        found.amount[fits], found.fee[fits] = AmountEvidence.fee, charged[fits]
        found.amount_rarity[fits] = points(
            1 / np.maximum(evidence.amount_share[a], evidence.amount_share[b])
        )[fits]
    return found


def pinned_pairs(evidence: Evidence) -> Explanations:
    """A person's own matches of one entry with one."""
    pins = (np.unique(evidence.entry_of_row[pin]) for pin in evidence.entries.sides.pins)
    a, b = np.array([pin for pin in pins if len(pin) == 2 and pin[0] != NONE], np.int64).reshape(-1, 2).T
    across = evidence.entries.side[a] != evidence.entries.side[b]
    return explained_pairs(evidence, a[across], b[across])


def _slipped(entries: Entries, loose: Mask, lag: int) -> Pairs:
    a, b = entries.of("a", loose), entries.of("b", loose)
    which, swapped = with_swapped_digits(entries.amount[a])
    own = np.concatenate([a[which], *(a for _ in SLIPS)])
    amounts = np.concatenate([swapped, *(entries.amount[a] * by for by in SLIPS), entries.amount[b]])
    code = arrays.first_equal(entries.block[np.concatenate([own, b])], amounts)
    return nearest(entries, Filed(own, code[: len(own)]), Filed(b, code[len(own) :]), lag, 1)


def _closest_in_amount(entries: Entries, loose: Mask) -> Pairs:
    """Entries of different sides that are neighbours when all are put in order of amount."""
    chosen = np.flatnonzero(loose)
    chosen = chosen[np.argsort(arrays.rank_by(entries.block[chosen], entries.amount[chosen], chosen))]
    one, other = chosen[:-1], chosen[1:]
    across = (entries.side[one] != entries.side[other]) & (entries.block[one] == entries.block[other])
    return np.minimum(one, other)[across], np.maximum(one, other)[across]
