"""Text as a key: trimmed, and known for a placeholder or for a number that a spreadsheet has cut short."""

import re
from functools import partial

import polars as pl

from engine.ingest.values.characters import stretches_of
from engine.ingest.values.steps import PADDING, trimmed
from engine.rules.template import Field

_SAMPLE_CELLS = 1000
_FEW_VALUES = 300
_ACCENTS = "\u0300-\u036f"  # written apart from their letters
_ACCENT_LEADS = b"\xcc", b"\xcd"  # their first bytes
_NO_VALUE = "N/A|NULL|NONE|NIL|NAN"
PLACEHOLDERS = (
    rf"(?i:{_NO_VALUE}|NON? ?REF|NOT ?(?:PROVIDED|AVAILABLE|APPLICABLE)|#N/A|N\.A\.?"
    r"|[(<](?:NA|NULL|NONE|BLANK)[)>])|\\N|[-–—]+|0{6,}"
)
# In these fields NA is a name: Namibia, North America or a bank's shares.
_MAY_BE_NAMED_NA = re.compile("(?i)country|region|location|instrument|symbol|ticker")
# NIL and NAN are tickers, so these fields have only the placeholders that no exchange could list.
_NAMES_A_SECURITY = re.compile("(?i)instrument|symbol|ticker|security")
_NO_SECURITY = r"(?i:NONREF|NOTPROVIDED|#?N/A)|-|0{6,}"
IS_A_PLACEHOLDER = "is a placeholder"
ERROR_CELLS = r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|FORMULA .*)"
_LOST_DIGITS = r"-?[0-9](?:[.,][0-9]+)?[Ee]\+[0-9]{2,3}"
# Exports write ="007" or '007 so that a spreadsheet keeps the zeros.
_GUARDED = r"""^(?:="([^"]*)"|'([0-9]+))$"""
# The bytes that start padding, a guard, an error or a placeholder, and those that end padding.
_ODD_STARTS = [character.encode()[0] for character in PADDING + "='#Nn(<\\-–—"]
_ODD_ENDS = [character.encode()[-1] for character in PADDING]


def may_have_loose_accents(utf8: bytes) -> bool:
    return any(lead in utf8 for lead in _ACCENT_LEADS)


def plain_text(
    text: pl.Series, field: Field, seek_accents: bool = True
) -> tuple[pl.Series, pl.Series | None]:
    """The text as it was meant, and why each value is unfit to be a key."""
    special = f"{_placeholders(field)}|{ERROR_CELLS}|{_LOST_DIGITS}|"
    is_odd = rf"^(?:[{PADDING}=']|(?:{special})$)|[{PADDING}]$|[{_ACCENTS}]"
    at = _where_odd(text, is_odd, field.blank_values is not None, seek_accents)
    if at.is_empty():
        return text, None
    cell = trimmed(trimmed(pl.lit(text.gather(at))).str.replace(_GUARDED, "$1$2")).str.normalize("NFC")
    odd = pl.select(cell).to_series()
    why = unusable(odd, field)
    return text.clone().scatter(at, odd), None if why is None else text.clear(len(text)).scatter(at, why)


def _where_odd(text: pl.Series, is_odd: str, has_own_blanks: bool, seek_accents: bool) -> pl.Series:
    """The pattern is slow, so it is tried on the distinct values or the suspects first, if they are few."""
    few = text.head(_SAMPLE_CELLS).unique()
    if len(few) <= _FEW_VALUES:
        few = few if len(few) == 1 and text.eq_missing(few[0]).all() else text.unique()
    elif not has_own_blanks:
        few = text.filter(_might_be_odd(text, seek_accents))
    else:
        few = text
    odd = few.filter(few.str.contains(is_odd))
    return text.is_in(odd.implode()).arg_true() if len(odd) else odd


def _might_be_odd(text: pl.Series, seek_accents: bool) -> pl.Series:
    """Judged by a few bytes of each cell."""
    cells = text.cast(pl.Binary)
    byte = partial(cells.bin.get, null_on_oob=True)
    first, last = byte(0), byte(-1)
    suspects = first.is_null() | _is_among(first, _ODD_STARTS) | _is_among(last, _ODD_ENDS)
    if first.is_between(ord("0"), ord("9")).any():  # Zeros alone, or a number with an exponent.
        suspects |= (
            ((first == ord("0")) & (last == ord("0"))) | (byte(-3) == ord("+")) | (byte(-4) == ord("+"))
        )
    if seek_accents and any(map(may_have_loose_accents, stretches_of(text))):
        suspects |= cells.bin.contains(_ACCENT_LEADS[0]) | cells.bin.contains(_ACCENT_LEADS[1])
    return suspects


def _is_among(codes: pl.Series, wanted: list[int]) -> pl.Series | bool:
    least, most = (int(str(end or 0)) for end in (codes.min(), codes.max()))
    return any(least <= code <= most for code in wanted) and codes.is_in(wanted)


def says_no_amount(cells: pl.Series) -> pl.Series:
    """The placeholders that stand for an empty debit or credit."""
    return cells.str.contains(f"(?i)^(?:{_NO_VALUE}|NA)$")


def na_is_no_value(field: Field) -> bool:
    """NA may be a real reference, so it is a usable key. But it is no evidence against another value."""
    return field.type == "text" and field.blank_values is None and not _MAY_BE_NAMED_NA.search(field.name)


def _placeholders(field: Field) -> str:
    if field.blank_values is None:
        return _NO_SECURITY if _NAMES_A_SECURITY.search(field.name) else PLACEHOLDERS
    return "(?i:" + "|".join(pl.escape_regex(value.strip()) for value in field.blank_values) + ")"


def unusable(values: pl.Series, field: Field, pattern: str | None = None) -> pl.Series | None:
    """Why each value is unfit to be a key, or None if all are."""
    value = pl.col("value")
    why = (
        pl.when(value.str.contains(f"^(?:{_LOST_DIGITS})$"))
        .then(pl.lit("has lost digits in a spreadsheet"))
        .when(value.str.contains(f"^(?:{_placeholders(field)}|{ERROR_CELLS})$"))
        .then(pl.lit(IS_A_PLACEHOLDER))
    )
    if pattern is not None:
        fits = value.str.contains(f"^(?{'' if field.case_sensitive else 'i'}:{pattern})$")
        why = why.when(~fits).then(pl.lit(f"does not fit the pattern {pattern}"))
    found = values.to_frame("value").select(why).to_series()
    return found if found.null_count() < len(found) else None
