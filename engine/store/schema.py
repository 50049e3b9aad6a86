"""The schema of a new store. It is what the migrations come to, made without loading Alembic."""

from sqlalchemy import Connection, insert
from sqlmodel import SQLModel

from engine.store import tables

SCHEMA_REVISION = "0002"
_APPEND_ONLY: tuple[type[SQLModel], ...] = (tables.AuditEvent, tables.PositionEvent, *tables.RECORDS)
_MESSAGE = "'this table is append-only'"


def create_schema(connection: Connection) -> None:
    # The metadata is shared with any other user of SQLModel in the process.
    own = {getattr(each, "__table__", None) for each in vars(tables).values()}
    SQLModel.metadata.create_all(
        connection, [table for table in SQLModel.metadata.tables.values() if table in own], checkfirst=False
    )
    _refuse_changes(connection)
    first = tables.Tenant(name=tables.DEFAULT_TENANT, actor="tieout")
    connection.execute(insert(tables.Tenant), first.model_dump())
    connection.exec_driver_sql(
        "CREATE TABLE IF NOT EXISTS alembic_version "
        "(version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"
    )
    connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{SCHEMA_REVISION}')")


def _refuse_changes(connection: Connection) -> None:
    refusal = f"BEGIN SELECT RAISE(ABORT, {_MESSAGE}); END"
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION {_MESSAGE}; END $$"
        )
        refusal = "FOR EACH ROW EXECUTE FUNCTION refuse_change()"
    for table in (each.__tablename__ for each in _APPEND_ONLY):
        for change in ("update", "delete"):
            connection.exec_driver_sql(
                f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} {refusal}"
            )
