"""Standing amounts: what an equal amount says where one party pays it again and again."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Explanations
from engine.match.scored.points import points
from engine.match.scored.weighing import RARE_POINTS, lag_points, text_points
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.evidence import NameEvidence, ReferenceEvidence
from engine.rules.weights import Weights

ALIKE_POINTS, REGULAR_POINTS, OUT_OF_TURN_POINTS = 10, 20, 25
SELDOM_POINTS = -20  # for a lag that strangers have four times as often as matches do
NEAR_DAYS, WORKING_WEEK = 3, 5


def for_standing_amounts(entries: Entries, found: Explanations, weights: Weights) -> Explanations:
    """Where a party often pays one amount, that amount and its name are one piece of evidence, not two.

    But such payments mostly come by the week or the month, so two that are much the nearest to each other
    have few rivals. Both must be so, or of two rivals the one that stands more alone would win.
    """
    a, b = arrays.map_at_once(
        len(found), partial(_standing, entries, found, weights), (found.anchor, found.part)
    )
    is_regular = a.is_nearest & b.is_nearest
    has_one = arrays.marked(np.append(found.anchor[is_regular], found.part[is_regular]), len(entries))
    sides, excess = ((a, found.anchor), (b, found.part)), np.zeros(len(found), np.int64)
    for own, entry in sides:  # The gain goes with the entry, or it would decide which of two pairs crossed.
        gains = is_regular | (has_one[entry] & own.is_its_own)
        excess += np.where(gains, -REGULAR_POINTS * own.repeats, own.doubled)
    for own, entry in sides:  # A namesake gains no more than any of the party's own pairs.
        most = arrays.greatest(entry[own.fits_best], excess[own.fits_best], len(entries))
        weaker = np.flatnonzero(~own.fits_best & arrays.marked(entry[own.fits_best], len(entries))[entry])
        excess[weaker] = np.maximum(excess[weaker], most[entry[weaker]])
    is_out_of_turn = _out_of_turn(entries, found, weights, a.is_its_own & b.is_its_own)
    is_out_of_turn |= (a.repeats | b.repeats) & _go_backwards(entries, found, weights)
    excess += 2 * OUT_OF_TURN_POINTS * is_out_of_turn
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


def _go_backwards(entries: Entries, found: Explanations, weights: Weights) -> Mask:
    """A lag against the usual way, which few matches have. Of a repeated amount, that is another payment."""
    is_seldom = lag_points(weights, found.lag) - points(entries.same_day_share) <= SELDOM_POINTS
    return np.asarray(is_seldom & (found.lag != NO_DAY) & (np.sign(found.lag) * sum(weights.usual_lags) < 0))


class _Standing(NamedTuple):
    """Each pair as one of its entries sees it.

    The entry `repeats` if several fit its words alike, and then so many points are `doubled`. This pair
    `fits_best` if none fits its words better, and `is_nearest` if no other such is about as near in date.
    """

    repeats: Mask
    doubled: Ints
    fits_best: Mask
    is_nearest: Mask

    @property
    def is_its_own(self) -> Mask:
        """Whether this pair is one of the entry's repeats."""
        return self.repeats & self.fits_best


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
        fits_best=is_alike & (said > 0),
        is_nearest=is_near & (near == 1),
    )
