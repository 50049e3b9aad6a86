"""`tieout run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from engine.cli.inputs import Day, Files, RuleSetName, is_path, named_rule_set, read_files, source_paths
from engine.cli.options import Json, StoreOptions, with_store
from engine.cli.results import Detail, Format, Out, deliver, progress_bar

if TYPE_CHECKING:
    from engine.pipeline.manifest import Manifest
    from engine.pipeline.progress import OnProgress
    from engine.pipeline.result import Result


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
    from engine.pipeline.manifest import Manifest
    from engine.pipeline.run import run as perform

    rule_set, inputs = named_rule_set(store, name), read_files(files)
    if out:
        from engine.render.exports import check_folder

        check_folder(out, table_format, [Path(name), *(path for _, path in source_paths(files))])
    with progress_bar() as progress:
        manifest = Manifest(rule_set, inputs, day)
        if not dry_run:
            result = _stored(store, manifest, account, progress)
        elif is_path(name) and not _needs_value_maps(manifest):
            result = perform(manifest, progress)
        else:
            from engine.workflow import reconcile

            result = reconcile.dry_run(store.caller(), rule_set, inputs, day, account, progress)
    deliver(result, out, detail, table_format, as_json)


def _stored(
    store: StoreOptions, manifest: "Manifest", account: str, progress: "OnProgress | None"
) -> "Result":
    """Loading the store's libraries takes one core, so the files are read meanwhile on the others."""
    from concurrent.futures import ThreadPoolExecutor

    from engine.pipeline.run import read_sources

    with ThreadPoolExecutor(1) as thread:
        reading = None if _needs_value_maps(manifest) else thread.submit(read_sources, manifest, progress)
        from engine.workflow.reconcile import stored_run

        caller, readings = store.caller(), reading.result() if reading else None
    return stored_run(caller, manifest.rule_set, manifest.files, manifest.day, account, progress, readings)


def _needs_value_maps(manifest: "Manifest") -> bool:
    return any(source.template.value_maps for source in manifest.rule_set.sources.values())
