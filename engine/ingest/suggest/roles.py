"""The fields other than the amount: the date, the currency, and the text that names a row."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import polars as pl

from engine.ingest.questions import UndecidedError
from engine.ingest.suggest.profiles import ColumnProfile
from engine.ingest.table.currencies import CODES_OF_SIGNS, MARK, codes_in
from engine.ingest.values import words
from engine.ingest.values.dates import days_in, decide_order, format_of
from engine.ingest.values.headers import folded
from engine.model.currency import currency_codes
from engine.rules.document import Document
from engine.rules.load import library_templates

_NEARLY_ALL = 0.9


def date_column(profiles: Sequence[ColumnProfile]) -> ColumnProfile | None:
    """The day on which a row was booked, before the day on which it takes value or falls due."""
    dated = [profile for profile in profiles if profile.is_dates]
    # Dates that cannot be read must come up as invalid rows, and not pass as a file with no dates.
    return max(dated or filter(_is_headed_date, profiles), key=_date_rank, default=None)


def _is_headed_date(profile: ColumnProfile) -> bool:
    if words.tokens(profile.name)[-1:] == ("date",):
        return not profile.says(words.OTHER_DATE)
    is_figures = bool(profile.sample) and all(cell[0].isdigit() for cell in profile.sample)
    return is_figures and folded(profile.name) in words.DATE - {"day", "time", "posted"}


def date_parts(profiles: Sequence[ColumnProfile]) -> dict[str, ColumnProfile]:
    """The year, the month and the day, where each has a column of its own."""
    parts = {
        name: p for name, headers in words.DATE_PARTS.items() for p in profiles if folded(p.name) in headers
    }
    is_whole = len(parts) == len(words.DATE_PARTS) and parts["day"].is_whole_numbers
    return parts if is_whole and all(len(year) == 4 for year in parts["year"].sample) else {}


def _date_rank(profile: ColumnProfile) -> tuple[bool, bool, bool]:
    is_full = len(profile.filled) >= _NEARLY_ALL * len(profile.text)
    is_plain = profile.says(words.BOOKING_DATE) or folded(profile.name) in words.DATE
    return is_full, not profile.says(words.OTHER_DATE), is_plain


def date_field(profile: ColumnProfile, order: str | None) -> Document:
    days = days_in(profile.text)
    order = decide_order(days, order)
    pattern = format_of(days, order) if order else None
    return {"type": "date", "columns": [profile.name]} | ({"format": pattern} if pattern else {})


def shared_order(profiles: Sequence[ColumnProfile], dates: ColumnProfile) -> str | None:
    """Where a column of dates leaves its order open, a due date beside it may show the file's."""
    if len(columns := [p.text for p in profiles if p.is_dates]) > 1:
        for text in (dates.text, pl.concat(columns)):
            with suppress(UndecidedError):
                return decide_order(days_in(text))
    return None


def currency_field(profiles: Sequence[ColumnProfile], amounts: Sequence[ColumnProfile]) -> Document | None:
    """The currency of the amount, and not of a foreign price beside it."""
    if codes := {code for amount in amounts for code in _codes_in_header(amount.name)}:
        return {"value": codes.pop()} if len(codes) == 1 else None
    nearest = sorted(
        profiles, key=lambda p: (not p.follows(amounts[0]), abs(p.position - amounts[0].position))
    )
    if columns := list(filter(_is_currencies, nearest)):
        best = max(columns, key=lambda column: _kinship(column, amounts[0]))
        return {"columns": [best.name], "steps": [{"op": "upper"}]}
    if named := next(filter(_names_currencies, nearest), None):
        return {"columns": [named.name], "steps": [{"op": "map", "values": CODES_OF_SIGNS}]}
    return _currency_in_cells(amounts[0]) if len(amounts) == 1 else None


def _kinship(currency: ColumnProfile, amount: ColumnProfile) -> int:
    """'Billing currency' goes with 'Billing amount'. Failing that, plain 'Currency' beats any other."""
    header = " ".join(currency.column.headers)
    qualifiers = set(words.tokens(header)) - words.CURRENCY - {"code", "iso"}
    return 2 if qualifiers.intersection(words.tokens(amount.name)) else int(not qualifiers)


def _codes_in_header(header: str) -> list[str]:
    return [code for code in re.findall(r"(?:\(|\[|\bin )([A-Z]{3})\b", header) if code in currency_codes()]


def _is_currencies(profile: ColumnProfile) -> bool:
    codes = [cell.upper() for cell in profile.sample if len(cell) == 3]
    if not codes or profile.says(words.FOREIGN) or 2 * len(profile.filled) <= len(profile.text):
        return False
    known = sum(code in currency_codes() for code in codes)
    return known >= (0.5 if profile.says(words.CURRENCY) else 1) * len(profile.sample)


def _names_currencies(profile: ColumnProfile) -> bool:
    """Several currencies, by sign or by name, must not be added up as one."""
    is_headed = folded(profile.name) in words.CURRENCY or profile.name.endswith("币种")
    is_full = len(profile.filled) == len(profile.text)
    return is_headed and is_full and profile.distinct > 1 and not profile.filled.str.contains("[0-9]").any()


def _currency_in_cells(amount: ColumnProfile) -> Document | None:
    """A sign such as $ names no currency, but tells its rows from those with another sign."""
    if amount.is_whole_numbers:
        return None
    marks = amount.filled.str.extract(MARK).drop_nulls().unique().sort()
    if len(marks) < 2 and not codes_in(marks).count():
        return None
    signs = {
        mark: code for mark, code in zip(marks, codes_in(marks), strict=True) if code not in (None, mark)
    }
    steps = [{"op": "extract", "pattern": MARK}, {"op": "map", "values": CODES_OF_SIGNS | signs}]
    return {"columns": [amount.name], "steps": steps}


def text_roles(profiles: Sequence[ColumnProfile]) -> Iterator[tuple[str, ColumnProfile]]:
    free = list(filter(_may_be_text, profiles))
    finders = {"id": _id, "reference": _reference, "description": _description, "location": _location}
    for name, find in finders.items():
        known = (p for p in free if name != "id" and folded(p.name) in _library_aliases(name))
        if found := find(free) or next(known, None):
            free.remove(found)
            yield name, found


def _may_be_text(profile: ColumnProfile) -> bool:
    is_named = profile.is_identifiers or profile.says(words.DESCRIPTION)
    return not profile.is_dates and (profile.numbers is None or profile.is_whole_numbers or is_named)


@cache
def _library_aliases(name: str) -> frozenset[str]:
    fields = (template["fields"].get(name, {}) for template in library_templates().values())
    return frozenset(folded(alias) for field in fields for alias in field.get("columns", ()))


def _id(free: list[ColumnProfile]) -> ColumnProfile | None:
    """Each row has its own. A reference is left to be the reference."""
    named = [p for p in free if folded(p.name) in words.ROW_IDENTIFIER]
    first = [
        p for p in free[:1] if not p.says(words.REFERENCE) and (p.says(words.IDENTIFIER) or _is_codes(p))
    ]
    return next((p for p in named + first if p.distinct == len(p.text) and (p.sample or p in named)), None)


def _is_codes(profile: ColumnProfile) -> bool:
    return (
        len(profile.sample) > 1
        and all(re.fullmatch(r"\S*\d\S*", cell) for cell in profile.sample)
        and not profile.says(words.DESCRIPTION | words.DATE | words.LOCATION)
    )


def _reference(free: list[ColumnProfile]) -> ColumnProfile | None:
    named = [p for p in free if p.says(words.REFERENCE)]
    plainest = [p for p in named if folded(p.name) in ("reference", "ref")] or named
    return max(plainest, key=lambda p: p.distinct) if plainest[1:] else next(iter(plainest), None)


def _description(free: list[ColumnProfile]) -> ColumnProfile | None:
    def wordiness(profile: ColumnProfile) -> int:
        return sum(len(cell) for cell in set(profile.sample) if " " in cell)

    texts = [p for p in free if p.numbers is None or not p.sample or p.says(words.DESCRIPTION)]
    named = [p for p in texts if p.says(words.DESCRIPTION)] or [
        p for p in texts if p.says(words.PARTY) and p.sample
    ]
    unnamed = [p for p in texts if not p.column.headers and wordiness(p)]
    best = max(named or unnamed, key=lambda p: (folded(p.name) == "description", wordiness(p)), default=None)
    if best and best.sample and {"to", "by", "dr", "cr"}.issuperset(map(folded, best.sample)):
        # Tally heads two columns as one, and the first has only a ledger's To and By.
        return next((p for p in texts if p.follows(best) and not p.column.headers), best)
    return best


def _location(free: list[ColumnProfile]) -> ColumnProfile | None:
    return next((p for p in free if p.says(words.LOCATION) and p.sample), None)
