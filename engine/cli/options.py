"""The options that commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate

from click import IntRange, option

from engine import workflow

Command = Callable[..., None]

json_option = option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
note_option = option("--note", default="", help="A note for the record.")
reason_option = option("--reason", default="", help="Why, for the record.")


def limit_option(default: int) -> Callable[[Command], Command]:
    lines = IntRange(1, 2**31 - 1)
    return option("--limit", type=lines, default=default, show_default=True, help="The most lines to show.")


@dataclass(frozen=True)
class StoreOptions:
    db: str | None = None
    tenant: str | None = None
    actor: str | None = None

    def caller(self) -> "workflow.Caller":
        """Opens the store, which a dry run never does."""
        return workflow.local_caller(self.db, self.tenant, self.actor)


def with_store(command: Callable[Concatenate[StoreOptions, ...], None]) -> Command:
    """Gives a command --db, --tenant and --actor, and hands them over as its first argument."""

    @option("--db", help="The store, as a SQLAlchemy URL. Also TIEOUT_DB.")
    @option("--tenant", help="Whose records to work on. Also TIEOUT_TENANT.")
    @option("--actor", help="Your name, for the record. Also TIEOUT_ACTOR.")
    @wraps(command)
    def wrapped(db: str | None, tenant: str | None, actor: str | None, **own: Any) -> None:
        command(StoreOptions(db, tenant, actor), **own)

    return wrapped
