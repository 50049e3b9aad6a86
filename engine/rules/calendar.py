"""Which days are business days."""

import warnings
from dataclasses import dataclass
from datetime import date
from functools import cache

from engine.rules.document import Document

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
HOLIDAY_YEARS = range(2000, 2051)


@dataclass(frozen=True)
class Calendar:
    """A country's holidays are spelt out as dates, so that a stored run does not move with them."""

    weekend: tuple[str, ...] = ("sat", "sun")
    holidays: tuple[date, ...] = ()

    @property
    def weekmask(self) -> list[bool]:
        return [day not in self.weekend for day in WEEKDAYS]

    @property
    def document(self) -> Document:
        return {"weekend": list(self.weekend), "holidays": [day.isoformat() for day in self.holidays]}


def calendar_from(document: Document) -> Calendar:
    """Raises ValueError for a holiday that is neither a date nor a known country."""
    entries = document.get("holidays", [])
    days = {day for entry in ([entries] if isinstance(entries, str) else entries) for day in _days(entry)}
    weekend = {day[:3].lower() for day in document.get("weekend", Calendar.weekend)}
    return Calendar(tuple(day for day in WEEKDAYS if day in weekend), tuple(sorted(days)))


@cache
def _days(entry: str) -> tuple[date, ...]:
    try:
        return (date.fromisoformat(entry),) if entry[:1].isdigit() else _public_holidays(entry)
    except (ValueError, NotImplementedError):
        raise ValueError(
            f"{entry!r} is neither a date like 2026-04-03 nor a country code like IN or GB-SCT."
        ) from None


def _public_holidays(code: str) -> tuple[date, ...]:
    import holidays

    country, _, region = code.upper().partition("-")
    with warnings.catch_warnings(action="ignore"):  # Lunar holidays are tabled for fewer years than this.
        return tuple(holidays.country_holidays(country, region or None, years=HOLIDAY_YEARS))
