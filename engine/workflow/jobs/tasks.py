"""What a job does with a batch of files that are all there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from engine.accounting.aging import total_of
from engine.distributed.room import is_large
from engine.errors import TieoutError, UsageError
from engine.ingest.passwords import unlocked
from engine.model.input_file import InputFile
from engine.model.run import Run
from engine.model.words import counted
from engine.render.files import drafted
from engine.rules.ruleset import RuleSet
from engine.store.tables import AttemptRecord
from engine.workflow.access import Caller
from engine.workflow.close.reports import workbook, write_workbook
from engine.workflow.history.tables import write_exceptions
from engine.workflow.jobs.batches import Batch
from engine.workflow.jobs.job import Job
from engine.workflow.jobs.schedule import DONE, FAILED, SKIPPED
from engine.workflow.positions.custody import HoldingsFile, apply_corrections
from engine.workflow.queries.periods import with_queries
from engine.workflow.queue.load import load_queue
from engine.workflow.runs.request import RunRequest
from engine.workflow.runs.start import start_run
from engine.workflow.secrets import secret_in
from engine.workflow.setup.documents import stored_rule_set
from engine.workflow.setup.intake import proofs_of


@dataclass(frozen=True)
class TaskResult:
    """`used` has the SHA-256 of each file that is done with. The others are tried again."""

    status: str
    message: str
    used: Sequence[str] = ()
    run: str | None = None


@dataclass(frozen=True)
class Task:
    """`caller` is the job itself. `files` are the batch's, in its order."""

    caller: Caller
    job: Job
    batch: Batch
    files: Sequence[InputFile]
    past: Sequence[AttemptRecord]

    @property
    def hashes(self) -> list[str]:
        return [file.sha256 for file in self.files]

    def opened(self, file: InputFile) -> InputFile:
        variable = self.job.file_password_variable
        return unlocked(file, [secret_in(variable)] if variable else [])


def outcome_of(task: Task) -> TaskResult:
    return _correct(task) if task.job.task == "positions" else _skipped(task) or _reconcile(task)


def _correct(task: Task) -> TaskResult:
    (file,) = task.files
    arrived = datetime.fromtimestamp(task.batch.entries[0].modified, UTC)
    left = apply_corrections(
        task.caller, HoldingsFile(task.opened(file), task.job.template, task.batch.day, arrived)
    )
    said = f"{file.name} made {counted(left.corrected, 'correction')}."
    if missing := left.count("missing"):
        said += f" It leaves out {counted(missing, 'instrument')}, for a person to decide."
    # Trades after a file's own day are usual. An old file that disagrees with the book is not.
    is_doubtful = left.count("moved") and left.spent
    return TaskResult(FAILED if is_doubtful else DONE, f"{said} {left.why_moved}".strip(), task.hashes)


def _skipped(task: Task) -> TaskResult | None:
    """A file is known by its content, whatever its name and its time."""
    if task.batch.day:
        runs = [each for each in task.past if each.run and each.day == task.batch.day]
        repeats = task.files if _hashes(runs[-1:]) == set(task.hashes) else []
    else:
        before = _hashes(task.past)
        repeats = [file for file in task.files if file.sha256 in before]
    said = f"Run before, with the same content: {', '.join(file.name for file in repeats)}."
    return TaskResult(SKIPPED, said, [file.sha256 for file in repeats]) if repeats else None


def _reconcile(task: Task) -> TaskResult:
    rule_set, files = stored_rule_set(task.caller, task.job.rule_set), _by_source(task)
    _refuse_other_days(task, rule_set, files)
    opened = {source: list(map(task.opened, own)) for source, own in files.items()}
    request = RunRequest(rule_set, opened, task.batch.day, task.job.account)
    run = start_run(task.caller, with_queries(task.caller, request, task.job.queries)).run
    left = total_of(load_queue(task.caller, run.id).lines.totals, standing="open")
    said = f"{counted(left.items, 'item')} open."
    if failed := run.status != "completed":
        said = f"A gate failed. {said}"
    try:
        _report(task, run)
    except TieoutError as error:
        return TaskResult(
            FAILED, f"{said} The run is stored, but not its report. {error}", task.hashes, run.id
        )
    return TaskResult(FAILED if failed else DONE, said, task.hashes, run.id)


def _by_source(task: Task) -> dict[str, list[InputFile]]:
    """A second copy of a file, under another name, is left out."""
    sources: dict[str, dict[str, InputFile]] = {}
    for (source, _), file in zip(task.batch.files, task.files, strict=True):
        sources.setdefault(source, {}).setdefault(file.sha256, file)
    return {source: list(files.values()) for source, files in sources.items()}


def _refuse_other_days(task: Task, rule_set: RuleSet, files: Mapping[str, Sequence[InputFile]]) -> None:
    """Two quiet days may well have the same file, with no rows in it."""
    earlier = _hashes([each for each in task.past if each.day != task.batch.day])
    repeats = [(source, file) for source in files for file in files[source] if file.sha256 in earlier]
    for source, file in repeats:
        if any(proof.rows for proof in proofs_of(task.caller, rule_set, source, task.opened(file))):
            raise UsageError(f"{file.name} is the same as a file that was run for another date.")


def _hashes(attempts: Sequence[AttemptRecord]) -> set[str]:
    return {file["sha256"] for each in attempts if each.run for file in each.files}


def _report(task: Task, run: Run) -> None:
    """The workbook is saved in the store, so it is ready for whoever comes in next. A large run's is not."""
    if task.job.reports:
        stem = Path(task.job.reports, f"{task.job.name}-{run.day}-{run.id}")
        write_workbook(task.caller, run.id, Path(f"{stem}.xlsx"))
        with drafted(Path(f"{stem}-exceptions.csv")) as draft, draft.open("wb") as file:
            write_exceptions(task.caller, run.id, file)
    elif not is_large(run.summary):
        workbook(task.caller, run.id)
