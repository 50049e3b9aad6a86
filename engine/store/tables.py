"""The tables. A `Record` is written once and never changed: what happens to it later is another record."""

from datetime import UTC, date, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Index, UniqueConstraint
from sqlmodel import Field, SQLModel

DEFAULT_TENANT = "default"


def now() -> datetime:
    return datetime.now(UTC)


class Attributed(SQLModel):
    """Who wrote a row, and when. `Transaction` fills these in."""

    actor: str = ""
    authenticated: bool = False
    at: datetime = Field(default_factory=now)


class Tenant(Attributed, table=True):
    """`events` and `head` say where its audit log ends, so that a log cut short is seen."""

    name: str = Field(primary_key=True)
    events: int = 0
    head: str = ""


class Owned(Attributed):
    tenant: str = Field(default="", primary_key=True, foreign_key="tenant.name")


class Numbered(Owned):
    number: int = Field(default=0, primary_key=True)


class AuditEvent(Numbered, table=True):
    """`seal` is the hash of the record that the event added to the table `sealed`."""

    __tablename__ = "audit_event"

    action: str
    run: str | None = Field(default=None, index=True)
    details: dict[str, Any] = Field(sa_type=JSON)
    sealed: str | None = None
    seal: str | None = None
    previous: str = ""
    hash: str = ""
    signature: str | None = None  # of `hash`, by the audit key. Format 1 had none.


class Record(Numbered):
    """A record has the number of the audit event that added it."""

    noun: ClassVar[str]

    @property
    def blobs(self) -> dict[str, str]:
        """The hash of each blob that it rests on, by what a person would call it."""
        return {}


class DocumentRecord(Record, table=True):
    """One version of a template, rule set, value map or profile."""

    __tablename__ = "document"
    __table_args__ = (UniqueConstraint("kind", "name", "tenant", "version", name="uq_document_version"),)
    noun = "document"

    kind: str
    name: str
    version: int
    body: dict[str, Any] = Field(sa_type=JSON)
    note: str


class InSeries(Record):
    """A series is one rule set's runs for one account."""

    rule_set: str
    account: str
    day: date


class RunRecord(InSeries, table=True):
    __tablename__ = "run"
    __table_args__ = (
        UniqueConstraint("tenant", "rule_set", "account", "day", "revision", name="uq_run_revision"),
    )
    noun = "run"

    id: str = Field(unique=True)
    revision: int
    dated: bool  # The day was given, rather than taken from the files.
    rule_set_version: int | None
    carry_forward: bool
    follows: str | None  # the run whose open rows it took in
    decisions: list[int] = Field(sa_type=JSON)  # those that shaped its manifest
    lapses: list[list[Any]] = Field(sa_type=JSON)  # decision, group, and why it does not hold here
    submission: str  # the hash of what was asked for, by which a repeat is known
    files: list[dict[str, str]] = Field(sa_type=JSON)  # source, name, sha256
    spans: dict[str, list[str]] = Field(sa_type=JSON)  # each source's first, middle and last date
    parts: dict[str, str] = Field(sa_type=JSON)  # each stored frame's hash, and the manifest's
    summary: dict[str, Any] = Field(sa_type=JSON)
    format: int | None = None  # of its manifest and tables. Format 1 did not say.
    # The fields of each source that has rows and no dates.
    undated: dict[str, list[str]] | None = Field(None, sa_type=JSON(none_as_null=True))

    @property
    def blobs(self) -> dict[str, str]:
        return self.parts | {
            f"input {each['name']} of {each['source']}": each["sha256"] for each in self.files
        }


class DecisionRecord(InSeries, table=True):
    """`rows` is columnar, so that one record can decide any number of them."""

    __tablename__ = "decision"
    __table_args__ = (Index("ix_decision_series", "tenant", "rule_set", "account", "day"),)
    noun = "decision"

    run: str
    kind: str
    reason: str
    rows: dict[str, list[Any]] = Field(sa_type=JSON)
    owner: str | None = None
    attachment: str | None = None
    attachment_sha256: str | None = None
    undoes: int | None = None
    posting: dict[str, Any] | None = Field(None, sa_type=JSON(none_as_null=True))

    @property
    def blobs(self) -> dict[str, str]:
        return {f"attachment {self.attachment}": self.attachment_sha256} if self.attachment_sha256 else {}


class SignOffRecord(InSeries, table=True):
    """A step in closing the period from `first_day` to `day`."""

    __tablename__ = "sign_off"
    noun = "sign-off"

    first_day: date
    run: str
    step: str
    note: str
    head: str | None = None  # the hash that the audit log ended with when it was signed
    waiver: str | None = None  # why it was prepared although gates fail
    statements: list[dict[str, Any]] | None = Field(None, sa_type=JSON(none_as_null=True))  # as signed


class ExportRecord(InSeries, table=True):
    """Journal entries that were given to the ledger, or else the word that an earlier export never was."""

    __tablename__ = "journal_export"
    noun = "journal export"

    run: str
    days: dict[str, str] = Field(sa_type=JSON)  # how each date stood, or "" where entries were left over
    summary: dict[str, Any] = Field(sa_type=JSON)
    parts: dict[str, str] = Field(sa_type=JSON)  # the hashes of its lines and of its file
    discards: int | None = None

    @property
    def blobs(self) -> dict[str, str]:
        return self.parts


class PostingRecord(Record, table=True):
    """It seals the position events past `after` and up to `through`, and keeps their file."""

    __tablename__ = "posting"
    noun = "posting"

    origin: str
    after: int
    through: int
    digest: str
    file: str | None = None
    file_sha256: str | None = Field(default=None, index=True)
    template: str | None = None
    day: date | None = None  # The day that the file gives positions for, where that is known.

    @property
    def blobs(self) -> dict[str, str]:
        return {f"position file {self.file}": self.file_sha256} if self.file_sha256 else {}


class AttemptRecord(Record, table=True):
    """What came of a job, once."""

    __tablename__ = "attempt"
    noun = "job attempt"

    job: str = Field(index=True)
    status: str
    message: str
    day: date | None = None
    run: str | None = None
    files: list[dict[str, Any]] = Field(sa_type=JSON)  # source, name, size, modified, sha256
    used: bool  # Its files are done with, and no later attempt takes them.


REPORTED: tuple[type[Record], ...] = (DocumentRecord, RunRecord, DecisionRecord, SignOffRecord)
RECORDS: tuple[type[Record], ...] = (*REPORTED, ExportRecord, PostingRecord, AttemptRecord)


class PositionEvent(Numbered, table=True):
    """A PositionChanged event. A tenant's are numbered from 1, with no gaps."""

    __tablename__ = "position_event"
    __table_args__ = (UniqueConstraint("tenant", "trade_id", name="uq_position_event_trade"),)

    trade_id: str
    instrument: str
    previous: int = Field(sa_type=BigInteger)
    quantity: int = Field(sa_type=BigInteger)
    origin: str


class Position(SQLModel, table=True):
    """The book: each instrument's latest event."""

    tenant: str = Field(primary_key=True, foreign_key="tenant.name")
    instrument: str = Field(primary_key=True)
    quantity: int = Field(sa_type=BigInteger)


class Member(Owned, table=True):
    email: str = Field(primary_key=True)
    role: int


class ApiToken(Owned, table=True):
    """The token itself is shown once, and only its hash is stored."""

    __tablename__ = "api_token"

    name: str = Field(primary_key=True)
    sha256: str = Field(unique=True)
    role: int
    revoked: bool = False


class JobTurn(Owned, table=True):
    """Which scheduler has a job in hand, and until when. `served` is when its schedule was last met."""

    __tablename__ = "job_turn"

    job: str = Field(primary_key=True)
    holder: str = ""
    until: datetime = Field(default_factory=now)
    served: datetime | None = None


class Blob(Owned, table=True):
    """Bytes, addressed by their hash. Only one that is not `lasting` is ever deleted."""

    sha256: str = Field(primary_key=True)
    compressed: bool
    lasting: bool
    # Where its chunks hold only what a table of rows leaves out: that table, and how to join its cells.
    made_from: dict[str, Any] | None = Field(None, sa_type=JSON(none_as_null=True))


class BlobChunk(SQLModel, table=True):
    __tablename__ = "blob_chunk"

    tenant: str = Field(primary_key=True, foreign_key="tenant.name")
    sha256: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    content: bytes


class OverdueTotal(Owned, table=True):
    """A run's overdue items after the decision `seen`. It can be worked out again, so it is not sealed."""

    __tablename__ = "overdue_total"

    run: str = Field(primary_key=True)
    seen: int = 0
    items: int = 0
    amounts: dict[str, str] = Field(default_factory=dict, sa_type=JSON)


class SavedReport(Owned, table=True):
    """A report that can be made again. It is out of date once its tenant's records pass `as_of`."""

    __tablename__ = "kept_file"

    run: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    sha256: str
    as_of: int
