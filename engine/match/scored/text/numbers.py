"""The numbers and codes in a text, spelt so that a bank's and a bookkeeper's can be compared."""

from functools import partial

import polars as pl

from engine.ingest.values.months import month_named
from engine.match.scored.pieces import Pieces
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask, as_ints

MAX_NUMBERS = 12  # of one entry
LEAST_CODE = 6  # characters
LEAST_PHONE, MAX_COUNTRY_CODE = 9, 3  # digits
MAX_NUMBERED_WORDS = 200
_NUMBER, _CODE = r"[0-9]{3,}", r"[\pL0-9]*[0-9]\pL+[0-9][\pL0-9]*"
_NUMBER_IN_A_CODE = r"[0-9]{4,}"  # A random code often has three digits in a row.
_PARTED, _IN_TWO_PARTS = r"[0-9]+(?:[-/][0-9]+)+", r"^[0-9]{2,}[-/][0-9]{3,}$"  # as in RE-2026-0476
_PLATE, _SPACED_PLATE = (rf"\b[A-Z]{{1,3}}[0-9]{{1,4}}{space}[A-Z]{{1,3}}\b" for space in ("", " "))
_SPACED_NUMBER, _YEAR = r"\b[0-9]{2,5}(?: [0-9]{2,5})+\b", r"\b20[0-9]{2}\b"
_SPACED_IBAN = r"\b[A-Z]{2}[0-9]{2} [A-Z0-9]{4}(?: [0-9][A-Z0-9]{3}){2,6}(?: [0-9]{1,3})?\b"
_FLAT = r"[0-9]{1,3}[A-Z]|[A-Z][0-9]{1,2}"
_MASKED = r"[*X•]{2}[ -]?([0-9]{4})\b"
_WHOLE_CARD = r"\b[2-6][0-9]{10,14}([0-9]{4})\b"
_LABELLED = r"\pL{2,}[ #:.-]{0,3}[0-9]+(?:[ ,;)]|$)"  # and not the start of a date or an amount
# A number this short means something only with the word before it, or after it: UNIT 12, or 66 STATION ROAD.
_SHORT = (r"\pL{3}[ #]{1,2}[0-9]{1,2}(?:[ ,;)]|$)", r" [0-9]{1,2} ?\pL{3}")
_NUMERALS = ("I", "II", "III", "IV", "V", "VI")


def spelt_alike(text: pl.Series) -> pl.Series:
    return _with_ibans_whole(_with_numerals(_with_cards_named(text)))


def _with_cards_named(text: pl.Series) -> pl.Series:
    """Where some card numbers are masked, every card is known by its last four digits."""
    if not text.str.contains(_MASKED).any():
        return text
    return text.str.replace_all(_WHOLE_CARD, "$0 CARD $1 ").str.replace_all(_MASKED, " CARD $1 ")


def _with_numerals(text: pl.Series) -> pl.Series:
    """Where one row has FUND II, another's FUND I is a number too, and no initial."""
    numbered = text.filter(text.str.contains(r" I(?:II?|V)\b")).str.extract(r"(\pL+) I(?:II?|V)\b")
    if words := "|".join(numbered.drop_nulls().unique().sort().head(MAX_NUMBERED_WORDS)):
        for number, numeral in enumerate(_NUMERALS, 1):
            text = text.str.replace_all(rf"\b({words}) {numeral}\b", f"$1 {number} ")
    return text


def _with_ibans_whole(text: pl.Series) -> pl.Series:
    """Their groups of four are no numbers, and one bank's accounts share some."""
    if not text.str.contains(_SPACED_IBAN).any():
        return text
    whole = text.str.extract_all(_SPACED_IBAN).list.join(";").str.replace_all(" ", "")
    return text.str.replace_all(_SPACED_IBAN, " ") + " " + whole


def labelled(text: pl.Series) -> tuple[Pieces, Ints]:
    """For numbers that follow a word: a code for that word with the number's length, and the number."""
    found = text.str.extract_all(_LABELLED).list.head(MAX_NUMBERS).to_frame("found").with_row_index("entry")
    whole = pl.col("found").str.strip_chars_end(" ,;)")
    lines = found.explode("found").select(
        "entry",
        label=whole.str.strip_chars_end("0123456789").str.strip_chars_end(" #:.-"),
        number=whole.str.extract("0*([0-9]{1,18})$"),
    )
    digits = pl.col("number").str.len_chars().clip(lower_bound=2)
    lines = lines.drop_nulls()
    months = [word for word in lines.filter(digits == 2)["label"].unique() if month_named(word)]
    lines = lines.filter((digits > 2) | ~pl.col("label").is_in(months))  # MAY 9 is a date.
    label = arrays.first_equal(lines["label"], lines.select(digits).to_series())
    return Pieces(as_ints(lines["entry"]), label), as_ints(lines["number"].cast(pl.Int64))


def _found(text: pl.Series, pattern: str) -> pl.DataFrame:
    return text.str.extract_all(pattern).to_frame("number").with_row_index("entry").explode("number")


def numbers_in(text: pl.Series) -> pl.DataFrame:
    """Each `entry` with each `number` that it has."""
    found = partial(_found, text)
    number, whole = pl.col("number"), found(f"{_CODE}|{_NUMBER}")
    is_code = number.str.contains(r"\D")
    codes = whole.filter(is_code)
    inside = codes.with_columns(number.str.extract_all(_NUMBER_IN_A_CODE)).explode("number")
    parted = found(_PARTED).filter(number.str.contains(_IN_TWO_PARTS), ~number.str.contains(r"\D20\d\d$"))
    numbers = pl.concat([whole.filter(~is_code), inside, parted.with_columns(number.str.replace(r"\D", ""))])
    flats = found(rf"\b(?:\pL{{3,}})?(?:{_FLAT})\b").with_columns(number.str.replace(r"^\pL{3,}", ""))
    return pl.concat(
        [
            numbers.with_columns(number.str.strip_chars_start("0")).filter(number != ""),
            pl.concat([codes, found(_PLATE)]).filter(number.str.len_chars() >= LEAST_CODE),
            flats.filter(are_flats(flats["number"])),
            *(found(each).drop_nulls().with_columns(number.str.replace_all(r"\W", "")) for each in _SHORT),
        ]
    )


def are_flats(numbers: pl.Series) -> Mask:
    """Such as 12C or C12. But Q1 and A4 look the same, so strangers share them as they do short numbers."""
    return numbers.str.contains(f"^(?:{_FLAT})$").fill_null(False).to_numpy()


def with_other_spellings(text: pl.Series, found: pl.DataFrame) -> pl.DataFrame:
    """A number or a plate without its spaces, and a phone without its country, where some entry has it so."""
    number = pl.col("number")
    spaced = _found(text, f"{_SPACED_PLATE}|{_SPACED_NUMBER}").filter(~number.str.contains(_YEAR))
    joined = spaced.with_columns(number.str.replace_all(" ", "").str.strip_chars_start("0"))
    is_phone = number.str.contains(rf"^[0-9]{{{LEAST_PHONE},{LEAST_PHONE + 1 + MAX_COUNTRY_CODE}}}$")
    found = pl.concat([found, joined.filter(is_phone)])
    phones = found.filter(is_phone)
    local = (phones.with_columns(number.str.slice(n + 1)).filter(is_phone) for n in range(MAX_COUNTRY_CODE))
    others = pl.concat([joined.filter(number.str.len_chars() >= LEAST_CODE), *local])
    return pl.concat([found, others.join(found, on="number", how="semi")])
