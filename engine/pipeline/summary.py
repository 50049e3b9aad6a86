"""The summary of a run, as plain JSON values."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date

import numpy as np
import polars as pl

from engine.ingest.reading import FileProof
from engine.match.arrays import as_ints, marked
from engine.match.outcomes import STATUSES, Status
from engine.pipeline.breakdowns import by_day, by_location
from engine.pipeline.columns import ENTERS, OVERLAP, SET_ASIDE
from engine.pipeline.dates import date_warnings
from engine.pipeline.digest import digest
from engine.pipeline.gates import gate_results, scorecard, shown, variance
from engine.pipeline.manifest import Manifest
from engine.pipeline.result import Result
from engine.pipeline.totals import decimal_text, rate_pct, stage_totals
from engine.rules.document import Document
from engine.rules.tier import SIDES
from engine.version import __version__

Proofs = Mapping[str, tuple[FileProof, ...]]


def summarise(manifest: Manifest, result: Result, proofs: Proofs, warnings: list[str]) -> Document:
    stages, cards = [], {}
    for stage in manifest.rule_set.stages:
        totals, baseline = stage_totals(result.flow, stage), manifest.baselines.get(stage.name, {})
        cards[stage.name] = card = scorecard(result.flow, stage, totals, manifest.calendar, baseline)
        stages.append(
            {
                "stage": stage.name,
                "sources": {side: stage.side(side).source for side in SIDES},
                **totals,
                "scorecard": {measure: shown(measure, value) for measure, value in card.items()},
                "variance": variance(card, baseline),
                "by_location": by_location(result.flow, stage.name),
                "by_day": by_day(result.flow, stage.name),
            }
        )
    gates = gate_results(manifest.rule_set, cards, proofs)
    failed = [gate for gate in gates if not gate["passed"]]
    every_proof = [proof for source in proofs.values() for proof in source]
    return {
        "run_id": None,
        "status": "gate_failed" if any(gate["severity"] == "fail" for gate in failed) else "completed",
        "digest": digest(manifest.sha256, result.outcomes),
        "tool_version": __version__,
        "rule_set": manifest.rule_set.name,
        "day": _iso(manifest.day),
        "files": [_file(source, proof) for source in proofs for proof in proofs[source]],
        "stages": stages,
        "totals": _run_totals(result),
        "findings": _findings(result),
        "gates": gates,
        "warnings": [
            *(warning for proof in every_proof for warning in proof.warnings),
            *date_warnings(every_proof, manifest.day),
            *_overlaps(result),
            *warnings,
            *(gate["message"] for gate in failed if gate["severity"] == "warn"),
        ],
    }


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _file(source: str, proof: FileProof) -> Document:
    figures = ("stated", "found", "gap")
    return {
        "source": source,
        **{key: getattr(proof, key) for key in ("name", "sha256", "format", "rows", "invalid_rows")},
        "skipped_lines": list(proof.skipped_lines),
        "totals": {currency: decimal_text(total) for currency, total in proof.totals.items()},
        **{key: _iso(getattr(proof, key)) for key in ("first_date", "last_date", "dominant_date")},
        "controls": [
            {
                "label": c.label,
                "currency": c.currency,
                **{key: decimal_text(getattr(c, key)) for key in figures},
            }
            for c in proof.controls
        ],
    }


def _run_totals(result: Result) -> Document:
    """Each row counts once, however many stages it passes through."""
    sources = {source: _source_totals(result, source) for source in result.source_rows}
    counts = {key: sum(rows[key] for rows, _ in sources.values()) for key in ("rows", *STATUSES)}
    value = Counter[tuple[str, bool]]()
    for _, worth in sources.values():
        value.update(worth)
    left = result.open_rows
    at_stake = (
        left.filter(status="exception").group_by("currency").agg(pl.col("at_stake").sum()).sort("currency")
    )
    return {
        **counts,
        "match_rate_pct": rate_pct(counts["matched"], counts["rows"] - counts["filtered"]),
        "value_rate_pct": {
            c: rate_pct(value[c, True], value[c, True] + value[c, False]) for c, _ in sorted(value)
        },
        "open_items": left["item"].n_unique(),
        "total_discrepancy": {currency: decimal_text(amount) for currency, amount in at_stake.rows()},
        "sources": {source: rows for source, (rows, _) in sources.items()},
    }


def _source_totals(result: Result, source: str) -> tuple[dict[str, int], Counter[tuple[str, bool]]]:
    """Its rows by final status, and their worth by currency and by whether they matched, for a rate."""
    rows, left = result.source_rows[source], result.open_rows.filter(source=source)
    status = np.full(rows.height, Status.matched, np.int8)
    for state in (Status.suggested, Status.exception):
        status[as_ints(left.filter(status=state.name)["row"])] = state
    unseen, worth = np.ones(rows.height, bool), Counter[tuple[str, bool]]()
    for stage in result.rule_set.stages:
        for side in (side for side in SIDES if stage.side(side).source == source):
            outcomes = result.flow.side_outcomes(stage.name, side)
            row = outcomes["row"].to_numpy()
            first = unseen[row] & (outcomes["status"] != "filtered").to_numpy()
            unseen &= ~marked(row[first], rows.height)
            lines = outcomes.select(
                "currency", "amount", matched=pl.Series(status[row] == Status.matched)
            ).filter(first)
            sums = lines.group_by("currency", "matched").agg(pl.col("amount").abs().sum().cast(pl.Float64))
            worth.update({(currency, matched): amount for currency, matched, amount in sums.rows() if amount})
    status[unseen] = Status.filtered
    counts = dict(zip(STATUSES, np.bincount(status, minlength=len(STATUSES)).tolist(), strict=True))
    brought = rows[ENTERS].count() if ENTERS in rows.columns else 0
    return {"rows": rows.height, **counts, "brought_forward": brought, "set_aside": _set_aside(rows)}, worth


def _set_aside(rows: pl.DataFrame) -> int:
    return int((rows[OVERLAP] == SET_ASIDE).sum()) if OVERLAP in rows.columns else 0


def _overlaps(result: Result) -> Iterator[str]:
    for source, rows in result.source_rows.items():
        if count := _set_aside(rows):
            yield f"Rows of {source} that an earlier file already gave are set aside as filtered: {count:,}."


def _findings(result: Result) -> list[Document]:
    sums = result.findings.group_by("check", "source", "currency").agg(
        rows=pl.len(), amount=pl.col("amount").sum()
    )
    return [
        line | {"amount": decimal_text(line["amount"])}
        for line in sums.sort("check", "currency").rows(named=True)
    ]
