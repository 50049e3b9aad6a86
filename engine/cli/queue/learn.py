"""`tieout learn`, and its offer after a decision."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

from click import command, option

from engine import workflow
from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_json, print_table, say, warn
from engine.cli.queue.changes import back_test_document, print_contradictions
from engine.cli.queue.tune import save_rules_option
from engine.cli.saving import write_document
from engine.errors import UsageError
from engine.render.progress import progress_bar
from engine.workflow import tuning

WEIGHTS_SHOWN = 5


@command()
@run_id_argument
@option("--without", multiple=True, metavar="WORDING", help="An alias to leave out. Repeatable.")
@option("--keep", is_flag=True, help="Save it as the rule set's next version.")
@option("--drop", is_flag=True, help="Do not offer it again.")
@save_rules_option
@limit_option(20)
@json_option
@with_store
def learn(
    store: StoreOptions,
    run: str,
    without: Sequence[str],
    keep: bool,
    drop: bool,
    save_rules: Path | None,
    limit: int,
    as_json: bool,
) -> None:
    """Learn aliases and weights from an account's runs and decisions, and try them on its past runs."""
    if keep and drop:
        raise UsageError("Give --keep or --drop, and not both.")
    caller = store.caller()
    with progress_bar() as progress:
        lesson = tuning.learn_from_decisions(caller, run, without, progress)
    if save_rules:
        write_document(save_rules, lesson.rule_set.document)
        warn(f"Wrote {save_rules}.")
    saved = tuning.keep_lesson(caller, lesson) if keep and lesson.tiers else None
    if drop and lesson.tiers:
        tuning.drop_lesson(caller, lesson)
    if as_json:
        tiers = [
            vars(each)
            | {"weights": each.weights and each.weights.document, "changes": each.changes.to_dicts()}
            for each in lesson.tiers
        ]
        about = {"rule_set": lesson.rule_set.name, "version": saved and saved.version, "runs": lesson.runs}
        tests = [back_test_document(test, limit) for test in lesson.tests]
        print_json(about | {"tiers": tiers, "back_test": tests})
        return
    _print_lesson(lesson)
    if saved:
        say(f"\nSaved as version {saved.version} of {saved.name}. Its next run will use it.")
    elif lesson.tiers and drop:
        say("\nDropped. It will not be offered again.")
    elif lesson.tiers and not save_rules:
        say("\nNothing is saved. Add --keep to make this the rule set's next version, or --drop.")


def offer_lesson(caller: "workflow.Caller", run: str) -> None:
    if offer := tuning.lesson_offer(caller, run):
        say(f"{offer} To see how: `tieout learn {run}`.")


def _print_lesson(lesson: "tuning.Lesson") -> None:
    say(lesson.sentence)
    if lesson.aliases:
        say("")
        print_table(("Wording", "Stands for", "Matches"), (astuple(each) for each in lesson.aliases))
    for each in (each for each in lesson.tiers if each.weights):
        say(f"\nThe weights of {each.tier!r} that change most, as shares of its matches:")
        lines = each.changes.head(WEIGHTS_SHOWN).select("finding", "was", "now").rows()
        print_table(("Finding", "Was", "Now"), lines)
    if lesson.tests:
        say("\nOn past runs, with no help from people's pairings:")
    for test in lesson.tests:
        say(f"{test.run.day}  {test.run.id}  {test.unaided.sentence if test.unaided else test.error}")
        print_contradictions(test)
