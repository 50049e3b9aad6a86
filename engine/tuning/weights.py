"""Learning a scored tier's weights from the rows themselves, with no labels.

The likely matches under some weights show how usual each finding is, which gives better weights, and so on
until they stay as they are. That is expectation maximisation. A few imaginary matches with the usual weights
are counted too, and are most of what a ten-row file has to go by.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from engine.match.scored.alone import LEAST_SHARE_ALONE, alone_points
from engine.match.scored.choice import chances_of, paired
from engine.match.scored.entries import Entries, entries_of
from engine.match.scored.explanations import Evidence, Explanations, together
from engine.match.scored.listing import with_the_rest
from engine.match.scored.points import Floats, added, odds, points
from engine.match.scored.search.differing import pinned_pairs
from engine.match.scored.search.equal import equal_amounts
from engine.match.scored.weighing import weigh
from engine.match.sides import Sides
from engine.match.vectors import arrays
from engine.match.vectors.amounts import charge
from engine.match.vectors.arrays import EMPTY, Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.evidence import AmountEvidence, NameEvidence, ReferenceEvidence
from engine.model.frames.outcome import SIDES
from engine.rules.tier import Tier
from engine.rules.weights import Weights
from engine.tuning.lags import lag_weights

SAMPLED_ROWS = 16_000
MAX_ROUNDS, SETTLED_POINTS = 12, 3
IMAGINED = 3  # matches
LEAST_OF_USUAL = 0.04  # A kind of match that these files lack keeps this much of its usual share.
LEAST_FOR_NAMES, LEAST_FOR_REFERENCES = 0.1, 0.01  # In any business, some pay for others.
# The first match with each kind of difference counts for so much, and for less among more matches.
COUNTED_OF_A_FIRST, FEW_MATCHES = 0.2, 30
MAX_KNOWN_LAGS = 50
SURE = 0.9
MOST_ON_ONE_DAY = 0.5
_AGAINST = ("partly", "different")


@dataclass(frozen=True)
class Learned:
    """`matches` is how many of each kind the rows seem to hold, and `sure` how many are likely ones.

    `one_way` is how many of them differ in the same direction, as charges do and slips do not.
    `rows` counts the shorter side, and `named` the matches that a name or a reference speaks for, which
    have so many `prices` between them. Dates tell nothing where there are none, or where all rows have one.
    """

    weights: Weights
    matches: Mapping[str, float]
    one_way: Mapping[str, float]
    sure: int
    named: float
    prices: float
    rows: int
    do_dates_tell: bool


def learn(sides: Sides, tier: Tier, open_rows: Mask, known_lags: Ints = EMPTY) -> Learned:
    """The pairs that a person matched count as certain. `known_lags` are of matches among other rows."""
    counted = sides.eligible if tier.counts_all_rows else open_rows | _pinned(sides)
    drawn = _sample(sides, tier, counted)
    entries = entries_of(sides, replace(tier, rarity="open_rows"), drawn)
    entries = replace(entries, open=~_pinned(sides)[entries.row])
    evidence, weights = Evidence(entries), tier.weights
    lesson = _Lesson(evidence, pinned_pairs(evidence), known_lags)
    found = equal_amounts(evidence, weights)
    weights = lesson.settled(weights, found, ("equal", "fee"))
    if drawn is counted:
        found = with_the_rest(evidence, weights, found)
        weights = lesson.settled(weights, found, tuple(weights.amount))
    return _report(entries, weights, *lesson.expected(weights, found), counted.sum() / max(drawn.sum(), 1))


def _pinned(sides: Sides) -> Mask:
    return arrays.marked(np.concatenate([EMPTY, *sides.pins]), sides.size) & sides.eligible


def _sample(sides: Sides, tier: Tier, counted: Mask) -> Mask:
    """Rows are drawn by their amounts, so that each keeps its equals. Batches and a few prices cannot be."""
    if (share := counted.sum() // SAMPLED_ROWS) < 2 or tier.grouped_sides:
        return counted
    on_a, prime = np.arange(sides.size) < sides.a.height, 2**31 - 1
    fees = (charge(fee, sides.amount, sides.minor_unit, sides.scale) * on_a for fee in tier.fees)
    amounts = [sides.amount, *(sides.amount - each for each in fees)]
    drawn = counted & np.any([each % prime * 48_271 % prime % share == 0 for each in amounts], axis=0)
    return drawn | _pinned(sides) if drawn.sum() > SAMPLED_ROWS / 4 else counted


@dataclass(frozen=True)
class _Lesson:
    evidence: Evidence
    certain: Explanations
    known_lags: Ints

    def expected(self, weights: Weights, found: Explanations) -> tuple[Explanations, Floats]:
        entries = self.evidence.entries
        chances = chances_of(entries, found, weigh(entries, weights, found).total, weights.usual_lag)
        likely = chances.probability > 0
        probability = np.concatenate([chances.probability[likely], np.ones(len(self.certain))])
        return together([found.where(likely), self.certain]), probability

    def settled(self, weights: Weights, found: Explanations, kinds: tuple[str, ...]) -> Weights:
        for _ in range(MAX_ROUNDS):
            before, weights = weights, self._improved(weights, *self.expected(weights, found), kinds)
            parts = zip(_figures(before), _figures(weights), strict=True)
            if all(abs(old - new) <= SETTLED_POINTS for old, new in parts):
                break
        return weights

    def _improved(
        self, weights: Weights, found: Explanations, probability: Floats, kinds: tuple[str, ...]
    ) -> Weights:
        entries, usual = self.evidence.entries, Weights()
        is_pair = found.amount[found.first] < AmountEvidence.several_of_a
        pairs, share = found.where(is_pair), probability[is_pair]
        dated = pairs.lag != NO_DAY
        known = np.full(len(self.known_lags), min(MAX_KNOWN_LAGS / max(len(self.known_lags), 1), 1))
        amount = _amount_weights(entries, added(found.amount[found.first], probability, len(AmountEvidence)))
        return Weights(
            alone=_alone_weights(self.evidence, paired(entries, found, probability)),
            amount={**weights.amount, **{kind: amount[kind] for kind in kinds}},
            lag=lag_weights(
                np.concatenate([pairs.lag[dated], self.known_lags]), np.concatenate([share[dated], known])
            ),
            name=_weights_of(usual.name, NameEvidence, pairs.name, share, LEAST_FOR_NAMES),
            reference=_weights_of(
                usual.reference, ReferenceEvidence, pairs.reference, share, LEAST_FOR_REFERENCES
            ),
        )


def _figures(weights: Weights) -> list[int]:
    parts = weights.alone, weights.amount, weights.name, weights.reference
    return [max(weights.lag.values()), *(each for part in parts for each in part.values())]


def _alone_weights(evidence: Evidence, paired_share: Floats) -> dict[str, int]:
    """No entry is evidence for its own being alone, so the first of each side is not counted."""
    entries, alone = evidence.entries, (1 - paired_share).clip(min=0)
    shares = np.maximum(added(entries.side, alone, 2) - 0.5, 0.5) / (np.array(entries.counts) + 1)
    of_named = alone_points(entries, evidence.names.are_shared, paired_share, shares)
    weights = np.append(points(shares.clip(LEAST_SHARE_ALONE, 1)), of_named)
    return dict(zip((*SIDES, *(f"named_{side}" for side in SIDES)), weights.tolist(), strict=True))


def _amount_weights(entries: Entries, counts: Floats) -> dict[str, int]:
    """A lone pair whose amounts differ is little evidence for its own kind."""
    usual = odds([Weights().amount[kind.name] for kind in AmountEvidence])
    is_rare = np.arange(len(usual)) > AmountEvidence.fee
    imagined = usual * np.where(is_rare, IMAGINED + LEAST_OF_USUAL * counts.sum(), 1)
    differs = is_rare & (np.arange(len(usual)) < AmountEvidence.several_of_a)
    uncounted = 1 - COUNTED_OF_A_FIRST / max(counts.sum() / FEW_MATCHES, 1)
    shares = (counts - differs * uncounted * counts.clip(max=1) + imagined) / (min(entries.counts) + 1)
    # Or a pair that differs by anything would outweigh one that differs by little.
    shares[AmountEvidence.charge] = shares[[AmountEvidence.charge, AmountEvidence.other]].max()
    return dict(zip(AmountEvidence.__members__, points(shares).clip(max=0).tolist(), strict=True))


def _weights_of(
    usual: Mapping[str, int], findings: type[IntEnum], found: Ints, share: Floats, least: float
) -> dict[str, int]:
    """A match whose names differ is no evidence for itself, so one of each such finding is not counted.

    Where nearly all differ, the few that share a word do so by chance, and no more of those are imagined.
    """
    counts, weights = added(found, share * (found != findings["blank"]), len(findings)), {}
    for name, weight in usual.items():
        count = max(counts[findings[name]] - (name in _AGAINST), 0)
        imagined = odds(weight) * (IMAGINED + least * (counts.sum() - counts[findings["different"]]))
        weights[name] = min(int(points((count + imagined) / (counts.sum() + IMAGINED))), 0)
    return weights


def _by_kind(counts: Floats) -> dict[str, float]:
    return dict(zip(AmountEvidence.__members__, counts.tolist(), strict=True))


def _report(
    entries: Entries, weights: Weights, found: Explanations, probability: Floats, scale: float
) -> Learned:
    kind, first = found.amount[found.first], found.first
    counts = scale * added(kind, probability, len(AmountEvidence))
    is_pair = kind <= AmountEvidence.fee
    is_a_partys = np.isin(kind, (AmountEvidence.several_of_a, AmountEvidence.several_of_b))
    is_named = (found.name[first] >= NameEvidence.alike) | (found.reference[first] == ReferenceEvidence.same)
    is_sure = (probability >= SURE) & (kind < AmountEvidence.reversal_in_a)
    is_plain = is_sure & (is_pair | is_named)  # Among strangers, some amounts are close and some add up.
    named = probability * ((is_pair | is_a_partys) & is_named)
    price = arrays.first_equal(entries.amount[found.anchor[first]])
    a, b = (entries.amount[each[first]] for each in (found.anchor, found.part))
    ways = a < b, a > b, abs(a) < abs(b), abs(a) > abs(b)
    one_way = scale * np.max([added(kind, probability * way, len(counts)) for way in ways], axis=0)
    return Learned(
        weights,
        _by_kind(counts),
        _by_kind(one_way),
        sure=round(scale * int(is_sure.sum() if 2 * is_sure.sum() > min(entries.counts) else is_plain.sum())),
        named=scale * float(named.sum()),
        prices=scale * float(added(price, named, len(price)).clip(max=1).sum()),
        rows=round(scale * min(entries.counts)),
        do_dates_tell=entries.same_day_share < MOST_ON_ONE_DAY and bool((found.lag != NO_DAY).any()),
    )
