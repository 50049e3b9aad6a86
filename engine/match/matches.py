"""What a tier makes of the open rows."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from engine.match.allocations import Allocations
from engine.match.conditions import Comparison
from engine.match.sides import Sides
from engine.match.vectors.arrays import (
    EMPTY,
    NONE,
    Ints,
    Mask,
    at_once,
    components,
    marked,
    total,
    with_values,
    zeros,
)
from engine.match.vectors.days import NO_DAY, days_between
from engine.rules.tier import Window


@dataclass(frozen=True)
class Exchange:
    """For each match, row or allocation that crosses currencies: what it `converted` to, and its exchange
    `difference`. Both are in `currency`, which is NONE for any other.
    """

    currency: Ints
    converted: Ints
    is_converted: Mask
    difference: Ints
    has_difference: Mask

    @classmethod
    def blank(cls, size: int) -> "Exchange":
        zero, no = np.zeros(size, np.int64), np.zeros(size, bool)
        return cls(np.full(size, NONE), zero, no, zero, no)

    def __getitem__(self, places: Ints | Mask) -> "Exchange":
        return Exchange(*(column[places] for column in vars(self).values()))

    def with_lines(self, places: Ints, lines: "Exchange") -> "Exchange":
        columns = zip(vars(self).values(), vars(lines).values(), strict=True)
        return Exchange(*(with_values(own, places, given) for own, given in columns))


@dataclass(frozen=True)
class Matches:
    """Row `rows[i]` is in match `which[i]`. The other arrays have one element for each match."""

    rows: Ints
    which: Ints
    difference: Ints
    fee: Ints
    days_apart: Ints
    suggested: Mask
    ambiguous: Mask
    exchange: Exchange | None = None

    def __len__(self) -> int:
        return len(self.difference)


@dataclass(frozen=True)
class TierResult:
    """`asked` are the competing rows that a person must choose among, and `question` tells those apart.

    `declined` rows had too many answers and `exhausted` ones too many to look at. `alternatives`
    gives a declined `row` its rival sets. `mismatched` rows belong together, but their amounts do not agree.
    `unrated` rows had a candidate but for an exchange rate.
    """

    matches: Matches
    asked: Ints = field(default_factory=EMPTY.copy)
    question: Ints = field(default_factory=EMPTY.copy)
    declined: Ints = field(default_factory=EMPTY.copy)
    exhausted: Ints = field(default_factory=EMPTY.copy)
    alternatives: pl.DataFrame | None = None
    approximated: int = 0
    allocations: Allocations | None = None
    exchange: Exchange | None = None  # of each line of `allocations`
    unrated: Ints = field(default_factory=EMPTY.copy)
    mismatched: Ints = field(default_factory=EMPTY.copy)
    evidence: pl.DataFrame | None = None


def from_pairs(comparison: Comparison, left: Ints, right: Ints) -> Matches:
    """Pairs that pass the tier. `with_exchange` then gives the figures of those that cross currencies."""
    tier, nothing = comparison.tier, zeros(len(left))
    is_exact = tier.tolerance.type != "any" and not (tier.tolerance.value or tier.fx)
    is_same_day = tier.window == Window(0, 0) and not tier.business_days
    ((which_a, rows_a), difference), ((which_b, rows_b), days_apart) = at_once(
        len(left),
        lambda: (comparison.a.rows_of(left), nothing if is_exact else comparison.own_difference(left, right)),
        lambda: (comparison.b.rows_of(right), nothing if is_same_day else comparison.days_apart(left, right)),
    )
    return Matches(
        rows=np.concatenate([rows_a, rows_b]),
        which=np.concatenate([which_a, which_b]),
        difference=difference,
        fee=comparison.fee(left),
        days_apart=days_apart,
        suggested=np.zeros(len(left), bool),
        ambiguous=np.zeros(len(left), bool),
    )


def from_sets(sides: Sides, rows: Ints, which: Ints) -> Matches:
    """Matches of any shape. Each side acts as a group does, with its sum and its latest date."""
    size = int(which.max(initial=NONE)) + 1
    return _of_sets(sides, rows, which, _differences(sides, rows, which, size))


def _differences(sides: Sides, rows: Ints, which: Ints, size: int) -> Ints:
    amount = sides.amount[rows] if all(sides.amount_fields) else np.zeros(len(rows), np.int64)
    return total(which, np.where(rows >= sides.a.height, amount, -amount), size)


def _of_sets(sides: Sides, rows: Ints, which: Ints, difference: Ints) -> Matches:
    size = len(difference)
    latest = np.full(2 * size, NO_DAY, np.int32)
    np.maximum.at(latest, which + size * (rows >= sides.a.height), sides.day[rows].astype(np.int32))
    return Matches(
        rows=rows,
        which=which,
        difference=difference,
        fee=np.zeros(size, np.int64),
        days_apart=days_between(*latest.astype(np.int64).reshape(2, size)),
        suggested=np.zeros(size, bool),
        ambiguous=np.zeros(size, bool),
    )


def from_allocations(
    sides: Sides, lines: Allocations, suggested: bool, crossing: Mask | None = None
) -> TierResult:
    """The rows that one group of lines uses up are a match. Any other row stays open, for what is left.

    A suggestion holds every row that it touches, since confirming it settles a part of each.
    A line that is `crossing` currencies has no difference.
    """
    groups = int(lines.group.max(initial=NONE)) + 1
    grouped = replace(lines, group=_with_suggestions(sides, lines, suggested, groups))
    last, taken = _last_groups(grouped, sides.size), lines.taken(sides.size)
    closed = np.flatnonzero((last >= groups) | ((last != NONE) & (taken == sides.amount)))
    closes = marked(closed_by := last[closed], int(grouped.group.max(initial=NONE)) + 1)
    which, group = (np.cumsum(closes) - 1)[closed_by], np.flatnonzero(closes)
    differs = lines.paid != lines.settled
    odd = grouped[np.flatnonzero(differs if crossing is None else differs & ~crossing)]
    gaps = total(
        odd.group, (odd.paid - odd.settled) * np.where(odd.item < sides.a.height, 1, -1), len(closes)
    )
    is_held, held = group >= groups, np.flatnonzero(closed_by >= groups)
    difference = np.where(is_held, _differences(sides, closed[held], which[held], len(group)), gaps[group])
    return TierResult(
        replace(_of_sets(sides, closed, which, difference), suggested=is_held), allocations=lines
    )


def _with_suggestions(sides: Sides, lines: Allocations, suggested: bool, groups: int) -> Ints:
    """Each line's group. Those that a suggestion holds together become one, numbered from `groups` on."""
    if not (suggested or len(sides.provisional)):
        return lines.group
    rows, group = (np.concatenate(both) for both in zip(*((e.row, e.group) for e in lines.ends), strict=True))
    linked = components(rows, sides.size + group, sides.size + groups)
    held = suggested | marked(linked[sides.provisional], len(linked))[linked[lines.item]]
    return np.where(held, groups + linked[lines.item], lines.group)


def _last_groups(lines: Allocations, size: int) -> Ints:
    """For each row, the last group that took something off it, or NONE."""
    last = np.full(size, NONE)
    for end in lines.ends:
        np.maximum.at(last, end.row, end.group)
    return last
