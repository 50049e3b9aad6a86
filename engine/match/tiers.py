"""One tier on the rows that are still open."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.match.candidates import Candidates, find_candidates
from engine.match.choose import choose
from engine.match.conditions import Comparison
from engine.match.fx.matches import unrated_rows, with_exchange
from engine.match.items import group_codes, make_items, row_items
from engine.match.matches import Matches, TierResult, from_pairs
from engine.match.modes.plugins import plug_in_matches
from engine.match.sides import Sides
from engine.match.vectors.arrays import NONE, Ints, Mask, at_once, map_at_once, marked
from engine.match.vectors.days import distance
from engine.model.frames.outcome import SIDES
from engine.rules.ruleset import Stage
from engine.rules.tier import MODES, FieldPair, Tier

MAX_ROWS_OF_AN_IDENTIFIER = 4  # A value on more rows of a side is common: a till or a plan.
MAX_DAYS_ON_A_COMMON_VALUE = 7


def match_tier(sides: Sides, tier: Tier, open_rows: Mask) -> TierResult:
    result = _by_its_mode(sides, tier, open_rows)
    if tier.fx is None:
        return result
    unrated = unrated_rows(sides, tier, open_rows & ~marked(result.matches.rows, sides.size))
    return replace(result, matches=with_exchange(sides, tier, result.matches), unrated=unrated)


def _by_its_mode(sides: Sides, tier: Tier, open_rows: Mask) -> TierResult:
    if tier.mode == "allocate":  # A party has many rows, and pays late: neither weakens its key.
        from engine.match.fx.allocate import allocate_across
        from engine.match.modes.allocate import allocate

        mode = allocate_across if tier.fx else allocate
        return mode(sides, tier, open_rows, outcome_of(sides.stage, tier) == "suggested")
    if tier.mode == "scored":
        from engine.match.scored.tier import scored_matches

        return scored_matches(sides, tier, open_rows)
    if tier.mode == "subset_sum":
        from engine.match.modes.subsets import subset_sums

        result = subset_sums(sides, tier, open_rows)
    elif tier.mode in MODES:
        result = chosen_matches(find_candidates(comparison_for(sides, tier, open_rows)))
    else:
        result = TierResult(plug_in_matches(sides, tier, open_rows))
    suggested = result.matches.suggested | _weak(sides, tier, result.matches)
    return replace(result, matches=replace(result.matches, suggested=suggested))


def comparison_for(sides: Sides, tier: Tier, open_rows: Mask) -> Comparison:
    """For an offset, a side's payments stand as A, and its reversals, with their sign turned, as B."""
    if tier.mode != "offset":
        sides.block(tier)  # Both sides need it.
        a, b = (partial(make_items, sides, tier, side, open_rows) for side in SIDES)
        return Comparison(sides, tier, *at_once(sides.size, a, b))
    rows = make_items(sides, tier, tier.side, open_rows).row
    payments = row_items(sides, tier, tier.side, rows[sides.amount[rows] > 0])
    reversals = row_items(sides, tier, tier.side, rows[sides.amount[rows] < 0])
    return Comparison(sides, tier, payments, replace(reversals, amount=-reversals.amount))


def chosen_matches(candidates: Candidates) -> TierResult:
    """Choose among the candidates, and deal with doubtful choices as `on_ambiguous` says."""
    tier = candidates.comparison.tier
    choice = choose(candidates)
    in_doubt = choice.in_doubt
    taken = ~in_doubt if tier.on_ambiguous == "skip" else slice(None)
    matches = from_pairs(candidates.comparison, choice.left[taken], choice.right[taken])
    matches = replace(
        matches,
        difference=-matches.difference if (tier.mode, tier.side) == ("offset", "b") else matches.difference,
        ambiguous=choice.competition[taken] != NONE,
        suggested=in_doubt[taken] & (tier.on_ambiguous == "suggest"),
    )
    result = TierResult(matches, approximated=choice.approximated)
    if tier.on_ambiguous == "match":
        return result
    doubted = choice.doubtful[choice.their_competition]
    result = replace(result, asked=choice.competing_rows[doubted], question=choice.their_competition[doubted])
    return replace(result, declined=result.asked) if tier.on_ambiguous == "skip" else result


def outcome_of(stage: Stage, tier: Tier) -> str:
    """A tier only suggests where its evidence is weak, unless it says otherwise."""
    if tier.mode == "scored":
        return tier.outcome or "matched"
    method = tier.text and tier.text.method
    weak = (
        tier.mode == "subset_sum" or method in ("tokens", "similar") or not (method or stage.text_keys(tier))
    )
    return tier.outcome or ("suggested" if weak else "matched")


def _weak(sides: Sides, tier: Tier, matches: Matches) -> Mask:
    weak = np.full(len(matches), outcome_of(sides.stage, tier) == "suggested")
    if tier.window is None and (keys := telling_keys(sides.stage, tier)):
        distant = distance(matches.days_apart) > MAX_DAYS_ON_A_COMMON_VALUE
        if distant.any():
            on_common = common(sides, keyed_by(sides.stage, tier, keys))[matches.rows]
            weak[matches.which[on_common & distant[matches.which]]] = True
    return weak


def telling_keys(stage: Stage, tier: Tier) -> tuple[FieldPair, ...]:
    """The keys whose value may be common: its text keys, or else any that single rows must share."""
    summed = tier.mode not in ("one_to_one", "offset")
    return stage.text_keys(tier) or tuple(key for key in tier.keys if not (summed and stage.is_amount(key)))


def keyed_by(stage: Stage, tier: Tier, keys: tuple[FieldPair, ...]) -> Tier:
    """The tier with other keys and the same groups: a terminal's day stays a day, though no date is a key."""
    dropped = tuple(key for key in tier.keys if key not in keys and not stage.is_amount(key))
    return replace(tier, keys=keys, group_by=tier.group_by + dropped)


def common(sides: Sides, tier: Tier) -> Mask:
    """Rows whose value of the tier's keys is too frequent to identify anything. A group counts once."""
    key = sides.key(tier.keys)
    frequent = np.zeros(sides.size + 1, bool)  # The last element stands for NONE.
    shared = map_at_once(sides.size, partial(sides.sharing, tier.keys), tier.sides)
    for side, rows in zip(tier.sides, shared, strict=True):
        if side in tier.grouped_sides:
            rows = _one_of_each(rows, group_codes(sides, tier, side, rows))
        frequent[np.flatnonzero(np.bincount(key[rows]) > MAX_ROWS_OF_AN_IDENTIFIER)] = True
    return frequent[key] if frequent.any() else frequent[:-1]


def _one_of_each(rows: Ints, first: Ints) -> Ints:
    return rows[np.flatnonzero(first == np.arange(len(rows)))]
