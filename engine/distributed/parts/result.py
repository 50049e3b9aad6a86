"""The result of a run whose rows stay with the workers, and are taken a block or a part at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

import pandas as pd
import polars as pl

from engine.distributed.blocks import PLACE, Block, BlockFlow, Blocks, PartFlow
from engine.distributed.keys import keyed_blocks
from engine.distributed.parts.excerpt import Excerpt, ExcerptFlow, leaving, of_block, of_part
from engine.distributed.parts.order import in_turn, sampled
from engine.distributed.parts.recorded import with_outcomes
from engine.distributed.parts.ties import groups_of
from engine.distributed.pieces import packed
from engine.distributed.workers import Handle
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES, SideName
from engine.model.summary import Summary
from engine.pipeline.items import LINE_NUMBER, still_open
from engine.pipeline.result import Result
from engine.pipeline.summary.findings import NO_FINDINGS, findings_of
from engine.rules.calendar import Calendar
from engine.rules.rates import ExchangeRates

T = TypeVar("T")
Counts = Mapping[tuple[str, SideName], int]


@dataclass(frozen=True)
class Parts:
    """A run cut into as many parts as it has blocks, in such a way that no tie between rows is cut."""

    blocks: Blocks
    decided: pl.DataFrame | None = None  # further ties, as `groups_of` takes them
    _groups: dict[bool, list[Handle | None]] = field(default_factory=dict)
    _arrived: dict[bool, list[Handle | None]] = field(default_factory=dict, init=False)

    def later(
        self, task: Callable[[ExcerptFlow], object], matched: bool, results: int | None = None
    ) -> list[Handle]:
        if matched not in self._groups:
            self._groups[matched] = groups_of(self.blocks, matched, self.decided)
        if matched not in self._arrived:
            self._arrived[matched] = self._sent(matched)
        homes = zip(self.blocks, self._groups[matched], self._arrived[matched], strict=True)
        return [
            self.blocks.later(block, partial(_on_part, task, matched, number), *given, results=results)
            for number, (block, *given) in enumerate(homes)
        ]

    def _sent(self, matched: bool) -> list[Handle | None]:
        blocks, groups = self.blocks, self._groups[matched]
        if groups[0] is None:
            return groups
        homes = zip(blocks, groups, strict=True)
        cut = [blocks.later(block, partial(leaving, len(blocks), matched), own) for block, own in homes]
        return blocks.workers.started(blocks.workers.shuffle(cut, len(blocks)))

    def each(self, task: Callable[[ExcerptFlow], T], matched: bool = False) -> list[T]:
        return self.blocks.workers.gather(self.blocks.workers.started(self.later(task, matched)))


def _on_part(
    task: Callable[[ExcerptFlow], T],
    matched: bool,
    number: int,
    flow: BlockFlow,
    groups: bytes | None,
    arrived: pd.DataFrame | None,
) -> T:
    return task(replace(of_part(matched, flow, groups, arrived), number=number))


@dataclass(frozen=True, eq=False, repr=False)
class ResultInBlocks(Result):
    """Its `source_rows`, `outcomes` and `findings` have their columns, and no rows."""

    parts: Parts
    is_in_blocks = True

    def source_blocks(self, source: str, task: Callable[[pl.DataFrame], T]) -> Iterator[T]:
        return self.parts.blocks.stream(source, lambda flow: task(flow.rows))

    def side_blocks(
        self, stage: str, side: SideName, task: Callable[[pl.DataFrame, pl.DataFrame], T]
    ) -> Iterator[T]:
        source = self.rule_set.stage(stage).side(side).source
        return self.parts.blocks.stream(
            source, lambda f: task(f.side_rows(stage, side), f.plain_outcomes(stage, side))
        )

    def outcome_blocks(self, stage: str) -> Iterator[pl.DataFrame]:
        for side in SIDES:
            source = self.rule_set.stage(stage).side(side).source
            yield from self.parts.blocks.stream(
                source, partial(PartFlow.plain_outcomes, stage=stage, side=side)
            )

    def finding_blocks(self) -> Iterator[pl.DataFrame]:
        yield self.findings
        for check in self.rule_set.checks:
            if any(total.check == check.name for total in self.summary.findings):
                found = self.parts.blocks.stream(check.source, partial(_breaches, check.name))
                yield from (stacked([self.findings, each]) for each in found if each.height)

    def each_block(self, task: Callable[[Result], T]) -> list[T]:
        on_excerpt = self._on_excerpt(task)
        return self.parts.blocks.every(lambda flow: on_excerpt(of_block(flow)))

    def each_part(self, task: Callable[[Result], T], matched: bool = False) -> list[T]:
        return self.parts.each(self._on_excerpt(task), matched)

    def in_order(
        self, task: Callable[[Result], Iterable[pl.DataFrame]], matched: bool = False
    ) -> Iterator[pl.DataFrame]:
        workers, lines = self.parts.blocks.workers, self._on_excerpt(task)
        rows = workers.partition_rows
        return in_turn(workers, self.parts.later(lambda flow: sampled(rows, lines(flow)), matched, results=2))

    @cached_property
    def keyed(self) -> "ResultInBlocks":
        blocks = self.parts.blocks
        blocks = replace(blocks, of={source: keyed_blocks(blocks, source) for source in blocks.of})
        return replace(self, parts=replace(self.parts, blocks=_with_line_numbers(blocks).laid_out()))

    def with_outcomes(self, outcomes: Callable[[str], Iterable[pl.DataFrame]]) -> Self:
        blocks = with_outcomes(self.parts.blocks, outcomes)
        return replace(self, outcomes=blocks.layouts.outcomes, parts=Parts(blocks))

    def _on_excerpt(self, task: Callable[[Result], T]) -> Callable[[ExcerptFlow], T]:
        return partial(_on_excerpt, task, self.calendar, self.rates, self.summary)


def result_of(
    parts: Parts,
    calendar: Calendar,
    rates: ExchangeRates,
    summary: Summary,
    findings: pl.DataFrame = NO_FINDINGS,
) -> ResultInBlocks:
    layouts = parts.blocks.layouts
    frames = layouts.rows, layouts.outcomes, findings.clear()
    return ResultInBlocks(parts.blocks.rule_set, calendar, *frames, summary, parts, rates=rates)


def _on_excerpt(
    task: Callable[[Result], T], calendar: Calendar, rates: ExchangeRates, summary: Summary, flow: ExcerptFlow
) -> T:
    frames = flow.source_rows, flow.outcomes, NO_FINDINGS
    return task(
        Excerpt(
            flow.rule_set,
            calendar,
            *frames,
            summary,
            replace(flow, rates=rates),
            rates=rates,
            part=flow.number,
        )
    )


def _breaches(check: str, flow: BlockFlow) -> pl.DataFrame:
    found = findings_of(flow.rule_set, flow.source_rows).filter(check=check)
    return found.with_columns(pl.col("row") + flow.first_row)


def _with_line_numbers(blocks: Blocks) -> Blocks:
    """Each open outcome gains its place among all the run's open lines, by which items are known."""
    counts: list[Counts] = blocks.every(
        lambda flow: {at: len(x) for at, x in still_open(of_block(flow)).items()}
    )
    firsts, total = [Counter[Any]() for _ in counts], 0
    for place in ((stage.name, side) for stage in blocks.rule_set.stages for side in SIDES):
        for first, count in zip(firsts, counts, strict=True):
            first[place], total = total, total + count[place]

    def numbered(block: Block, first: Counts) -> Block:
        outcomes = {stage: blocks.start(block, partial(_numbered, stage, first)) for stage in block.outcomes}
        return replace(block, outcomes=outcomes)

    made = list(map(numbered, blocks, firsts))
    return replace(blocks, of={source: [b for b in made if b.source == source] for source in blocks.of})


def _numbered(stage: str, firsts: Counts, flow: BlockFlow) -> bytes:
    lines = still_open(of_block(flow))
    numbers = pl.concat(
        lines[stage, s].select(PLACE).with_row_index(LINE_NUMBER, firsts[stage, s]) for s in SIDES
    )
    return packed(flow.outcomes[stage].join(numbers, on=PLACE, how="left", maintain_order="left"))
