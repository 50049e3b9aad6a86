"""What a scored tier sees in a match, and the columns in which it says so."""

from enum import IntEnum

POINTS_PER_DOUBLING = 10  # of the odds


class AmountEvidence(IntEnum):
    """How the amounts of a match relate. `several` rows name a party, and the other sets do not."""

    equal = 0
    fee = 1
    rounding = 2
    swapped_digits = 3
    discount = 4
    charge = 5
    tip = 6
    slip = 7
    other = 8
    several_of_a = 9
    several_of_b = 10
    batch_of_a = 11
    batch_of_b = 12
    day_of_a = 13
    day_of_b = 14
    days_of_a = 15
    days_of_b = 16
    month_of_a = 17
    month_of_b = 18
    reversal_in_a = 19
    reversal_in_b = 20


class NameEvidence(IntEnum):
    blank = 0
    different = 1
    partly = 2
    alike = 3
    same = 4


class ReferenceEvidence(IntEnum):
    """Numbers are `unrelated` where both rows have some of one length, and none is like another."""

    blank = 0
    unrelated = 1
    different = 2
    swapped_digits = 3
    same = 4


KNOWN_DIFFERENCES = ("rounding", "swapped_digits", "discount", "charge", "tip")
DIFFERENCES = (*KNOWN_DIFFERENCES, "slip", "other")

PROBABILITY = "probability"
# A match's weight is the sum of these. The start is the weight of any such rows, taken at random.
POINTS = ("start_points", "amount_points", "lag_points", "name_points", "reference_points")
# What a finding's points have beyond its weight in the rule set, since it is rare in these files.
RARITIES = ("amount_rarity", "lag_rarity", "name_rarity", "reference_rarity")
FINDINGS = {
    "amount_evidence": AmountEvidence,
    "name_evidence": NameEvidence,
    "reference_evidence": ReferenceEvidence,
}
CONTRADICTED = (
    "contradicted"  # A name, a reference or the lag speaks against it, which limits its probability.
)
RUNNERS_UP = "runners_up"  # For a row of a suggestion: other partners, each a list of the other side's rows.
RUNNERS_UP_OWN = "runners_up_own"  # For each of those, the rows of its own side that would go with them.
RUNNERS_UP_PROBABILITY = "runners_up_probability"
EVIDENCE = (
    PROBABILITY,
    *FINDINGS,
    *POINTS,
    *RARITIES,
    CONTRADICTED,
    RUNNERS_UP,
    RUNNERS_UP_OWN,
    RUNNERS_UP_PROBABILITY,
)
