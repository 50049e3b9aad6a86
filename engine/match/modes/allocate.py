"""`allocate`: payments applied to what is owed. Fits go first, and the rest goes oldest first."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.match.allocations import (
    Allocations,
    Groups,
    InLine,
    in_full,
    in_full_across,
    in_turn,
    oldest_first,
    one_each,
)
from engine.match.candidates import Candidates
from engine.match.conditions import amount_range
from engine.match.matches import TierResult, from_allocations
from engine.match.modes import fits
from engine.match.modes.ages import by_age
from engine.match.modes.pools import Turns, links_of, pools_of
from engine.match.sides import Sides
from engine.match.vectors.amounts import units_in
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask, greatest, with_values
from engine.model.frames.outcome import SIDES, SideName
from engine.rules.tier import Tier


def allocate(sides: Sides, tier: Tier, open_rows: Mask, suggested: bool) -> TierResult:
    lines, unreached = allocation_of(sides, tier, open_rows)
    return replace(from_allocations(sides, lines, suggested), exhausted=unreached)


def allocation_of(sides: Sides, tier: Tier, open_rows: Mask) -> tuple[Allocations, Ints]:
    """The lines, and the payments not reached. Every pool has its turn at a step before any goes on."""
    left, made, numbered = sides.amount.copy(), list[Allocations](), 0

    def take(lines: Allocations) -> None:
        nonlocal numbered
        for end in lines.ends:
            np.subtract.at(left, end.row, end.amount)
        made.append(replace(lines, group=lines.group + numbered))
        numbered += int(lines.group.max(initial=NONE)) + 1

    lone, links = _lone_and_equal(links_of(sides, tier, open_rows))
    take(lone)
    pools, named = pools_of(links), tier.text is not None
    take(fits.one_item(pools.first_turn(left), named, partial(by_age, sides)))
    turns = Turns(sides, tier, pools, left)
    for turn in turns.each(left, first_turn=1):
        take(fits.one_item(turn, named))
    for step in _later_steps(sides, tier):
        for turn in turns.each(left):
            take(step(turn))
    return _with_differences(sides, tier, in_turn(made), left), pools.unreached


def _lone_and_equal(links: Candidates) -> tuple[Allocations, Candidates]:
    """Most payments have one item to themselves, and pay it in full. Only the other links need pools."""
    comparison = links.comparison
    a, b = comparison.a.row[links.left], comparison.b.row[links.right]
    amount = comparison.sides.amount[a]
    closes = links.lone & (amount == comparison.sides.amount[b])
    item, payment = (a, b) if comparison.tier.items == "a" else (b, a)
    return one_each(item[closes], payment[closes], amount[closes]), links.where(~closes)


def _later_steps(sides: Sides, tier: Tier) -> Iterator[Callable[[Groups], Allocations]]:
    named, near = tier.text is not None, partial(_within_tolerance, sides, tier)
    yield lambda pools: in_full(fits.all_items(pools, np.equal))
    yield lambda pools: in_full(fits.only_set(pools, named, tier.max_rows))
    if tier.tolerance.value:
        yield lambda pools: in_full(fits.all_items(pools, near))
        yield lambda pools: in_full(fits.nearest_item(pools, near))
    yield oldest_first


def _within_tolerance(sides: Sides, tier: Tier, owed: Ints, paid: Ints) -> Mask:
    low, high = amount_range(sides, tier, owed, EMPTY)
    return (low <= paid) & (paid <= high)


def _with_differences(sides: Sides, tier: Tier, lines: Allocations, left: Ints) -> Allocations:
    """A row that the tier has used up to within its tolerance gives the rest to its last line."""
    if not tier.tolerance.value:
        return lines

    def closed(rows: Ints, parts: Ints) -> Ints:
        short = np.flatnonzero((left != 0)[rows])
        own, whole = rows[short], sides.amount[rows[short]]
        is_last = greatest(own, short, sides.size)[own] == short
        closing = short[is_last & _within_tolerance(sides, tier, whole, whole - left[own])]
        return with_values(parts, closing, parts[closing] + left[rows[closing]])

    return replace(lines, settled=closed(lines.item, lines.settled), paid=closed(lines.payment, lines.paid))


def by_hand(sides: Sides, open_rows: Mask) -> Allocations:
    """People's own allocations. One lapses if a row of it is taken, or has less left than it asks for."""
    left, rows, parts, groups = np.where(open_rows, sides.amount, 0), [EMPTY], [EMPTY], [EMPTY]
    for shares in sides.shares or ():
        own = np.array(list(shares), np.int64)
        asked = np.array([units_in(part, sides.scale) for part in shares.values()], object)
        fit = (asked * left[own] > 0) & (abs(asked) <= abs(left[own]))
        apart = [own[_on_side(sides, side, own)] for side in SIDES] if sides.stage.fx else [own]
        if fit.all() and all(len(set(sides.currency[each])) <= 1 for each in apart):
            parts.append(asked.astype(left.dtype))
            left[own] -= parts[-1]
            groups.append(np.full(len(own), len(rows) - 1))
            rows.append(own)
    decided = InLine(np.concatenate(groups), np.concatenate(rows), np.concatenate(parts))
    on_sides = (np.flatnonzero(_on_side(sides, side, decided.row)) for side in SIDES)
    order = np.concatenate([own[by_age(sides, decided.row[own], decided.group[own])] for own in on_sides])
    decided = decided[order[np.argsort(decided.group[order], kind="stable")]]
    is_item = _on_side(sides, sides.stage.owed, decided.row)
    is_item |= ~np.isin(decided.group, decided.group[is_item])  # A refund may be set against a receipt.
    shared = Groups(decided[is_item], decided[~is_item], len(rows) - 1)
    lines = (
        in_full_across(shared, sides.currency, sides.converted_unit) if sides.stage.fx else in_full(shared)
    )
    return lines[np.argsort(lines.group, kind="stable")]


def _on_side(sides: Sides, side: SideName, rows: Ints) -> Mask:
    return np.asarray((rows >= sides.a.height) == (side == "b"))
