"""One stage: a person's own matches, then the tiers in order, then a reason for every row left."""

from collections.abc import Callable

import numpy as np

from engine.errors import BrokenInvariantError
from engine.match.arrays import EMPTY, NONE, Mask
from engine.match.board import Board
from engine.match.matches import TierResult, from_sets
from engine.match.outcomes import BY_HAND, Outcomes, Status
from engine.match.reasons import give_reasons
from engine.match.tiers import match_tier
from engine.rules.tier import Tier


def match_stage(board: Board, starting: Callable[[Tier], None] | None = None) -> Outcomes:
    outcomes = _pinned(board)
    for tier in board.stage.enabled_tiers:
        if starting:
            starting(tier)
        outcomes.record(tier.name, match_tier(board, tier, outcomes.open))
    give_reasons(outcomes)
    if ((outcomes.status == Status.exception) != (outcomes.reason != NONE)).any():
        raise BrokenInvariantError(f"Stage {board.stage.name!r} left an exception without a reason.")
    return outcomes


def open_before(board: Board, tier_name: str) -> Mask:
    """The rows that reach the tier."""
    outcomes = _pinned(board)
    for tier in board.stage.tiers:
        if tier.name == tier_name:
            break
        if tier.enabled:
            outcomes.record(tier.name, match_tier(board, tier, outcomes.open))
    return outcomes.open


def _pinned(board: Board) -> Outcomes:
    outcomes = Outcomes(board)
    if board.pins:
        which = np.repeat(np.arange(len(board.pins)), [len(pin) for pin in board.pins])
        outcomes.record(BY_HAND, TierResult(from_sets(board, np.concatenate([EMPTY, *board.pins]), which)))
    return outcomes
