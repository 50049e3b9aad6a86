"""Storing a run, and running it again. Matching and compressing go on outside the transaction."""

import secrets
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from engine.model.input_file import InputFile
from engine.model.json import as_json
from engine.model.progress import OnProgress
from engine.model.run import Run
from engine.pipeline.manifest import source_of
from engine.pipeline.result import Result
from engine.pipeline.run import IN_MEMORY
from engine.pipeline.stored import FORMAT
from engine.rules.ruleset import RuleSet
from engine.rules.sense import refuse_idle_stages
from engine.store.blobs import has_blob, put_blob
from engine.store.originals import resting_on
from engine.store.packing import Packed
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, ConflictError, Role, reading, writing
from engine.workflow.history.inputs import pack_input
from engine.workflow.history.large import opened_manifest
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import SOURCE_ROWS, Parts, pack_result
from engine.workflow.history.runs import load_result, run_from
from engine.workflow.history.series import Series, run_record, series_of
from engine.workflow.history.spans import refuse_dates_apart
from engine.workflow.queue.marks import holding, lapses_in, marks_of
from engine.workflow.queue.open_rows import queue_blocks
from engine.workflow.runs.asked import as_asked
from engine.workflow.runs.displacing import displacement, read_otherwise
from engine.workflow.runs.plan import Performed, basis_of, perform
from engine.workflow.runs.request import Balances, RunRequest
from engine.workflow.runs.submission import Submission, submit
from engine.workflow.setup.documents import version_of

MAX_ATTEMPTS = 12
PACKING_THREADS = 4


def revise_run(
    caller: Caller,
    run_id: str,
    progress: OnProgress | None = None,
    rule_set: RuleSet | None = None,
    balances: Balances | None = None,
    opening: Mapping[str, Sequence[InputFile | Path]] | None = None,
    rates: InputFile | Path | None = None,
) -> Run:
    """Runs a date's latest files again, with today's decisions and what earlier runs now leave open.

    It keeps its rules, typed balances, opening items and file of rates, unless others are given.
    """
    with reading(caller, Role.ANALYST) as tx:
        record = run_record(tx, run_id)
        latest = run_record(tx, series_of(tx, record).latest(record).id)
    if rule_set:
        refuse_idle_stages(rule_set)
    with opened_manifest(caller, latest) as (stored, runner), ThreadPoolExecutor(PACKING_THREADS) as threads:
        day = latest.day if latest.dated else None
        files = {name: each for name, each in stored.files.items() if name == source_of(name)}
        request = RunRequest(rule_set or stored.rule_set, files, day, latest.account, dates_apart=True)
        asked = replace(request, balances=balances or {}, opening=opening or {}, rates=rates)
        read = partial(runner.read, progress=progress)
        submission = submit(caller, request, as_asked(asked, files), runner, read, revises=latest)
        return store(caller, submission, progress, threads)[0]


def preview(caller: Caller, submission: Submission, progress: OnProgress | None) -> Result:
    """What `store` would find, with the store's value maps, decisions and history."""
    warnings = displacement(caller, submission)
    if behind := _runs_behind(caller, submission):
        warnings.append(
            f"The run of {behind[0].day} is out of date. A stored run would revise it first, and may differ."
        )
    return perform(caller, submission, progress).result.with_warnings(*warnings)


def store(
    caller: Caller, submission: Submission, progress: OnProgress | None, threads: Executor
) -> tuple[Run, Result]:
    """Matches and stores, and starts again if others have changed the account meanwhile."""
    for _ in range(MAX_ATTEMPTS):
        with reading(caller) as tx:
            series = submission.series(tx)
            repeat, replaced = _repeat_or_refusal(tx, series, submission), series.runs.get(submission.day)
        if repeat and submission.runner is IN_MEMORY:
            return repeat, load_result(caller, repeat.id)
        if repeat:  # The workers need its blocks, to write its tables.
            return repeat, perform(caller, submission, progress).result.with_summary(repeat.summary)
        warnings = displacement(caller, submission)
        for earlier in _runs_behind(caller, submission):
            warnings += read_otherwise(caller, earlier, revise_run(caller, earlier.id, progress).summary)
        performed = perform(caller, submission, progress)
        warnings += read_otherwise(caller, replaced, performed.result.summary)
        if not submission.request.dates_apart:
            refuse_dates_apart(performed.result, submission.spans)
        performed = replace(performed, result=performed.result.with_warnings(*warnings))
        open_rows = partial(queue_blocks, performed.result, submission.day)
        packing = _start_packing(caller, threads, submission, performed.result)
        parts = pack_result(threads, performed.manifest, performed.result, open_rows)
        inputs = [(source, each.result()) for source, each in packing]
        with writing(caller, Role.ANALYST) as tx:
            if run := _commit(tx, submission, performed, parts, inputs):
                return run, performed.result.with_summary(run.summary)
    raise ConflictError("Others kept changing this account while the files were being matched. Try again.")


def _start_packing(
    caller: Caller, threads: Executor, submission: Submission, result: Result
) -> list[tuple[str, Future[Packed]]]:
    """The files that the store does not have yet, each with its source."""
    rows = result.source_rows if submission.runner is IN_MEMORY else {}
    with reading(caller) as tx:
        return [
            (source, threads.submit(pack_input, file, rows.get(source)))
            for source, files in submission.manifest.files.items()
            for file in files
            if not has_blob(tx, file.sha256)
        ]


def _repeat_or_refusal(tx: Transaction, series: Series, submission: Submission) -> Run | None:
    run = series.runs.get(submission.day)
    if run and run.submission == submission.fingerprint and series.state(run) == "current":
        return run_from(run_record(tx, run.id), series)
    series.refuse_if_locked(submission.day)
    if submission.revises:  # Its files must not displace corrected ones that have come in meanwhile.
        series.refuse_if_replaced(submission.revises)
    return None


def _runs_behind(caller: Caller, submission: Submission) -> list[ListedRun]:
    """What is brought forward must not include rows that have since been matched by hand or corrected."""
    if not submission.rule_set.carry_forward:
        return []
    with reading(caller) as tx:
        series = submission.series(tx)
        return [run for run in series.before(submission.day) if series.state(run) != "current"]


def _commit(
    tx: Transaction,
    submission: Submission,
    performed: Performed,
    parts: Parts,
    inputs: Sequence[tuple[str, Packed]],
) -> Run | None:
    """None if the series has moved since the run was planned."""
    series = submission.series(tx)
    if repeat := _repeat_or_refusal(tx, series, submission):
        return repeat
    if basis_of(tx, series, submission.rule_set, submission.day) != performed.basis:
        return None
    hashes = {}
    for name, packed in parts:
        put_blob(tx, packed)
        hashes[name] = packed.sha256
    for source, packed in inputs:
        put_blob(tx, resting_on(packed, hashes.get(SOURCE_ROWS.format(source))))
    record = _record(tx, series, submission, performed, hashes)
    details = {"rule_set": record.rule_set, "day": record.day.isoformat(), "revision": record.revision}
    tx.add(record, "run.stored", record.id, **details, digest=record.summary["digest"])
    return run_from(record, submission.series(tx))


def _record(
    tx: Transaction, series: Series, submission: Submission, performed: Performed, parts: dict[str, str]
) -> RunRecord:
    day, run_id = submission.day, secrets.token_hex(6)
    marks = marks_of(tx, series.on(day))
    lapses = lapses_in(performed.result, holding(marks, performed.dropped_pins))
    return RunRecord(
        id=run_id,
        format=FORMAT,
        rule_set=submission.rule_set.name,
        rule_set_version=version_of(tx, submission.rule_set),
        account=submission.account,
        day=day,
        dated=submission.manifest.day is not None,
        revision=1 + sum(each.day == day for each in series.revisions),
        carry_forward=submission.rule_set.carry_forward,
        follows=performed.basis.follows,
        decisions=performed.basis.decisions,
        lapses=[list(lapse) for lapse in (*performed.dropped_pins.rows(), *lapses.rows())],
        submission=submission.fingerprint,
        files=submission.file_list,
        spans={source: [each.isoformat() for each in span] for source, span in submission.spans.items()},
        undated=submission.undated,
        parts=parts,
        summary=as_json(replace(performed.result.summary, run_id=run_id)),
    )
