"""An explanation's weight: the odds that its entries belong together, against each of them being alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from math import factorial

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import MAX_PARTS, Explanations
from engine.match.scored.points import points
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.evidence import AmountEvidence, NameEvidence, ReferenceEvidence
from engine.model.frames.outcome import SIDES
from engine.rules.weights import Weights

RARE_POINTS = -40  # A disagreement that true matches show less often than this speaks against a match.
PRICE_POINTS = 140  # An amount with less, unless it is odd, is one that strangers share now and then.
MOSTLY_POINTS = -10
LEAST_RARITY_OF_A_NAME = 10  # Words that most rows have, such as "Invoice", name no one.
LEAST_ALONE = 0.5  # entries that a side is expected to have with no partner, however short it is
LATE_POINTS, LATE_POINTS_IF_REPEATED, LATE_DAYS = -15, -45, 15
EARLY_POINTS = -20  # for a part of a set whose lag goes the wrong way
ONE_DAY_POINTS = -10  # for each further part of a set, as half of all sets are of one day
THREE_WEEKS, THREE_WEEKS_OF_BUSINESS = 21, 15
UNUSUAL_POINTS = -25
MAX_LATE_DAYS = 190  # A cheque is stale after six months.
LEAST_RARITY_OF_A_BATCH = 100  # Round amounts add up to round amounts by chance.
RETURN_POINTS = 20  # by which a reversal that quotes its payment outweighs that payment's match
WEEKEND_DAYS = 3
# Each further part halves the chance of a set, and its parts can come in any order.
_SIZE_POINTS = points([1, 1, *(factorial(n) / 2 ** (n - 1) for n in range(2, MAX_PARTS + 1))])


@dataclass(frozen=True)
class Weighing:
    """Each explanation's points."""

    start: Ints
    amount: Ints
    lag: Ints
    name: Ints
    reference: Ints
    contradicted: Mask

    @cached_property
    def total(self) -> Ints:
        return self.start + self.amount + self.lag + self.name + self.reference


def weigh(entries: Entries, weights: Weights, found: Explanations) -> Weighing:
    def summed(values: Ints) -> Ints:
        return np.add.reduceat(values, found.first) if len(found) else values

    kind = found.amount[found.first]
    name, reference = text_points(weights, found)
    amount = _by_finding(weights.amount, AmountEvidence)[kind] + found.amount_rarity[found.first]
    lag = _lag(entries, weights, found)
    weighing = Weighing(
        start=_start(entries, weights, found),
        amount=amount - (kind == AmountEvidence.fee) * points(max(len(entries.tier.fees), 1)),
        lag=summed(lag),
        name=summed(name + weights.for_one_party * (found.name >= NameEvidence.alike)),
        reference=summed(reference),
        contradicted=arrays.marked(
            found.which[_against(weights, found, lag) | _may_be_next_months(entries, weights, found)],
            len(found),
        ),
    )
    weighing.reference[:] += _for_returns(entries, found, weighing)
    return weighing


def text_points(weights: Weights, found: Explanations) -> tuple[Ints, Ints]:
    """Each line's points for its name, and for its reference."""
    return (
        _by_finding(weights.name, NameEvidence)[found.name] + found.name_rarity,
        _by_finding(weights.reference, ReferenceEvidence)[found.reference] + found.reference_rarity,
    )


def _among(findings: Ints, first: IntEnum, last: IntEnum) -> Mask:
    return np.asarray((findings >= first.value) & (findings <= last.value))


def _by_finding(weights: Mapping[str, int], findings: type[IntEnum]) -> Ints:
    return np.array([weights.get(finding.name, 0) for finding in findings])


def _start(entries: Entries, weights: Weights, found: Explanations) -> Ints:
    """The more entries are alone, the more explanations can be made of them by chance."""
    sizes = np.maximum(entries.counts, 1)
    alone = points(sizes) + [weights.alone[side] for side in SIDES]
    # A whole day or month is one try, like a single entry.
    counted = found.leads | ~_among(found.amount, AmountEvidence.day_of_a, AmountEvidence.month_of_b)
    parts, first = np.bincount(found.which[counted], minlength=len(found)), found.first
    by_chance = alone.clip(min=points(LEAST_ALONE))[entries.side]
    start = points(sizes.min()) + _SIZE_POINTS[parts]
    return np.asarray(start - by_chance[found.anchor[first]] - parts * by_chance[found.part[first]])


def lag_points(weights: Weights, lag: Ints) -> Ints:
    place = np.searchsorted(list(weights.lag), lag, "right") - 1
    return np.take(list(weights.lag.values()), place, mode="clip")


def lag_rarity(entries: Entries, found: Explanations) -> Ints:
    """For each explanation, that of the rarer of its first two entries' dates, and what their habits say."""
    of_dates = np.maximum(*(entries.day_rarity[each[found.first]] for each in (found.anchor, found.part)))
    return np.asarray(of_dates + found.habit[found.first])


def _lag(entries: Entries, weights: Weights, found: Explanations) -> Ints:
    """A reversal mostly follows at once. A set's parts may be old, and so may a pair that can be no other."""
    own, is_reversal = lag_points(weights, found.lag), found.amount >= AmountEvidence.reversal_in_a
    days = abs(found.lag[is_reversal]).astype(float)
    own[is_reversal] = points(0.5 / (days + 1) / (days / 3 + 1) ** 1.5)
    rarity, is_dated = lag_rarity(entries, found)[found.which], found.lag != NO_DAY
    line = np.where(is_dated, own + rarity, 0)
    is_several = _among(found.amount, AmountEvidence.several_of_a, AmountEvidence.batch_of_b)
    is_set = is_several | _among(found.amount, AmountEvidence.month_of_a, AmountEvidence.month_of_b)
    is_overdue = found.is_sole & (found.amount <= AmountEvidence.fee) & _is_late(weights, found.lag)
    late = np.flatnonzero((is_set | is_overdue) & is_dated)
    least = np.where(found.is_sole[late], LATE_POINTS, LATE_POINTS_IF_REPEATED)
    least += EARLY_POINTS * (is_several[late] & _is_early(weights, found.lag[late]))
    line[late] = np.maximum(line[late], least - points(1 + abs(found.lag[late]) / LATE_DAYS))
    is_timely = is_several & is_dated & ~_is_early(weights, found.lag)
    further = np.flatnonzero(is_timely & ~found.leads & _of_one_day_and_payer(found))
    line[further] = np.maximum(line[further], rarity[further] + ONE_DAY_POINTS)
    return line


def _of_one_day_and_payer(found: Explanations) -> Mask:
    """Lines of the sets that were paid or booked at one go, so that their parts' dates are one fact."""
    lead, is_named = found.first[found.which], found.name >= NameEvidence.alike
    differs = (found.lag != found.lag[lead]) | (is_named != is_named[lead])
    return np.asarray(~arrays.marked(found.which[differs], len(found))[found.which])


def _is_early(weights: Weights, lag: Ints) -> Mask:
    return np.asarray(~_is_late(weights, lag) & (abs(lag) > WEEKEND_DAYS))


def _is_late(weights: Weights, lag: Ints) -> Mask:
    """Whether it goes the way that lags mostly do. One that goes against it is another month's payment."""
    return np.asarray((lag * sum(weights.usual_lags) >= 0) & (abs(lag) <= MAX_LATE_DAYS))


def _against(weights: Weights, found: Explanations, lag: Ints) -> Mask:
    """What an equal amount cannot outweigh."""
    is_quoted = found.reference == ReferenceEvidence.same
    is_unnamed = (found.name < NameEvidence.alike) & ~is_quoted
    mostly_agree = weights.reference["same"] > weights.reference["different"]
    is_usual = (weights.reference["different"] > RARE_POINTS) & ~is_unnamed  # Customers quote old invoices.
    references_differ = (found.reference == ReferenceEvidence.different) & mostly_agree & ~is_usual
    is_several = _among(found.amount, AmountEvidence.several_of_a, AmountEvidence.several_of_b)
    is_early = ((found.amount <= AmountEvidence.fee) | is_several) & _is_early(weights, found.lag)
    is_untimely = (lag <= RARE_POINTS) & (is_unnamed | (is_early & ~is_quoted))
    is_batch = _among(found.amount, AmountEvidence.batch_of_a, AmountEvidence.month_of_b)
    is_round_sum = is_batch & (found.amount_rarity < LEAST_RARITY_OF_A_BATCH)
    # Whoever pays the rest of a party's bill, nothing but the amount says that it is for that party.
    is_a_stranger = is_batch & is_unnamed & arrays.marked(found.which[~is_unnamed], len(found))[found.which]
    is_unsafe = is_untimely | is_round_sum | is_a_stranger
    return np.asarray(_names_differ(weights, found) | references_differ | is_unsafe)


def _names_differ(weights: Weights, found: Explanations) -> Mask:
    """Part of a name is enough beside an odd amount. Beside any other it may be a namesake's.

    Unless most true matches have different names, a price is not enough beside another name, and no amount
    is enough between two known parties.
    """
    is_vague = (
        (found.name == NameEvidence.partly) & (found.reference != ReferenceEvidence.same) & ~found.is_odd
    )
    # Where true matches' names often differ, part of a name is no worse than none.
    weight = np.maximum(_by_finding(weights.name, NameEvidence)[found.name], weights.name["different"])
    may_be_a_namesake = is_vague & (weight <= UNUSUAL_POINTS)
    most = np.where(rests_on_a_price(found) | found.are_two_parties, MOSTLY_POINTS, RARE_POINTS)
    return np.asarray(may_be_a_namesake | ((found.name == NameEvidence.different) & (weight <= most)))


def rests_on_a_price(found: Explanations) -> Mask:
    """Pairs that have only their dates and a usual amount in common."""
    is_unnamed = (found.name < NameEvidence.alike) | (found.name_rarity < LEAST_RARITY_OF_A_NAME)
    is_unnamed &= found.reference <= ReferenceEvidence.different
    is_usual = ~found.is_odd & (found.amount_rarity < PRICE_POINTS)
    return np.asarray((found.amount <= AmountEvidence.fee) & is_unnamed & is_usual)


def _may_be_next_months(entries: Entries, weights: Weights, found: Explanations) -> Mask:
    """A payment that is three weeks late may as well be a week early, unless it quotes a reference."""
    days = THREE_WEEKS_OF_BUSINESS if entries.tier.business_days else THREE_WEEKS
    is_late = (found.lag != NO_DAY) & (abs(found.lag) >= days)
    is_rare = lag_points(weights, found.lag) - points(entries.same_day_share) <= UNUSUAL_POINTS
    is_quoted = found.reference == ReferenceEvidence.same
    return np.asarray((found.amount <= AmountEvidence.fee) & is_late & is_rare & ~is_quoted)


def _for_returns(entries: Entries, found: Explanations, weighing: Weighing) -> Ints:
    """A payment that came back under its own reference paid nothing, however well it fits its invoice.

    But a credit note that one side lacks can look the same, so it wins by too little to be a match.
    """
    kind, first = found.amount[found.first], found.first
    is_reversal = kind >= AmountEvidence.reversal_in_a
    is_return = is_reversal & found.is_sole[first] & ~weighing.contradicted
    if not is_return.any():
        return np.zeros(len(found), np.int64)
    weight = weighing.start + weighing.amount + weighing.lag + weighing.name + weighing.reference
    which, entry = found.members
    paired = ((kind <= AmountEvidence.fee) & (weight > 0))[which]
    best = arrays.greatest(entry[paired], weight[which[paired]], len(entries)).clip(min=0)
    rival = best[found.anchor[first]]
    is_return &= (rival > 0) & (best[found.part[first]] == 0)
    return np.where(is_return & (weight > 0), (rival + RETURN_POINTS - weight).clip(min=0), 0)
