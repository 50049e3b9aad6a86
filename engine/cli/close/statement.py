"""`tieout statement`."""

from click import command, option

from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_table, print_with_records, say
from engine.model.money import money
from engine.model.statement import RunStatement
from engine.render.text.statements import NO_STATEMENT, missing_balances, revaluation_notes, statement_columns
from engine.render.text.wording import as_at
from engine.workflow import Caller, accounts

_ITEM_COLUMNS = ("date", "reference", "description", "amount", "state", "entry", "note")


@command()
@run_id_argument
@option("--items", is_flag=True, help="List the items behind each line.")
@json_option
@with_store
def statement(store: StoreOptions, run: str, items: bool, as_json: bool) -> None:
    """Show how a run's two closing balances agree, and what is unexplained."""
    caller = store.caller()
    statements = accounts.load_statements(caller, run)
    if as_json:
        return print_with_records([accounts.statement_document(caller, each) for each in statements])
    for number, each in enumerate(statements):
        if number:
            say("")
        _print_statement(each)
        if items:
            _print_items(caller, each)
    return None if statements else say(NO_STATEMENT)


def _print_statement(statement: RunStatement) -> None:
    figures, lines = statement.figures, []
    for column in statement_columns(statement).values():
        lines += [("  " * bool(line.heading) + line.label, line.amount) for line in column] + [("", None)]
    lines.append(("Unexplained", figures.unexplained))
    # In the currency's own decimals, with its code once at the top.
    shown = (
        (label, None if amount is None else money(amount, figures.currency).split()[-1])
        for label, amount in lines
    )
    print_table((f"{statement.title}, {as_at(statement.day)}", figures.currency), shown)
    for explanation in statement.explanations:
        say(f"- {explanation}")
    if notes := list(revaluation_notes(statement)):
        say("\n  ".join([f"\n{notes[0]}", *notes[1:]]))
    if missing := missing_balances(statement):
        options = " ".join(f"--balance {source}=AMOUNT" for source in missing)
        say(
            f"\nNothing is proved until both balances are known: tieout runs revise {statement.run} {options}"
        )


def _print_items(caller: Caller, statement: RunStatement) -> None:
    items = accounts.statement_items(caller, statement)
    columns = [*_ITEM_COLUMNS, *(("booked", "revalued") if statement.revaluation else ())]
    for line in (line for column in statement_columns(statement).values() for line in column if line.heading):
        if (own := items.filter(heading=line.heading)).height:
            say(f"\n{line.label}")
            print_table([name.capitalize() for name in columns], own.select(columns).iter_rows())
