"""One stage in blocks: rows leave their blocks, pass through the phases, and come home with outcomes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import ceil

import polars as pl

from engine.distributed.blocks import Block, Blocks
from engine.distributed.keys import rows_named
from engine.distributed.partition import StageWork, advance, come_home, meet_partners, needed, set_out
from engine.distributed.phases import phases_of
from engine.distributed.workers import Handle
from engine.match.sides import written_currencies
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES, SideName
from engine.pipeline.flow import Flow
from engine.pipeline.manifest import Manifest
from engine.rules.ruleset import Stage

FirstPlaces = Mapping[Block, Mapping[SideName, int]]


@dataclass(frozen=True)
class _Survey:
    """What one block brings to one side."""

    rows: int
    layout: pl.DataFrame
    written: frozenset[str]


def match_in_partitions(
    blocks: Blocks, manifest: Manifest, stage: Stage
) -> tuple[FirstPlaces, dict[str, int]]:
    """Gives each block its outcomes. Returns where each one's rows start, and the oversize competitions."""
    workers = blocks.workers
    surveys = {side: blocks.each(stage.side(side).source, _survey, stage.name, side) for side in SIDES}
    work, homes = _work(blocks, manifest, stage, surveys), _first_places(blocks, stage, surveys)
    cut = [
        blocks.later(block, partial(set_out, work, home, homes[block])) for home, block in enumerate(homes)
    ]
    notes: list[Handle] = []
    for number in range(len(work.phases)):
        done = [
            workers.later(partial(advance, work, number), part, results=2)
            for part in workers.shuffle(cut, work.partitions)
        ]
        cut, notes = [each[0] for each in done], [*notes, *(each[1] for each in done)]
    if work.borrows:
        cut = [workers.later(meet_partners, part) for part in workers.shuffle(cut, work.partitions)]
    finished = [workers.later(partial(come_home, work), part) for part in workers.shuffle(cut, len(homes))]
    results = workers.started([*finished, *notes])
    for block, outcomes in zip(homes, results, strict=False):
        block.outcomes[stage.name] = outcomes
    large = sum(map(Counter, workers.gather(results[len(homes) :])), Counter[str]())
    return homes, {tier.name: large[tier.name] for tier in stage.tiers if large[tier.name]}


def _survey(flow: Flow, stage_name: str, side: SideName) -> _Survey:
    rows = needed(flow.rule_set.stage(stage_name), side, flow.side_rows(stage_name, side))
    return _Survey(rows.height, rows.clear(), written_currencies(rows))


def _first_places(blocks: Blocks, stage: Stage, surveys: Mapping[SideName, list[_Survey]]) -> FirstPlaces:
    places: dict[Block, dict[SideName, int]] = {}
    place = 0
    for side in SIDES:
        for block, survey in zip(blocks.of[stage.side(side).source], surveys[side], strict=True):
            places.setdefault(block, {})[side] = place
            place += survey.rows
    return places


def _work(
    blocks: Blocks, manifest: Manifest, stage: Stage, surveys: Mapping[SideName, list[_Survey]]
) -> StageWork:
    pairings = tuple(pairing for pairing in manifest.pairings if pairing.stage == stage.name)
    keys = {side: {key for pairing in pairings for key in getattr(pairing, side)} for side in SIDES}
    layout_a, layout_b = (stacked(survey.layout for survey in surveys[side]) for side in SIDES)
    in_a, in_b = (frozenset().union(*(survey.written for survey in surveys[side])) for side in SIDES)
    rows, size = sum(survey.rows for side in SIDES for survey in surveys[side]), blocks.workers.partition_rows
    return StageWork(
        stage=stage,
        calendar=manifest.calendar,
        rates=manifest.rates,
        layouts=(layout_a, layout_b),
        written=(in_a, in_b),
        pairings=pairings,
        named={side: rows_named(blocks, stage.side(side).source, keys[side]) for side in SIDES},
        phases=phases_of(stage, any(pairing.kind != "forbid" for pairing in pairings)),
        partitions=1 + max(ceil(rows / size), 1),
        most_rows=blocks.workers.most_rows,
    )
