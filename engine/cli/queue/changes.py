"""`tieout changes` and `tieout back-test`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from click import IntRange, argument, command, option

from engine.cli.inputs import day_option, files_option, named_rule_set, rule_set_name_argument, source_paths
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_json, print_table, say
from engine.render.progress import progress_bar
from engine.workflow import runs, tuning

IDS_SHOWN = 3


@command()
@argument("before", help="A run, or with --file a rule set.")
@argument("after", help="Another.")
@files_option
@day_option
@limit_option(20)
@json_option
@with_store
def changes(
    store: StoreOptions,
    before: str,
    after: str,
    files: Sequence[str],
    day: date | None,
    limit: int,
    as_json: bool,
) -> None:
    """Show the matches gained, lost and re-paired between two runs, or two rule sets on the same files."""
    if files:
        requests = (
            runs.RunRequest(
                named_rule_set(store, name), source_paths(files), day, dry_run=True, without_history=True
            )
            for name in (before, after)
        )
        found = tuning.changes_between(*(runs.start_run(store.caller, each).result for each in requests))
    else:
        found = tuning.compare_runs(store.caller(), before, after)
    if as_json:
        print_json(changes_document(found, limit))
    else:
        print_changes(found, limit)


def changes_document(found: "tuning.Changes", limit: int) -> dict[str, Any]:
    return {"totals": found.totals.to_dicts(), "pairs": found.pairs.head(limit).to_dicts()}


def print_changes(found: "tuning.Changes", limit: int) -> None:
    say(found.sentence)
    if found.pairs.is_empty():
        return
    say("")
    print_table(("Stage", "Change", "Currency", "Matches", "Amount", "Differences"), found.totals.rows())
    say("")
    pairs = found.pairs.head(limit).select("stage", "change", "tier", "amount", "difference", "a", "b").rows()
    lines = ((*rest, _few(a), _few(b)) for *rest, a, b in pairs)
    print_table(("Stage", "Change", "Tier", "Amount", "Difference", "A", "B"), lines)
    if (more := found.pairs.height - limit) > 0:
        say(f"And {more:,} more. Raise --limit to see them.")


def _few(ids: list[str]) -> str:
    return ", ".join(ids[:IDS_SHOWN]) + (
        f" and {len(ids) - IDS_SHOWN:,} more" if len(ids) > IDS_SHOWN else ""
    )


@command()
@rule_set_name_argument
@option(
    "--runs", type=IntRange(1, 10_000), default=12, show_default=True, help="How many of the newest runs."
)
@limit_option(20)
@json_option
@with_store
def back_test(store: StoreOptions, name: str, runs: int, limit: int, as_json: bool) -> None:
    """Try a changed rule set on the stored runs of its name, and flag the decisions that it contradicts."""
    with progress_bar() as progress:
        tests = tuning.back_test(store.caller(), named_rule_set(store, name), runs, progress)
    if as_json:
        print_json([back_test_document(test, limit) for test in tests])
        return
    for test in tests:
        say(f"{test.run.day}  {test.run.id}  {test.changes.sentence if test.changes else test.error}")
        print_contradictions(test)


def print_contradictions(test: "tuning.BackTest") -> None:
    for each in _contradictions(test):
        who = f"{each['kind']} by {each['actor']}"
        say(f"  Decision {each['decision']} ({who}) on {_few(each['rows'])}: {each['sentence']}")


def _contradictions(test: "tuning.BackTest") -> list[dict[str, Any]]:
    return [] if test.contradictions is None else test.contradictions.to_dicts()


def back_test_document(test: "tuning.BackTest", limit: int) -> dict[str, Any]:
    found = test.changes and changes_document(test.changes, limit)
    return {
        "run": test.run.id,
        "day": test.run.day,
        "changes": found,
        "unaided": test.unaided and changes_document(test.unaided, limit),
        "contradictions": _contradictions(test),
        "error": test.error,
    }
