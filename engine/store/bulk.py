"""Many rows in one statement. They travel as one JSON array, which the database takes apart itself."""

from importlib import import_module
from typing import Any

from sqlalchemy import JSON, ColumnElement, Select, String, column, func, inspect, literal, literal_column
from sqlmodel import SQLModel

from engine.store.transaction import Transaction

BATCH_ROWS = 20_000
SQLITE_CACHE_KIB = 128 * 2**10


def elements_of(tx: Transaction, array: bytes) -> ColumnElement[Any]:
    """A column with a row for each element of the JSON array."""
    text, value = literal(array.decode(), String), column("value", JSON)
    if tx.session.get_bind().dialect.name == "postgresql":
        return func.jsonb_array_elements(text.op("::")(literal_column("jsonb"))).table_valued(value).c.value
    # An index of hashes is reached at random, and with the usual 2 MB each row would cost a page.
    tx.session.connection().exec_driver_sql(f"PRAGMA cache_size = -{SQLITE_CACHE_KIB}")
    return func.json_each(text).table_valued(value).c.value


def insert_or_update(tx: Transaction, table: type[SQLModel], rows: Select[Any]) -> None:
    """Writes a query's rows into the table, over those with the same keys."""
    names, keys = (
        rows.selected_columns.keys(),
        [key.name for key in inspect(table, raiseerr=True).primary_key],
    )
    dialect = import_module(f"sqlalchemy.dialects.{tx.session.get_bind().dialect.name}")
    statement = dialect.insert(table).from_select(names, rows)
    values = {name: statement.excluded[name] for name in names if name not in keys}
    tx.session.connection().execute(statement.on_conflict_do_update(index_elements=keys, set_=values))
