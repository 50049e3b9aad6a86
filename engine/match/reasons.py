"""Why each row that no tier matched is an exception."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.errors import BrokenInvariantError
from engine.ingest.values.usable import IS_A_PLACEHOLDER
from engine.match.candidates import find_candidates
from engine.match.choose import choose
from engine.match.conditions import (
    Comparison,
    amount_holds,
    currency_blind,
    currency_holds,
    date_holds,
    rate_holds,
)
from engine.match.fx.matches import with_exchange
from engine.match.matches import Matches, from_pairs
from engine.match.outcomes import Outcomes
from engine.match.sides import Sides
from engine.match.tiers import common, comparison_for, keyed_by
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.model.frames.outcome import SIDES, Reason, SideName, Status
from engine.rules.tier import GROUPED_SIDES, FieldPair, Tier, Tolerance


def give_reasons(outcomes: Outcomes) -> None:
    """A row gets the first reason that applies."""
    sides = outcomes.sides
    outcomes.explain(sides.part_paid, Reason.PART_MATCHED)
    if outcomes.allocated:
        outcomes.explain(outcomes.allocated.taken != 0, Reason.PART_MATCHED)
    outcomes.explain(outcomes.declined, Reason.AMBIGUOUS)
    outcomes.explain(outcomes.exhausted, Reason.SEARCH_LIMIT)
    if sides.stage.identity:
        tier = identity_tier(sides)
        identifying = sides.eligible & (sides.key(tier.keys) != NONE) & ~common(sides, tier)
        _, outcomes.duplicate[:] = arrays.at_once(
            sides.size,
            lambda: _pair_mismatches(outcomes, tier, identifying),
            lambda: _duplicates(sides, tier, identifying),
        )
        outcomes.explain(outcomes.duplicate != NONE, Reason.DUPLICATE_KEY)
        outcomes.explain(arrays.marked(sides.old_duplicates, sides.size), Reason.DUPLICATE_KEY)
    outcomes.explain(outcomes.unrated, Reason.NO_RATE)
    outcomes.explain(_keyless(sides), Reason.INVALID_KEY)
    outcomes.explain(np.repeat([True, False], [sides.a.height, sides.b.height]), Reason.MISSING_IN_B)
    outcomes.explain(outcomes.open.copy(), Reason.MISSING_IN_A)
    if ((outcomes.status == Status.exception) != (outcomes.reason != NONE)).any():
        raise BrokenInvariantError(f"Stage {sides.stage.name!r} left an exception without a reason.")


def identity_tier(sides: Sides) -> Tier:
    """A tier that pairs rows of one identity whatever their amounts, grouped as the leading tier has them."""
    leading = sides.stage.leading_tier or Tier("")
    mode = leading.mode if leading.mode in GROUPED_SIDES else "one_to_one"
    tier = Tier("identity", leading.keys, mode=mode, group_by=leading.group_by)
    tier = keyed_by(sides.stage, tier, sides.stage.identity)
    if any(map(sides.stage.is_amount, tier.keys)):
        return tier
    return replace(tier, tolerance=Tolerance("any"), fee=leading.fee)


def _pair_mismatches(outcomes: Outcomes, tier: Tier, identifying: Mask) -> None:
    """Rows in one currency are paired first, so a difference is between like amounts wherever it can be."""
    sides = outcomes.sides
    tier = replace(tier, business_days=any(each.business_days for each in sides.stage.enabled_tiers))
    for across_currencies in (False, True)[: len(sides.currencies)]:
        comparison = comparison_for(sides, tier, outcomes.open & identifying)
        choice = choose(find_candidates(currency_blind(comparison) if across_currencies else comparison))
        mismatches = from_pairs(comparison, choice.left, choice.right)
        comparison = replace(comparison, tier=replace(tier, fx=sides.stage.fx))
        outcomes.link(with_exchange(sides, comparison.tier, mismatches))
        outcomes.reason[mismatches.rows] = _what_is_off(comparison, choice.left, choice.right)[
            mismatches.which
        ]


def _what_is_off(comparison: Comparison, left: Ints, right: Ints) -> Ints:
    sides = comparison.sides
    amount_accepted, both_accepted = np.zeros(len(left), bool), np.zeros(len(left), bool)
    tiers = [tier for tier in sides.stage.enabled_tiers if tier.mode in GROUPED_SIDES]
    for tier in tiers or [Tier("exact")]:
        a, b = (
            i if tier.business_days else replace(i, business_day=i.day) for i in (comparison.a, comparison.b)
        )
        trial = Comparison(sides, tier, a, b)
        amount = amount_holds(trial, left, right) & currency_holds(trial, left, right)
        dates = date_holds(trial, left, right)
        if sides.date_fields in tier.keys:
            dates &= a.day[left] == b.day[right]
        amount_accepted |= amount
        both_accepted |= amount & dates
    return np.select(
        [
            *(~holds(comparison, left, right) for holds in (currency_holds, rate_holds)),
            ~amount_accepted,
            ~both_accepted,
        ],
        [Reason.CURRENCY_MISMATCH, Reason.NO_RATE, Reason.AMOUNT_MISMATCH, Reason.DATE_MISMATCH],
        Reason.MISMATCH,
    )


def _duplicates(sides: Sides, tier: Tier, identifying: Mask) -> NDArray[np.int32]:
    """For each row that shares identity and amount with another of its side, the first such row."""
    key = sides.key(tier.keys)
    group = np.full(sides.size, NONE, np.int32)

    def mark(side: SideName) -> None:
        if side in tier.grouped_sides or not len(rows := sides.sharing(tier.keys, side)):
            return
        first = arrays.first_equal_within(key[rows], sides.amount[rows], sides.currency[rows])
        on_common = np.flatnonzero(~identifying[rows] & ~arrays.unrepeated(first, len(rows)))
        first[on_common] = on_common[sides.copies(side, rows[on_common], first[on_common])]
        group[rows] = np.where(arrays.unrepeated(first, len(rows)), NONE, sides.place(rows[first]))

    arrays.map_at_once(sides.size, mark, SIDES)
    return group


def _keyless(sides: Sides) -> Mask:
    keyless = np.zeros(sides.size, bool)
    for side in SIDES:
        span = sides.span(side)
        blanks = [sides.block(tier)[span] == NONE for tier in sides.stage.enabled_tiers if side in tier.sides]
        keyless[span] = np.logical_and.reduce(blanks) if blanks else False
    return keyless


def compare_fields(outcomes: Outcomes, sides: Sides, matches: Matches) -> None:
    """Turn a tier's matches into mismatches where a field that the stage compares differs."""
    for pair in sides.stage.compare:
        at_odds = arrays.marked(differing(sides, pair, matches.rows, matches.which), len(matches))
        rows = matches.rows[at_odds[matches.which]]
        outcomes.status[rows], outcomes.reason[rows] = Status.exception, Reason.MISMATCH


def differing(sides: Sides, pair: FieldPair, rows: Ints, match: Ints) -> Ints:
    """The matches whose two sides disagree on the field. Several rows' money is compared by its sum."""
    values = arrays.exact_series(sides.amount[rows]) if sides.stage.is_amount(pair) else None
    values = sides.comparable(pair, rows) if values is None else values
    members = pl.DataFrame({"match": match, "on_b": rows >= sides.a.height, "value": values})
    members = members.with_columns(
        pl.when(~pl.Series(sides.troubled(pair, IS_A_PLACEHOLDER)[rows])).then("value").alias("value")
    )
    if values.dtype.is_numeric():
        summed = pl.when(pl.col("value").is_not_null().any()).then(pl.col("value").sum())
        members = members.group_by("match", "on_b").agg(summed)
    two_sided = pl.col("on_b").any() & ~pl.col("on_b").all()
    compared = members.group_by("match").agg(differs=two_sided & (pl.col("value").n_unique() > 1))
    return compared.filter("differs")["match"].cast(pl.Int64).to_numpy()
