"""Trying each rung with the real matcher, on the rows that the tiers before it left open."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.insight.chance import DIGITS, Chance, chance_matches, chosen, doubt_of
from engine.insight.decoys import DECOYS
from engine.insight.proposal.drafts import Draft
from engine.insight.proposal.ladder import Rung
from engine.insight.proposal.relation import Relation
from engine.match.arrays import Ints, marked
from engine.match.board import Board
from engine.match.candidates import Candidates, find_candidates, search
from engine.match.tiers import contest_for, match_tier, settle
from engine.rules.document import Document
from engine.rules.ruleset import Side, Stage
from engine.rules.template import template_from
from engine.rules.tier import SIDES, Fee, Tier, Tolerance, tier_from

MAX_CHANCE_TO_MATCH = 0.002
MAX_CHANCE_TO_SUGGEST = 0.35
# Decoys that find nothing among a few rows do not show that there is nothing to find.
UNSEEN_CHANCE = 0.02
MAX_TIERS = 20
FEW_ROWS, DECOYS_OF_FEW_ROWS = 1_000, 8
# Far below the matcher's own budget, so that next month's larger files still fit.
PAIRS_PER_ROW, PAIRS_OF_SMALL_FILES = 5, 100_000
MAX_MEAN_POOL = 25


@dataclass(frozen=True)
class Trial:
    """A tier as a rule set has it, and the rows that it takes."""

    tier: Document
    chance: Chance
    rows: Ints


def chosen_tiers(relation: Relation, rungs: Sequence[Rung]) -> list[Trial]:
    """Every tier that may match comes before any that only suggests, and so takes no row on weaker grounds."""
    board, trials = _board(relation), list[Trial]()
    for outright in (True, False):
        for rung in rungs:
            is_wanted = len(trials) < MAX_TIERS and (rung.may_match or not outright)
            if is_wanted and (trial := _match(board, rung) if outright else _suggest(board, rung)):
                trials.append(trial)
                board = _without(board, trial.rows)
    return trials


def _board(relation: Relation) -> Board:
    def side(draft: Draft, index: int) -> Side:
        amount, day = relation.amounts and relation.amounts[index], relation.lag and relation.lag.dates[index]
        fields = template_from(draft.template).fields
        return Side(draft.source, None, fields, amount or None, day or None, relation.negated[index])

    # A board counts in cents only if some tier has a fee to round.
    tiers = (Tier("fee", fee=Fee()),) if relation.fees else ()
    stage = Stage("proposal", side(relation.a, 0), side(relation.b, 1), tiers)
    return Board(stage, relation.a.rows, relation.b.rows)


def _without(board: Board, rows: Ints) -> Board:
    """Later trials cost only as much as there are rows left."""
    left = ~marked(rows, board.size)
    return Board(board.stage, *(board.frame(side).filter(left[board.span(side)]) for side in SIDES))


def _match(board: Board, rung: Rung) -> Trial | None:
    """Look-alikes are left to later tiers, unless they share a reference and so are copies of one payment."""
    unseen = 0 if rung.has_reference else UNSEEN_CHANCE
    handlings = [{}, {"on_ambiguous": "defer"}] if rung.has_reference else [{"on_ambiguous": "defer"}]
    variants = [
        each | handling | {"outcome": "matched"}
        for each in (*rung.variants, *rung.strictest)
        for handling in handlings
    ]
    for trial in _trials(board, rung.name, variants, int(unseen / MAX_CHANCE_TO_MATCH) + 1):
        if trial.chance.expected + unseen < MAX_CHANCE_TO_MATCH * trial.chance.matches:
            return trial
    return None


def _suggest(board: Board, rung: Rung) -> Trial | None:
    """Of the variants that are right far more often than wrong, the one that is right most often."""
    variants = [variant | {"outcome": "suggested"} for variant in rung.variants]
    trials = _trials(board, f"{rung.name} (to confirm)", variants, rung.least_matches)
    sound = (trial for trial in trials if trial.chance.share <= MAX_CHANCE_TO_SUGGEST)
    return max(sound, key=lambda trial: trial.chance.matches - 2 * trial.chance.expected, default=None)


def _trials(board: Board, name: str, variants: Sequence[Document], least_matches: int) -> Iterator[Trial]:
    """The first variant is the loosest, so if it finds nothing the others are not tried."""
    decoys = DECOYS_OF_FEW_ROWS if board.size <= FEW_ROWS else DECOYS
    for variant in variants:
        document = {"name": name} | variant
        if not _is_affordable(board, tier := tier_from(document)):
            continue
        if tier.mode == "subset_sum":
            matches = match_tier(board, tier, board.eligible).matches
            if len(matches) >= least_matches:
                yield Trial(document, chance_matches(board, tier, board.eligible), matches.rows)
            continue
        candidates = find_candidates(contest_for(board, tier, board.eligible))
        if not len(candidates.left):
            return
        if len(matches := settle(candidates).matches) >= least_matches:
            yield Trial(document, _chance(candidates, decoys), matches.rows)


def _chance(candidates: Candidates, decoys: int) -> Chance:
    (decoy, doubt), made = doubt_of(candidates, decoys), chosen(candidates)
    pairs = made.pair[~made.ambiguous] if candidates.contest.tier.on_ambiguous == "defer" else made.pair
    return Chance(len(pairs), round(float(doubt[pairs].sum()), DIGITS), decoy)


def _is_affordable(board: Board, tier: Tier) -> bool:
    """Pairs are counted before any is made."""
    is_subsets = tier.mode == "subset_sum"
    contest = contest_for(
        board, replace(tier, tolerance=Tolerance("any")) if is_subsets else tier, board.eligible
    )
    if not (len(contest.a) and len(contest.b)):
        return False
    pairs = int(search(contest, np.arange(len(contest.a)), np.arange(len(contest.b))).count.sum())
    if is_subsets:
        targets = len(contest.b if tier.many == "a" else contest.a)
        return pairs <= min(MAX_MEAN_POOL * targets, PAIRS_OF_SMALL_FILES)
    return pairs <= PAIRS_OF_SMALL_FILES + (1 if tier.text else PAIRS_PER_ROW) * board.size
