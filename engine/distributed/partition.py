"""What a worker does with one partition of a stage: the matcher's own steps, on the rows that it was sent."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import polars as pl

from engine.distributed.blocks import HOME, PLACE
from engine.distributed.phases import Phase, partitions
from engine.distributed.pieces import NO_PIECES, joined, packed, pieces
from engine.errors import LimitError
from engine.match.fx.rows import ExchangedRows
from engine.match.outcomes import Outcomes
from engine.match.reasons import give_reasons
from engine.match.sides import Sides, Written
from engine.match.stage import apply_tier, pinned
from engine.match.vectors.amounts import to_units
from engine.match.vectors.arrays import EMPTY, Mask, as_ints
from engine.match.vectors.days import NO_DAY
from engine.model.frames.allocation import ALLOCATED, ALLOCATIONS, whole_column
from engine.model.frames.columns import DUPLICATE, OVERLAP, ROW, stacked
from engine.model.frames.evidence import EVIDENCE
from engine.model.frames.outcome import SIDES, Reason, SideName, other
from engine.model.frames.reading import PROBLEM
from engine.pipeline.flow import PARTNER, PROVISIONAL, Flow, borrows_location, offers, taken_values
from engine.pipeline.manifest import Pairing
from engine.pipeline.sides import decimals_in, plain_sides, with_pairings
from engine.rules.calendar import Calendar
from engine.rules.rates import ExchangeRates
from engine.rules.ruleset import Feed, Stage
from engine.rules.tier import Tier

SO_FAR = ":so far:"  # starts the columns that take a row's outcome from one phase to the next
FLAGS = ("open", "declined", "exhausted", "ambiguous", "unrated")
CODES = ("status", "reason", "tier", "match", "question")


def needed(stage: Stage, side: SideName, rows: pl.DataFrame) -> pl.DataFrame:
    marks = (ROW, OVERLAP, PROVISIONAL, DUPLICATE, whole_column(stage.side(side).amount or ""))
    return rows.select(
        c for c in rows.columns if c in (*stage.side(side).fields, *marks) or c.startswith(PROBLEM)
    )


@dataclass(frozen=True)
class StageWork:
    """What every partition must know of the whole stage. `named` has the keys of rows in `pairings`."""

    stage: Stage
    calendar: Calendar
    rates: ExchangeRates
    layouts: tuple[pl.DataFrame, pl.DataFrame]
    written: Written
    pairings: tuple[Pairing, ...]
    named: Mapping[SideName, Mapping[int, str]]
    phases: list[Phase]
    partitions: int
    most_rows: int | None

    def sides(self, a: pl.DataFrame, b: pl.DataFrame) -> Sides:
        places = as_ints(pl.concat([a[PLACE], b[PLACE]]))
        sides = plain_sides(self.stage, a, b, self.calendar)
        clearing = EMPTY.copy() if any(each.kind == "clear" for each in self.pairings) else None
        if any(each.parts for each in self.pairings):
            sides = replace(sides, shares=(), decimals=decimals_in(self.pairings))
        return replace(sides, written=self.written, places=places, clearing=clearing, rates=self.rates)

    @property
    def borrows(self) -> bool:
        return any(borrowed(self.stage, side) for side in SIDES)


def borrowed(stage: Stage, side: SideName) -> list[str]:
    """The fields that the side's rows take from their partners."""
    carried = stage.carried(Feed(stage.name, "matched" if side == "a" else "matched_b"))
    return list(dict.fromkeys([*carried, *["location"] * borrows_location(stage, side)]))


def set_out(work: StageWork, home: int, first_places: Mapping[SideName, int], flow: Flow) -> pd.DataFrame:
    """A block's rows, on their way to the first phase."""

    def of(side: SideName, layout: pl.DataFrame) -> pl.DataFrame:
        own = (
            [needed(work.stage, side, flow.side_rows(work.stage.name, side))] if side in first_places else []
        )
        return _placed(stacked([layout, *own]), home, first_places.get(side, 0))

    sides = work.sides(*map(of, SIDES, work.layouts))
    return _sent(work, sides, work.phases[0], sides.a, sides.b, sides.eligible)


def _placed(rows: pl.DataFrame, home: int, first_place: int) -> pl.DataFrame:
    return rows.with_row_index(PLACE, first_place).with_columns(pl.lit(home, pl.UInt32).alias(HOME))


def _sent(
    work: StageWork, sides: Sides, phase: Phase, a: pl.DataFrame, b: pl.DataFrame, is_open: Mask
) -> pd.DataFrame:
    gathered = is_open if phase.steps != ("reasons",) else np.zeros(sides.size, bool)
    if isinstance(phase.steps[0], Tier) and phase.steps[0].counts_all_rows:
        gathered = sides.eligible
    if phase.steps == ("pins",):
        gathered = pl.concat(_keys(work, sides, side) for side in SIDES).is_not_null().to_numpy()
    return pieces({"a": a, "b": b}, partitions(sides, phase, work.partitions, gathered))


def _keys(work: StageWork, sides: Sides, side: SideName) -> pl.Series:
    return sides.frame(side)[ROW].replace_strict(work.named[side], default=None, return_dtype=pl.String)


def advance(work: StageWork, number: int, partition: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """One phase. Gives the rows on their way to the next, and the competitions too large to solve exactly."""
    if partition.empty:
        return NO_PIECES, {}
    phase = work.phases[number]
    _check_size(work, phase, int(partition["rows"].sum()))
    sides = work.sides(*(rows.sort(PLACE) for rows in joined(partition).values()))
    pairings = [each for each in work.pairings if (each.kind != "forbid") == (phase.steps == ("pins",))]
    sides = with_pairings(sides, pairings, lambda side: _keys(work, sides, side))
    earlier = stacked(_so_far(sides.frame(side)) for side in SIDES)
    outcomes = _resumed(sides, earlier) if number else pinned(sides)
    for step in phase.steps:
        if isinstance(step, Tier):
            apply_tier(outcomes, step)
        elif step == "reasons":
            give_reasons(outcomes)
    lines = _lines(outcomes, earlier)
    if number + 1 == len(work.phases):
        return _towards_home(work, *_finished(work, sides, lines)), outcomes.approximated
    lines = lines.with_columns(pl.Series(flag, getattr(outcomes, flag)) for flag in FLAGS)
    state = lines.select(pl.all().name.prefix(SO_FAR))
    a, b = (sides.frame(side).with_columns(state[sides.span(side)]) for side in SIDES)
    following = work.phases[number + 1]
    keyed = outcomes.remaining if isinstance(following.steps[0], Tier) else sides  # An amount may be a key.
    return _sent(work, keyed, following, a, b, outcomes.open), outcomes.approximated


def _check_size(work: StageWork, phase: Phase, rows: int) -> None:
    if (most := work.most_rows) and rows > most:
        step = f"tier {phase.steps[0].name!r}" if isinstance(phase.steps[0], Tier) else "its identity"
        cause = "has keys that too many rows share" if phase.keys else "has no key"
        advice = "Add a key, put a tier with a key before it,"
        if isinstance(phase.steps[0], Tier) and phase.steps[0].mode == "scored":
            cause, advice = (
                "is scored",
                'Put a tier with a key before it, with "rarity": "open_rows" on this one,',
            )
        raise LimitError(
            f"In stage {work.stage.name!r}, {step} {cause}, so one worker would have to hold {rows:,} rows, "
            f"and it has room for {most:,}. {advice} or raise --memory-limit."
        )


def _so_far(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(pl.col(c).alias(c.removeprefix(SO_FAR)) for c in rows.columns if c.startswith(SO_FAR))


def _resumed(sides: Sides, earlier: pl.DataFrame) -> Outcomes:
    outcomes = Outcomes(sides)
    for name in FLAGS:
        getattr(outcomes, name)[:] = earlier[name].to_numpy()
    for name in CODES:
        getattr(outcomes, name)[:] = as_ints(earlier[name].to_physical())
    for name in ("difference", "fee"):  # It may be of a size that only the partner's partition had.
        setattr(outcomes, name, getattr(outcomes, name) + to_units(earlier[name], sides.scale))
    outcomes.days_apart[:] = as_ints(earlier["days_apart"], NO_DAY)
    if outcomes.allocated:
        outcomes.allocated.taken += to_units(earlier[ALLOCATED], sides.scale).astype(sides.amount.dtype)
    if outcomes.exchanged:
        outcomes.exchanged = ExchangedRows.resumed(sides, earlier)
    return outcomes


def _lines(outcomes: Outcomes, earlier: pl.DataFrame) -> pl.DataFrame:
    lines = outcomes.frame()
    if ALLOCATIONS in earlier.columns:
        before, since = earlier[ALLOCATIONS], pl.col(ALLOCATIONS)
        lines = lines.with_columns(
            pl.coalesce(pl.concat_list(before, since), before, since).alias(ALLOCATIONS)
        )
    lines = lines.with_columns(
        pl.coalesce(earlier[name], name) for name in EVIDENCE if name in earlier.columns
    )
    if earlier.is_empty() or not earlier["alternatives"].count():
        return lines
    undecided = pl.Series(outcomes.open | (outcomes.reason == Reason.AMBIGUOUS))
    return lines.with_columns(pl.coalesce("alternatives", pl.when(undecided).then(earlier["alternatives"])))


def _finished(work: StageWork, sides: Sides, lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each side's outcomes, with what its rows offer their partners."""

    def of(side: SideName) -> pl.DataFrame:
        rows = sides.frame(side)
        return lines[sides.span(side)].hstack(
            [rows[PLACE], rows[HOME], *offers(rows, borrowed(work.stage, other(side)))]
        )

    return of("a"), of("b")


def _towards_home(work: StageWork, a: pl.DataFrame, b: pl.DataFrame) -> pd.DataFrame:
    """Outcomes go by way of their partners if they have something to take from them."""
    way = pl.coalesce("match", PLACE) % work.partitions if work.borrows else pl.col(HOME)
    return pieces({"a": a, "b": b}, pl.concat(rows.select(way).to_series() for rows in (a, b)))


def meet_partners(partition: pd.DataFrame) -> pd.DataFrame:
    if partition.empty:
        return NO_PIECES
    a, b = met(*joined(partition).values())
    return pieces({"a": a, "b": b}, pl.concat([a[HOME], b[HOME]]))


def met(a: pl.DataFrame, b: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each side's lines with what their partners offer, in place of what they offer themselves."""

    def of(side: SideName, own: pl.DataFrame, partners: pl.DataFrame) -> pl.DataFrame:
        offered = pl.selectors.starts_with(PARTNER)
        taken = taken_values(own.drop(offered), partners.select(offered, "match"))
        return taken.rename({name: f":{side}{name}" for name in taken.select(offered).columns})

    return of("a", a, b), of("b", b, a)


def come_home(work: StageWork, partition: pd.DataFrame) -> bytes:
    """A block's outcomes, side A first. One that sent no rows still gets the columns."""
    if partition.empty:
        sides = work.sides(*(_placed(layout, 0, 0) for layout in work.layouts))
        parts: tuple[pl.DataFrame, ...] = met(
            *_finished(work, sides, _lines(Outcomes(sides), pl.DataFrame()))
        )
    else:
        parts = tuple(joined(partition).values())
    return packed(stacked(parts).sort(PLACE).drop(HOME))
