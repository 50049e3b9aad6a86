"""Amounts as they are written. A column's decimal mark is decided first, and then applied to its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from engine.ingest.grid import Cells
from engine.ingest.questions import UndecidedError
from engine.ingest.values.characters import codes_of, stretches_of
from engine.model.currency import currency_codes

# Each side of the mark has at most this many digits, so that no sum outgrows 38.
MAX_DIGITS = 18
MARKS = (".", ",")
CURRENCY_SIGN = r"[A-Z]{0,3}[$¢-¥฿\u20a0-\u20c0]"

_SAMPLE_CELLS = 1000
_SPACERS = "'’ \xa0\u202f\u2009"
_FIGURES = rf"[0-9](?:[0-9.,{_SPACERS}]*[0-9])?"
_MINUS = r"\-−–—‐‑"
_CURRENCY_WORDS = r"RS|RP|RM|R|KR|FR|SFR|ZŁ|KČ|FT|LEI|TL|KSH|ГРН|РУБ|Р|ЛВ|元|円|원|S/"
_SURROUNDINGS = re.compile(
    rf"""(?:(?P<before>DR|CR)\.?)? (?P<open>[(<])? (?P<sign>[+{_MINUS}△▲])? ¤? (?P<open2>\()?
    (?P<sign2>[+{_MINUS}])? (?P<mark>[.,])? \# (?:[.,/][{_MINUS}]{{1,2}}|[.,])?
    ¤? (?P<close>[)>])? (?P<sign3>[+{_MINUS}])? ¤? (?:\(?(?P<after>DR|CR|DB|DEBIT|CREDIT|[DCSH])\.?\)?)?""",
    re.VERBOSE,
)


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _number(mark: str) -> str:
    """Digits in threes, in lakhs and crores, or not grouped at all."""
    group = f"[{_other(mark)}{_SPACERS}]"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    return rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+{lakhs})(?:[{mark}][0-9]+)?"


@dataclass(frozen=True)
class MarkEvidence:
    """How many cells read under each mark alone, and a cell that reads differently under the two."""

    counts: Counter[str]
    doubtful: str | None

    @property
    def shown(self) -> list[str]:
        return [mark for mark in MARKS if self.counts[mark]]

    def __add__(self, other: "MarkEvidence") -> "MarkEvidence":
        return MarkEvidence(self.counts + other.counts, self.doubtful or other.doubtful)


def decide_mark(written: pl.Series, pinned: str | None = None) -> str | None:
    """The column's decimal mark, or None where no cell depends on it. Its first cells seldom leave doubt."""
    shown = mark_evidence(written.head(_SAMPLE_CELLS)).shown
    if pinned in shown:
        return pinned
    if len(shown) == 1 and not pinned and not _is_contradicted(written, shown[0]):
        return shown[0]
    return mark_from(mark_evidence(written), pinned)


def _is_contradicted(written: pl.Series, mark: str) -> bool:
    if not any(_other(mark).encode() in stretch for stretch in stretches_of(written)):
        return False
    other = f"[{_other(mark)}]"
    with_other = written.filter(written.str.contains(_other(mark), literal=True))
    unlike_grouping = rf"{other}(?:[0-9]{{1,2}}|[0-9]{{4,}})[^0-9]*$"
    return bool(with_other.str.contains(unlike_grouping).any())


def has_more_than_figures(text: pl.Series) -> bool:
    """Whether any character sorts after the digits, as every letter does, and every currency's sign but $."""
    return any(codes.max(initial=0) > ord("9") for codes in codes_of(text))


def mark_evidence(written: pl.Series) -> MarkEvidence:
    if not written.str.contains_any(list(MARKS)).any():
        return MarkEvidence(Counter(), None)
    point, comma = (written.str.contains(rf"^[^0-9]{{0,12}}{_number(mark)}[^0-9]{{0,12}}$") for mark in MARKS)
    both = written.filter(point & comma)
    doubtful = both.filter(both.str.contains("[0-9][.,][0-9]")).head(1)
    counts = Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})
    return MarkEvidence(counts, next(iter(doubtful), None))


def mark_from(evidence: MarkEvidence, pinned: str | None) -> str | None:
    """A pinned mark gives way where the values show only the other, and none of them reads two ways."""
    shown, doubtful = evidence.shown, evidence.doubtful
    if pinned and shown != [_other(pinned)]:
        return pinned
    if pinned and doubtful:
        doubt = f"would be read with {pinned!r} as the decimal mark, but other values use {shown[0]!r}"
        raise UndecidedError("decimal", MARKS, doubtful, doubt)
    if doubtful and len(shown) != 1:
        raise UndecidedError("decimal", MARKS, doubtful, "could be thousands or have three decimals")
    return max(shown, key=evidence.counts.__getitem__, default=None)


def read_numbers(cells: Cells, mark: str | None, unsigned: str = "positive") -> pl.Series:
    """Exact decimals, null where a cell is blank or cannot be read."""
    if mark != "," and unsigned == "positive" and (numbers := _as_they_stand(cells.text)) is not None:
        return numbers
    plain = _plain(cells.text, mark or ".", unsigned)
    if cells.is_number is not None and mark == ",":
        plain = _plain(cells.text, ".", unsigned).zip_with(cells.is_number, plain)
    return _decimals(plain)[0]


def scale_of(columns: Iterable[pl.Series]) -> int:
    """The most decimals that any of the columns has."""
    return max((column.dtype.scale for column in columns if isinstance(column.dtype, pl.Decimal)), default=0)


def _as_they_stand(text: pl.Series) -> pl.Series | None:
    """Most columns hold nothing but digits, a point and a minus."""
    for cells in (text.head(_SAMPLE_CELLS), text):
        numbers, highest_byte = _decimals(cells)
        unread = numbers.null_count() - cells.null_count()
        if (unread and unread > (cells == "").sum()) or highest_byte > ord("9"):  # 1.25E+03 has lost digits.
            return None
    return numbers


def _decimals(plain: pl.Series) -> tuple[pl.Series, int]:
    """The cells with as many decimals as any has, and the highest byte that was met in counting those."""
    if (plain.str.len_bytes() > MAX_DIGITS).any():
        fits = plain.str.contains(rf"^[-+]?0*[0-9]{{0,{MAX_DIGITS}}}(?:\.[0-9]{{0,{MAX_DIGITS}}})?$")
        plain = plain.set(~fits.fill_null(True), None)
    scale = highest_byte = 0
    for codes in codes_of(plain, "\n"):
        places, is_in_cell, after_point = 0, codes != ord("\n"), codes == ord(".")
        while (after_point := after_point[:-1] & is_in_cell[places + 1 :]).any():
            places += 1
        scale, highest_byte = max(scale, places), max(highest_byte, int(codes.max(initial=0)))
    return plain.cast(pl.Decimal(38, scale), strict=False), highest_byte


def _plain(text: pl.Series, mark: str, unsigned: str) -> pl.Series:
    is_bare = text.str.contains(rf"^{'-?' if unsigned == 'positive' else '-'}{_number(mark)}$")
    if not is_bare.any():
        return _undressed(text, mark, unsigned)
    plain, dressed = _ungrouped(text, mark), (~is_bare).arg_true()
    return plain.scatter(dressed, _undressed(text.gather(dressed), mark, unsigned)) if len(dressed) else plain


def _ungrouped(text: pl.Series, mark: str) -> pl.Series:
    return text.str.replace_many(dict.fromkeys(_other(mark) + _SPACERS, "") | {mark: "."})


def _undressed(text: pl.Series, mark: str, unsigned: str) -> pl.Series:
    """Cells with signs, currencies or flags around their figures. Such surroundings are few, and repeat."""
    if (text.str.len_bytes() != text.str.len_chars()).any() and text.str.contains("[！-～]").any():
        text = text.str.normalize("NFKC")
    cell, figures, around = pl.col("cell"), pl.col("figures"), pl.col("around")
    parts = (
        text.to_frame("cell")
        .select(figures=cell.str.extract(_FIGURES, 0), around=cell.str.replace(_FIGURES, "#"))
        .with_columns(around=pl.when(figures.str.contains(f"^{_number(mark)}$")).then(around))
    )
    kinds = parts["around"].unique()
    kinds = kinds.filter(kinds.str.contains("^[^0-9#]{0,24}#[^0-9#]{0,24}$") & ~kinds.str.contains(r"\pL{7}"))
    prefixes = [_prefix(kind, mark, unsigned) for kind in kinds]
    prefix = parts["around"].replace_strict(kinds, prefixes, default=None, return_dtype=pl.String)
    plain: pl.Series = prefix + _ungrouped(parts["figures"], mark)
    return plain.fill_null(_without_exponents(text)) if plain.null_count() > text.null_count() else plain


def _without_exponents(text: pl.Series) -> pl.Series:
    """Programs write 1e-05 and 1.250500e+03. A spreadsheet's 1.25E+03 has lost its cents, and is refused."""
    written = text.filter(text.str.contains(r"^-?[0-9](?:\.[0-9]{1,20})?[eE][-+]?[0-9]{1,2}$")).unique()
    plain = [f"{Decimal(number):f}" for number in written]
    exact = [number if re.search(r"\.\d\d", number) else None for number in plain]
    return text.replace_strict(
        written, pl.Series(exact, dtype=pl.String), default=None, return_dtype=pl.String
    )


def _prefix(around: str, mark: str, unsigned: str) -> str | None:
    """What to put before the figures, given what is around them: '-' for '($#)'. None if it is no amount."""
    found = _SURROUNDINGS.fullmatch(_without_currency(around))
    if found is None or bool(found["open"] or found["open2"]) != bool(found["close"]):
        return None
    signs = [sign for sign in found.group("sign", "sign2", "sign3") if sign]
    flag, leading = found["before"] or found["after"], found["mark"]
    if len(signs) > 1 or leading not in (None, mark):
        return None
    is_negative = unsigned == "negative" and not (signs or flag)
    is_negative |= bool(found["close"]) or signs not in ([], ["+"]) or (flag or " ")[0] in "DS"
    return "-" * is_negative + "0." * bool(leading)


def _without_currency(around: str) -> str:
    text = re.sub(r'^[\s\']*(?:="(.*)")?', r"\1", around.upper())
    text = re.sub(rf"{CURRENCY_SIGN}|(?<![^\W\d])(?:{_CURRENCY_WORDS})(?![^\W\d])\.?", "¤", text)
    text = re.sub(r"\b[A-Z]{3}\b", lambda word: "¤" if word[0] in currency_codes() else word[0], text)
    return re.sub("¤+", "¤", re.sub(r"[\s\u200b-\u200f\u202a-\u202e\ufeff]", "", text))
