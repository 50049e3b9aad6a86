"""Full card numbers, found in any text and cut down to their first six and last four digits."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from engine.pipeline.result import Result

SHORTEST, LONGEST_USUAL, LONGEST = 13, 16, 19
FIRST_SHOWN, LAST_SHOWN = 6, 4

# Each issuer's prefixes, with the lengths that it issues.
ISSUERS = (
    r"4(?:\d{12}|\d{15}|\d{18})",  # Visa
    r"(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}",  # Mastercard
    r"3[47]\d{13}",  # American Express
    r"(?:30[0-5]|3[689]\d)\d{11,16}",  # Diners Club
    r"(?:352[89]|35[3-8]\d|220[0-4])\d{12,15}",  # JCB, Mir
    r"(?:6\d|8[12]|50)\d{14,17}",  # Discover, UnionPay, RuPay, Elo, Verve
    r"(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{9,11}|5[6-8]\d{14,17}",  # Maestro
)
_ISSUED = f"^(?:{'|'.join(ISSUERS)})$"
_GAP = "[ \u00a0-]"
_GROUPED = (
    rf"[0-9]{{4}}(?:{_GAP}[0-9]{{4}}){{2}}{_GAP}[0-9]{{1,4}}|[0-9]{{4}}{_GAP}[0-9]{{6}}{_GAP}[0-9]{{4,5}}"
)
_LONG_GROUPED = rf"[0-9]{{4}}(?:{_GAP}[0-9]{{4}}){{3}}{_GAP}[0-9]{{1,3}}"
# A number cell keeps 15 digits of 16. The lost one is the check digit, which anyone can work out again.
# Its edges are ASCII ones, since Unicode's make the search twenty times as slow on other alphabets.
_IN_A_NUMBER_CELL = r"(?-u:\b)[2-68]\.[0-9]{14}E\+15(?-u:\b)"
_SUSPECT = rf"(?:^|[^0-9])[2-68][0-9]{{3}}(?:{_GAP}?[0-9]){{9}}|{_IN_A_NUMBER_CELL}"
_STRETCH = rf"(?:[A-Za-z]+[^A-Za-z0-9]{{0,3}})?[0-9](?:{_GAP}?[0-9]){{12,}}"
# A hash, a UUID, a long fraction, or an IBAN.
_NO_CARD = (
    r"[0-9a-f]{32,}|[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}|\b0\.[0-9]+"
    r"|\b[A-Z]{2}[0-9]{2}(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){4,7}(?: [A-Z0-9]{1,3})?)\b"
)
_NAMES_A_CARD = r"(?i)card|(?:^|[^a-z])(?:pan|cc|visa|amex)(?:[^a-z]|$)"
_NAMES_AN_ID = re.compile(r"(?i)(?:id|ref|reference|key|rrn|utr|arn)(?:[^a-z]|$)")
_AN_AMOUNT = re.compile(r"-?\d+\.\d+")
_DOUBLED = np.array([0, 2, 4, 6, 8, 1, 3, 5, 7, 9], np.uint8)
_SHAPE = ("length", "word", "grouped")
_NO_NUMBERS = pl.DataFrame(
    schema={"length": pl.UInt32, "word": pl.String, "grouped": pl.Boolean, "first": pl.String}
    | {"len": pl.UInt32, "failing": pl.UInt32, "possible": pl.List(pl.String)}
)
NO_CARDS = pl.Series(dtype=pl.String)


def masked(frame: pl.DataFrame, known: pl.Series = NO_CARDS) -> pl.DataFrame:
    """Mask a whole table before taking rows from it: a column's other values tell ids from cards.

    Numbers that are `known` to be cards are masked whatever stands beside them.
    """
    return frame.with_columns(_masked_column(column, known) for column in _suspect_columns(frame))


def _suspect_columns(frame: pl.DataFrame) -> list[pl.Series]:
    texts = [place for place, dtype in enumerate(frame.dtypes) if dtype == pl.String]
    long = frame.select((pl.nth(n).str.len_bytes().max() >= SHORTEST).alias(str(n)) for n in texts)
    suspect = frame.select(
        pl.nth(int(c.name)).str.contains(_SUSPECT).any().alias(c.name) for c in long if c.any()
    )
    return [frame.to_series(int(c.name)) for c in suspect if c.any()]


def masked_text(text: str) -> str:
    return str(masked(pl.DataFrame({"text": [text]})).item())


def masked_json(document: object) -> Any:
    """The texts under one key are judged together, as a column's are."""
    by_key = defaultdict[str, list[str]](list)
    _with_texts(document, lambda key, text: by_key[key].append(text))
    shown = {key: iter(_masked_column(pl.Series(key, texts))) for key, texts in by_key.items()}
    return _with_texts(document, lambda key, _: next(shown[key]))


def _with_texts(value: object, change: Callable[[str, str], object], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _with_texts(each, change, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change, key) for each in value]
    return change(key, value) if isinstance(value, str) and not _AN_AMOUNT.fullmatch(value) else value


def card_numbers(column: pl.Series) -> pl.Series:
    """The distinct card numbers in a column of text, as they are written there."""
    return _cards(_tally(column))


def cards_in_rows(result: "Result") -> pl.Series:
    """Those of a run's sources: what a column shows to be cards, as a whole or in any block of it."""
    found = [NO_CARDS]
    for source in result.source_rows:
        blocks = list(result.source_blocks(source, _tallies))
        for name in {name for block in blocks for name in block}:
            tallies = [block[name] for block in blocks if name in block]
            found += map(_cards, [pl.concat(tallies), *tallies])
    return pl.concat(found).unique()


def cards_across_blocks(result: "Result") -> pl.Series:
    """What `masked` must be told for a run in blocks, since a block may have few cards among many ids."""
    return cards_in_rows(result) if result.is_in_blocks else NO_CARDS


def mask_of(written: str, middle: str = "") -> str:
    """The hidden digits become the end of `middle`, filled out with stars. Spaces and dashes stay."""
    digits = re.sub(r"\D", "", written)
    width = len(digits) - FIRST_SHOWN - LAST_SHOWN
    shown = iter(digits[:FIRST_SHOWN] + middle.rjust(width, "*")[-width:] + digits[-LAST_SHOWN:])
    return re.sub(r"\d", lambda _: next(shown), written)


def _tallies(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    return {column.name: _tally(column) for column in _suspect_columns(rows)}


def _tally(column: pl.Series) -> pl.DataFrame:
    """By shape and first digit: a count of numbers, of those that speak for ids, and the possible cards."""
    texts = column.alias("")  # A header between ^ and $ would be read as a pattern.
    named_card = bool(re.search(_NAMES_A_CARD, column.name))
    if _NAMES_AN_ID.search(column.name) and not named_card:
        texts = texts.filter(~texts.str.contains(f"^[0-9]{{{LONGEST_USUAL + 1},}}$"))
    suspects = texts.filter(texts.str.contains(_SUSPECT))
    if suspects.is_empty():
        return _NO_NUMBERS
    unchecked = _in_number_cells(suspects).implode().to_frame("possible")
    if (numbers := _numbers(suspects)).is_empty():
        return pl.concat([_NO_NUMBERS, unchecked], how="diagonal")
    numbers = numbers.with_columns(valid=_passes_luhn(numbers["digits"]), first=pl.col("digits").str.head(1))
    is_named = pl.col("word").str.contains(_NAMES_A_CARD) | named_card
    alike = numbers.group_by(*_SHAPE, "first").agg(
        pl.len(),
        failing=(~pl.col("valid") & ~is_named).sum(),
        possible=pl.col("written").filter("valid", pl.col("digits").str.contains(_ISSUED)),
    )
    return pl.concat([_NO_NUMBERS, alike, unchecked], how="diagonal")


def _cards(tally: pl.DataFrame) -> pl.Series:
    """One id in ten passes the check digit by chance, and every card does."""
    failing = pl.col("failing").sum()
    are_ids = (2 * failing > pl.col("len").sum()).over(_SHAPE) & (failing > 0).over(*_SHAPE, "first")
    return _possible(tally.filter(~are_ids)).unique().sort()


def _possible(tally: pl.DataFrame) -> pl.Series:
    return tally["possible"].explode(empty_as_null=False)


def _masked_column(column: pl.Series, known: pl.Series = NO_CARDS) -> pl.Series:
    cards = _cards(tally := _tally(column))
    if len(known):
        cards = cards.append(known.filter(known.is_in(_possible(tally).implode()))).unique()
    if cards.is_empty():
        return column
    cards = cards.sort().reverse()  # A number comes before its own beginning.
    shown = column.alias("").str.replace_many(cards.to_list(), _masks(cards).to_list(), leftmost=True)
    return shown.alias(column.name)


def _masks(cards: pl.Series) -> pl.Series:
    parts = cards.str.extract_groups(rf"^((?:\D?\d){{{FIRST_SHOWN}}})(.*?)((?:\d\D*){{{LAST_SHOWN}}})$")
    first, middle, last = parts.struct.unnest()
    return first + middle.str.replace_all(r"\d", "*") + last


def _in_number_cells(texts: pl.Series) -> pl.Series:
    if (texts := texts.filter(texts.str.contains("E+15", literal=True))).is_empty():
        return texts
    found = texts.str.extract_all(_IN_A_NUMBER_CELL).explode().drop_nulls()
    return found.filter(found.str.replace_many([".", "E+15"], ["", "0"]).str.contains(_ISSUED))


def _numbers(texts: pl.Series) -> pl.DataFrame:
    """Each number of a card's length, with the word before it."""
    alone = texts.str.contains(f"^[0-9]{{1,{LONGEST}}}$")  # as most ids are, which then need no search
    found = (
        texts.filter(~alone)
        .str.replace_all(_NO_CARD, "#")
        .str.extract_all(_STRETCH)
        .explode()
        .drop_nulls()
        .to_frame("stretch")
    )
    if found.is_empty() and not alone.any():
        return found
    stretch, written = pl.col("stretch"), pl.col("written")
    word = stretch.str.extract("^([A-Za-z]+)").fill_null("")
    bare = stretch.str.replace("^[^0-9]+", "")
    spaced = stretch.str.contains(f"[0-9]{_GAP}")
    shapes = (r"[0-9]{13,}", rf"\b(?:{_GROUPED})\b", rf"\b(?:{_GROUPED})$", rf"\b{_LONG_GROUPED}\b", "^.+$")
    parts = [found.filter(~spaced).select(word=word, written=bare)] + [
        found.filter(spaced).select(word=word, written=bare.str.extract_all(shape)).explode("written")
        for shape in shapes
    ]
    parts.append(
        texts.filter(alone).to_frame("written").select(pl.repeat("", pl.len()).alias("word"), "written")
    )
    numbers = pl.concat(parts).drop_nulls().unique().with_columns(digits=written.str.replace_all(_GAP, ""))
    length = pl.col("digits").str.len_bytes()
    numbers = numbers.filter(length.is_between(SHORTEST, LONGEST))
    return numbers.with_columns(length=length, grouped=written != pl.col("digits"))


def _passes_luhn(digits: pl.Series) -> pl.Series:
    padded = digits.str.zfill(LONGEST).str.join("").item().encode()
    grid = np.frombuffer(padded, np.uint8).reshape(-1, LONGEST) - ord("0")
    return pl.Series((grid[:, ::2].sum(axis=1) + _DOUBLED[grid[:, 1::2]].sum(axis=1)) % 10 == 0)
