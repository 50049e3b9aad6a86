"""`tieout run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from engine.cli.inputs import Day, Files, RuleSetName, is_path, named_rule_set, read_files, source_paths
from engine.cli.options import Json, StoreOptions, with_store
from engine.cli.results import Detail, Format, Out, deliver, progress_bar


@with_store
def run(
    store: StoreOptions,
    name: RuleSetName,
    files: Files = None,
    day: Day = None,
    account: Annotated[str, Option(help="Which account, where one rule set serves several.")] = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Store nothing.")] = False,
    out: Out = None,
    detail: Detail = "all",
    table_format: Format = "csv",
    as_json: Json = False,
) -> None:
    """Reconcile files by a rule set, and store the run."""
    rule_set, inputs = named_rule_set(store, name), read_files(files)
    if out:
        from engine.render.exports import check_folder

        check_folder(out, table_format, [Path(name), *(path for _, path in source_paths(files))])
    needs_maps = any(source.template.value_maps for source in rule_set.sources.values())
    with progress_bar() as progress:
        if dry_run and is_path(name) and not needs_maps:
            from engine.pipeline import manifest, run

            result = run.run(manifest.Manifest(rule_set, inputs, day), progress)
        else:
            from engine.workflow import reconcile

            perform = reconcile.dry_run if dry_run else reconcile.stored_run
            result = perform(store.caller(), rule_set, inputs, day, account, progress)
    deliver(result, out, detail, table_format, as_json)
