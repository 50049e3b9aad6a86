"""What a run takes from its series: rows brought forward, rows seen before, pairings and baselines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import product
from statistics import median

import polars as pl

from engine.errors import UsageError
from engine.model.decision import KEEP, PINS, REVISES
from engine.model.frames.join_keys import LASTING
from engine.model.frames.outcome import SIDES
from engine.model.money import decimal_text
from engine.model.progress import OnProgress
from engine.model.statement import Statement
from engine.pipeline.carry.explained import EXPLAINED, in_stages_of
from engine.pipeline.carry.forward import as_file, brought_forward
from engine.pipeline.manifest import Manifest, Pairing, source_of
from engine.pipeline.result import Result
from engine.pipeline.summary.openings import closings_of
from engine.rules.ruleset import RuleSet
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, reading
from engine.workflow.accounts.explained import handed_on, own_entries
from engine.workflow.accounts.statements import figures_of
from engine.workflow.history.large import result_in_parts
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import stored_pairings
from engine.workflow.history.series import Series, run_record, summaries_of
from engine.workflow.queue.load import queue_to_carry
from engine.workflow.queue.marks import (
    holding,
    keys_by_source,
    lapses_from,
    lapses_in,
    marks_of,
    pairings_from,
)
from engine.workflow.runs.clearing import bears_own_entry, with_clearings
from engine.workflow.runs.seen import rows_seen
from engine.workflow.runs.submission import Submission

BASELINE_RUNS = 10


@dataclass(frozen=True)
class Basis:
    """If any of this moves while a run is being matched, the run starts again."""

    follows: str | None
    decisions: list[int]
    gate_baselines: Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Performed:
    basis: Basis
    manifest: Manifest
    result: Result
    dropped_pins: pl.DataFrame


def basis_of(tx: Transaction, series: Series, rule_set: RuleSet, day: date) -> Basis:
    previous = series.previous(day) if rule_set.carry_forward else None
    gated = any(gate.metric == "duplicate_spike" for gate in rule_set.gates)
    return Basis(
        follows=previous.id if previous else None,
        decisions=series.shaping(day, rule_set.carry_forward),
        gate_baselines=_baselines(tx, series.before(day)) if gated else {},
    )


def perform(caller: Caller, submission: Submission, progress: OnProgress | None) -> Performed:
    """Runs the plan, and again if that shows a match by hand to have lapsed, or a row to clear an item."""
    basis, planned, marks = _plan(caller, submission)
    dropped = lapses_from([])
    while True:  # Each pass but the last drops a pin.
        held = holding(marks, dropped)
        manifest = replace(planned, pairings=(*planned.pairings, *pairings_from(held)))
        result = submission.runner.run(manifest, progress, submission.readings)
        lapsed = lapses_in(result, held.filter(pl.col("kind").is_in(PINS)))
        if lapsed.is_empty():
            break
        dropped = pl.concat([dropped, lapsed])
    if clearing := with_clearings(manifest, result, submission.day, _own_entries(caller, submission, result)):
        manifest, result = clearing, submission.runner.run(clearing, progress, submission.readings)
    return Performed(basis, manifest, result, dropped)


def _own_entries(caller: Caller, submission: Submission, result: Result) -> pl.DataFrame:
    with reading(caller) as tx:
        latest = submission.series(tx).runs.get(submission.day)
        replaced = run_record(tx, latest.id) if latest else None
    if replaced and bears_own_entry(result, submission.day):
        return own_entries(caller, replaced)
    return EXPLAINED.to_frame()


def _plan(caller: Caller, submission: Submission) -> tuple[Basis, Manifest, pl.DataFrame]:
    """Also the pairing decisions."""
    rule_set, day = submission.rule_set, submission.day
    with reading(caller) as tx:
        series = submission.series(tx)
        marks = marks_of(tx, series.on(day, REVISES))
        manifest = replace(
            submission.manifest,
            kept=keys_by_source(marks.filter(kind=KEEP)),
            baselines=_baselines(tx, series.before(day)),
        )
        if rule_set.carry_forward:
            manifest = replace(manifest, day=day, seen=rows_seen(caller, tx, series, submission))
            manifest = replace(manifest, closings=_closings(tx, series.before(day), submission))
            if previous := series.previous(day):
                manifest = _following(caller, tx, run_record(tx, previous.id), manifest)
                if not series.rolls_into(day, (span.first for span in submission.spans.values())):
                    manifest = replace(manifest, balances_before={})
        return basis_of(tx, series, rule_set, day), manifest, marks


def _following(caller: Caller, tx: Transaction, previous: RunRecord, manifest: Manifest) -> Manifest:
    if any(name != source_of(name) for name in manifest.files):
        raise UsageError(
            f"Opening items are for an account's first run, and this one follows the run of {previous.day}. "
            "Give them to the first run, with its files."
        )
    forbids = [pairing for pairing in stored_pairings(tx, previous) if pairing.kind == "forbid"]
    rows = queue_to_carry(caller, previous, {key for each in forbids for key in (*each.a, *each.b)}).rows
    closed = (pl.col("state") != "open").all().over("source", "key")
    resolved = rows.filter(~pl.col("state").is_in(["open", "matched"]))
    with result_in_parts(caller, previous.id) as result:
        explained = in_stages_of(handed_on(caller, previous, result), result.rule_set, manifest.rule_set)
        brought = brought_forward(result, keys_by_source(rows.filter(closed)), resolved)
    return replace(
        manifest,
        explained=as_file("explained items", explained) if explained.height else None,
        balances_before=balances_on(result.rule_set, figures_of(caller, previous)),
        brought=brought,
        pairings=tuple(_still_forbidden(forbids, rows.filter(~closed))),
    )


def balances_on(rule_set: RuleSet, statements: Iterable[Statement]) -> dict[str, dict[str, str]]:
    """The closing balances that are known, in each source's own signs."""
    balances: dict[str, dict[str, str]] = defaultdict(dict)
    for statement, name in product(statements, SIDES):
        side = rule_set.stage(statement.stage).side(name)
        if (balance := statement.balance(name)) is not None:
            balances[side.source][statement.currency] = decimal_text(-balance if side.negate else balance)
    return dict(balances)


def _still_forbidden(forbids: Sequence[Pairing], brought: pl.DataFrame) -> Iterator[Pairing]:
    """Rows that were parted stay apart for as long as they are carried. Others' ids may be reused."""
    carried = set(brought.select(LASTING).iter_rows()) if forbids else set()
    for pairing in forbids:
        a = tuple(key for key in pairing.a if (pairing.stage, "a", key) in carried)
        b = tuple(key for key in pairing.b if (pairing.stage, "b", key) in carried)
        if (bool(a), bool(b)) == (bool(pairing.a), bool(pairing.b)):
            yield replace(pairing, a=a, b=b)


def _closings(
    tx: Transaction, earlier: Sequence[ListedRun], submission: Submission
) -> dict[str, dict[str, str]]:
    """From each source's last files that had anything in them."""
    closings = {}
    for source in submission.readings:
        summaries = (summaries_of(tx, [run])[0] for run in reversed(earlier))
        given = ([each for each in summary.files if each.source == source] for summary in summaries)
        last = next((files for files in given if any(file.rows or file.balances for file in files)), [])
        if found := closings_of(each for file in last for each in file.balances):
            closings[source] = found
    return closings


def _baselines(tx: Transaction, earlier: Sequence[ListedRun]) -> dict[str, dict[str, str]]:
    seen: dict[str, dict[str, list[Decimal]]] = defaultdict(lambda: defaultdict(list))
    for stage in (
        stage for summary in summaries_of(tx, earlier[-BASELINE_RUNS:]) for stage in summary.stages
    ):
        for measure, value in stage.scorecard.items():
            seen[stage.stage][measure].append(value)
    return {
        stage: {measure: f"{median(values):f}" for measure, values in measures.items()}
        for stage, measures in seen.items()
    }
