"""How many of a tier's matches are between rows that have nothing to do with each other."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from engine.errors import UsageError
from engine.insight.decoys import DECOYS, decoys_for, nudges
from engine.insight.odds import odds_of
from engine.match.arrays import NONE, Ints, Mask, marked
from engine.match.assignment import Floats
from engine.match.board import Board
from engine.match.candidates import Candidates, find_candidates
from engine.match.choose import choose
from engine.match.conditions import Contest
from engine.match.items import make_items
from engine.match.stage import open_before
from engine.match.tiers import MAX_ROWS_OF_AN_IDENTIFIER, common, contest_for, match_tier
from engine.rules.tier import MODES, Fee, Tier, other

DIGITS = 4  # Beyond these, a sum depends on the order of its terms.


@dataclass(frozen=True)
class Chance:
    """Of the tier's `matches`, suggestions included, `expected` are false. `decoy` says how it was judged."""

    matches: int
    expected: float
    decoy: str

    @property
    def share(self) -> float:
        return self.expected / self.matches if self.matches else 0.0


def chance_matches(board: Board, tier: Tier, open_rows: Mask, decoys: int = DECOYS) -> Chance:
    """More `decoys`, an even number, give a finer estimate of a small file's few chance matches."""
    if tier.mode not in MODES:
        raise UsageError(f"Tier {tier.name!r} is the plug-in {tier.mode!r}, for which there are no decoys.")
    if tier.mode == "subset_sum":
        return _of_subset_sums(board, tier, open_rows, decoys)
    return chance_among(find_candidates(contest_for(board, tier, open_rows)), decoys)


def chance_by_tier(board: Board) -> dict[str, Chance]:
    """Each on the rows that reach it. A plug-in is left out."""
    tiers = (tier for tier in board.stage.enabled_tiers if tier.mode in MODES)
    return {tier.name: chance_matches(board, tier, open_before(board, tier.name)) for tier in tiers}


def chance_among(candidates: Candidates, decoys: int = DECOYS) -> Chance:
    decoy, doubt = doubt_of(candidates, decoys)
    pair = chosen(candidates).pair
    return Chance(len(pair), round(float(doubt[pair].sum()), DIGITS), decoy)


def doubt_of(candidates: Candidates, count: int = DECOYS) -> tuple[str, Floats]:
    """The kind of decoy, and for each candidate pair the probability that it is false if it is chosen."""
    decoy, decoys = decoys_for(candidates.contest, count)
    odds = odds_of(candidates, decoys)
    twins = np.maximum(
        np.bincount(candidates.twin_a)[candidates.left], np.bincount(candidates.twin_b)[candidates.right]
    )
    # Twins on an identifier are one payment exported twice, so either of them is the right one.
    few = np.flatnonzero((twins > 1) & (twins <= MAX_ROWS_OF_AN_IDENTIFIER))
    repeated = few[identified(candidates.contest, candidates.left[few])]
    odds[repeated] *= twins[repeated]
    return decoy, np.maximum(1 - odds, 0)


def identified(contest: Contest, left: Ints) -> Mask:
    """Whether the tier ties each of these items of A to its candidates by a reference of its own."""
    board, tier = contest.board, contest.tier
    keys = board.stage.text_keys(tier)
    if not (keys and len(left)):
        return np.full(len(left), bool(tier.text and tier.text.method in ("a_in_b", "b_in_a")))
    return ~common(board, replace(tier, keys=keys))[contest.a.row[left]]


class Chosen(NamedTuple):
    """For each match: its two items, the candidate pair that stood for them, and if it is ambiguous."""

    left: Ints
    right: Ints
    pair: Ints
    ambiguous: Mask


def chosen(candidates: Candidates) -> Chosen:
    choice = choose(candidates)
    kept = ~choice.in_doubt if candidates.contest.tier.on_ambiguous == "skip" else slice(None)
    left, right, width = choice.left[kept], choice.right[kept], len(candidates.twin_b)
    codes = candidates.left * width + candidates.right
    wanted = candidates.twin_a[left] * width + candidates.twin_b[right]
    order = np.argsort(codes, kind="stable")
    return Chosen(left, right, order[np.searchsorted(codes[order], wanted)], choice.tangle[kept] != NONE)


def _of_subset_sums(board: Board, tier: Tier, open_rows: Mask, count: int) -> Chance:
    """Aim the rows that found no set a little beside their amounts, and see how often one turns up."""
    real = match_tier(board, tier, open_rows)
    spent = np.concatenate([real.matches.rows, real.declined, real.exhausted])
    left = open_rows & ~marked(spent, board.size)
    targets = make_items(board, tier, other(tier.many), left)
    fee = tier.fee or Fee()
    steps = (Decimal(by).scaleb(-board.scale) for by in nudges(board, tier, targets, count))
    decoys = [match_tier(board, replace(tier, fee=replace(fee, fixed=fee.fixed + by)), left) for by in steps]
    hits = sum(len(decoy.matches) for decoy in decoys) / count
    answered = hits + sum(len(decoy.declined) for decoy in decoys) / count
    # These are the strangers that the real search missed: there were more of them before it.
    expected = hits * len(targets) / max(len(targets) - answered, 1)
    return Chance(len(real.matches), round(min(expected, len(real.matches)), DIGITS), "amounts nudged")
