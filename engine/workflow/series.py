"""A series: one rule set's runs for one account, day by day, with their decisions and sign-offs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Literal, TypeVar

from sqlalchemy.orm import defer
from sqlmodel import col

from engine.errors import NotFoundError, TieoutError
from engine.store.books import Books
from engine.store.tables import DecisionRecord, InSeries, RunRecord, SignOffRecord
from engine.workflow.access import ConflictError, checked_name
from engine.workflow.kinds import FORBIDS, REVISES, SETTLES, UNDO

State = Literal["current", "needs_revision", "stale", "replaced"]
Member = TypeVar("Member", bound=InSeries)


class LockedError(TieoutError):
    code = "PERIOD_LOCKED"


@dataclass(frozen=True)
class Series:
    """It lives no longer than its transaction: summaries and decisions' rows are fetched on first use."""

    revisions: Sequence[RunRecord]
    history: Sequence[DecisionRecord]
    sign_offs: Sequence[SignOffRecord]

    @cached_property
    def runs(self) -> Mapping[date, RunRecord]:
        """Each day's latest revision, earliest day first."""
        return dict(sorted({run.day: run for run in self.revisions}.items()))

    @cached_property
    def decisions(self) -> Sequence[DecisionRecord]:
        return in_force(self.history)

    @cached_property
    def locks(self) -> Sequence[SignOffRecord]:
        last_steps = {step.day: step for step in self.sign_offs}
        return [step for step in last_steps.values() if step.step == "approved"]

    def before(self, day: date) -> list[RunRecord]:
        return [run for run in self.runs.values() if run.day < day]

    def previous(self, day: date) -> RunRecord | None:
        return next(reversed(self.before(day)), None)

    def shaping(self, day: date, carry_forward: bool) -> list[DecisionRecord]:
        """The decisions that a run of this day would depend on."""
        previous = self.previous(day) if carry_forward else None
        return [
            each
            for each in self.decisions
            if (each.day == day and each.kind in REVISES)
            or (previous and each.day < day and each.kind in FORBIDS)
            or (previous and each.day == previous.day and each.kind in SETTLES)
        ]

    def state(self, run: RunRecord) -> State:
        if self.runs[run.day].id != run.id:
            return "replaced"
        if run.carry_forward and not self._follows_on(run):
            return "stale"
        return "current" if self._has_its_decisions(run) else "needs_revision"

    def lock_on(self, day: date) -> SignOffRecord | None:
        """A period that took in open rows rests on every day before it."""
        holding = (
            lock
            for lock in self.locks
            if day <= lock.day and (lock.first_day <= day or self.runs[lock.day].carry_forward)
        )
        return min(holding, key=lambda lock: lock.day, default=None)

    def refuse_if_locked(self, day: date) -> None:
        if lock := self.lock_on(day):
            relation = "is in" if lock.first_day <= day else "carries forward into"
            raise LockedError(
                f"{day} {relation} the period {lock.first_day} to {lock.day} of {lock.rule_set}, which "
                f"{lock.actor} has locked. Reopen that period (run {lock.run}) to change it."
            )

    def refuse_if_replaced(self, run: RunRecord) -> None:
        if (latest := self.runs[run.day]).id != run.id:
            raise ConflictError(f"{latest.actor} has run {run.day} again. Work on that run, {latest.id}.")

    @cached_property
    def _unbroken(self) -> set[str]:
        """The runs whose rows brought forward are those that the days before them now leave open."""
        unbroken: set[str] = set()
        previous: RunRecord | None = None
        sound = True
        for run in self.runs.values():
            sound = not run.carry_forward or (sound and run.follows == (previous and previous.id))
            if sound:
                unbroken.add(run.id)
            sound, previous = sound and self._has_its_decisions(run), run
        return unbroken

    def _follows_on(self, run: RunRecord) -> bool:
        of_the_day = {each.number for each in self.history if each.day == run.day}
        now = {each.number for each in self.shaping(run.day, run.carry_forward)}
        return run.id in self._unbroken and now - of_the_day == set(run.decisions) - of_the_day

    def _has_its_decisions(self, run: RunRecord) -> bool:
        return run.decisions == [each.number for each in self.shaping(run.day, run.carry_forward)]


def in_force(history: Sequence[DecisionRecord]) -> list[DecisionRecord]:
    undone = {each.undoes for each in history}
    return [each for each in history if each.kind != UNDO and each.number not in undone]


def load_series(books: Books, rule_set: str, account: str) -> Series:
    def members(table: type[Member], *heavy: Any) -> Sequence[Member]:
        query = books.select(table, table.rule_set == rule_set, table.account == account)
        return books.session.exec(query.options(*map(defer, heavy)).order_by(col(table.number))).all()

    return Series(
        members(RunRecord, RunRecord.summary, RunRecord.lapses),
        members(DecisionRecord, DecisionRecord.rows),
        members(SignOffRecord),
    )


def series_of(books: Books, member: InSeries) -> Series:
    return load_series(books, member.rule_set, member.account)


def run_record(books: Books, run_id: str) -> RunRecord:
    """By its id, by as much of its id as tells it from the others, or as "latest"."""
    run_id = checked_name(run_id, "run").lower()
    newest = books.select(RunRecord).order_by(col(RunRecord.number).desc())
    named = newest.where(col(RunRecord.id).startswith(run_id, autoescape=True)).limit(2)
    found = books.session.exec(newest.limit(1) if run_id == "latest" else named).all()
    if len(found) > 1:
        raise NotFoundError(f"More than one run starts with {run_id!r}. Give more of its id.")
    if not found:
        raise NotFoundError(f"There is no run {run_id!r}. `tieout runs list` shows those that there are.")
    return found[0]
