"""A run: a pure function of its manifest."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import polars as pl

from engine.match.assignment import MAX_EXACT_PAIRINGS
from engine.match.stage import match_stage
from engine.match.vectors.arrays import at_once
from engine.model.frames.reading import Reading
from engine.model.progress import MATCHED, READ, OnProgress, Progress, ignore
from engine.model.words import counted
from engine.pipeline.carry.forward import check_entries, with_brought
from engine.pipeline.carry.opening import brought_in
from engine.pipeline.carry.overlap import with_overlaps
from engine.pipeline.flow import Flow
from engine.pipeline.items import open_rows
from engine.pipeline.manifest import Manifest
from engine.pipeline.result import Result
from engine.pipeline.sides import sides_for
from engine.pipeline.sources import read_sources
from engine.pipeline.summary.digest import digest
from engine.pipeline.summary.findings import finding_sums, findings_of
from engine.pipeline.summary.open_sums import open_sums
from engine.pipeline.summary.summarise import Figures, summarise
from engine.pipeline.summary.sums import source_counts, stage_sums
from engine.rules.ruleset import Stage
from engine.rules.tier import Tier

T = TypeVar("T")


class Runner:
    """Performs a run in memory. `engine.distributed.run.InBlocks` performs one in blocks."""

    def read(self, manifest: Manifest, progress: OnProgress | None = None) -> Mapping[str, Reading]:
        return read_sources(manifest, progress)

    def each_block(self, reading: Reading, task: Callable[[pl.DataFrame], T]) -> list[T]:
        """What the task makes of the rows that `read` gave, a block at a time."""
        return [task(reading.rows)]

    def run(self, manifest: Manifest, progress: OnProgress | None, readings: Mapping[str, Reading]) -> Result:
        return run(manifest, progress, readings)


IN_MEMORY = Runner()


def run(
    manifest: Manifest, progress: OnProgress | None = None, readings: Mapping[str, Reading] | None = None
) -> Result:
    """`readings` saves reading the files again, for a caller that has called `read_sources`."""
    report = progress or ignore
    readings = readings or read_sources(manifest, report)
    rule_set, rows = manifest.rule_set, source_rows(manifest, readings)
    outcomes: dict[str, pl.DataFrame] = {}
    flow, warnings = Flow(rule_set, rows, outcomes, rates=manifest.rates), list[str]()
    check_entries(rule_set, rows)
    for stage in rule_set.stages:
        outcomes[stage.name], approximate = _match(manifest, flow, stage, report)
        warnings += approximations(stage, approximate)
    report(Progress("Adding up", sum(source.height for source in rows.values()), MATCHED))
    sums, rest = at_once(
        max(each.height for each in outcomes.values()),
        lambda: {stage.name: stage_sums(flow, stage) for stage in rule_set.stages},
        lambda: (digest(manifest.sha256, outcomes), open_rows(flow, manifest.calendar)),
    )
    (hashed, left), findings = rest, findings_of(rule_set, rows)
    proofs = {source: reading.proofs for source, reading in readings.items()}
    counts = {source: source_counts(each) for source, each in rows.items()}
    figures = Figures(
        hashed, proofs, counts, sums, open_sums(rule_set, left), finding_sums(findings), warnings
    )
    summary = summarise(manifest, figures)
    result = Result(rule_set, manifest.calendar, rows, outcomes, findings, summary, rates=manifest.rates)
    vars(result).update(flow=flow, open_rows=left)  # So that neither is worked out again.
    return result


def source_rows(manifest: Manifest, readings: Mapping[str, Reading]) -> dict[str, pl.DataFrame]:
    """Each source's rows, after those brought forward, with repeats of earlier files marked."""
    return {
        source: with_brought(
            with_overlaps(reading, manifest.seen.get(source), manifest.kept.get(source, ())),
            brought_in(manifest, source, readings),
        )
        for source, reading in readings.items()
    }


def _match(
    manifest: Manifest, flow: Flow, stage: Stage, report: OnProgress
) -> tuple[pl.DataFrame, dict[str, int]]:
    sides = sides_for(flow, stage, manifest.calendar, manifest.pairings)

    def starting(tier: Tier) -> None:
        done = len(flow.outcomes) + stage.tiers.index(tier) / len(stage.tiers)
        fraction = READ + (MATCHED - READ) * done / len(manifest.rule_set.stages)
        report(Progress(f"Matching {stage.label or stage.name}: {tier.name}", sides.size, fraction))

    outcomes = match_stage(sides, starting)
    return outcomes.frame(), outcomes.approximated


def approximations(stage: Stage, competitions: Mapping[str, int]) -> Iterator[str]:
    for tier, count in competitions.items():
        if stage.tier(tier).mode == "scored":
            yield (
                f"Tier {tier!r} of stage {stage.name!r} met {counted(count, 'group')} of look-alike rows too "
                "large to work out exactly. Their matches are left as suggestions, with rough probabilities."
            )
            continue
        yield (
            f"Tier {tier!r} of stage {stage.name!r} met groups of competing rows with more than "
            f"{MAX_EXACT_PAIRINGS:,} possible pairings ({count:,} of them). There it made the most pairs "
            "that can be made, though perhaps not the closest ones."
        )
