"""Dates as they are written. A column's order of day and month is decided first, and then applied."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from unicodedata import normalize

import polars as pl

from engine.ingest.questions import UndecidedError
from engine.ingest.values.months import month_named

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day-first", "month-first", "year-first")
DATE_SHAPE = r"[0-9]{1,4}[-/. ](?:[0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2,4}"

# A whole row in one cell: a date between delimiters, with no space after them, and more cells.
PACKED_ROW = rf'(?:^|[,;|\t])"*{DATE_SHAPE}[ T0-9:]*"*[,;|\t](?:\S.*)?[,;|\t]'

_SAMPLE_CELLS = 1000
_LONGEST_DATE_CHARS = 60
_FIRST_YEAR = 1900
_BUDDHIST_YEARS, _BUDDHIST_LEAD = range(2484, 2700), 543  # Thai banks write 2569 for 2026.
_CENTURY_PIVOT = 69  # As in strptime, 68 is 2068 and 69 is 1969.
_SERIALS = range(20_000, 80_000)  # A spreadsheet's day numbers from 1954 to 2119.
_SERIAL_ZERO = date(1899, 12, 30)
_SERIAL_ZERO_1904 = date(1904, 1, 1)

_CLOCK = r"([0-9]{1,2}):([0-9]{2})(?::[0-9]{2}(?:[.,:][0-9]+)?)?(?:\s*([AaPp])\.?\s?[Mm]\b\.?)?"
_ZONE = r"(?:\s*(Z|[A-Z]{3,5})\b)?(?:\s*([-+])([0-9]{1,2}):?([0-9]{2})?)?"
_TIME = rf"(?:T|,?\s+(?:at\s+|-\s+)?|^){_CLOCK}{_ZONE}"
_TEN_THEN_A_TIME = (
    rf"^(?:[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[T ][0-9]{{2}}:|(?:[0-9]{{2}}[-/.]){{2}}[0-9]{{4}} {_CLOCK}$)"
)
_UNIX_TIME = r"^(?:[0-9]{9,10}(?:\.[0-9]+)?|1[0-9]{12})$"
_OFX_ZONE = r"(?:\.[0-9]{3})?(?:\[[^\]]{1,12}\])?"
_DOTTED_CLOCK = r"[ -][0-2]?[0-9][.h][0-5][0-9](?:\.[0-5][0-9](?:[.,][0-9]+)?)?(?: ?[AP]M)?"
# A date and a time that has no colons. The date is in whichever group matches.
_COMPACT_TIME = (
    rf"^([0-9]{{8}})[T ]?[0-2][0-9][0-5][0-9][0-5][0-9]{_OFX_ZONE}Z?$|^([0-9]{{5}})[.,][0-9]+$"
    rf"|^({DATE_SHAPE}){_DOTTED_CLOCK}$"
)
_YEAR_LEADS = re.compile(
    r"(\d{4})(?:[-/.年년 ] ?(\d\d?)[-/.月월 ] ?(\d\d?)[日일.]?|(\d\d)(\d\d))(?:Z|[-+]\d\d:\d\d)?"
)
_ALL_FIGURES = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)[-/. '] ?(\d{4}|\d\d)\.?|(\d\d)()(\d\d)((?:19|20)\d\d)")
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:de|of|г|р)\b"
)


@dataclass(frozen=True)
class DateStyle:
    order: str | None = None
    format: str | None = None
    timezone: str | None = None
    serials_from_1904: bool = False


@dataclass(frozen=True)
class Days:
    """A column of dates. Without its times it has few distinct values, and each is parsed once."""

    text: pl.Series
    untimed: pl.Series
    distinct: list[str]


def days_in(text: pl.Series) -> Days:
    untimed = _untimed(text)
    return Days(text, untimed, _distinct(untimed))


def _untimed(text: pl.Series) -> pl.Series:
    sample = text.head(_SAMPLE_CELLS).drop_nulls()
    if sample.str.contains(":[0-9]").any():
        if all(each.str.contains(_TEN_THEN_A_TIME).all() for each in (sample, text)):
            return text.str.slice(0, 10)
        return text.str.replace(_TIME, "")
    return text.str.replace(_COMPACT_TIME, "$1$2$3") if sample.str.contains(_COMPACT_TIME).any() else text


def _distinct(days: pl.Series) -> list[str]:
    distinct = days.unique().drop_nulls()
    is_possible = distinct.str.contains(r"\d\D+\d|^\W*\d{5}") & (
        distinct.str.len_chars() <= _LONGEST_DATE_CHARS
    )
    return distinct.filter(is_possible & ~distinct.str.contains(_UNIX_TIME)).sort().to_list()


def order_of(pattern: str | None) -> str | None:
    """The order that a strptime format gives to a date written as three small numbers."""
    directives = "".join(re.findall("%([dmyY])", pattern or ""))
    return (
        {"dm": DAY_FIRST, "md": MONTH_FIRST, "ym": YEAR_FIRST}.get(directives[:2])
        if len(directives) == 3
        else None
    )


def decide_order(days: Days, pinned: str | None = None) -> str | None:
    """The order of day, month and year in the column, or None where no cell depends on it."""
    return order_from(order_evidence(days), pinned)


def order_evidence(days: Days) -> list[str]:
    """The dates that are written as three small numbers."""
    return [text for text in days.distinct if _figures(_bare(text))]


def order_from(evidence: list[str], pinned: str | None) -> str | None:
    figures = {text: parts for text in sorted(set(evidence)) if (parts := _figures(_bare(text)))}
    readings = {
        order: {t: day for t, p in figures.items() if (day := _in_order(p, order))} for order in ORDERS
    }
    if pinned != YEAR_FIRST and not _may_be_year_first(readings):
        del readings[YEAR_FIRST]
    most = max(map(len, readings.values()))
    best = [order for order, found in readings.items() if len(found) == most]
    if pinned:
        return _unless_contradicted(readings, pinned, best[0])
    _check_decided(readings, best)
    return best[0] if most and len(best) == 1 else None


def _may_be_year_first(readings: dict[str, dict[str, date]]) -> bool:
    """26-03-14, 26-03-15 and 26-03-16 are likelier three days than the same day of three years."""
    found = readings[YEAR_FIRST]
    rivals = [rival for order, rival in readings.items() if order != YEAR_FIRST and len(rival) >= len(found)]
    return bool(found) and all(
        len(rival) == len(found) and _span(found.values()) < _span(rival.values()) for rival in rivals
    )


def _span(days: Collection[date]) -> timedelta:
    return max(days) - min(days)


def _disputed(one: dict[str, date], other: dict[str, date]) -> str | None:
    return next((text for text, day in one.items() if other.get(text, day) != day), None)


def _unless_contradicted(readings: dict[str, dict[str, date]], pinned: str, best: str) -> str:
    """Day and month change places where more dates read that way, and none of them reads two ways."""
    if not readings[pinned].keys() < readings[best].keys():
        return pinned
    if _disputed(readings[pinned], readings[best]):
        value = min(readings[best].keys() - readings[pinned].keys())
        doubt = f"is not {pinned}, as the column was said to be, and every date in it reads as {best}"
        raise UndecidedError("order", [pinned, best], value, doubt)
    return pinned if YEAR_FIRST in (pinned, best) else best


def _check_decided(readings: dict[str, dict[str, date]], best: list[str]) -> None:
    """Another order is a rival if it reads as many cells, or reads some that the best one cannot."""
    chosen = readings[best[0]]
    rivals = [order for order, found in readings.items() if order in best or found.keys() - chosen.keys()]
    for rival in rivals:
        if value := _disputed(chosen, readings[rival]):
            one, other = (f"{day.day} {day:%B %Y}" for day in (chosen[value], readings[rival][value]))
            raise UndecidedError("order", rivals, value, f"could be {one} or {other}")


def format_of(days: Days, order: str) -> str | None:
    """The strptime format that pins `order` for a column like this one, if any cell needs it."""
    for text in days.distinct:
        if found := _ALL_FIGURES.fullmatch(_bare(text)):
            year = "%Y" if len(found[4] or found[8]) == 4 else "%y"
            parts = {DAY_FIRST: ("%d", "%m", year), MONTH_FIRST: ("%m", "%d", year)}
            return (found[2] or "").join(parts.get(order, ("%y", "%m", "%d")))
    return None


def read_dates(days: Days, style: DateStyle) -> pl.Series:
    """Dates, null where a cell is blank or cannot be read."""
    text, found = days.text, pl.Series([_day(value, style) for value in days.distinct], dtype=pl.Date)
    dates = found.gather(days.untimed.cast(pl.Enum(days.distinct), strict=False).to_physical())
    if style.timezone:
        dates = _day_in_zone(_instants(text, dates), style.timezone).fill_null(dates)
    if dates.null_count() > text.null_count() and (is_unix := text.str.contains(_UNIX_TIME)).any():
        dates = dates.fill_null(_day_in_zone(_unix_instants(text, is_unix), style.timezone or "UTC"))
    return dates


def swapped_day(days: Days, order: str | None) -> date | None:
    """A date that a spreadsheet of another country seems to have turned round.

    It makes 4 March of 03/04 and leaves 13/04 as text, so the two kinds lie closer once swapped back.
    """
    bares = list(map(_bare, days.distinct))
    texts = [day for bare in bares if _figures(bare) and (day := _day(bare, DateStyle(order)))]
    cells = [
        day for bare in bares if texts and _YEAR_LEADS.fullmatch(bare) and (day := _day(bare, DateStyle()))
    ]
    if not cells or any(day.day <= 12 for day in texts) or any(day.day > 12 for day in cells):
        return None
    swapped = [day.replace(month=day.day, day=day.month) for day in cells]
    is_closer = _span([*swapped, *texts]) < _span([*cells, *texts])
    return next(day for day in cells if day.day != day.month) if is_closer else None


def _instants(text: pl.Series, dates: pl.Series) -> pl.Series:
    """The moment, in UTC, of each cell that says its offset."""
    parts = text.str.extract_groups(_TIME).struct.unnest().with_columns(day=dates)
    hour, minute, offset_hours, offset_minutes = (pl.col(name).cast(pl.Int64) for name in "1267")
    half, zone, sign = pl.col("3").str.to_lowercase(), pl.col("4"), pl.col("5")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = (offset_hours * 60 + offset_minutes.fill_null(0)) * pl.when(sign == "-").then(-1).otherwise(1)
    offset = offset.fill_null(pl.when(zone.is_in(["Z", "UTC", "GMT"])).then(0))
    return parts.select(pl.col("day").cast(pl.Datetime) + pl.duration(minutes=hour * 60 + minute - offset))[
        "day"
    ]


def _unix_instants(text: pl.Series, is_unix: pl.Series) -> pl.Series:
    seconds = text.str.extract("^[0-9]{9,10}", 0).cast(pl.Int64, strict=False)
    return pl.from_epoch(seconds.set(~is_unix.fill_null(False), None), "s")


def _day_in_zone(instants: pl.Series, zone: str) -> pl.Series:
    return instants.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.date()


def could_be_date(text: str) -> bool:
    return any(map(str.isdigit, text)) and any(_day(text, DateStyle(order)) for order in ORDERS[:2])


def _bare(text: str) -> str:
    text = re.sub(r'^\'|^="|"$|[\u200b-\u200f\ufeff]', "", normalize("NFKC", text).strip())
    text = (
        re.sub(_TIME, "", text, count=1)
        if re.search(r":\d", text)
        else re.sub(_COMPACT_TIME, r"\1\2\3", text)
    )
    return " ".join(text.split())


def _day(text: str, style: DateStyle) -> date | None:
    bare = _bare(text)
    if style.format and (day := _by_format(text.strip(), bare, style.format)):
        return day
    if (found := _YEAR_LEADS.fullmatch(bare)) and (day := _valid(*map(int, filter(None, found.groups())))):
        return day if found[2] or day.year < 2200 else None
    if parts := _figures(bare):
        return _in_order(parts, style.order or DAY_FIRST) or (
            None if style.order else _in_order(parts, MONTH_FIRST)
        )
    if re.fullmatch(r"\d{5}", bare) and int(bare) in _SERIALS:
        return (_SERIAL_ZERO_1904 if style.serials_from_1904 else _SERIAL_ZERO) + timedelta(int(bare))
    return _with_month_name(bare.lower(), style.order)


def _by_format(text: str, bare: str, pattern: str) -> date | None:
    day_pattern = re.sub(r"[T, ]*%[HI].*", "", pattern)
    if bare.isdigit() and re.fullmatch("(%[dmyY])+", day_pattern):  # A spreadsheet drops a leading zero.
        width = len(date(2000, 1, 1).strftime(day_pattern))
        if len(bare) not in (width - 1, width) or (len(bare) < width and day_pattern.startswith("%Y")):
            return None
        text = bare = bare.zfill(width)
    for value, form in ((text, pattern), (bare, day_pattern)):
        try:
            day = datetime.strptime(value, form)
        except ValueError:
            continue
        return _valid(day.year, day.month, day.day)
    return None


def _figures(bare: str) -> tuple[str, ...] | None:
    found = _ALL_FIGURES.fullmatch(bare)
    return found and (found.group(1, 3, 4) if found[1] else found.group(5, 7, 8))


def _in_order(parts: tuple[str, ...], order: str) -> date | None:
    first, second, third = parts
    if order == YEAR_FIRST:
        return _valid(_year(first), int(second), int(third)) if len(first) == len(third) == 2 else None
    day, month = (first, second) if order == DAY_FIRST else (second, first)
    return _valid(_year(third), int(month), int(day))


def _with_month_name(bare: str, order: str | None) -> date | None:
    tokens = re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", bare))
    words, figures = [t for t in tokens if not t.isdecimal()], [t for t in tokens if t.isdecimal()]
    if len(words) != 1 or len(figures) != 2 or not (month := month_named(words[0])):
        return None
    day, year = reversed(figures) if len(figures[0]) == 4 or order == YEAR_FIRST else figures
    return _valid(_year(year), month, int(day)) if len(year) in (2, 4) and len(day) <= 2 else None


def _year(figures: str) -> int:
    year = int(figures)
    return year if len(figures) > 2 else year + (2000 if year < _CENTURY_PIVOT else 1900)


def _valid(year: int, month: int, day: int) -> date | None:
    year -= _BUDDHIST_LEAD * (year in _BUDDHIST_YEARS)
    try:
        return date(year, month, day) if year >= _FIRST_YEAR else None
    except ValueError:
        return None
