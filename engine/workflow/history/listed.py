"""A series' records without their bulk. They are quick to read, and outlast their transaction."""

from datetime import date, datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import select
from sqlmodel import col

from engine.store.tables import DecisionRecord, InSeries, RunRecord, SignOffRecord
from engine.store.transaction import Transaction


class ListedRun(NamedTuple):
    """`run_record` gives the rest, by its id."""

    number: int
    id: str
    day: date
    dated: bool
    format: int | None
    carry_forward: bool
    follows: str | None
    decisions: list[int]
    submission: str
    spans: dict[str, list[str]]
    undated: dict[str, list[str]] | None
    actor: str


class ListedDecision(NamedTuple):
    """`marks_of` gives its rows."""

    number: int
    run: str
    day: date
    kind: str
    reason: str
    owner: str | None
    attachment: str | None
    attachment_sha256: str | None
    undoes: int | None
    posting: dict[str, Any] | None
    actor: str
    at: datetime


class ListedSignOff(NamedTuple):
    number: int
    run: str
    rule_set: str
    first_day: date
    day: date
    step: str
    actor: str


AnyRun = RunRecord | ListedRun
AnyDecision = DecisionRecord | ListedDecision
Listed = TypeVar("Listed", ListedRun, ListedDecision, ListedSignOff)

_TABLES: dict[type, type[InSeries]] = {
    ListedRun: RunRecord,
    ListedDecision: DecisionRecord,
    ListedSignOff: SignOffRecord,
}


def listed(tx: Transaction, kind: type[Listed], rule_set: str, account: str, after: int) -> list[Listed]:
    """The series' records of one kind since that entry of the audit log, oldest first."""
    table = _TABLES[kind]
    query = select(*(getattr(table, name) for name in kind._fields))
    own = query.filter_by(tenant=tx.tenant.name, rule_set=rule_set, account=account)
    tx.session.flush()
    found = tx.session.connection().execute(own.where(col(table.number) > after) if after else own)
    return sorted(map(kind._make, found))
