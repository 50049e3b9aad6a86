"""Making a run's summary from its sums."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from decimal import Decimal

import polars as pl

from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES, STATUSES
from engine.model.frames.reading import FileProof
from engine.model.summary import CheckTotal, FileSummary, RunTotals, SourceCounts, StageSummary, Summary
from engine.pipeline.manifest import Manifest
from engine.pipeline.summary.breakdowns import by_day, by_location
from engine.pipeline.summary.converted import with_converted
from engine.pipeline.summary.dates import date_warnings
from engine.pipeline.summary.gates import gate_results, scorecard, shown, variance
from engine.pipeline.summary.openings import with_openings
from engine.pipeline.summary.statements import statements_of
from engine.pipeline.summary.sums import IN_PLAY, StageSums
from engine.pipeline.summary.totals import rate_pct, stage_totals
from engine.version import __version__

OVERLAP_WARNINGS = {
    "set_aside": "Rows of {source} that an earlier file already gave are set aside as filtered: {count:,}.",
    "alike": "Rows of {source} that have no id and equal rows of an earlier file count as new: {count:,}. "
    "Too little of their day is repeated to show an overlap. If they are repeats, ignore them in the queue.",
}


@dataclass(frozen=True)
class Figures:
    """All that a summary is made from. `proofs` and `counts` are by source, and `sums` by stage."""

    digest: str
    proofs: Mapping[str, tuple[FileProof, ...]]
    counts: Mapping[str, Mapping[str, int]]
    sums: Mapping[str, StageSums]
    open_sums: pl.DataFrame
    finding_sums: pl.DataFrame
    warnings: list[str]


def summarise(manifest: Manifest, figures: Figures) -> Summary:
    stages, cards, proofs = [], {}, _proofs(manifest, figures)
    for stage in manifest.rule_set.stages:
        sums, baseline = figures.sums[stage.name], manifest.baselines.get(stage.name, {})
        totals = stage_totals(stage, sums)
        cards[stage.name] = card = scorecard(sums, totals, manifest.calendar, baseline)
        stages.append(
            StageSummary(
                stage=stage.name,
                sources={side: stage.side(side).source for side in SIDES},
                **vars(totals),
                scorecard={measure: shown(measure, value) for measure, value in card.items()},
                variance=variance(card, baseline),
                by_location=by_location(stage, sums),
                by_day=by_day(sums),
                fx=bool(stage.fx),
            )
        )
    statements = statements_of(manifest, figures.sums, proofs)
    gates = gate_results(manifest.rule_set, cards, proofs, statements)
    of_gates = (gate.message for gate in gates if not gate.passed and gate.severity == "warn")
    summary = Summary(
        run_id=None,
        status="gate_failed" if any(gate.fails_the_run for gate in gates) else "completed",
        digest=figures.digest,
        tool_version=__version__,
        rule_set=manifest.rule_set.name,
        day=manifest.day,
        files=tuple(_file(source, proof) for source in proofs for proof in proofs[source]),
        stages=tuple(stages),
        totals=_run_totals(manifest, figures),
        findings=_findings(figures.finding_sums),
        statements=statements,
        gates=gates,
        warnings=(*_warnings(manifest, figures), *of_gates),
    )
    return with_converted(summary, manifest, figures.sums) if manifest.rule_set.converts else summary


def _proofs(manifest: Manifest, figures: Figures) -> dict[str, tuple[FileProof, ...]]:
    """Files that repeat rows of the run before go back over its days, so nothing is missing in between."""
    repeating = {
        source for source, counts in figures.counts.items() if counts["set_aside"] or counts["alike"]
    }
    return {
        source: with_openings(proofs, {} if source in repeating else manifest.closings.get(source, {}))
        for source, proofs in figures.proofs.items()
    }


def _warnings(manifest: Manifest, figures: Figures) -> list[str]:
    proofs = [proof for source in figures.proofs.values() for proof in source]
    overlaps = (
        sentence.format(source=source, count=counts[name])
        for name, sentence in OVERLAP_WARNINGS.items()
        for source, counts in figures.counts.items()
        if counts[name]
    )
    of_files = (warning for proof in proofs for warning in proof.warnings)
    return [*of_files, *date_warnings(proofs, manifest.day), *overlaps, *figures.warnings]


def _file(source: str, proof: FileProof) -> FileSummary:
    recorded = (each.name for each in fields(FileSummary) if each.name != "source")
    return FileSummary(source=source, **{name: getattr(proof, name) for name in recorded})


def _run_totals(manifest: Manifest, figures: Figures) -> RunTotals:
    """Each row counts once, however many stages it passes through."""
    in_play = stacked(
        figures.sums[stage.name]
        .classes.filter(IN_PLAY, side=side, counted=False)
        .select(
            "rows",
            pl.col("worth") + pl.col("settled_worth"),
            pl.col("currency").cast(pl.String),
            source=pl.lit(stage.side(side).source),
        )
        for stage in manifest.rule_set.stages
        for side in SIDES
    )
    left = figures.open_sums
    once_each = left.drop_nulls("rows")
    sources = {
        name: _source_totals(counts, in_play.filter(source=name), once_each.filter(source=name))
        for name, counts in figures.counts.items()
    }
    rows = {key: sum(getattr(counts, key) for counts in sources.values()) for key in ("rows", *STATUSES)}
    worth = _by_currency(in_play, pl.col("worth"))
    left_open = _by_currency(once_each, pl.col("worth"))
    at_stake = _by_currency(left.drop_nulls("at_stake"), pl.col("at_stake"))
    return RunTotals(
        **rows,
        match_rate_pct=rate_pct(rows["matched"], rows["rows"] - rows["filtered"]),
        value_rate_pct={c: rate_pct(float(w - left_open.get(c, 0)), float(w)) for c, w in worth.items() if w},
        open_items=int(left["items"].sum()),
        total_discrepancy=at_stake,
        sources=sources,
    )


def _source_totals(counts: Mapping[str, int], in_play: pl.DataFrame, left: pl.DataFrame) -> SourceCounts:
    played = int(in_play["rows"].sum())
    suggested, exception = (
        int(left.filter(status=each)["rows"].sum()) for each in ("suggested", "exception")
    )
    return SourceCounts(
        **counts,
        matched=played - suggested - exception,
        suggested=suggested,
        exception=exception,
        filtered=counts["rows"] - played,
    )


def _by_currency(lines: pl.DataFrame, amount: pl.Expr) -> dict[str, Decimal]:
    return dict(lines.group_by("currency").agg(amount.sum()).sort("currency").iter_rows())


def _findings(findings: pl.DataFrame) -> tuple[CheckTotal, ...]:
    sums = findings.group_by("check", "source", "currency").agg(pl.sum("rows", "amount"))
    return tuple(CheckTotal(*line) for line in sums.sort("check", "currency").rows())
