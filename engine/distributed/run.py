"""A run in blocks, with the same outcomes, summary and digest as one in memory."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar, cast

import polars as pl

from engine.distributed.blocks import BlockFlow, Blocks
from engine.distributed.parts.result import Parts, result_of
from engine.distributed.pieces import unpacked
from engine.distributed.room import FileOnDisk
from engine.distributed.sources import BlockReading, read_blocks, source_blocks
from engine.distributed.stages import FirstPlaces, match_in_partitions
from engine.distributed.workers import Workers
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES, SideName
from engine.model.frames.reading import Reading
from engine.model.progress import MATCHED, READ, OnProgress, Progress, ignore
from engine.pipeline.flow import Flow
from engine.pipeline.items import open_rows
from engine.pipeline.manifest import Manifest
from engine.pipeline.result import Result
from engine.pipeline.run import Runner, approximations
from engine.pipeline.sources import each_source
from engine.pipeline.summary.digest import digest_of_blocks, digested
from engine.pipeline.summary.findings import finding_sums, findings_of
from engine.pipeline.summary.open_sums import open_sums
from engine.pipeline.summary.summarise import Figures, summarise
from engine.pipeline.summary.sums import StageSums, merged, side_sums, source_counts

T = TypeVar("T")


@dataclass(frozen=True)
class InBlocks(Runner):
    """Performs a run on the workers. Its results last as long as they do."""

    workers: Workers
    own_columns: bool = True

    def read(self, manifest: Manifest, progress: OnProgress | None = None) -> Mapping[str, Reading]:
        read = partial(read_blocks, self.workers, manifest, own_columns=self.own_columns)
        return each_source(manifest, partial(map, read), progress)

    def each_block(self, reading: Reading, task: Callable[[pl.DataFrame], T]) -> list[T]:
        return self.workers.each(lambda rows: task(unpacked(rows)), cast(BlockReading, reading).blocks)

    def run(self, manifest: Manifest, progress: OnProgress | None, readings: Mapping[str, Reading]) -> Result:
        rule_set, report = manifest.rule_set, progress or ignore
        read = {source: each for source, each in readings.items() if isinstance(each, BlockReading)}
        blocks = Blocks(
            self.workers, rule_set, {s: source_blocks(self.workers, manifest, s, read) for s in read}
        )
        rows = sum(sum(reading.heights) for reading in read.values())
        sums, warnings = {}, list[str]()
        for number, stage in enumerate(rule_set.stages):
            fraction = READ + (MATCHED - READ) * number / len(rule_set.stages)
            report(Progress(f"Matching {stage.label or stage.name}", rows, fraction))
            places, approximate = match_in_partitions(blocks, manifest, stage)
            sums[stage.name] = _sums(blocks, stage.name, places)
            warnings += approximations(stage, approximate)
        report(Progress("Adding up", rows, MATCHED))
        counts, findings = _counts_and_findings(blocks)
        digest = digest_of_blocks(
            manifest.sha256, {stage.name: _outcomes(blocks, stage.name) for stage in rule_set.stages}
        )
        parts, calendar = Parts(blocks.laid_out()), manifest.calendar
        left = stacked(parts.each(lambda flow: open_sums(flow.rule_set, open_rows(flow, calendar))))
        _check_unchanged(manifest)
        proofs = {source: reading.proofs for source, reading in readings.items()}
        summary = summarise(manifest, Figures(digest, proofs, counts, sums, left, findings, warnings))
        return result_of(parts, calendar, manifest.rates, summary, findings.drop("rows"))


def _sums(blocks: Blocks, stage: str, places: FirstPlaces) -> StageSums:
    parts = (blocks.start(block, _sums_of_block, stage, dict(sides)) for block, sides in places.items())
    return merged(blocks.workers.gather(parts))


def _sums_of_block(flow: Flow, stage: str, first_places: Mapping[SideName, int]) -> StageSums:
    return merged(
        [side_sums(flow, flow.rule_set.stage(stage), side, first) for side, first in first_places.items()]
    )


def _counts_and_findings(blocks: Blocks) -> tuple[dict[str, dict[str, int]], pl.DataFrame]:
    counts, found = {source: Counter[str]() for source in blocks.of}, []
    for block, (counted, findings) in zip(blocks, blocks.every(_checked), strict=True):
        counts[block.source].update(counted)
        found.append(findings)
    return {source: dict(each) for source, each in counts.items()}, stacked(found)


def _checked(flow: BlockFlow) -> tuple[dict[str, int], pl.DataFrame]:
    """The findings are added up, and keep their columns for the sake of their decimals."""
    findings = findings_of(flow.rule_set, flow.source_rows)
    return source_counts(flow.rows), stacked([findings.clear(), finding_sums(findings)])


def _outcomes(blocks: Blocks, stage: str) -> Iterator[pl.DataFrame]:
    workers, sides = blocks.workers, blocks.rule_set.stage(stage)
    return workers.stream(
        workers.start(lambda lines, of=side: digested(unpacked(lines)).filter(side=of), block.outcomes[stage])
        for side in SIDES
        for block in blocks.of[sides.side(side).source]
    )


def _check_unchanged(manifest: Manifest) -> None:
    for file in manifest.inputs.values():
        if isinstance(file, FileOnDisk):
            file.check_unchanged()
