"""An account's series: one rule set's runs for it, date by date, with their decisions and sign-offs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache

from sqlalchemy import Exists
from sqlmodel import col, exists, select

from engine.errors import NotFoundError, TieoutError
from engine.model.decision import RESOLVES, REVISES, UNDO, WITHDRAW
from engine.model.run import RunState
from engine.model.summary import Summary, summary_from
from engine.store.tables import AuditEvent, DecisionRecord, InSeries, RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import ConflictError, checked_name
from engine.workflow.history.listed import AnyRun, ListedDecision, ListedRun, ListedSignOff, listed

SAME_DAY = ("tenant", "rule_set", "account", "day")
CACHED_SERIES = 32


class LockedError(TieoutError):
    code = "PERIOD_LOCKED"


@dataclass(frozen=True)
class Series:
    """An account's runs, decisions and sign-offs, as they stood when the audit log ended with `head`."""

    revisions: Sequence[ListedRun] = ()
    decided: Sequence[ListedDecision] = ()
    sign_offs: Sequence[ListedSignOff] = ()
    events: int = 0
    head: str = ""

    @cached_property
    def withdrawals(self) -> Mapping[str, ListedDecision]:
        """By run."""
        return {each.run: each for each in self.decided if each.kind == WITHDRAW}

    @cached_property
    def history(self) -> Sequence[ListedDecision]:
        """All that was decided, except on runs that have been withdrawn."""
        return [each for each in self.decided if each.run not in self.withdrawals]

    @cached_property
    def standing(self) -> Sequence[ListedRun]:
        """The revisions that have not been withdrawn."""
        return [run for run in self.revisions if run.id not in self.withdrawals]

    @cached_property
    def runs(self) -> Mapping[date, ListedRun]:
        """Each day's latest revision, earliest day first."""
        return dict(sorted({run.day: run for run in self.standing}.items()))

    @cached_property
    def decisions(self) -> Sequence[ListedDecision]:
        return in_force(self.history)

    @cached_property
    def locks(self) -> Sequence[ListedSignOff]:
        last_steps = {step.day: step for step in self.sign_offs}
        return [step for step in last_steps.values() if step.step == "approved"]

    def changed_since(self, number: int, first_day: date, last_day: date) -> bool:
        """Whether any of those days has been run, decided on or withdrawn after that entry of the log."""
        records: tuple[ListedRun | ListedDecision, ...] = (
            *self.revisions,
            *self.history,
            *self.withdrawals.values(),
        )
        return any(each.number > number and first_day <= each.day <= last_day for each in records)

    def latest(self, run: AnyRun) -> ListedRun:
        """The revision that stands for the run's day."""
        if withdrawal := self.withdrawals.get(run.id):
            raise ConflictError(f"{withdrawal.actor} has withdrawn run {run.id}: {withdrawal.reason}")
        return self.runs[run.day]

    def before(self, day: date) -> list[ListedRun]:
        return [run for run in self.runs.values() if run.day < day]

    def previous(self, day: date) -> ListedRun | None:
        earlier = bisect_left(self._days, day)
        return self.runs[self._days[earlier - 1]] if earlier else None

    def rolls_into(self, day: date, firsts: Iterable[date]) -> bool:
        """Whether the run before reaches files that start on those dates, with no month or run left out."""
        if not (previous := self.previous(day)):
            return False
        opens = min([day, *firsts])
        month_before = (opens.replace(day=1) - timedelta(1)).replace(day=1)
        return previous.day >= month_before and not any(previous.day < r.day < opens for r in self.revisions)

    def on(self, day: date, kinds: Collection[str] | None = None) -> list[ListedDecision]:
        """The day's decisions that are in force."""
        return [each for each in self._by_day.get(day, ()) if kinds is None or each.kind in kinds]

    def shaping(self, day: date, carry_forward: bool) -> list[int]:
        """The decisions that a run of this day depends on: what was decided before it, and its pairings."""
        previous = self.previous(day) if carry_forward else None
        decided = self.on(previous.day, RESOLVES) if previous else []
        return [each.number for each in (*decided, *self.on(day, REVISES))]

    def state(self, run: AnyRun) -> RunState:
        return "withdrawn" if run.id in self.withdrawals else self._states.get(run.id, "replaced")

    def lock_on(self, day: date) -> ListedSignOff | None:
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

    def refuse_if_replaced(self, run: AnyRun) -> None:
        if (latest := self.latest(run)).id != run.id:
            raise ConflictError(f"{latest.actor} has run {run.day} again. Work on that run, {latest.id}.")

    @cached_property
    def _days(self) -> Sequence[date]:
        return list(self.runs)

    @cached_property
    def _by_day(self) -> Mapping[date, Sequence[ListedDecision]]:
        by_day = defaultdict(list)
        for decision in self.decisions:
            by_day[decision.day].append(decision)
        return by_day

    @cached_property
    def _states(self) -> Mapping[str, RunState]:
        """A run is stale if what it brought forward is not what the day before it now leaves open."""
        states: dict[str, RunState] = {}
        closing = {each.number for each in self.history if each.kind in RESOLVES}
        for run in self.runs.values():
            moved = set(run.decisions) ^ set(self.shaping(run.day, run.carry_forward))
            previous = self.previous(run.day) if run.carry_forward else None
            follows_on = (
                previous.id == run.follows and states[previous.id] == "current"
                if previous
                else run.follows is None
            )
            stale = not follows_on or moved & closing
            states[run.id] = "stale" if stale else "needs_revision" if moved else "current"
        return states


def in_force(history: Sequence[ListedDecision]) -> list[ListedDecision]:
    undone = {each.undoes for each in history}
    return [each for each in history if each.kind != UNDO and each.number not in undone]


def load_series(tx: Transaction, rule_set: str, account: str) -> Series:
    """Records are only added, so a process reads each once, however long the series has grown."""
    held = _last_read(tx.session.bind, tx.tenant.name, rule_set, account)
    if (known := held[0]).head == tx.tenant.head:
        return known
    if known.head and not tx.find(
        AuditEvent, AuditEvent.number == known.events, AuditEvent.hash == known.head
    ):
        known = Series()  # It was rolled back, or the store was put back, or this reader began before it.
    held[0] = series = Series(
        [*known.revisions, *listed(tx, ListedRun, rule_set, account, known.events)],
        [*known.decided, *listed(tx, ListedDecision, rule_set, account, known.events)],
        [*known.sign_offs, *listed(tx, ListedSignOff, rule_set, account, known.events)],
        tx.tenant.events,
        tx.tenant.head,
    )
    return series


@lru_cache(CACHED_SERIES)
def _last_read(*_place: object) -> list[Series]:
    return [Series()]


def summaries_of(tx: Transaction, runs: Sequence[ListedRun]) -> list[Summary]:
    query = select(RunRecord.id, RunRecord.summary).where(col(RunRecord.id).in_([run.id for run in runs]))
    stored = dict(tx.session.exec(query).all()) if runs else {}
    return [summary_from(stored[run.id]) for run in runs]


def account_named(tx: Transaction, rule_set: str, typed: str) -> str:
    """As its series spells it. "main" for "Main" must not start a series with no history and no locks."""
    if not typed.strip():
        return ""
    name = checked_name(typed, "account")
    runs = select(RunRecord.account).where(RunRecord.tenant == tx.tenant.name, RunRecord.rule_set == rule_set)
    return next(
        (each for each in tx.session.exec(runs.distinct()) if each.casefold() == name.casefold()), name
    )


def is_withdrawn(run: type[RunRecord]) -> Exists:
    place = (getattr(DecisionRecord, name) == getattr(run, name) for name in SAME_DAY)
    return exists().where(*place, col(DecisionRecord.kind) == WITHDRAW, col(DecisionRecord.run) == run.id)


def series_of(tx: Transaction, member: InSeries) -> Series:
    return load_series(tx, member.rule_set, member.account)


def run_record(tx: Transaction, run_id: str) -> RunRecord:
    """By its id, by as much of its id as tells it from the others, or as "latest"."""
    run_id = checked_name(run_id, "run").lower()
    if named_whole := tx.session.exec(tx.select(RunRecord, RunRecord.id == run_id)).first():
        return named_whole
    newest = tx.select(RunRecord).order_by(col(RunRecord.number).desc())
    named = newest.where(col(RunRecord.id).startswith(run_id, autoescape=True)).limit(2)
    latest = newest.where(~is_withdrawn(RunRecord)).limit(1)
    found = tx.session.exec(latest if run_id == "latest" else named).all()
    if len(found) > 1:
        raise NotFoundError(f"More than one run starts with {run_id!r}. Give more of its id.")
    if not found and run_id == "latest":
        raise NotFoundError(
            "There is no run yet. Make one with `tieout run`, or load some with `tieout demo`."
        )
    if not found:
        raise NotFoundError(f"There is no run {run_id!r}. `tieout runs list` shows those that there are.")
    return found[0]
