"""The one choice among all explanations, and how sure each of them is.

An explanation's probability is the weight of all the choices that have it, against those that do not.
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.sparse import csr_array

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Explanations
from engine.match.scored.points import Floats, added, odds
from engine.match.scored.sweep import exact_probabilities
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.model.frames.evidence import POINTS_PER_DOUBLING, AmountEvidence
from engine.rules.weights import FARTHEST_DAYS

LEAST_POINTS = -70
NEGLIGIBLE = 0.002
# For the groups that are still too large: the rough share to leave out, that as a part of a rival's, and
# whether to go in order of date.
ATTEMPTS = ((NEGLIGIBLE, 0, True), (NEGLIGIBLE, 0, False), (0.03, 0, False), (0.03, 0.2, False))
COOLING, ROUNDS = (1 / 8, 1 / 4, 1 / 2, 1), 8
LEAST_PROBABILITY = 0.05
LEAST_PAIRED = 0.5  # A suggestion's entries are more likely to have some partner than none.
LEAST_PAIRED_IF_UNNAMED = 0.8  # Then the suggestion is a guess, of use only where they would pair off anyway.
LEAST_UNRIVALLED = 0.4
MOST_IF_CROSSED = 0.9
DIGITS = 4


@dataclass(frozen=True)
class Chances:
    """For each explanation. In a group too large to work out, the probability is only `rough`."""

    probability: Floats
    rough: Mask


def chances_of(entries: Entries, found: Explanations, weight: Ints, lag: int) -> Chances:
    is_listed = weight >= LEAST_POINTS
    which, entry = _members(found, is_listed)
    is_contested = arrays.marked(which[~arrays.unrepeated(entry, len(entries))], len(found))
    chances = Chances(is_listed / (1 + odds(-weight.clip(min=LEAST_POINTS))), np.zeros(len(found), bool))
    which, entry = which[is_contested[which]], entry[is_contested[which]]
    by_date = (entries.day - lag * entries.side) * len(entries) + np.arange(len(entries))

    def settle(members: Mask) -> None:
        own = arrays.marked(which[members], len(found))
        turn = by_date[arrays.marked(entry[members], len(entries))]
        place, member = (arrays.renumber(each[members])[0] for each in (which, entry))
        chances.probability[own], chances.rough[own] = _contested(place, member, weight[own], turn)

    group = arrays.components(found.anchor[found.first][which], entry, len(entries))[entry]
    is_first = _in_first_half(group) | (len(entry) < arrays.WORTH_A_THREAD)
    arrays.map_at_once(len(entry), settle, [each for each in (is_first, ~is_first) if each.any()])
    return chances


def _in_first_half(group: Ints) -> Mask:
    """The members of the largest groups, which have half of them."""
    sizes = np.bincount(group)
    largest = np.argsort(-sizes, kind="stable")
    count = np.searchsorted(np.cumsum(sizes[largest]), len(group) / 2) + 1
    return np.asarray(arrays.marked(largest[:count], len(sizes))[group])


def _contested(which: Ints, entry: Ints, weight: Ints, by_date: Ints) -> tuple[Floats, Mask]:
    """Each explanation's probability, and whether that is rough. Explanation `which[i]` has `entry[i]`."""
    share, alone = _rough_shares(which, entry, weight, len(by_date))
    probability, rough = share.copy(), np.ones(len(share), bool)
    for least, least_beside_a_rival, is_by_date in ATTEMPTS:
        tried = rough & (share >= least)
        if least_beside_a_rival:
            best = np.zeros(len(alone))
            np.maximum.at(best, entry, share[which])
            tried[which[share[which] < least_beside_a_rival * best[entry]]] = False
        is_tried, probability[rough & ~tried], rough = tried[which], 0, tried.copy()
        if not tried.any():
            return probability.clip(0, 1), rough
        slight = share[which] * (~is_tried & (share[which] >= NEGLIGIBLE))
        neglected = added(entry, slight**2, len(alone))
        which, entry = which[is_tried], entry[is_tried]
        place = (np.cumsum(tried) - 1)[which]
        exact, solved = exact_probabilities(
            place, entry, share[tried], alone, by_date if is_by_date else None
        )
        doubt = added(place, neglected[entry], len(exact))
        probability[tried], rough[tried] = exact * (1 - doubt), ~solved
        which, entry = which[rough[which]], entry[rough[which]]
    probability[rough] = _sharpened(which, entry, share, alone)[rough]
    return probability.clip(0, 1), rough


def _sharpened(which: Ints, entry: Ints, share: Floats, alone: Floats) -> Floats:
    """Where an entry has a likely explanation, its rough odds are about the root of the true ones."""
    own, sharpened = share[which], np.ones(len(share))
    has_a_winner = arrays.marked(entry[own > 0.5], len(alone))[entry]
    squares = (alone**2 + added(entry, own**2, len(alone)))[entry]
    np.minimum.at(sharpened, which, np.where(has_a_winner, own**2 / squares, own))
    return sharpened


def _members(found: Explanations, wanted: Mask) -> tuple[Ints, Ints]:
    which, entry = found.members
    return which[wanted[which]], entry[wanted[which]]


def _rough_shares(which: Ints, entry: Ints, weight: Ints, size: int) -> tuple[Floats, Floats]:
    """Each explanation's share of its entries, and each entry's share of being alone, by Sinkhorn's scaling.

    These understate a clear winner, so what has next to no share can safely be left out.
    """
    has = csr_array((np.ones(len(which)), (which, entry)), (len(weight), size))
    is_in, sizes, bits = has.T.tocsr(), np.bincount(which), weight / POINTS_PER_DOUBLING
    pace, price = 1 / arrays.greatest(entry, sizes[which], size), np.zeros(size)
    np.maximum.at(price, entry, (bits / sizes)[which])
    for heat in COOLING:
        for _ in range(ROUNDS):
            share = np.exp2(heat * (bits - has @ price))
            price += pace * np.log2(np.exp2(-heat * price) + is_in @ share) / heat
    return np.exp2(bits - has @ price), np.exp2(-price)


def paired(entries: Entries, found: Explanations, probability: Floats) -> Floats:
    """For each entry, the probability that it is not alone."""
    which, entry = found.members
    return added(entry, probability[which], len(entries))


def chosen(entries: Entries, found: Explanations, chances: Chances) -> tuple[Ints, Floats]:
    """The likeliest explanations that share no entry, and their probabilities.

    Which of two copies is taken makes no difference, so explanations that differ only in that count as one.
    """
    probability, (which, entry) = chances.probability.round(DIGITS), found.members
    least = np.ones(len(found))
    np.minimum.at(least, which, paired(entries, found, chances.probability)[entry])
    is_named = arrays.marked(found.which[found.name_rarity + found.reference_rarity > 0], len(found))
    is_worthy = (probability >= LEAST_UNRIVALLED) | (
        (probability >= LEAST_PROBABILITY)
        & (least >= np.where(is_named | chances.rough, LEAST_PAIRED, LEAST_PAIRED_IF_UNNAMED))
    )
    taken = _without_rivals(found, np.where(is_worthy, probability, 0), chances.rough, len(entries))
    taken = _oldest_first(entries, found, np.where(chances.rough, 0, probability), taken)
    alike = found.first_alike(entries.copy)
    summed = added(alike, chances.probability, len(found)) / np.maximum(
        np.bincount(alike[taken], minlength=len(found)), 1
    )
    return taken, summed[alike[taken]].clip(max=1).round(DIGITS)


def _oldest_first(entries: Entries, found: Explanations, probability: Floats, taken: Ints) -> Ints:
    """Where only their dates tell equal amounts apart, the first payment is for the first bill.

    A party keeps to its own terms, which the lags of all parties together do not show.
    """
    is_pair = found.amount[found.first] == AmountEvidence.equal
    doubtful = np.flatnonzero(is_pair & (probability >= LEAST_PROBABILITY) & (probability < MOST_IF_CROSSED))
    pairs, is_taken = found.lines(found.first[doubtful]), arrays.marked(taken, len(found))
    if len(own := np.flatnonzero(is_taken[doubtful])) < 2:
        return taken
    member, count = arrays.renumber(np.append(pairs.anchor, pairs.part))
    group = arrays.components(member[: len(pairs)], member[len(pairs) :], count)[member[own]]
    a, b = (each[own][np.lexsort((each[own], group))] for each in (pairs.anchor, pairs.part))
    own, group = own[np.argsort(group, kind="stable")], arrays.renumber(np.sort(group))[0]
    in_turn = arrays.first_equal(np.append(pairs.anchor, a), np.append(pairs.part, b))[len(pairs) :]
    is_listed = in_turn < len(pairs)
    in_turn = np.where(is_listed, in_turn, own)

    def gain(values: Ints) -> Floats:
        return added(group, values[in_turn] - values[own], group[-1] + 1)

    is_better = (gain(pairs.lag.clip(-FARTHEST_DAYS) ** 2) < 0) & (
        gain(pairs.name_rarity + pairs.reference_rarity) >= 0
    )
    moves = (is_better & ~arrays.marked(group[~is_listed], len(is_better)))[group]
    is_taken[doubtful[own[moves]]] = False
    is_taken[doubtful[in_turn[moves]]] = True
    return np.flatnonzero(is_taken)


def _without_rivals(found: Explanations, probability: Floats, rough: Mask, size: int) -> Ints:
    """No two that are more likely than not can share an entry. The rest are taken in turn, while they fit."""
    is_sure = (probability > 0.5) & ~rough
    used = arrays.marked(_members(found, is_sure)[1], size)
    which, entry = found.members
    rest = np.flatnonzero((probability > 0) & ~arrays.marked(which[used[entry]], len(found)))
    rest = rest[np.argsort(-probability[rest].round(2), kind="stable")]
    sizes = np.diff(found.first, append=len(found.part))[rest]
    parts = iter(found.part[arrays.spread(found.first[rest], sizes)[1]].tolist())
    taken, spoken_for = [], set[int]()
    for each, anchor, size in np.column_stack([rest, found.anchor[found.first[rest]], sizes]).tolist():
        if spoken_for.isdisjoint(members := (anchor, *islice(parts, size))):
            spoken_for.update(members)
            taken.append(each)
    is_sure[taken] = True
    return np.flatnonzero(is_sure)
