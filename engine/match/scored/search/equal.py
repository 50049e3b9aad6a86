"""Explanations of two entries whose amounts agree, as they are or after a fee."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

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
from engine.match.scored.weighing import RARE_POINTS, lag_points, text_points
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
ALIKE_POINTS = 10
WORKING_WEEK = 5  # days
NEAR_DAYS, REGULAR_POINTS, OUT_OF_TURN_POINTS = 3, 20, 15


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
    return _for_standing_amounts(entries, equal, weights)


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


def _for_standing_amounts(entries: Entries, found: Explanations, weights: Weights) -> Explanations:
    """Where a party often pays one amount, that amount and its name are one piece of evidence, not two.

    But such payments mostly come by the week or the month, so two that are much the nearest to each other
    have few rivals. Both must be so, or of two rivals the one that stands more alone would win.
    """
    a, b = arrays.map_at_once(
        len(found), partial(_standing, entries, found, weights), (found.anchor, found.part)
    )
    is_regular = a.is_nearest & b.is_nearest
    excess = np.where(
        is_regular, -REGULAR_POINTS * (a.repeats.astype(int) + b.repeats), a.doubled + b.doubled
    )
    for own, entry in ((a, found.anchor), (b, found.part)):  # A namesake gains no more than the party does.
        least = arrays.least(entry[own.is_its_own], excess[own.is_its_own], len(entries))
        weaker = np.flatnonzero(~own.is_its_own & arrays.marked(entry[own.is_its_own], len(entries))[entry])
        excess[weaker] = np.maximum(excess[weaker], least[entry[weaker]])
    excess += 2 * OUT_OF_TURN_POINTS * _out_of_turn(entries, found, weights, a.is_its_own & b.is_its_own)
    is_said = (found.name != NameEvidence.blank) | (found.reference > ReferenceEvidence.unrelated)
    is_named = (found.name >= NameEvidence.alike) | (found.reference == ReferenceEvidence.same)
    return replace(
        found,
        amount_rarity=found.amount_rarity - is_said * excess // 2,
        is_sole=found.is_sole | (is_regular & is_named & a.is_its_own & b.is_its_own),
    )


def _out_of_turn(entries: Entries, found: Explanations, weights: Weights, is_standing: Mask) -> Mask:
    """Two entries with no timely partner, of a party that is otherwise on time, may be of two months."""
    is_rare = lag_points(weights, found.lag) - points(entries.same_day_share) <= RARE_POINTS
    is_rare &= (found.lag != NO_DAY) & (abs(found.lag - weights.usual_lag) >= WORKING_WEEK)
    timely = is_standing & ~is_rare
    has_one = arrays.marked(np.append(found.anchor[timely], found.part[timely]), len(entries))
    is_punctual = arrays.marked(found.anchor[is_standing & has_one[found.part]], len(entries))
    return np.asarray(is_standing & is_punctual[found.anchor] & ~has_one[found.anchor] & ~has_one[found.part])


class _Standing(NamedTuple):
    """Each pair as one of its entries sees it.

    The entry `repeats` if several fit its words alike, and then so many points are `doubled`. This pair
    `is_its_own` if it is one of them, and `is_nearest` if no other of them is about as near in date.
    """

    repeats: Mask
    doubled: Ints
    is_its_own: Mask
    is_nearest: Mask


def _standing(entries: Entries, found: Explanations, weights: Weights, entry: Ints) -> _Standing:
    (name, reference), size = text_points(weights, found), len(entries)
    said = (name + reference).clip(min=0)
    best, quoted = (arrays.greatest(entry, each, size)[entry] for each in (said, reference.clip(min=0)))
    is_respelt = (found.name == NameEvidence.same) & (reference >= quoted - 2 * ALIKE_POINTS)
    is_alike = is_respelt | (said >= best - ALIKE_POINTS)
    earliest, latest = weights.lags_holding(0.5)
    away = abs(found.lag - weights.usual_lag) * (found.lag != NO_DAY)
    nearest = arrays.least(entry[is_alike], away[is_alike], size)[entry]
    is_near = away <= 2 * nearest + NEAR_DAYS + (latest - earliest) // 2
    alike, near = (np.bincount(entry[each], minlength=size)[entry] for each in (is_alike, is_alike & is_near))
    own, most = np.where(is_alike, said, best), points(max(*entries.counts, 1) / np.maximum(alike - 1, 1))
    return _Standing(
        repeats=alike > 1,
        doubled=(alike > 1) * np.clip(found.amount_rarity + own - most, 0, own),
        is_its_own=(alike > 1) & is_alike & (said > 0),
        is_nearest=is_near & (near == 1),
    )
