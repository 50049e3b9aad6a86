"""A run that is on record, put back into blocks."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
import polars as pl

from engine.distributed.blocks import HOME, PLACE, QUEUED, Block, BlockFlow, Blocks
from engine.distributed.partition import borrowed, meet_partners, met
from engine.distributed.parts.order import in_turn, sampled
from engine.distributed.pieces import joined, packed, pieces, unpacked
from engine.distributed.workers import Workers
from engine.model.frames.blocks import BlockReader
from engine.model.frames.columns import TURN, stacked
from engine.model.frames.ordering import row_turn
from engine.model.frames.outcome import SIDES, other
from engine.pipeline.flow import offers
from engine.rules.ruleset import RuleSet, Stage

Tables = Callable[[str], Iterable[pl.DataFrame]]  # by source or by stage, in blocks of any size


def blocks_of(workers: Workers, rule_set: RuleSet, rows: Tables) -> Blocks:
    of: dict[str, list[Block]] = {source: [] for source in rule_set.used_sources}
    for source, own in of.items():
        first = 0
        for stored in rows(source):
            for block in stored.iter_slices(workers.partition_rows) if stored.height else [stored]:
                own.append(Block(source, first, block.height, workers.start(partial(packed, block))))
                first += block.height
    return Blocks(workers, rule_set, of)


def with_outcomes(blocks: Blocks, outcomes: Tables, queue: Iterable[pl.DataFrame] | None = None) -> Blocks:
    """The blocks with these outcomes in place of any that they had, and with the run's stored open rows."""
    blocks = replace(blocks, of={s: [replace(b, outcomes={}) for b in own] for s, own in blocks.of.items()})
    queued = None if queue is None else BlockReader(_in_row_order(blocks, queue))
    for stage in blocks.rule_set.stages:
        _hand_out(blocks, stage, BlockReader(outcomes(stage.name)), queued)
    for stage in blocks.rule_set.stages:
        if any(borrowed(stage, side) for side in SIDES):
            _borrow(blocks.laid_out(), stage)
    return blocks.laid_out()


def _in_row_order(blocks: Blocks, queue: Iterable[pl.DataFrame]) -> Iterable[pl.DataFrame]:
    """Open rows are stored by item."""
    workers, turn = blocks.workers, row_turn([stage.name for stage in blocks.rule_set.stages]).alias(TURN)
    sampling = (partial(sampled, workers.partition_rows, [rows.with_columns(turn)]) for rows in queue)
    return in_turn(workers, [workers.later(each, results=2) for each in sampling])


def _hand_out(blocks: Blocks, stage: Stage, outcomes: BlockReader, queue: BlockReader | None) -> None:
    place = 0
    for side in SIDES:
        for block in blocks.of[stage.side(side).source]:
            own = (pl.col("side") == side) & (pl.col("row") < block.first_row + block.height)
            lines = outcomes.take_while(own).with_row_index(PLACE, place)
            place += lines.height
            if queue:
                left = queue.take_while(own & (pl.col("stage") == stage.name))
                left = left.select("row", pl.exclude("row", "match").name.prefix(QUEUED))
                lines = lines.join(left, on="row", how="left", maintain_order="left")
            given = [block.outcomes[stage.name]] if stage.name in block.outcomes else []
            block.outcomes[stage.name] = blocks.workers.start(partial(_after, lines), given)


def _after(lines: pl.DataFrame, earlier: list[bytes]) -> bytes:
    """A source may be on both sides of a stage."""
    return packed(stacked([*map(unpacked, earlier), lines]))


def _borrow(blocks: Blocks, stage: Stage) -> None:
    """Gives the stage's outcomes what their partners offer them, which is not on record."""
    workers, homes = blocks.workers, [block for block in blocks if stage.name in block.outcomes]
    cut = [
        blocks.later(block, partial(_offered, stage, home, len(homes))) for home, block in enumerate(homes)
    ]
    cut = [workers.later(meet_partners, part) for part in workers.shuffle(cut, len(homes))]
    at_home = zip(homes, workers.shuffle(cut, len(homes)), strict=True)
    taken = workers.started([blocks.later(block, partial(_taken, stage), part) for block, part in at_home])
    for block, outcomes in zip(homes, taken, strict=True):
        block.outcomes[stage.name] = outcomes


def _offers(stage: Stage, home: int, flow: BlockFlow) -> dict[str, pl.DataFrame]:
    return {
        side: flow.side_outcomes(stage.name, side)
        .select(PLACE, "match")
        .with_columns(pl.lit(home, pl.UInt32).alias(HOME))
        .hstack(offers(flow.side_rows(stage.name, side), borrowed(stage, other(side))))
        for side in SIDES
    }


def _offered(stage: Stage, home: int, count: int, flow: BlockFlow) -> pd.DataFrame:
    sides = _offers(stage, home, flow)
    ways = (lines.select(pl.coalesce("match", PLACE) % count).to_series() for lines in sides.values())
    return pieces(sides, pl.concat(ways))


def _taken(stage: Stage, flow: BlockFlow, partition: pd.DataFrame) -> bytes:
    sides = met(*_offers(stage, 0, flow).values()) if partition.empty else joined(partition).values()
    return packed(flow.outcomes[stage.name].hstack(stacked(sides).sort(PLACE).drop(PLACE, HOME, "match")))
