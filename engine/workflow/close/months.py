"""A month's close: every account that is expected, from summaries and small records alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlmodel import col, select

from engine.accounting.direction import roles_of
from engine.errors import InvalidDocumentError, NotFoundError
from engine.model.close import (
    Close,
    CloseBalance,
    CloseLine,
    CloseState,
    Declaration,
    TrialBalance,
    day_in,
    month_after,
    month_from,
    month_of,
)
from engine.model.run import Period
from engine.model.summary import summary_from
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, reading
from engine.workflow.accounts.declarations import Key, known_accounts
from engine.workflow.accounts.statements import figures_of
from engine.workflow.accounts.trial_balances import KIND, Books, books_of, trial_balance_of
from engine.workflow.close.balances import in_ledger_alone, obstacle_to, tied_to_ledger
from engine.workflow.close.periods import period_in
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import manifest_as_stored
from engine.workflow.history.series import Series, is_withdrawn, load_series, run_record
from engine.workflow.queue.overdue import overdue_total
from engine.workflow.setup.documents import latest_of_each, stored_rule_set

_STATES: dict[str, CloseState] = {"open": "open", "prepared": "prepared", "locked": "approved"}
_BEHIND = {
    "stale": "An earlier run has changed since the run of {}. Revise it.",
    "needs_revision": "The run of {} lacks the latest pairing decisions. Revise it.",
}


@dataclass(frozen=True)
class ExpectedAccount:
    """An account's line, with its ledger `codes` and whether a revision would take the trial balance."""

    line: CloseLine
    codes: tuple[str, ...] = ()
    is_behind_ledger: bool = False


@dataclass(frozen=True)
class _Month:
    caller: Caller
    tx: Transaction
    name: str
    known: Mapping[Key, Declaration]
    trial_balance: TrialBalance | None


def load_close(caller: Caller, month: str) -> Close:
    standings, trial_balance = standings_in(caller, month := month_from(month))
    codes = [code for each in standings for code in each.codes]
    return Close(
        month,
        trial_balance.file if trial_balance else None,
        tuple(_with_overdue(caller, each.line) for each in standings),
        tuple(_unreconciled(trial_balance, codes)) if trial_balance else (),
    )


def months_to_close(caller: Caller) -> list[str]:
    """The months that have a run or a trial balance, the latest first. With none, the one just ended."""
    with reading(caller) as tx:
        days = select(col(RunRecord.day)).where(RunRecord.tenant == tx.tenant.name, ~is_withdrawn(RunRecord))
        months = {
            *map(month_of, tx.session.exec(days.distinct())),
            *(r.name for r in latest_of_each(tx, KIND)),
        }
    return sorted(months, reverse=True) or [month_after(month_of(date.today()), -1)]


def standings_in(caller: Caller, name: str) -> tuple[list[ExpectedAccount], TrialBalance | None]:
    with reading(caller) as tx:
        month = _Month(caller, tx, name, known_accounts(tx), trial_balance_of(tx, name))
        every = ((each, load_series(tx, each.rule_set, each.account)) for each in month.known.values())
        return [_standing(month, *each) for each in every if _is_expected(name, *each)], month.trial_balance


def _is_expected(month: str, account: Declaration, series: Series) -> bool:
    """From its first run or its declaration until it is retired, and in any month in which it has run."""
    ran = set(map(month_of, series.runs))
    has_begun = any(each < month for each in ran) or (account.declared and account.since <= month)
    return month in ran or (has_begun and not (account.retired and account.retired <= month))


def _standing(month: _Month, account: Declaration, series: Series) -> ExpectedAccount:
    runs = [run for run in series.runs.values() if month_of(run.day) == month.name]
    listed = max(runs or series.runs.values(), key=lambda run: run.day, default=None)
    last = run_record(month.tx, listed.id) if listed else None
    books = _books(month, account, last)
    codes = tuple(dict.fromkeys(filter(None, [account.code, *(each.code for each in books)])))
    line = CloseLine(
        account=account.account,
        rule_set=account.rule_set,
        code=", ".join(codes),
        state="not_started",
        preparer=account.preparer,
        reviewer=account.reviewer,
        due=day_in(month_after(month.name), account.due_day) if account.due_day else None,
    )
    line = _with_sign_off(month.tx, line, series, runs) if runs else line
    line = replace(line, late=bool(line.due and line.due < date.today() and line.state != "approved"))
    if not (runs and last):
        return ExpectedAccount(
            replace(line, balances=tuple(in_ledger_alone(month.trial_balance, books))), codes
        )
    recorded = summary_from(last.summary).statements
    statements = figures_of(month.caller, last) if recorded is None else recorded
    obstacle = obstacle_to(month.tx, series, last) if month.trial_balance else None
    tied = tied_to_ledger(statements, books, month.trial_balance, obstacle)
    line = replace(line, balances=tied.balances, notes=(*line.notes, *tied.notes))
    return ExpectedAccount(line, codes, tied.is_behind)


def _books(month: _Month, account: Declaration, run: RunRecord | None) -> list[Books]:
    """By the run's own rules. Before there is one, by those of another account's run, or the stored ones."""
    others = month.tx.select(RunRecord, RunRecord.rule_set == account.rule_set, ~is_withdrawn(RunRecord))
    run = run or month.tx.session.exec(others.order_by(col(RunRecord.number).desc()).limit(1)).first()
    try:
        rule_set = (
            manifest_as_stored(month.tx, run).rule_set
            if run
            else stored_rule_set(month.caller, account.rule_set)
        )
    except (InvalidDocumentError, NotFoundError):
        return []
    formats = [(each["source"], each["format"]) for each in run.summary["files"]] if run else []
    return list(books_of(rule_set, roles_of(rule_set, formats), account.account, month.known))


def _with_sign_off(tx: Transaction, line: CloseLine, series: Series, runs: Sequence[ListedRun]) -> CloseLine:
    """A month is only as far on as the least advanced of its periods, and open while a run is out of date."""
    periods = list(_periods(tx, series, runs))
    behind = [run for run in runs if series.state(run) != "current"]
    least = min((each.own_state for each in periods), key=list(_STATES).index)
    state = "open" if behind else _STATES[least]
    signed = {step.step: step for step in periods[0].steps} if state != "open" else {}
    waivers = [each.waiver for each in periods if each.waiver and state != "open"]
    return replace(
        line,
        state=state,
        run=runs[-1].id,
        day=runs[-1].day,
        run_state=series.state((behind or runs)[0]),
        preparer=signed["prepared"].actor if signed else line.preparer,
        reviewer=signed["approved"].actor if state == "approved" else line.reviewer,
        failed_gates=tuple(gate for each in reversed(periods) for gate in each.failed_gates),
        waiver=" ".join(waivers) or None,
        notes=tuple(_BEHIND[series.state(run)].format(run.day) for run in behind[:1]),
    )


def _periods(tx: Transaction, series: Series, runs: Sequence[ListedRun]) -> Iterator[Period]:
    """Those that hold these runs, the last first."""
    start = date.max
    for run in reversed(runs):
        if run.day < start:
            yield (period := period_in(tx, series, run_record(tx, run.id)))
            start = period.first_day


def _with_overdue(caller: Caller, line: CloseLine) -> CloseLine:
    total = overdue_total(caller, line.run) if line.run else None
    return replace(line, overdue=total.items, overdue_amounts=total.amounts) if total else line


def _unreconciled(trial_balance: TrialBalance, codes: Sequence[str]) -> Iterator[CloseLine]:
    taken = {line.code for code in codes for line in trial_balance.lines_of(code)}
    for line in (line for line in trial_balance.lines if line.balance and line.code not in taken):
        yield CloseLine(
            account=line.name or line.code,
            rule_set=None,
            code=line.code,
            state="no_reconciliation",
            balances=(CloseBalance(currency=line.currency, trial_balance=line.balance),),
        )
