"""Listing every explanation: equal amounts first, and then the rest for entries that those leave in doubt."""

import numpy as np

from engine.match.scored.alone import with_list_prices
from engine.match.scored.choice import chances_of, paired
from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Evidence, Explanations, together
from engine.match.scored.habits import with_habits
from engine.match.scored.points import Floats
from engine.match.scored.search.differing import named_alike, with_a_difference
from engine.match.scored.search.periods import successive_days, whole_periods
from engine.match.scored.search.reversals import reversals
from engine.match.scored.search.sets import day_sets, party_sets, shared_payments
from engine.match.scored.weighing import weigh
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Mask
from engine.model.frames.evidence import NameEvidence, ReferenceEvidence
from engine.rules.weights import Weights

SURELY_PAIRED, LIKELY_PAIRED = 0.995, 0.7


def with_the_rest(evidence: Evidence, weights: Weights, equal: Explanations) -> Explanations:
    """These pairs of equal amounts, and every other explanation of the entries that they leave in doubt.

    A `loose` entry is not sure of its pair, and may be one of a set. A `free` one seeks another explanation.
    """
    entries, lag = evidence.entries, weights.usual_lag
    probability, if_plain = pair_chances(entries, weights, equal)
    share = paired(entries, equal, if_plain)
    loose = entries.open & (entries.amount != 0) & (share < SURELY_PAIRED)
    free = loose & (share < LIKELY_PAIRED)
    named = named_alike(evidence, free, loose, lag)

    def pairs() -> list[Explanations]:
        differing = with_a_difference(evidence, free, named, lag)
        is_new = ~equal.have(differing.anchor, differing.part)
        return [by_likely_pairs(evidence, weights, equal, probability, if_plain), differing.where(is_new)]

    def others() -> list[Explanations]:
        unpaired = loose & (paired(entries, equal, probability) < 0.5)
        return [_sets(evidence, weights, free, loose, named), reversals(evidence, unpaired)]

    # Batches are sets already.
    found = [pairs()] if entries.tier.group_by else arrays.at_once(len(entries), pairs, others)
    return together([each for some in found for each in some])


def pair_chances(entries: Entries, weights: Weights, equal: Explanations) -> tuple[Floats, Floats]:
    """Each pair's probability if there were only pairs, and the same with none for a contradicted one."""
    weighing = weigh(entries, weights, equal)
    probability = chances_of(entries, equal, weighing.total, weights.usual_lag).probability
    return probability, probability * ~weighing.contradicted


def by_likely_pairs(
    evidence: Evidence, weights: Weights, equal: Explanations, probability: Floats, if_plain: Floats
) -> Explanations:
    """The pairs again, with what the likely ones among them show of prices and of habits."""
    entries = evidence.entries
    priced = with_list_prices(entries, weights, equal, paired(entries, equal, probability))
    return with_habits(evidence, weights, priced, if_plain)


def _sets(evidence: Evidence, weights: Weights, free: Mask, loose: Mask, named: Explanations) -> Explanations:
    """A set that is found in two ways is listed in the first. One that hardly names its party comes last."""
    entries, lag = evidence.entries, weights.usual_lag
    of_parties, of_days = arrays.at_once(
        len(entries),
        lambda: (party_sets(evidence, loose, named, lag), shared_payments(evidence, free, named)),
        lambda: [
            successive_days(evidence, free, lag),
            day_sets(evidence, free, loose, weights),
            *whole_periods(evidence, free, lag),
        ],
    )
    own, shared = of_parties
    is_vague = (own.name == NameEvidence.partly) & (own.reference != ReferenceEvidence.same)
    are_vague = ~arrays.marked(own.which[~is_vague], len(own))
    found = together([own.where(~are_vague), shared, *of_days, own.where(are_vague)])
    return found.where(found.first_alike(np.arange(len(entries))) == np.arange(len(found)))
