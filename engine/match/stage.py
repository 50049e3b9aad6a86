"""One stage: a person's own matches, then the tiers in order, then a reason for every row left."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile

import numpy as np

from engine.match.fx.matches import with_exchange
from engine.match.matches import TierResult, from_allocations, from_sets
from engine.match.outcomes import Outcomes
from engine.match.reasons import compare_fields, give_reasons
from engine.match.sides import Sides
from engine.match.tiers import match_tier
from engine.match.vectors.arrays import NONE, Mask, at_once
from engine.model.frames.outcome import BY_HAND
from engine.model.statement import POSTED
from engine.rules.tier import Tier


def match_stage(sides: Sides, starting: Callable[[Tier], None] | None = None) -> Outcomes:
    """While one tier is at work, the next one's key is encoded."""
    outcomes = _started(sides)
    tiers = sides.stage.enabled_tiers
    for tier, following in zip(tiers, [*tiers[1:], *tiers[-1:]], strict=True):
        if starting:
            starting(tier)
        at_once(sides.size, partial(apply_tier, outcomes, tier), partial(sides.block, following))
    give_reasons(outcomes)
    return outcomes


def _started(sides: Sides) -> Outcomes:
    """The first tier's key is encoded while the rest of what it needs is made."""

    def rest() -> Outcomes:
        _ = sides.day, sides.currency
        return pinned(sides)

    return at_once(sides.size, lambda: list(map(sides.block, sides.stage.enabled_tiers[:1])), rest)[1]


def open_before(sides: Sides, tier_name: str) -> Mask:
    """The rows that reach the tier with their whole amounts."""
    outcomes = _started(sides)
    for tier in takewhile(lambda tier: tier.name != tier_name, sides.stage.tiers):
        if tier.enabled:
            apply_tier(outcomes, tier)
    return outcomes.open & (outcomes.allocated.taken == 0) if outcomes.allocated else outcomes.open


def apply_tier(outcomes: Outcomes, tier: Tier) -> None:
    sides = outcomes.remaining
    result = match_tier(sides, tier, outcomes.open)
    outcomes.record(tier.name, result)
    if result.allocations is None:
        compare_fields(outcomes, sides, result.matches)
    outcomes.settle(sides, result)


def pinned(sides: Sides) -> Outcomes:
    """A person's own match stands, whatever its fields say. So does a row that clears an earlier item."""
    outcomes = Outcomes(sides)
    if sides.pins:
        which = np.repeat(np.arange(len(sides.pins)), [len(pin) for pin in sides.pins])
        matches = from_sets(sides, np.concatenate(sides.pins), which)
        result = TierResult(with_exchange(sides, Tier(BY_HAND, fx=sides.stage.fx), matches))
        outcomes.record(BY_HAND, result)
        outcomes.settle(sides, result)
    if sides.clearing is not None:
        outcomes.record(POSTED, TierResult(from_sets(sides, sides.clearing, np.arange(len(sides.clearing)))))
    if sides.shares:
        result = _allocated_by_hand(sides, outcomes.open)
        outcomes.record(BY_HAND, result)
        outcomes.settle(sides, result)
    return outcomes


def _allocated_by_hand(sides: Sides, open_rows: Mask) -> TierResult:
    from engine.match.fx.allocate import converted_allocations
    from engine.match.modes.allocate import by_hand

    lines = by_hand(sides, open_rows)
    crossing = (lines.payment != NONE) & (sides.currency[lines.item] != sides.currency[lines.payment])
    if crossing.any():
        return converted_allocations(sides, lines, crossing, suggested=False)
    return from_allocations(sides, lines, suggested=False)
