"""`tieout why-not` and `tieout causes`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import IntRange, argument, command, option

from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_json, say, warn
from engine.cli.queue.changes import changes_document, print_changes
from engine.cli.queue.decide import stage_option
from engine.cli.queue.suggestions import print_waterfall, wording_of
from engine.cli.queue.tune import save_rules_option
from engine.cli.saving import write_document
from engine.errors import NotFoundError, UsageError
from engine.model.money import money, moneys
from engine.model.words import counted
from engine.render.progress import progress_bar
from engine.workflow import history, queue, tuning

if TYPE_CHECKING:
    from engine.render.text.wording import Wording


@command()
@run_id_argument
@argument("row", metavar="SOURCE=ID", help="An open row, by id or as SOURCE:LINE.")
@stage_option
@option("--limit", type=IntRange(1, 100), default=3, show_default=True, help="How many candidates to show.")
@json_option
@with_store
def why_not(store: StoreOptions, run: str, row: str, stage: str | None, limit: int, as_json: bool) -> None:
    """Show an open row's nearest candidates, the conditions that each fails, and the least change."""
    answers = queue.why_not_named(store.caller(), run, row, stage, limit)
    if as_json:
        print_json([{"stage": name} | _document(answer) for name, answer in answers.items()])
        return
    for name, answer in answers.items():
        _print_why_not(name, answer, wording_of(store, run))


def _document(record: Any) -> dict[str, Any]:
    """A fix is told by its description, without its whole rule set."""
    return asdict(record, dict_factory=lambda items: {name: v for name, v in items if name != "rule_set"})


def _print_why_not(stage: str, answer: "queue.WhyNot", words: "Wording") -> None:
    say(f"{_in_a_line(answer.row, stage, words)} in {words.stage(stage)}\n{answer.advice}")
    for near in answer.candidates:
        say(f"\n{_in_a_line(near.row, stage, words)}")
        for verdict in near.verdicts:
            say(f"  {verdict.tier}: {' '.join(each.sentence for each in verdict.failures) or 'Passes.'}")
            if verdict.weight and near is answer.candidates[0]:
                print_waterfall(verdict.weight, "    ")


def _in_a_line(row: "queue.ShownRow", stage: str, words: "Wording") -> str:
    amount = None if row.amount is None else money(row.amount, row.currency)
    outcome = words.reason(row.reason or row.status, stage)
    return "  ".join(str(part) for part in (row.name, amount, row.date, outcome) if part)


@command()
@run_id_argument
@option("--fix", "number", type=int, metavar="CAUSE", help="Preview this cause's fix.")
@option("--apply", is_flag=True, help="Also save that fix, and revise the run.")
@save_rules_option
@limit_option(20)
@json_option
@with_store
def causes(
    store: StoreOptions,
    run: str,
    number: int | None,
    apply: bool,
    save_rules: Path | None,
    limit: int,
    as_json: bool,
) -> None:
    """Group a run's open rows by what explains them, and preview or apply a cause's fix."""
    if number is None and (apply or save_rules):
        raise UsageError("Say which cause's fix with --fix, such as --fix 1.")
    run = history.find_run(store.caller(), run).id
    found = queue.run_causes(store.caller(), run)
    if number is not None:
        fix = _fix_of(found, number)
        if save_rules and fix.value_maps:
            raise UsageError("This fix changes a value map and not the rule set. Save it with --apply.")
        if save_rules:
            write_document(save_rules, fix.rule_set)
            warn(f"Wrote {save_rules}.")
        _try_fix(store, run, fix, apply, limit, as_json)
    elif as_json:
        unexplained = found.rows["cause"].null_count()
        print_json({"causes": list(map(_document, found.causes)), "unexplained_rows": unexplained})
    else:
        _print_causes(found, wording_of(store, run))


def _fix_of(found: "queue.Causes", number: int) -> "tuning.Fix":
    if (cause := next((each for each in found.causes if each.number == number), None)) is None:
        raise NotFoundError(f"This run has no cause {number}. Leave out --fix to list its causes.")
    if cause.fix is None:
        raise UsageError(f"No rule can mend cause {number}. {cause.advice}")
    return cause.fix


def _try_fix(
    store: StoreOptions, run: str, fix: "tuning.Fix", apply: bool, limit: int, as_json: bool
) -> None:
    with progress_bar() as progress:
        changes = tuning.preview_fix(store.caller(), run, fix, progress)
        new_run = tuning.apply_fix(store.caller(), run, fix, progress).id if apply else None
    if as_json:
        print_json({"fix": _document(fix), "changes": changes_document(changes, limit), "run_id": new_run})
        return
    say(fix.description)
    print_changes(changes, limit)
    say(
        f"\nSaved, and run again as {new_run}." if new_run else "\nNothing is stored. Add --apply to save it."
    )


def _print_causes(found: "queue.Causes", words: "Wording") -> None:
    for cause in found.causes:
        say(f"{cause.number}. {cause.title}")
        stage = words.stage(cause.stage)
        say(f"   {counted(cause.rows, 'row')} in {stage}. Discrepancy: {moneys(cause.money)}.")
        say(f"   {cause.advice}")
        say(f"   Fix: {cause.fix.description}\n" if cause.fix else "")
    say(f"No shared cause was found for {counted(found.rows['cause'].null_count(), 'open row')}.")
