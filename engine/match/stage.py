"""One stage: a person's own matches, then the tiers in order, then a reason for every row left."""

from collections.abc import Callable
from itertools import takewhile

import numpy as np

from engine.match.arrays import Mask, at_once
from engine.match.board import Board
from engine.match.matches import TierResult, from_sets
from engine.match.outcomes import BY_HAND, Outcomes
from engine.match.reasons import compare_fields, give_reasons
from engine.match.tiers import match_tier
from engine.rules.tier import Tier


def match_stage(board: Board, starting: Callable[[Tier], None] | None = None) -> Outcomes:
    outcomes = _started(board)
    for tier in board.stage.enabled_tiers:
        if starting:
            starting(tier)
        apply_tier(outcomes, tier)
    give_reasons(outcomes)
    return outcomes


def _started(board: Board) -> Outcomes:
    """The first tier's key is encoded while the rest of what it needs is made."""

    def rest() -> Outcomes:
        _ = board.day, board.currency
        return pinned(board)

    return at_once(board.size, lambda: list(map(board.block, board.stage.enabled_tiers[:1])), rest)[1]


def open_before(board: Board, tier_name: str) -> Mask:
    """The rows that reach the tier."""
    outcomes = _started(board)
    for tier in takewhile(lambda tier: tier.name != tier_name, board.stage.tiers):
        if tier.enabled:
            apply_tier(outcomes, tier)
    return outcomes.open


def apply_tier(outcomes: Outcomes, tier: Tier) -> None:
    result = match_tier(outcomes.board, tier, outcomes.open)
    outcomes.record(tier.name, result)
    compare_fields(outcomes, result.matches)


def pinned(board: Board) -> Outcomes:
    """A person's own match stands, whatever its fields say."""
    outcomes = Outcomes(board)
    if board.pins:
        which = np.repeat(np.arange(len(board.pins)), [len(pin) for pin in board.pins])
        outcomes.record(BY_HAND, TierResult(from_sets(board, np.concatenate(board.pins), which)))
    return outcomes
