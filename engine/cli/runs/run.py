"""`tieout run`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from engine.cli.close.report import check_ending
from engine.cli.inputs import (
    Balance,
    DatesApart,
    Day,
    Files,
    FirstDay,
    Opening,
    Queries,
    Rates,
    RuleSetName,
    is_path,
    named_rule_set,
    source_paths,
    source_queries,
    typed_balances,
)
from engine.cli.memory import reuse_polars_memory
from engine.cli.options import Json, StoreOptions, with_store
from engine.cli.results import Detail, Format, Out, deliver
from engine.errors import UsageError
from engine.render.progress import progress_bar
from engine.workflow import close, queries, runs

SWITCH_SECONDS = 0.0002  # A thread that is back from native code waits this long for the interpreter.


@with_store
def run(
    store: StoreOptions,
    name: RuleSetName,
    files: Files = None,
    query: Queries = None,
    first_day: FirstDay = None,
    day: Day = None,
    balance: Balance = None,
    opening: Opening = None,
    rates: Rates = None,
    account: Annotated[str, Option(help="Which account, where one rule set serves several.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Store nothing.")] = False,
    dates_apart: DatesApart = False,
    out: Out = None,
    detail: Detail = "all",
    table_format: Format = "csv",
    workbook: Annotated[
        Path | None, Option(metavar="FILE", help="Write the stored run's workbook too, as `report` does.")
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="local|ADDRESS", help="Work in blocks on Dask, for files larger than memory."),
    ] = None,
    memory_limit: Annotated[
        str | None, Option(metavar="SIZE", help="What the Dask workers may use between them, such as 4GB.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Reconcile files by a rule set, and store the run."""
    paths = source_paths(files)
    if workbook:
        _check_workbook(workbook, [path for each in paths.values() for path in each], dry_run)
    if not scheduler:
        sys.setswitchinterval(SWITCH_SECONDS)
        reuse_polars_memory()
    request = runs.RunRequest(
        named_rule_set(store, name),
        paths,
        day,
        account,
        dry_run,
        dates_apart,
        rules_file=Path(name) if is_path(name) else None,
        scheduler=scheduler,
        memory_limit=memory_limit,
        outputs=runs.Outputs(out, detail, table_format) if out else None,
        balances=typed_balances(balance),
        opening=source_paths(opening, "--opening"),
        rates=rates,
    )
    if query:
        request = queries.with_queries(store.caller(), request, source_queries(query), first_day)
    elif first_day:
        raise UsageError("--from is the first day of a query. Add --query, or leave it out.")
    with progress_bar() as progress:
        started = runs.start_run(store.caller, request, progress)
        if workbook:
            close.write_workbook(store.caller(), started.run.id, workbook)
    deliver(started.result, as_json)


def _check_workbook(path: Path, inputs: list[Path], dry_run: bool) -> None:
    if dry_run:
        raise UsageError("A workbook is made from a stored run. Leave out --dry-run or --workbook.")
    check_ending(path, ".xlsx", option="--workbook")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise UsageError(f"--workbook would replace {path}, which this run reads. Choose another name.")
