"""A tenant's business, its own words for things, and its policies."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal

from engine.errors import UsageError
from engine.store.books import Books
from engine.workflow.access import Caller, Role, reading, writing
from engine.workflow.documents import add_version, latest_version

MAX_RETENTION_DAYS = 36_500


@dataclass(frozen=True)
class Profile:
    """`labels` renames a source, a stage, a role or "location". `write_off_limit` is for each item."""

    business_name: str = ""
    business_type: str = ""
    business_group: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    write_off_limit: Decimal = Decimal(100)
    retention_days: int = 30


def load_profile(caller: Caller) -> Profile:
    with reading(caller) as books:
        return profile_in(books)


def save_profile(caller: Caller, profile: Profile) -> None:
    with writing(caller, Role.FINANCE_ADMIN) as books:
        add_profile(books, profile)


def add_profile(books: Books, profile: Profile) -> None:
    limit = Decimal(str(profile.write_off_limit))
    if not limit.is_finite() or limit < 0:
        raise UsageError(f"The write-off limit must be an amount of zero or more, not {limit}.")
    if not 0 <= profile.retention_days <= MAX_RETENTION_DAYS:
        raise UsageError(f"Reports can be kept for 0 to {MAX_RETENTION_DAYS:,} days.")
    add_version(books, "profile", "profile", asdict(profile) | {"write_off_limit": f"{limit:f}"})


def profile_in(books: Books) -> Profile:
    if (record := latest_version(books, "profile", "profile")) is None:
        return Profile()
    return replace(Profile(**record.body), write_off_limit=Decimal(record.body["write_off_limit"]))
