"""Trying a tier with the real matcher: how many matches it makes, and how many of those chance would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.insight.chance import Chance, chance_among, chance_matches
from engine.insight.decoys import DECOYS
from engine.insight.proposal.samples import Samples
from engine.match.arrays import Ints, first_equal
from engine.match.board import Board
from engine.match.candidates import find_candidates, search
from engine.match.conditions import Contest
from engine.match.items import Items
from engine.match.tiers import contest_for, match_tier
from engine.rules.document import Document
from engine.rules.tier import Tier, Tolerance, other, tier_from

FEW_ROWS, DECOYS_OF_FEW_ROWS = 1_000, 8
# Far below the matcher's own budget, so that next month's larger files still fit.
PAIRS_PER_ROW, PAIRS_OF_SMALL_FILES = 5, 100_000
MAX_MEAN_POOL = 25


@dataclass(frozen=True)
class Trial:
    """A tier as a rule set has it. `chance` is for all the open rows, though it may rest on a sample."""

    tier: Document
    chance: Chance

    @property
    def merit(self) -> float:
        """Right matches less wrong ones."""
        return self.chance.matches - 2 * self.chance.expected


def trials_of(samples: Samples, variants: Sequence[Document], least_matches: int) -> Iterator[Trial]:
    """The first variant is the loosest, so if it finds too little the others are not tried."""
    for variant in variants:
        board = samples.for_tier(tier := tier_from(variant))
        if is_affordable(board, tier):
            scale = samples.board.size / board.size
            found = (
                _of_subsets(board, tier)
                if tier.mode == "subset_sum"
                else _of_pairs(board, tier, least_matches / scale)
            )
            if found is None:
                return
            if (matches := round(found.matches * scale)) >= least_matches:
                yield Trial(variant, replace(found, matches=matches, expected=found.expected * scale))


def _of_subsets(board: Board, tier: Tier) -> Chance | None:
    made = match_tier(board, tier, board.eligible)
    return chance_matches(board, tier, board.eligible) if len(made.matches) + len(made.declined) else None


def _of_pairs(board: Board, tier: Tier, least_matches: float) -> Chance | None:
    candidates = find_candidates(contest_for(board, tier, board.eligible))
    decoys = DECOYS_OF_FEW_ROWS if board.size <= FEW_ROWS else DECOYS
    return chance_among(candidates, decoys) if len(candidates.left) >= least_matches else None


def share_of_look_alikes(board: Board, tier: Tier, earlier: Tier) -> float:
    """How many of the rows that it matches have several candidates as the earlier tier compares names."""
    contest = contest_for(board, replace(earlier, window=tier.window), board.eligible)
    candidates = find_candidates(contest)
    tangled = candidates.where(~candidates.lone)
    a = contest.a.row[np.isin(tangled.twin_a, tangled.left)]
    b = contest.b.row[np.isin(tangled.twin_b, tangled.right)]
    rows = match_tier(board, tier, board.eligible).matches.rows
    return float(np.isin(rows, np.concatenate([a, b])).sum() / max(len(rows), 1))


def is_affordable(board: Board, tier: Tier) -> bool:
    """Pairs are counted before any is made. Those that share the keys are a bound that is soon counted."""
    budget = PAIRS_OF_SMALL_FILES + (1 if tier.text else PAIRS_PER_ROW) * board.size
    if tier.mode == "subset_sum":
        budget = min(budget, MAX_MEAN_POOL * board.frame(other(tier.many)).height)
        tier = replace(tier, tolerance=Tolerance("any"))
    contest, block = contest_for(board, tier, board.eligible), board.block(tier)
    a, b = (np.bincount(block[items.row], minlength=board.size) for items in (contest.a, contest.b))
    if a @ b <= budget:
        return bool(a @ b)
    return bool(
        search(contest, _unlike(contest, contest.a), _unlike(contest, contest.b)).count.sum() <= budget
    )


def _unlike(contest: Contest, items: Items) -> Ints:
    """The matcher makes one pair for all the rows that are equal in everything that a tier compares."""
    tier, every = contest.tier, np.arange(len(items))
    if tier.text or tier.unless_different or tier.mode == "subset_sum":
        return every
    first = first_equal(contest.board.block(tier)[items.row], items.currency, items.amount, items.day)
    return np.flatnonzero(first == every)
