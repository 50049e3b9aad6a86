"""Decoys: a tier's contest, changed so that true partners cannot meet while strangers meet as often."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.match.arrays import Ints, map_at_once, rank_by
from engine.match.board import Board
from engine.match.candidates import Candidates, find_candidates
from engine.match.conditions import Contest, amount_range
from engine.match.days import NO_DAY
from engine.match.items import Items
from engine.rules.tier import SideName, Tier, Window

SEED = 1494
DECOYS = 4
DECOYS_OF_MANY_ITEMS = 2  # Large files give enough evidence sooner.
MANY_ITEMS = 100_000
CLEAR_DAYS = 3  # between the window and its nearest decoy, since true partners straggle
LEAST_EXPOSURE = 0.25  # Shifted files must overlap this much, all decoys together, beside the real ones.


@dataclass(frozen=True)
class Decoy:
    """`exposure` is how many chances strangers had to meet, beside the real contest's.

    Its item `i` of B has the amount and date of the real item `origin[i]`.
    """

    candidates: Candidates
    exposure: float
    origin: Ints | slice


def decoys_for(contest: Contest, count: int) -> tuple[str, list[Decoy]]:
    """What was done, and the decoys.

    Shifting dates is best, since it keeps each key with its amounts: a till's takings, a plan's price.
    """
    count = count if len(contest.b) < MANY_ITEMS else DECOYS_OF_MANY_ITEMS
    if shifted := _shifted(contest, count):
        return "dates shifted", _typical(shifted)
    tier = contest.tier
    if tier.text or any(not contest.board.stage.is_amount(key) for key in tier.keys):
        return "keys permuted", _permuted(contest, count)
    return "amounts nudged", _nudged(contest, count)


def _shifted(contest: Contest, count: int) -> list[Decoy]:
    """Whole weeks, so that busy weekdays still meet busy weekdays."""
    if (window := contest.tier.window) is None:
        return []
    week = int(sum(map(int, contest.board.calendar.weekmask))) if contest.tier.business_days else 7
    weeks = -(-(window.latest - window.earliest + 1 + CLEAR_DAYS) // week)
    shifts = [sign * week * (weeks + step) for step in range(count // 2) for sign in (1, -1)]
    meetings = _meetings(contest, window)
    exposures = {shift: meetings(shift) / max(meetings(0), 1) for shift in shifts}
    if sum(exposures.values()) < LEAST_EXPOSURE:
        return []

    def moved(shift: int) -> Contest:
        day = np.where(contest.b.day == NO_DAY, NO_DAY, contest.b.business_day + shift)
        return replace(contest, b=replace(contest.b, day=day, business_day=day))

    def decoy(shift: int) -> Decoy:
        return Decoy(find_candidates(moved(shift)), exposures[shift], slice(None))

    return map_at_once(
        len(contest.a) + len(contest.b), decoy, [shift for shift in shifts if exposures[shift]]
    )


def _meetings(contest: Contest, window: Window) -> Callable[[int], int]:
    """How many pairs of items fall in the window, whatever else they say, once B is shifted."""
    (days_a, count_a), (days_b, count_b) = (_by_day(items) for items in (contest.a, contest.b))
    before = np.concatenate([[0], np.cumsum(count_b)])

    def meetings(shift: int) -> int:
        first = np.searchsorted(days_b + shift, days_a + window.earliest)
        last = np.searchsorted(days_b + shift, days_a + window.latest, "right")
        return int(count_a @ (before[last] - before[first]))

    return meetings


def _by_day(items: Items) -> tuple[Ints, Ints]:
    days = items.business_day[items.day != NO_DAY]
    first = days.min() if len(days) else 0
    count = np.bincount(days - first)
    return np.flatnonzero(count) + first, count[count > 0]


def _typical(decoys: list[Decoy]) -> list[Decoy]:
    """A shift that lands on the true lag, or on next month's instalments, finds no strangers."""
    found = [len(decoy.candidates.left) for decoy in decoys]
    usual = sorted((n + 1) / d.exposure for n, d in zip(found, decoys, strict=True))[(len(found) - 1) // 2]
    return [d for n, d in zip(found, decoys, strict=True) if n <= 2 * usual * d.exposure + 10]


def _permuted(contest: Contest, count: int) -> list[Decoy]:
    """Each item of B takes the amount and date of another in its currency."""
    b = contest.b
    rank = rank_by(b.currency, _content_hash(contest))
    order = np.argsort(rank)
    decoys = []
    for step in range(1, count + 1):
        origin = np.roll(order, step)[rank]
        dealt = replace(b, amount=b.amount[origin], day=b.day[origin], business_day=b.business_day[origin])
        decoys.append(Decoy(find_candidates(replace(contest, b=dealt)), 1.0, origin))
    return decoys


def _content_hash(contest: Contest) -> pl.Series:
    """A random order that does not depend on the order of the file."""
    board, tier, b = contest.board, contest.tier, contest.b
    fields = (*tier.keys, *([tier.text.fields] if tier.text else []))
    columns = [board.column(pair).gather(b.row) for pair in fields]
    columns += [pl.Series(b.amount.astype(float)), pl.Series(b.day)]
    return pl.DataFrame({str(number): column for number, column in enumerate(columns)}).hash_rows(SEED)


def _nudged(contest: Contest, count: int) -> list[Decoy]:
    b = contest.b
    return [
        Decoy(find_candidates(replace(contest, b=replace(b, amount=b.amount + by))), 1.0, slice(None))
        for by in nudges(contest.board, contest.tier, contest.a, count)
    ]


def with_rows(board: Board, side: SideName, rows: pl.DataFrame) -> Board:
    """The same places on the board, with other values in them."""
    return replace(board, a=rows) if side == "a" else replace(board, b=rows)


def nudges(board: Board, tier: Tier, items: Items, count: int) -> list[int]:
    """Steps that clear the tolerance, in whole currency units or the round sums that all amounts are in."""
    unit = max(int(np.gcd.reduce(items.amount, initial=0)), 10**board.scale)
    low, high = amount_range(board, tier, items.amount, items.row)
    clear = int((high - low).max(initial=0)) // unit + 1
    return [sign * unit * (clear + step) for step in range(count // 2) for sign in (1, -1)]
