"""SWIFT MT940: tagged fields, with each statement's entries between two balances."""

from collections.abc import Iterator
from decimal import Decimal

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.grid import CellGrid
from engine.ingest.statements.statement import (
    balance_control,
    damaged,
    filled,
    left_out,
    numbered_lines,
    refuse,
    repeated,
    sentence,
    signed,
    statement_from,
    totals,
)
from engine.model.balance import Stretch
from engine.model.frames.reading import Control
from engine.model.input_file import InputFile
from engine.rules.template import Layout

_TAG = r"^:(2[0158]|6[0-245]|86|NS)[A-Z]?:"
_BALANCE = (
    r"^:6[02](?<kind>[A-Z]?): ?(?<mark>[CD])(?<day>[0-9]{6})(?<currency>[A-Z]{3})?"
    r" ?(?<size>[0-9,.]+)\s*(?:-\}?.*)?$"
)
_ENTRY = (
    r"^:61:(?<value>[0-9]{6})(?:0000|(?<booked>[0-9]{4})| {4})?(?<mark>R?[CD])[A-Z]? ?(?<size>[0-9,.]+)"
    r" ?(?<type>[A-Z][A-Z0-9 ]{0,3})(?<reference>.*?)(?://(?<id>.*))?$"
)
# A narration is wrapped at 65 characters, in the middle of a word if need be.
_FULL_LINE_CHARS = 65
_SEPA_KEYWORD = r"(?:EREF|KREF|MREF|CRED|DEBT|COAM|OAMT|SVWZ|ABWA|ABWE|IBAN|BIC)\+|MTLG:"
_CODES = (
    "ACCW|ADDR|BBAN|BENM|BIC|BUSP|CDTRREF|CDTRREFTP|CHGS|CNTP|CREF|CSID|EREF|EXCH|FX|IBAN|ID|IREF|ISDT|KREF"
    "|MARF|MREF|NAME|NRTX|OCMT|ORDP|PREF|PURP|REMI|RTRN|SVCL|SWOC|TRCD|TRTP|ULTB|ULTC|ULTD"
)

_tag, _text = pl.col("tag"), pl.col("text")
_is_balance = _tag.is_in(["60", "62"])


def read(file: InputFile, layout: Layout) -> CellGrid:
    lines = _tagged(numbered_lines(file))
    _check_whole(file, lines)
    balances = _balances(file, lines)
    is_copy = pl.col("statement").is_in(_copies(lines, balances))
    warnings = left_out(
        lines.filter(is_copy, _tag == "61")["line"], "entries of statements that are given twice"
    )
    lines, balances = lines.filter(~is_copy), balances.filter(~is_copy)
    entries = _entries(file, lines).join(
        balances.filter(_tag == "60").select("statement", "account", "currency"),
        on="statement",
        maintain_order="left",
    )
    controls, stretches = zip(*_statements(balances, entries), strict=True)
    return statement_from(file, "mt940", entries, controls, warnings, stretches)


def _tagged(lines: pl.DataFrame) -> pl.DataFrame:
    """Between the balances, a line such as ':20:15 at the till' is a wrapped narration and not a field."""
    inside = pl.col("inside")
    return (
        lines.with_columns(tag=_text.str.extract(_TAG))
        .with_columns(inside=pl.when(_is_balance).then(_tag == "60").forward_fill().fill_null(False))
        .with_columns(tag=pl.when(~inside | _tag.is_in(["60", "61", "86", "NS"])).then(_tag))
        .with_columns(statement=_tag.eq_missing("60").cum_sum())
    )


def _check_whole(file: InputFile, lines: pl.DataFrame) -> None:
    if "60" not in lines["tag"] and lines["text"].str.starts_with(":34F:").any():
        raise UnreadableFileError(f"{file.name} is an MT942 interim report. Use the day's MT940 statement.")
    was_inside = pl.col("inside").shift(fill_value=False)
    refuse(file, lines, (_tag == "60") & was_inside, "the statement before {} has no closing balance")
    refuse(file, lines, _tag.is_in(["61", "62"]) & ~was_inside, "{} has no opening balance (:60F:) before it")
    last = lines.filter(_is_balance | _tag.is_in(["20", "25"]))["tag"].last()
    if last != "62":
        raise damaged(file, "the file is cut off before its closing balance (:62F:)", lines["line"][-1])


def _field(tag: str) -> pl.Expr:
    """The content of the latest field with this tag."""
    return pl.when(_tag == tag).then(_text.str.replace(_TAG, "").str.strip_chars()).forward_fill()


def _amount(money_out: list[str]) -> pl.Expr:
    return signed(pl.col("size").str.replace(",", "."), pl.col("mark").is_in(money_out))


def _balances(file: InputFile, lines: pl.DataFrame) -> pl.DataFrame:
    """Each statement's opening balance, then its closing one."""
    balances = (
        lines.filter(_is_balance | _tag.is_in(["25", "28"]))
        .with_columns(account=_field("25"), number=_field("28"))
        .filter(_is_balance)
        .with_columns(_text.str.extract_groups(_BALANCE).struct.unnest())
        .with_columns(amount=_amount(["D"]), day=_day(pl.col("day")))
    )
    refuse(file, balances, pl.col("amount").is_null(), "{} is not a balance")
    changed = (_tag == "62") & (pl.col("currency") != pl.col("currency").shift())
    refuse(file, balances, changed, "{} is not in the currency of the opening balance")
    return balances


def _copies(lines: pl.DataFrame, balances: pl.DataFrame) -> list[int]:
    """The statements that have an earlier one's account, number, balances and entries."""
    figures = lines.filter(_tag.is_in(["60", "61", "62"])).group_by("statement").agg(_text.str.join("\n"))
    statements = balances.filter(_tag == "60").select("statement", "account", "number")
    contents = statements.join(figures, on="statement", maintain_order="left")
    return repeated((number, tuple(content)) for number, *content in contents.iter_rows())


def _entries(file: InputFile, lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.filter("inside").with_columns(
        entry=pl.when(_tag.is_in(["60", "61"])).then("line").forward_fill()
    )
    entries = (
        lines.filter(_tag == "61")
        .with_columns(_text.str.extract_groups(_ENTRY).struct.unnest())
        # RC reverses a credit, so it is money out; RD is money in.
        .with_columns(amount=_amount(["D", "RC"]), value_date=_day(pl.col("value")), txn_date=_booking_day())
    )
    refuse(file, entries, pl.col("amount").is_null(), "{} is not an entry with a date, a sign and an amount")
    undated = pl.col("value_date").is_null() | pl.col("txn_date").is_null()
    refuse(file, entries, undated, "{} has a date that does not exist")
    return _described(entries.join(_narrations(lines), on="entry", how="left", maintain_order="left"))


def _day(digits: pl.Expr) -> pl.Expr:
    """Banks that count interest on 30-day months give 30 February as a value date."""
    february = digits.str.replace(r"^(..)02(?:29|30)$", "${1}0201")
    day = february.str.to_date("%y%m%d", strict=False)
    return pl.when(february != digits).then(day.dt.month_end()).otherwise(day)


def _booking_day() -> pl.Expr:
    """It is given without a year: take the one that puts it nearest to the value date."""
    value, booked = pl.col("value"), pl.coalesce("booked", pl.col("value").str.slice(2))
    months = value.str.slice(2, 2).cast(pl.Int32) - booked.str.head(2).cast(pl.Int32)
    year = value.str.head(2).cast(pl.Int32) + (months > 6).cast(pl.Int32) - (months < -6).cast(pl.Int32)
    return _day((year % 100).cast(pl.String).str.zfill(2) + booked)


def _narrations(lines: pl.DataFrame) -> pl.DataFrame:
    """For each entry, the details on its own second line and its narration fields."""
    field = pl.col("field")
    is_coded = pl.when(_tag.is_not_null()).then(_text.str.contains(r"^:86:(?:[0-9]{3}\?|/[A-Z]{3,4}/)"))
    runs_on = is_coded.forward_fill() | (_text.str.len_chars() >= _FULL_LINE_CHARS)
    content = pl.when(_tag.is_null()).then(_text).otherwise(_text.str.replace(_TAG, ""))
    content = pl.when(field == "NS").then(content.str.slice(2)).otherwise(content)  # After its line code.
    is_continued = runs_on & _tag.shift(-1).is_null()
    piece = content + pl.when(is_continued).then(pl.lit("")).otherwise(pl.lit(" "))
    return (
        lines.with_columns(field=_tag.forward_fill())
        .with_columns(piece=piece)
        .filter(_tag.ne_missing("61"))
        .group_by("entry")
        .agg(details=pl.col("piece").filter(field == "61"), narration=pl.col("piece").filter(field != "61"))
        .with_columns(pl.col("details", "narration").list.join(""))
    )


def _subfields(numbers: str) -> pl.Expr:
    """German banks cut a narration into numbered pieces: ?00 its kind, ?20 its purpose, ?32 a name."""
    narration = pl.when(pl.col("narration").str.contains(r"^[0-9]{3}\?")).then("narration")
    marked = narration.str.replace_all(r"\?([0-9]{2})", "\x1f$1")
    pieces = marked.str.extract_all(rf"\x1f(?:{numbers})[^\x1f]*").list.join("")
    return pieces.str.replace_all(rf"\x1f..({_SEPA_KEYWORD})", " $1").str.replace_all(r"\x1f..", "")


def _coded(code: str) -> pl.Expr:
    """A value in a narration of /CODE/value pairs. It may have slashes of its own, so only a code ends it."""
    value = pl.col("narration").str.extract(rf"/{code}/(.*)")
    return ("/" + value).str.replace(rf"(?:/(?:{_CODES})/|//).*", "").str.strip_chars("/ ")


def _described(entries: pl.DataFrame) -> pl.DataFrame:
    purpose, narration = pl.col("purpose"), pl.col("narration")
    end_to_end = pl.coalesce(purpose.str.extract(rf"EREF\+(.*?)(?:{_SEPA_KEYWORD}|$)"), _coded("EREF"))
    uncoded = pl.when(purpose.is_null()).then(narration)
    return entries.with_columns(purpose=_subfields("2[0-9]|6[0-5]"), name=_subfields("3[23]")).with_columns(
        id=filled(pl.col("id")),
        reference=pl.coalesce(filled(end_to_end), filled(pl.col("reference"))),
        description=sentence(_subfields("00"), "name", purpose, uncoded, "details"),
        counterparty=pl.coalesce("name", _coded("NAME")),
    )


def _statements(balances: pl.DataFrame, entries: pl.DataFrame) -> Iterator[tuple[Control, Stretch]]:
    """The pages of a long statement meet at an intermediate balance, :62M: on one and :60M: on the next."""
    moved = totals(entries, "statement")
    rows = balances.with_columns(pl.col("currency", "account", "number").fill_null("")).rows(named=True)
    for opening, closing in zip(rows[::2], rows[1::2], strict=True):
        account, currency = opening["account"], opening["currency"]
        name = f"{account} statement {opening['number']}".strip()
        start, end = Decimal(opening["amount"]), Decimal(closing["amount"])
        follows, leads_to = (
            f"{account} {currency} {amount.normalize()}" if balance["kind"] == "M" else None
            for balance, amount in ((opening, start), (closing, end))
        )
        opened = opening["day"] or closing["day"]  # An account's first statement may open on 000000.
        proof = balance_control(name, currency, start, moved.get((opening["statement"],), Decimal()), end)
        yield proof, Stretch(name, account, currency, start, opened, end, closing["day"], follows, leads_to)
