"""The first schema."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.types import TypeEngine

revision = "0001"
down_revision = None

APPEND_ONLY = (
    "audit_event",
    "document",
    "run",
    "decision",
    "sign_off",
    "posting",
    "position_event",
    "attempt",
)


def upgrade() -> None:
    _create_tenants()
    _create_records()
    _create_blobs()
    _create_credentials()
    _create_positions()
    _create_jobs()
    _refuse_changes()


def _required(kind: type[TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _optional(kind: type[TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names]


def _attributed() -> list[sa.Column[Any]]:
    at = sa.Column("at", sa.DateTime(timezone=True), nullable=False)
    return [*_required(sa.String, "actor"), *_required(sa.Boolean, "authenticated"), at]


def _tenant() -> sa.Column[str]:
    return sa.Column("tenant", sa.String, sa.ForeignKey("tenant.name"), primary_key=True)


def _numbered() -> list[sa.Column[Any]]:
    return [_tenant(), sa.Column("number", sa.Integer, primary_key=True), *_attributed()]


def _in_series() -> list[sa.Column[Any]]:
    return [*_numbered(), *_required(sa.String, "rule_set", "account"), *_required(sa.Date, "day")]


def _create_tenants() -> None:
    tenants = op.create_table(
        "tenant",
        sa.Column("name", sa.String, primary_key=True),
        *_attributed(),
        *_required(sa.Integer, "events"),
        *_required(sa.String, "head"),
    )
    origin = {"actor": "tieout", "authenticated": False, "at": datetime.now(UTC)}
    op.bulk_insert(tenants, [{"name": "default", "events": 0, "head": "", **origin}])


def _create_records() -> None:
    op.create_table(
        "audit_event",
        *_numbered(),
        *_required(sa.String, "action", "previous", "hash"),
        *_optional(sa.String, "run", "sealed", "seal"),
        *_required(sa.JSON, "details"),
        sa.Index("ix_audit_event_run", "run"),
    )
    op.create_table(
        "document",
        *_numbered(),
        *_required(sa.String, "kind", "name", "note"),
        *_required(sa.Integer, "version"),
        *_required(sa.JSON, "body"),
        sa.UniqueConstraint("kind", "name", "tenant", "version", name="uq_document_version"),
    )
    op.create_table(
        "run",
        *_in_series(),
        *_required(sa.String, "id", "submission"),
        *_required(sa.Integer, "revision"),
        *_required(sa.Boolean, "dated", "carry_forward"),
        *_optional(sa.Integer, "rule_set_version"),
        *_optional(sa.String, "follows"),
        *_required(sa.JSON, "decisions", "lapses", "files", "spans", "parts", "summary"),
        sa.UniqueConstraint("id"),
        sa.UniqueConstraint("tenant", "rule_set", "account", "day", "revision", name="uq_run_revision"),
    )
    op.create_table(
        "decision",
        *_in_series(),
        *_required(sa.String, "run", "kind", "reason"),
        *_optional(sa.String, "owner", "attachment", "attachment_sha256"),
        *_optional(sa.Integer, "undoes"),
        *_required(sa.JSON, "rows"),
        sa.Index("ix_decision_series", "tenant", "rule_set", "account", "day"),
    )
    op.create_table(
        "sign_off",
        *_in_series(),
        *_required(sa.Date, "first_day"),
        *_required(sa.String, "run", "step", "note"),
    )


def _create_blobs() -> None:
    op.create_table(
        "blob",
        _tenant(),
        sa.Column("sha256", sa.String, primary_key=True),
        *_attributed(),
        *_required(sa.Boolean, "compressed", "lasting"),
    )
    op.create_table(
        "blob_chunk",
        _tenant(),
        sa.Column("sha256", sa.String, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        *_required(sa.LargeBinary, "content"),
    )
    op.create_table(
        "kept_file",
        _tenant(),
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        *_attributed(),
        *_required(sa.String, "sha256"),
        *_required(sa.Integer, "as_of"),
    )


def _create_credentials() -> None:
    op.create_table(
        "member",
        _tenant(),
        sa.Column("email", sa.String, primary_key=True),
        *_attributed(),
        *_required(sa.Integer, "role"),
    )
    op.create_table(
        "api_token",
        _tenant(),
        sa.Column("name", sa.String, primary_key=True),
        *_attributed(),
        *_required(sa.String, "sha256"),
        *_required(sa.Integer, "role"),
        *_required(sa.Boolean, "revoked"),
        sa.UniqueConstraint("sha256"),
    )


def _create_positions() -> None:
    op.create_table(
        "position",
        _tenant(),
        sa.Column("instrument", sa.String, primary_key=True),
        *_required(sa.BigInteger, "quantity"),
    )
    op.create_table(
        "position_event",
        *_numbered(),
        *_required(sa.String, "trade_id", "instrument", "origin"),
        *_required(sa.BigInteger, "previous", "quantity"),
        sa.UniqueConstraint("tenant", "trade_id", name="uq_position_event_trade"),
    )
    op.create_table(
        "posting",
        *_numbered(),
        *_required(sa.String, "origin", "digest"),
        *_required(sa.Integer, "after", "through"),
        *_optional(sa.String, "file", "file_sha256", "template"),
        sa.Index("ix_posting_file_sha256", "file_sha256"),
    )


def _create_jobs() -> None:
    op.create_table(
        "attempt",
        *_numbered(),
        *_required(sa.String, "job", "status", "message"),
        *_optional(sa.Date, "day"),
        *_optional(sa.String, "run"),
        *_required(sa.JSON, "files"),
        *_required(sa.Boolean, "used"),
        sa.Index("ix_attempt_job", "job"),
    )
    op.create_table(
        "job_turn",
        _tenant(),
        sa.Column("job", sa.String, primary_key=True),
        *_attributed(),
        *_required(sa.String, "holder"),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("served", sa.DateTime(timezone=True)),
    )


def _refuse_changes() -> None:
    """The database itself stops a slip of the hand. The hash chain shows what gets past it."""
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql "
            "AS $$ BEGIN RAISE EXCEPTION 'this table is append-only'; END $$"
        )
        refusal = "FOR EACH ROW EXECUTE FUNCTION refuse_change()"
    else:
        refusal = "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
    for table in APPEND_ONLY:
        for change in ("update", "delete"):
            op.execute(f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} {refusal}")
