"""`tieout run`."""

import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from click import command, option

from engine.cli.close.report import check_ending
from engine.cli.inputs import (
    balance_option,
    dates_apart_option,
    day_option,
    files_option,
    first_day_option,
    is_path,
    named_rule_set,
    opening_option,
    queries_option,
    rates_option,
    rule_set_name_argument,
    source_paths,
    source_queries,
    typed_balances,
)
from engine.cli.memory import reuse_polars_memory
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.results import deliver, detail_option, format_option, out_option
from engine.errors import UsageError
from engine.render.progress import progress_bar
from engine.workflow import close, queries, runs

SWITCH_SECONDS = 0.0002  # A thread that is back from native code waits this long for the interpreter.


@command()
@rule_set_name_argument
@files_option
@queries_option
@first_day_option
@day_option
@balance_option
@opening_option
@rates_option
@option("--account", default="", help="Which account, where one rule set serves several.")
@option("--dry-run", is_flag=True, help="Store nothing.")
@dates_apart_option
@out_option
@detail_option
@format_option
@option(
    "--workbook", type=Path, metavar="FILE", help="Write the stored run's workbook too, as `report` does."
)
@option("--scheduler", metavar="local|ADDRESS", help="Work in blocks on Dask, for files larger than memory.")
@option("--memory-limit", metavar="SIZE", help="What the Dask workers may use between them, such as 4GB.")
@json_option
@with_store
def run(
    store: StoreOptions,
    name: str,
    files: Sequence[str],
    query: Sequence[str],
    first_day: date | None,
    day: date | None,
    balance: Sequence[str],
    opening: Sequence[str],
    rates: Path | None,
    account: str,
    dry_run: bool,
    dates_apart: bool,
    out: Path | None,
    detail: str,
    table_format: str,
    workbook: Path | None,
    scheduler: str | None,
    memory_limit: str | None,
    as_json: bool,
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
