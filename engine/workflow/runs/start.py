"""Starting a run: the one way in for commands, pages, the API, jobs and notebooks.

Loading libraries takes one core and much of a command's time. So they are imported as they are needed,
and the files are hashed and read on the other cores meanwhile.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from engine.distributed.room import check_room
from engine.errors import UsageError
from engine.ingest.text import encoding_of
from engine.model.input_file import InputFile
from engine.model.progress import OnProgress
from engine.workflow import setup
from engine.workflow.extras import require_extra
from engine.workflow.runs.request import RunRequest, hashed_files

if TYPE_CHECKING:
    from engine.model.run import Run
    from engine.pipeline.manifest import Manifest
    from engine.pipeline.result import Result
    from engine.pipeline.run import Runner
    from engine.workflow.access import Caller

Asking: TypeAlias = "Caller | Callable[[], Caller]"  # A function opens the store late, or not at all.

THREADS = 4
WITHOUT_HISTORY = (
    "A dry run from a rule set's file brings nothing forward from earlier runs, so a stored run may differ. "
    "To see the same, save the rule set and give its name."
)


@dataclass(frozen=True)
class Started:
    """What a run found, and its record. On Dask, only the summary outlasts `start_run`."""

    result: "Result"
    stored: "Run | None" = None

    @property
    def run(self) -> "Run":
        if self.stored is None:
            raise UsageError("A dry run is not stored.")
        return self.stored


def start_run(caller: Asking, request: RunRequest, progress: OnProgress | None = None) -> Started:
    """Reconciles the files and, unless it is a dry run, stores the run.

    Other files for the same date make its next revision. The very same request again makes nothing new.
    """
    if not request.scheduler:
        check_room(file for files in request.files.values() for file in files)
    with ThreadPoolExecutor(THREADS) as threads, ExitStack() as stack:
        hashing = threads.submit(copy_context().run, hashed_files, request.files, bool(request.scheduler))
        threads.submit(encoding_of, InputFile("", b"text"))  # Its first call unpacks its tables.
        from engine.rules.sense import refuse_idle_stages
        from engine.workflow.runs.asked import as_asked

        manifest = as_asked(request, hashing.result())
        if not request.without_history:  # A proposal that found nothing has no tier on.
            refuse_idle_stages(request.rule_set)
        started = _perform(caller, request, manifest, progress, threads, stack)
        if outputs := request.outputs:
            from engine.render.exports import write_outputs

            write_outputs(started.result, outputs.folder, outputs.detail, outputs.table_format)
        return started


def manifest_of(caller: Asking, request: RunRequest) -> "Manifest":
    """A request's rules, files, value maps and rates, for trying other settings on. It has no history."""
    from engine.workflow.runs.asked import as_asked

    return _with_stored_tables(caller, request, as_asked(request, hashed_files(request.files)))


def _with_stored_tables(caller: Asking, request: RunRequest, manifest: "Manifest") -> "Manifest":
    """The store is opened only for a request that needs its value maps or its exchange rates."""
    if request.uses_value_maps:
        manifest = replace(manifest, value_maps=setup.value_maps(caller() if callable(caller) else caller))
    if request.uses_stored_rates:
        manifest = replace(manifest, rates=setup.load_rates(caller() if callable(caller) else caller))
    return manifest


def _perform(
    caller: Asking,
    request: RunRequest,
    manifest: "Manifest",
    progress: OnProgress | None,
    threads: Executor,
    stack: ExitStack,
) -> Started:
    """What is entered on the `stack` lasts until the outputs have been written."""
    from engine.pipeline.sources import read_sources

    is_early = callable(caller) and not (request.scheduler or request.uses_value_maps)
    early = threads.submit(read_sources, manifest, progress) if is_early else None
    _check_outputs(request)
    runner = stack.enter_context(_runner(request))
    read = (lambda _: early.result()) if early else partial(runner.read, progress=progress)
    if request.stands_alone:
        from engine.pipeline.rates import with_rates_used

        manifest = _with_stored_tables(caller, request, manifest)
        readings = read(manifest)
        result = runner.run(with_rates_used(manifest, readings, runner), progress, readings)
        may_differ = request.rules_file and request.rule_set.carry_forward
        return Started(result.with_warnings(WITHOUT_HISTORY) if may_differ else result)

    from engine.workflow.runs.storing import preview, store
    from engine.workflow.runs.submission import submit

    asking = caller() if callable(caller) else caller
    submission = submit(asking, request, manifest, runner, read)
    if request.dry_run:
        return Started(preview(asking, submission, progress))
    fold_log = stack.enter_context(asking.store.log_deferred()) if callable(caller) else None
    run, result = store(asking, submission, progress, threads)
    if fold_log:
        stack.callback(threads.submit(fold_log).result)
    return Started(result, run)


def _check_outputs(request: RunRequest) -> None:
    if outputs := request.outputs:
        from engine.render.exports import check_folder

        given = request.rules_file, *chain(*request.files.values(), *request.opening.values()), request.rates
        check_folder(outputs.folder, outputs.table_format, [each for each in given if isinstance(each, Path)])


@contextmanager
def _runner(request: RunRequest) -> Iterator["Runner"]:
    if request.scheduler:
        require_extra("dask")
        from engine.distributed.cluster import connected
        from engine.distributed.run import InBlocks

        with connected(request.scheduler, request.memory_limit) as workers:
            yield InBlocks(workers, own_columns=not request.dry_run)
    elif request.memory_limit:
        raise UsageError("--memory-limit is for Dask workers. Add --scheduler local.")
    else:
        from engine.pipeline.run import IN_MEMORY

        yield IN_MEMORY
