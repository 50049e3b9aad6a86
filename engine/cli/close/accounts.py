"""`tieout accounts`."""

from pathlib import Path

from click import Group, argument, option

from engine.cli.options import StoreOptions, json_option, reason_option, with_store
from engine.cli.printing import print_done, print_json, print_table, say, warn
from engine.model.close import Close, CloseLine, Declaration
from engine.render.text.close import account_title, figure_of, progress, remarks, revisions, state_in_words
from engine.workflow import accounts, close, runs

group = Group("accounts", help="See a month's close, and say which accounts it expects.")

rule_set_argument = argument("rule_set", metavar="RULESET", help="The name of the account's rule set.")
account_option = option("--account", default="", help="Which account, where one rule set serves several.")

_FIGURES = {
    "books": "Books",
    "other": "Other side",
    "unexplained": "Unexplained",
    "trial_balance": "Trial balance",
}


@group.command("list")
@option("--month", default="", metavar="YYYY-MM", help="The month, if not the latest.")
@json_option
@with_store
def list_close(store: StoreOptions, month: str, as_json: bool) -> None:
    """List every account that a month expects, and then those with a balance and no reconciliation."""
    caller = store.caller()
    found = close.load_close(caller, month or close.months_to_close(caller)[0])
    print_json(found.lines) if as_json else _print(found)


@group.command()
@rule_set_argument
@account_option
@option("--code", help="Its code in the chart of accounts.")
@option("--preparer", help="Who is to prepare it.")
@option("--reviewer", help="Who is to review it.")
@option("--due-day", type=int, help="The day of the next month that it is due. 0 for none.")
@option("--from", "since", metavar="YYYY-MM", help="Its first month.")
@json_option
@with_store
def declare(
    store: StoreOptions,
    rule_set: str,
    account: str,
    code: str | None,
    preparer: str | None,
    reviewer: str | None,
    due_day: int | None,
    since: str | None,
    as_json: bool,
) -> None:
    """Expect an account at every close. What is not given stays as it was."""
    given = (rule_set, account, code, preparer, reviewer, due_day, since)
    _done(accounts.declare_account(store.caller(), *given), "is declared", as_json)


@group.command()
@rule_set_argument
@account_option
@json_option
@with_store
def undeclare(store: StoreOptions, rule_set: str, account: str, as_json: bool) -> None:
    """Take back a declaration. An account that has run is still expected."""
    _done(accounts.undeclare_account(store.caller(), rule_set, account), "is no longer declared", as_json)


@group.command()
@rule_set_argument
@account_option
@option(
    "--from",
    "month",
    default="",
    metavar="YYYY-MM",
    help="The first month without it, if not the one after its last run.",
)
@reason_option
@json_option
@with_store
def retire(store: StoreOptions, rule_set: str, account: str, month: str, reason: str, as_json: bool) -> None:
    """Stop expecting an account. Its runs stay on record."""
    retired = accounts.retire_account(store.caller(), rule_set, account, month, reason)
    _done(retired, f"is retired from {retired.retired}", as_json)


@group.command()
@rule_set_argument
@account_option
@json_option
@with_store
def reinstate(store: StoreOptions, rule_set: str, account: str, as_json: bool) -> None:
    """Expect a retired account again."""
    _done(accounts.reinstate_account(store.caller(), rule_set, account), "is expected again", as_json)


@group.command("trial-balance")
@argument("file", type=Path, help="The ledger's export, as CSV or Excel.")
@option("--month", required=True, metavar="YYYY-MM", help="The month at whose end it was drawn up.")
@option("--currency", default="", help="The ledger's currency, where the file names none.")
@json_option
@with_store
def trial_balance(store: StoreOptions, file: Path, month: str, currency: str, as_json: bool) -> None:
    """Give every account its books' balance, and revise the month-end runs that lack it."""
    taken = close.take_trial_balance(store.caller(), month, runs.read_file(file), currency)
    for failure in taken.failures:
        warn(failure)
    if as_json:
        return print_json(taken.close.lines)
    say(revisions(taken.revised))
    return _print(taken.close)


def _done(account: Declaration, what: str, as_json: bool) -> None:
    print_done(f"{account_title(account)} {what}.", account, as_json)


def _print(found: Close) -> None:
    say(progress(found))
    figures = {
        name: label for name, label in _FIGURES.items() if found.trial_balance or name != "trial_balance"
    }
    if found.accounts:
        headers = (
            "Rule set",
            "Account",
            "Code",
            "State",
            "As at",
            *figures.values(),
            "Overdue",
            "Preparer",
            "Reviewer",
            "Due",
        )
        print_table(headers, (_cells(line, list(figures)) for line in found.accounts))
    for line in found.accounts:
        for remark in remarks(line):
            say(f"- {account_title(line)}: {remark}")
    if found.unreconciled:
        say(f"\nIn {found.trial_balance} with a balance and no reconciliation:")
        lines = ((line.code, line.account, figure_of(line, "trial_balance")) for line in found.unreconciled)
        print_table(("Code", "Account", "Balance"), lines)


def _cells(line: CloseLine, figures: list[str]) -> tuple[object, ...]:
    about = (line.rule_set, line.account, line.code, state_in_words(line), line.day)
    due = f"{line.due} (late)" if line.late else line.due
    return (
        *about,
        *(figure_of(line, name) for name in figures),
        line.overdue,
        line.preparer,
        line.reviewer,
        due,
    )
