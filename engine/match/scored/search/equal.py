"""Explanations of two entries whose amounts agree, as they are or after a fee."""

from dataclasses import replace

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Evidence, Explanations, together
from engine.match.scored.points import points
from engine.match.scored.search.converted import with_converted
from engine.match.scored.search.nearest import (
    Filed,
    Pairs,
    by_text,
    merged,
    nearest_across,
    permitted,
)
from engine.match.scored.standing import NEAR_DAYS, for_standing_amounts
from engine.match.vectors import arrays
from engine.match.vectors.amounts import charge
from engine.match.vectors.arrays import Ints, Mask
from engine.match.vectors.days import NO_DAY, days_between
from engine.model.frames.evidence import AmountEvidence, NameEvidence, ReferenceEvidence
from engine.rules.weights import Weights

NEAREST_EQUAL = 4  # on each side of an entry's date
NEAREST_NAMED_EQUAL, MOST_NAMED_EQUAL = 3, 30
PAIRS_TO_SPARE = 60_000
LIKELY_LAGS = 0.98  # of matches


def equal_amounts(evidence: Evidence, weights: Weights) -> Explanations:
    """Pairs whose amounts agree, as they are or after one of the tier's fees."""
    entries, wanted = evidence.entries, evidence.entries.open
    sides, on_a = entries.sides, entries.side == 0
    found = [_agreeing(evidence, entries.amount, wanted, weights)]
    taken = [np.zeros(len(entries), np.int64)]
    for fee in entries.tier.fees:
        charged = charge(fee, entries.amount, sides.minor_unit[entries.row], sides.scale) * on_a
        is_new = np.all([charged != each for each in taken], axis=0)
        net = _agreeing(evidence, entries.amount - charged, wanted & (is_new | ~on_a), weights)
        found.append(replace(net, amount=np.full(len(net), AmountEvidence.fee), fee=charged[net.anchor]))
        taken.append(charged)
    equal = (
        with_converted(evidence, together(found), weights.usual_lag) if entries.tier.fx else together(found)
    )
    return for_standing_amounts(entries, equal, weights)


def _agreeing(evidence: Evidence, amount: Ints, wanted: Mask, weights: Weights) -> Explanations:
    """Where many have one amount, those that share a word or a number meet first, and then the rest."""
    entries, lag = evidence.entries, weights.usual_lag
    code = arrays.first_equal(entries.block, amount)
    counts = [np.bincount(code[wanted & (entries.side == side)], minlength=len(code)) for side in (0, 1)]
    crowded = wanted & (np.minimum(*counts) > NEAREST_EQUAL)[code]
    named = _named(evidence, by_text(evidence, crowded, code), lag)
    rest = wanted & ~_each_others_best(entries, named, lag)
    everyone, others = (Filed(np.flatnonzero(each), code[each]) for each in (wanted, rest))
    lists = [(others, others, NEAREST_EQUAL), (others.where(crowded[rest]), everyone, NEAREST_NAMED_EQUAL)]
    a, b = permitted(
        evidence, merged([nearest_across(entries, own, theirs, lag, n) for own, theirs, n in lists])
    )
    a, b = _less_far_strangers(evidence, weights, a, b)
    is_new = ~named.have(a, b)
    unnamed = evidence.of_pairs(a[is_new], b[is_new], AmountEvidence.equal)
    quoted = named.where(named.reference == ReferenceEvidence.same).members[1]
    unquoted = crowded & ~arrays.marked(quoted, len(code))
    return together(
        [
            _for_a_crowd(entries, named, unquoted, code, evidence.names.wordings.of_entry),
            _for_a_crowd(entries, unnamed, rest & crowded, code),
        ]
    )


def _named(evidence: Evidence, filed: tuple[Filed, Filed], lag: int) -> Explanations:
    """A word may be in many names, so in shorter files more are tried. Those that fit better are kept."""
    entries = evidence.entries

    def nearest(count: int) -> Pairs:
        return permitted(evidence, nearest_across(entries, *filed, lag, count))

    near = evidence.of_pairs(*nearest(NEAREST_NAMED_EQUAL), AmountEvidence.equal)
    if (count := min(PAIRS_TO_SPARE // max(len(entries), 1), MOST_NAMED_EQUAL)) <= NEAREST_NAMED_EQUAL:
        return near
    a, b = nearest(count)
    is_new = ~near.have(a, b)
    far = evidence.of_pairs(a[is_new], b[is_new], AmountEvidence.equal)
    best = arrays.greatest(near.members[1], np.tile(near.name, 2), len(entries))
    is_better = far.name > np.minimum(best[far.anchor], best[far.part])
    return together([near, far.where(is_better & (far.name >= NameEvidence.alike))])


def _less_far_strangers(evidence: Evidence, weights: Weights, a: Ints, b: Ints) -> Pairs:
    """A pair with nothing in common at an unusual lag is left out, if either has a partner at a usual one."""
    entries, (earliest, latest) = evidence.entries, weights.lags_holding(LIKELY_LAGS)
    lag = days_between(entries.day[a], entries.day[b])
    kept = (lag == NO_DAY) | ((earliest - NEAR_DAYS <= lag) & (lag <= latest + NEAR_DAYS))
    is_met = arrays.marked(np.concatenate([a[kept], b[kept]]), len(entries))
    kept |= ~(is_met[a] | is_met[b]) | (evidence.references.may_quote[a] & evidence.references.may_quote[b])
    far = np.flatnonzero(~kept)
    kept[far] = evidence.names.may_agree(a[far], b[far])
    return a[kept], b[kept]


def _for_a_crowd(entries: Entries, found: Explanations, wanted: Mask, *codes: Ints) -> Explanations:
    """Of a day's many like entries only a few meet, so each pair has the odds of all that it stands for."""
    chosen, more = np.flatnonzero(wanted), np.zeros(len(entries), np.int64)
    alike = arrays.first_equal(*(each[chosen] for each in (*codes, entries.day, entries.side)))
    more[chosen] = points(np.maximum(np.bincount(alike)[alike] / (2 * NEAREST_EQUAL), 1))
    return replace(
        found, amount_rarity=found.amount_rarity + np.minimum(more[found.anchor], more[found.part])
    )


def _each_others_best(entries: Entries, found: Explanations, lag: int) -> Mask:
    merit = found.name_rarity + found.reference_rarity - abs(found.lag - lag) * (found.lag != NO_DAY)
    is_best = (found.name >= NameEvidence.alike) | (found.reference == ReferenceEvidence.same)
    for entry in (found.anchor, found.part):
        is_best &= merit == arrays.greatest(entry, merit, len(entries))[entry]
    return arrays.marked(np.concatenate([found.anchor[is_best], found.part[is_best]]), len(entries))
