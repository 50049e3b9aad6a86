"""Closing a period: one person prepares it, another approves it, and then it is locked."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import date, timedelta
from functools import cache
from itertools import takewhile

import polars as pl
from pydantic import TypeAdapter

from engine.accounting.aging import STANDINGS
from engine.errors import TieoutError, UsageError
from engine.model.json import as_json
from engine.model.run import LockedPeriod, Period, PeriodState, SignOff
from engine.model.statement import RunStatement
from engine.model.words import counted
from engine.store.tables import RunRecord, SignOffRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, Role, checked_note, reading, writing
from engine.workflow.accounts.statements import load_statements
from engine.workflow.history.listed import ListedSignOff
from engine.workflow.history.series import LockedError, Series, run_record, series_of, summaries_of
from engine.workflow.queue.finding import Search, list_items
from engine.workflow.queue.load import queue_of
from engine.workflow.setup.profile import profile_in

LISTED_ITEMS = 5


class SignOffError(TieoutError):
    code = "SIGN_OFF_REFUSED"


def period_of(caller: Caller, run_id: str) -> Period:
    """The locked period that holds the run, or else the one that would end with it."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        return period_in(tx, series_of(tx, run), run)


def prepare(
    caller: Caller, run_id: str, note: str = "", since: date | None = None, waiver: str = ""
) -> Period:
    """The period ends on the run's date. It starts with that month, or after the last locked period in it.

    `waiver` is the reason for signing although a gate fails.
    """
    with writing(caller, Role.ANALYST) as tx:
        run = run_record(tx, run_id)
        series = series_of(tx, run)
        period, first_day = period_in(tx, series, run), since or _usual_start(series, run.day)
        _refuse_unless_ready(series, run, first_day)
        if profile_in(tx).overdue_notes:
            _refuse_without_notes(caller, tx, series, first_day, run)
        failed = _failed_gates(tx, series, first_day, run.day)
        if failed and not checked_note(waiver):
            remedy = "Put that right and run again, or waive it with a reason (--reason) for the reviewer."
            raise SignOffError(
                "\n  ".join(["The period cannot be prepared while a gate fails.", *failed, remedy])
            )
        waived = checked_note(waiver) if failed else None
        is_prepared = (period.own_state, period.first_day) == ("prepared", first_day)
        if is_prepared and _is_by(period.steps[-1], caller) and period.steps[-1].waiver == waived:
            return period
        return _sign(
            caller, tx, run, first_day, "prepared", note if failed else note or waiver, waived, failed
        )


def approve(caller: Caller, run_id: str, note: str = "") -> Period:
    with writing(caller, Role.FINANCE_ADMIN) as tx:
        run = run_record(tx, run_id)
        series = series_of(tx, run)
        period = period_in(tx, series, run)
        if period.own_state == "locked" and _is_by(period.steps[-1], caller):
            return period
        _refuse_unless_ready(series, run, period.first_day)
        if period.own_state == "open":
            lapsed = period.steps and period.steps[-1].step == "prepared"
            why = "has changed since it was prepared" if lapsed else "has not been prepared"
            raise SignOffError(f"The period {why}. It needs a preparer's sign-off first.")
        preparations = takewhile(lambda step: step.step == "prepared", reversed(period.steps))
        if any(_is_by(step, caller) for step in preparations):
            raise SignOffError(f"{caller.actor} prepared this period, so somebody else must approve it.")
        return _sign(caller, tx, run, period.first_day, "approved", note)


def reopen(caller: Caller, run_id: str, reason: str) -> Period:
    with writing(caller, Role.FINANCE_ADMIN) as tx:
        if not checked_note(reason):
            raise UsageError("Say why the period is being reopened.")
        run = run_record(tx, run_id)
        series = series_of(tx, run)
        if (period := period_in(tx, series, run)).state != "locked":
            raise SignOffError(f"The period {period.first_day} to {period.last_day} is not locked.")
        if later := period.held_by:
            raise LockedError(
                f"The period to {later.last_day} rests on this one. Reopen it (run {later.run}) first."
            )
        last = run_record(tx, series.runs[period.last_day].id)
        return _sign(caller, tx, last, period.first_day, "reopened", reason)


def _sign(
    caller: Caller,
    tx: Transaction,
    run: RunRecord,
    first_day: date,
    step: str,
    note: str,
    waiver: str | None = None,
    gates: Sequence[str] = (),
) -> Period:
    place = run.model_dump(include={"rule_set", "account", "day"})
    record = SignOffRecord(**place, first_day=first_day, run=run.id, step=step, note=checked_note(note))
    record.head, record.waiver = tx.tenant.head, waiver
    if step != "reopened":
        signed = [replace(each, explanations=()) for each in load_statements(caller, run.id)]
        record.statements = as_json(signed) or None
    told = {"waiver": waiver, "gates": list(gates)} if waiver else {}
    tx.add(record, f"period.{step}", run.id, period=f"{first_day} to {run.day}", note=record.note, **told)
    return period_in(tx, series_of(tx, run), run)


def period_in(tx: Transaction, series: Series, run: RunRecord) -> Period:
    lock = next((lock for lock in series.locks if lock.first_day <= run.day <= lock.day), None)
    last_day = lock.day if lock else run.day
    signed = [each for each in series.sign_offs if each.day == last_day]
    prepared = bool(signed) and signed[-1].step == "prepared" and not _changed_since(series, signed[-1])
    first_day = signed[-1].first_day if lock or prepared else _usual_start(series, last_day)
    own_state: PeriodState = "locked" if lock else "prepared" if prepared else "open"
    held_by = _held_by(series, last_day)
    return Period(
        rule_set=run.rule_set,
        account=run.account,
        first_day=first_day,
        last_day=last_day,
        state="locked" if held_by else own_state,
        own_state=own_state,
        held_by=held_by,
        failed_gates=_failed_gates(tx, series, first_day, last_day),
        steps=tuple(_sign_off(tx, each) for each in signed),
    )


def _sign_off(tx: Transaction, step: ListedSignOff) -> SignOff:
    (record,) = tx.find(SignOffRecord, SignOffRecord.number == step.number)
    told = record.model_dump(include={each.name for each in fields(SignOff)} - {"statements"})
    return SignOff(**told, statements=_statements_reader().validate_python(record.statements or ()))


@cache
def _statements_reader() -> TypeAdapter[tuple[RunStatement, ...]]:
    return TypeAdapter(tuple[RunStatement, ...])


def _held_by(series: Series, last_day: date) -> LockedPeriod | None:
    later = [lock for lock in series.locks if lock.day > last_day and series.runs[lock.day].carry_forward]
    last = max(later, key=lambda lock: lock.day, default=None)
    return LockedPeriod(last.run, last.first_day, last.day) if last else None


def _failed_gates(tx: Transaction, series: Series, first_day: date, last_day: date) -> tuple[str, ...]:
    within = [run for run in series.runs.values() if first_day <= run.day <= last_day]
    return tuple(
        f"The gate {gate.metric} fails in the run of {run.day}: {gate.message}"
        for run, summary in zip(within, summaries_of(tx, within), strict=True)
        for gate in summary.failed_gates
    )


def _changed_since(series: Series, step: ListedSignOff) -> bool:
    return series.changed_since(step.number, step.first_day, step.day)


def _usual_start(series: Series, day: date) -> date:
    return max([day.replace(day=1), *(lock.day + timedelta(1) for lock in series.locks if lock.day < day)])


def _refuse_unless_ready(series: Series, run: RunRecord, first_day: date) -> None:
    series.refuse_if_replaced(run)
    if first_day > run.day:
        raise UsageError(f"The period ends on {run.day}, so it cannot start on {first_day}.")
    for lock in series.locks:
        if lock.first_day <= run.day and first_day <= lock.day:
            series.refuse_if_locked(max(first_day, lock.first_day))
    for each in series.runs.values():
        if first_day <= each.day <= run.day and (state := series.state(each)) != "current":
            why = "an earlier run has changed" if state == "stale" else "pairing decisions have been made"
            raise SignOffError(f"Since run {each.id} of {each.day}, {why}. Revise it before signing off.")


def _refuse_without_notes(
    caller: Caller, tx: Transaction, series: Series, first_day: date, last: RunRecord
) -> None:
    """With carry-forward, the last run has every item that is still open."""
    within = [run for run in series.runs.values() if first_day <= run.day <= last.day]
    for run in [last] if last.carry_forward else (run_record(tx, each.id) for each in within):
        queue, unnoted = queue_of(caller, series, run), STANDINGS["overdue"] & (pl.col("comments") == 0)
        if count := list_items(queue, Search(), unnoted, 1).count:
            ids = list_items(queue, Search(), unnoted & pl.col("id").is_not_null(), LISTED_ITEMS)
            named = ", ".join(ids.lines["id"]) + ", …" * (ids.count > LISTED_ITEMS)
            raise SignOffError(
                f"Every overdue item needs a note before the period is prepared. Run {run.id} has "
                f"{counted(count, 'item')} with none{f' ({named})' * bool(named)}. "
                "Comment on each, or decide it."
            )


def _is_by(step: SignOff, caller: Caller) -> bool:
    """Sign-in tells two people apart. A name that is only typed has many spellings."""
    if step.authenticated and caller.authenticated:
        return step.actor.casefold() == caller.actor.casefold()
    signed, asking = _words_of(step.actor), _words_of(caller.actor)
    return sorted(signed) == sorted(asking) or "".join(signed) == "".join(asking)


def _words_of(name: str) -> list[str]:
    """Without case, accents, punctuation, a Windows domain or the host of an address."""
    bare = re.sub(r"^.*\\|(?<=.)@.*|[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name).casefold())
    return re.findall(r"[^\s.,_'\u2019-]+", bare)
