"""A block: a stretch of one source's rows, which stays with the workers, as do its outcomes in each stage."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from engine.distributed.pieces import unpacked
from engine.distributed.workers import Handle, Workers
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SideName
from engine.pipeline.flow import PARTNER, Flow
from engine.rules.ruleset import RuleSet

PLACE = ":place in stage"  # among the stage's outcomes
HOME = ":home"  # the block that a row came from
QUEUED = ":queued:"  # starts the columns of a stored run's open rows, where those go with its outcomes

Frames = Mapping[str, pl.DataFrame]


class PartFlow(Flow):
    """A flow of some of the rows. Partners may be elsewhere, so outcomes hold what they offer."""

    def partner_values(self, stage: str, side: SideName, fields: Sequence[str]) -> pl.DataFrame:
        prefix = f":{side}{PARTNER}"
        outcomes = self.side_outcomes(stage, side)
        return outcomes.select(pl.col(c).alias(c[2:]) for c in outcomes.columns if c.startswith(prefix))

    def plain_outcomes(self, stage: str, side: SideName) -> pl.DataFrame:
        outcomes = self.side_outcomes(stage, side)
        return outcomes.select(column for column in outcomes.columns if not column.startswith(":"))


@dataclass(frozen=True, eq=False, kw_only=True)
class BlockFlow(PartFlow):
    """The flow of one block. Its rows are numbered as in their whole source."""

    source: str

    @property
    def rows(self) -> pl.DataFrame:
        return self.source_rows[self.source]


@dataclass(frozen=True, eq=False)
class Block:
    source: str
    first_row: int
    height: int
    rows: Handle
    outcomes: dict[str, Handle] = field(default_factory=dict)


@dataclass(frozen=True)
class Layouts:
    """Frames with no rows, which stand in for the sources and stages that a block has no part in."""

    rows: Frames = field(default_factory=dict)
    outcomes: Frames = field(default_factory=dict)


@dataclass(frozen=True)
class Blocks:
    """Every source's blocks, in order. A task on one is given its `BlockFlow` and then the arguments."""

    workers: Workers
    rule_set: RuleSet
    of: Mapping[str, Sequence[Block]]
    layouts: Layouts = field(default_factory=Layouts)

    def __iter__(self) -> Iterator[Block]:
        return (block for own in self.of.values() for block in own)

    def __len__(self) -> int:
        return sum(map(len, self.of.values()))

    def start(self, block: Block, task: Callable[..., object], *arguments: object) -> Handle:
        return self.workers.start(self._call(block, task), block.rows, dict(block.outcomes), *arguments)

    def later(
        self, block: Block, task: Callable[..., object], *arguments: object, results: int | None = None
    ) -> Handle:
        given = block.rows, dict(block.outcomes), *arguments
        return self.workers.later(self._call(block, task), *given, results=results)

    def each(self, source: str, task: Callable[..., object], *arguments: object) -> list[Any]:
        return self.workers.gather(self.start(block, task, *arguments) for block in self.of[source])

    def every(self, task: Callable[..., object]) -> list[Any]:
        return self.workers.gather(self.start(block, task) for block in self)

    def stream(self, source: str, task: Callable[..., object]) -> Iterator[Any]:
        return self.workers.stream(self.start(block, task) for block in self.of[source])

    def laid_out(self) -> "Blocks":
        """For blocks that have all their outcomes: each one's flow then has every source and stage."""
        bare = replace(self, layouts=Layouts())
        found = self.workers.gather(bare.start(own[0], _layouts) for own in self.of.values())
        rows = {source: each.rows[source] for source, each in zip(self.of, found, strict=True)}
        outcomes = {
            stage.name: stacked(each.outcomes[stage.name] for each in found if stage.name in each.outcomes)
            for stage in self.rule_set.stages
        }
        return replace(self, layouts=Layouts(rows, outcomes))

    def _call(self, block: Block, task: Callable[..., object]) -> Callable[..., object]:
        return partial(_on_block, task, self.rule_set, self.layouts, block.source, block.first_row)


def _on_block(
    task: Callable[..., object],
    rule_set: RuleSet,
    layouts: Layouts,
    source: str,
    first_row: int,
    rows: bytes,
    outcomes: Mapping[str, bytes],
    *arguments: object,
) -> object:
    finished = {**layouts.outcomes, **{stage: unpacked(content) for stage, content in outcomes.items()}}
    flow = BlockFlow(rule_set, {**layouts.rows, source: unpacked(rows)}, finished, first_row, source=source)
    return task(flow, *arguments)


def _layouts(flow: BlockFlow) -> Layouts:
    return Layouts(
        {flow.source: flow.rows.clear()}, {name: each.clear() for name, each in flow.outcomes.items()}
    )
