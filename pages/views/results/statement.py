"""The reconciliation statement: two balances, what lies between them, and the items behind each line."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from engine.model.input_file import InputFile
from engine.model.money import money
from engine.model.words import counted
from engine.render.text.statements import (
    StatementLine,
    missing_balances,
    revaluation_notes,
    statement_columns,
)
from engine.render.text.wording import plain
from engine.workflow import Caller
from engine.workflow.accounts import RunStatement, load_statements, statement_items
from engine.workflow.close import Period, period_of
from engine.workflow.history import Result, Run, find_run
from engine.workflow.runs import balance_in, give_balances, is_first_run, typed_balances
from pages.state.address import choice, set_address
from pages.state.caller import current_caller, wording
from pages.state.passwords import opened_upload
from pages.widgets.dialogs import Dialog, close_dialog, open_dialog
from pages.widgets.forms.inputs import BARE, row
from pages.widgets.notices import notice, problems_shown
from pages.widgets.runs.rows import AMOUNT, DATE, open_row, origin
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.table import Column, Row, table
from pages.widgets.text import badge, day_text, joined, markup, section, text, time_text
from pages.widgets.work import start

OWN_ADDRESS = {"run", "statement", "line", "find"}
ROLLED = "A rolled balance is the last one plus this run's rows, so it cannot show that a file lacks a row."
_LINE = '<div class="t-line {}"><span>{}</span> <b>{}</b></div>'


def statement_leads(run: Run, result: Result) -> bool:
    """It does for an account: a run with a balance, or one of a series between two known parties."""
    rule_set, known = result.rule_set, run.summary.statements or ()
    has_role = any(rule_set.sources[source].role for source in rule_set.balanced_sources)
    has_balance = any(each.basis_a or each.basis_b for each in known)
    is_account = has_balance or (has_role and rule_set.carry_forward and len(rule_set.stages) == 1)
    return is_account and set(st.query_params) <= OWN_ADDRESS


def show_statement(result: Result) -> None:
    caller = current_caller()
    run = find_run(caller, str(result.summary.run_id))
    statements, is_fixed = (
        load_statements(caller, run.id),
        run.locked or run.state in ("replaced", "withdrawn"),
    )
    with row("center"):
        title = st.container()
        statement = _chosen(result, statements)
        with title:
            section(joined([f"Statement at {day_text(statement.day)}", _proof(statement)], " &nbsp;"))
        change = Dialog("Balances", partial(_change_balances, caller, statement))
        st.button(
            "Change the balances", type="tertiary", disabled=is_fixed, on_click=open_dialog, args=[change]
        )
    if missing_balances(statement):
        _ask_for_balances(caller, statement, is_fixed)
    columns = list(statement_columns(statement).values())
    _sheet(statement, columns)
    if run.state not in ("replaced", "withdrawn"):
        text(_signatures(period_of(caller, run.id)), quiet=True)
    if "rolled" in (statement.figures.basis_a, statement.figures.basis_b):
        text(ROLLED, quiet=True)
    if notes := list(revaluation_notes(statement)):
        text(" ".join(notes), quiet=True)
    if statement.explanations:
        notice("warning", "\n" + "\n".join(statement.explanations), "What would explain it")
    for line in (line for lines in columns for line in lines if _is_open(line)):
        if may_load_whole(run.id, "The list of items"):
            _items(caller, result, statement, line)


def _chosen(result: Result, statements: Sequence[RunStatement]) -> RunStatement:
    """Unless the address says, the first that does not agree, or else the first that has its balances."""
    if len(statements) == 1:
        return statements[0]
    words, by_key = wording(result.rule_set), {str(n): each for n, each in enumerate(statements)}
    names = {key: f"{words.stage(s.figures.stage)} {s.figures.currency}".strip() for key, s in by_key.items()}
    usual = min(by_key, key=lambda k: (not by_key[k].figures.unexplained, len(missing_balances(by_key[k]))))
    return by_key[choice("Statement", "statement", names, usual, ["line"], width=300, **BARE)]


def _proof(statement: RunStatement) -> str:
    if (left := statement.figures.unexplained) is None:
        return badge("warning", "Not proved")
    told = money(left, statement.figures.currency)
    return badge("problem", f"{told} unexplained") if left else badge("good", "Fully explained")


def _signatures(period: Period) -> str:
    """Those that hold. A period that was reopened or has changed since has none."""
    if not (prepared := period.preparation):
        return "Not signed off."
    steps = period.steps[period.steps.index(prepared) :]
    told = [f"{plain(step.step)} by {step.actor} on {time_text(step.at)}." for step in steps]
    return " ".join(told if period.own_state == "locked" else [*told, "Not yet approved."])


def _sheet(statement: RunStatement, columns: Sequence[Sequence[StatementLine]]) -> None:
    """The adjusted balances stand level, however many lines each column has."""
    currency = statement.figures.currency
    with st.container(key="statement", border=True, gap=None):
        for place, lines in zip(st.columns(2, gap="large"), columns, strict=True):
            with place, st.container(gap=None):
                _line(lines[0], currency, "t-balance")
                for line in lines[1:-1]:
                    _adjustment(line)
        feet = st.columns(2, gap="large")
        for place, lines in zip(feet, columns, strict=True):
            with place, st.container(gap=None):
                _line(lines[-1], currency, "t-balance t-total")
                if place is feet[-1]:
                    _line(StatementLine("Unexplained", statement.figures.unexplained), currency, "t-balance")


def _line(line: StatementLine, currency: str, look: str) -> None:
    st.html(
        markup(_LINE, look, line.label, "Not known" if line.amount is None else money(line.amount, currency))
    )


def _adjustment(line: StatementLine) -> None:
    with st.container(key=f"statement-line-{line.heading}", gap=None):
        _line(line, "", "t-current" * _is_open(line))
        address = {"line": None if _is_open(line) else line.heading}
        st.button("Show its items", key=f"open-{line.heading}", on_click=set_address, kwargs=address)


def _is_open(line: StatementLine) -> bool:
    return line.heading is not None and line.heading == st.query_params.get("line")


def _items(caller: Caller, result: Result, statement: RunStatement, line: StatementLine) -> None:
    def follow(item: Row) -> None:
        if item["row"] is not None:
            open_row(result, item["source"], item["row"])

    items = statement_items(caller, statement, line.heading)
    section(f"{line.label}: {counted(items.height, 'item')}")
    columns = [
        DATE,
        Column("reference", "Reference", say=lambda item: item["reference"] or item["id"] or ""),
        Column("description", "Description", "fill"),
        Column("state", "Status", "status", _standing),
        Column("note", "Note"),
        Column(
            "line",
            "File and line",
            say=lambda item: origin(item) if item["file"] else "",
        ),
        AMOUNT,
    ]
    if (revaluation := statement.revaluation) and items["revalued"].count():
        for name, title in (("booked", "As booked"), ("revalued", "At the closing rate")):
            columns.append(Column(name, title, "money", partial(_converted, name, revaluation.currency)))
    scope = statement.run, statement.figures.stage, statement.figures.currency, line.heading
    table(
        items, columns, "statement-items", scope=scope, page_rows="window", on_open=follow, empty="No items."
    )


def _converted(name: str, currency: str, item: Row) -> str:
    return "" if item[name] is None else money(item[name], currency)


def _standing(item: Row) -> str:
    return plain(item["state"]) + (f", {day_text(item['since'])}" if item["since"] else "")


def _ask_for_balances(caller: Caller, statement: RunStatement, is_fixed: bool) -> None:
    missing = {
        s: statement.names[side] for side, s in statement.sources.items() if s in missing_balances(statement)
    }
    why = f"The statement proves nothing without the closing balance of {' and '.join(missing.values())}."
    if is_fixed:
        return notice("warning", why)
    with st.form(f"balances-{statement.run}-{statement.figures.currency}", border=False), row("center"):
        notice("warning", why)
        typed = {
            source: st.text_input(f"Balance {n}", placeholder=f"Per {name}", width=170, **BARE)
            for n, (source, name) in enumerate(missing.items(), 1)
        }
        pressed = st.form_submit_button("Prove it", type="primary")
    if pressed and any(map(str.strip, typed.values())):
        with problems_shown():
            _revise(caller, statement, typed, {})
            st.rerun()
    return None


def _change_balances(caller: Caller, statement: RunStatement) -> None:
    before, is_first = typed_balances(caller, statement.run), is_first_run(caller, statement.run)
    text(
        "A blank one comes from the trial balance or the file, or is rolled. This makes a revision.",
        quiet=True,
    )
    typed, opening = {}, {}
    with st.form("balances", border=False):
        for side in statement_columns(statement):
            source = statement.sources[side]
            own = before.get(source, {})
            section(statement.names[side])
            usual = own.get(statement.figures.currency, own.get("", ""))
            typed[source] = st.text_input(
                "Closing balance", usual, key=f"closing {statement.run} {source} {usual}"
            )
            if is_first and (upload := st.file_uploader("Opening items", key=f"opening {source}")):
                opening[source] = opened_upload(upload)
        pressed = st.form_submit_button("Rerun", type="primary")
    if pressed and all(opening.values()):  # Otherwise a file waits for its password.
        _revise(caller, statement, typed, {source: [file] for source, file in opening.items() if file})
        close_dialog()


def _revise(
    caller: Caller, statement: RunStatement, typed: dict[str, str], opening: dict[str, list[InputFile]]
) -> None:
    """A balance that is no amount is refused here, beside its box."""
    currency = statement.figures.currency
    for side, source in statement.sources.items():
        if typed.get(source, "").strip():
            balance_in(statement.names[side], typed[source], currency)
    start(f"rerun {statement.run}", partial(give_balances, caller, statement.run, currency, typed, opening))
