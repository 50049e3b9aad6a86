"""`tieout period`."""

from datetime import date

from click import Group, option

from engine.cli.inputs import parse_day, run_id_argument
from engine.cli.options import StoreOptions, json_option, note_option, reason_option, with_store
from engine.cli.printing import print_json, print_table, say, when
from engine.errors import UsageError
from engine.model.run import Period
from engine.workflow import close

period = Group("period", help="Sign off, lock and reopen the period that ends with a run.")


@period.command()
@run_id_argument
@json_option
@with_store
def show(store: StoreOptions, run: str, as_json: bool) -> None:
    """Show a period's state and who has signed it."""
    _print(close.period_of(store.caller(), run), as_json)


@period.command()
@run_id_argument
@note_option
@option("--since", type=parse_day, metavar="YYYY-MM-DD", help="Its first day, if not the month's.")
@option("--reason", default="", help="Why it is signed although a gate fails. The reviewer sees it.")
@json_option
@with_store
def prepare(store: StoreOptions, run: str, note: str, since: date | None, reason: str, as_json: bool) -> None:
    """Sign as the preparer."""
    _print(close.prepare(store.caller(), run, note, since, reason), as_json)


@period.command()
@run_id_argument
@note_option
@option("--accept-waiver", is_flag=True, help="Approve although the preparer waived a failed gate.")
@json_option
@with_store
def approve(store: StoreOptions, run: str, note: str, accept_waiver: bool, as_json: bool) -> None:
    """Sign as the reviewer, who must be someone else, and lock the period."""
    from engine.render.text.sign_offs import waiver

    found = close.period_of(caller := store.caller(), run)
    if found.own_state == "prepared" and found.waiver and not accept_waiver:
        remedy = "To approve all the same, add --accept-waiver."
        raise UsageError("\n  ".join([*waiver(found.steps[-1]), *found.failed_gates, remedy]))
    _print(close.approve(caller, run, note), as_json)


@period.command()
@run_id_argument
@reason_option
@json_option
@with_store
def reopen(store: StoreOptions, run: str, reason: str, as_json: bool) -> None:
    """Unlock a period. The reason goes on the record."""
    _print(close.reopen(store.caller(), run, reason), as_json)


def _print(found: Period, as_json: bool) -> None:
    from engine.render.text.sign_offs import reviewer_notes, signed_figures, waiver

    if as_json:
        print_json(found)
        return
    say(f"The period {found.first_day} to {found.last_day} of {found.rule_set} is {found.state}.")
    for sentence in reviewer_notes(found):
        say(sentence)
    if found.steps:
        lines = ((step.step, when(step.at), step.actor, step.run, step.note) for step in found.steps)
        print_table(("Step", "When", "By", "Run", "Note"), lines)
    for sentence in (sentence for step in found.steps for sentence in waiver(step)):
        say(sentence)
    for sentence in signed_figures(found.steps[-1]) if found.preparation else ():
        say(sentence)
    if found.steps and found.steps[-1].head:
        say(f"At the last step the audit log ended with {found.steps[-1].head}.")
