"""The second format. Each new column is null in the rows that are there, so their seals still hold."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # Columns are added in place. A batch operation would copy the table and lose its triggers.
    op.add_column("audit_event", sa.Column("signature", sa.String))
    op.add_column("run", sa.Column("format", sa.Integer))
    op.add_column("run", sa.Column("undated", sa.JSON))
    op.add_column("decision", sa.Column("posting", sa.JSON))
    op.add_column("sign_off", sa.Column("head", sa.String))
    op.add_column("sign_off", sa.Column("waiver", sa.String))
    op.add_column("sign_off", sa.Column("statements", sa.JSON))
    op.add_column("posting", sa.Column("day", sa.Date))
    op.add_column("blob", sa.Column("made_from", sa.JSON))
    _create_journal_export()
    _create_overdue_totals()


def _create_journal_export() -> None:
    op.create_table(
        "journal_export",
        sa.Column("tenant", sa.String, sa.ForeignKey("tenant.name"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("actor", "rule_set", "account", "run")),
        sa.Column("authenticated", sa.Boolean, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("days", "summary", "parts")),
        sa.Column("discards", sa.Integer),
    )
    refusal = "BEGIN SELECT RAISE(ABORT, 'this table is append-only'); END"
    if op.get_bind().dialect.name == "postgresql":
        refusal = "FOR EACH ROW EXECUTE FUNCTION refuse_change()"
    for change in ("update", "delete"):
        op.execute(f"CREATE TRIGGER journal_export_no_{change} BEFORE {change} ON journal_export {refusal}")


def _create_overdue_totals() -> None:
    op.create_table(
        "overdue_total",
        sa.Column("tenant", sa.String, sa.ForeignKey("tenant.name"), primary_key=True),
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("actor", sa.String, nullable=False),
        sa.Column("authenticated", sa.Boolean, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen", sa.Integer, nullable=False),
        sa.Column("items", sa.Integer, nullable=False),
        sa.Column("amounts", sa.JSON, nullable=False),
    )
