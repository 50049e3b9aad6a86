"""OFX and QFX: SGML, where a value's tag is never closed, or XML. It states no total to check rows by."""

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest import labels
from engine.ingest.input_file import InputFile
from engine.ingest.statements.statement import (
    Statement,
    damaged,
    filled,
    left_out,
    refuse,
    sentence,
    signed,
    statement_from,
)
from engine.ingest.statements.tags import tags, unescaped
from engine.ingest.text import as_utf8

_STATEMENTS = ["STMTRS", "CCSTMTRS", "INVSTMTRS"]
_BOOKED, _PENDING = "STMTTRN", "STMTTRNP"
_FIELDS = ["FITID", "TRNTYPE", "DTAVAIL", "CHECKNUM", "REFNUM", "NAME", "EXTDNAME", "MEMO", "CURSYM"]

_name, _text, _entry = pl.col("name"), pl.col("text"), pl.col("entry")


def read_ofx(file: InputFile) -> Statement:
    found = tags(as_utf8(file)).with_columns(_name.cast(pl.String).str.to_uppercase()).with_row_index()
    _check_whole(file, found)
    found = _placed(found)
    starts = found.filter(_name == _BOOKED).select("entry", "line", "account", "currency")
    entries = starts.join(_values(file, found, starts), on="entry", how="left", maintain_order="left")
    warnings = left_out(found.filter(_name == _PENDING)["line"], "pending entries, which are not booked")
    for line in found.filter(_name == "CORRECTFITID")["line"].head(1):
        warnings.append(f"Line {line} corrects an earlier entry. Both are rows if both are in the file.")
    warnings += left_out(entries.filter(_is_balance())["line"], "balances that are listed as entries")
    entries = _typed(file, _with_debits_signed(entries.filter(~_is_balance())))
    return statement_from(file, "ofx", _described(entries), warnings=warnings)


def _is_balance() -> pl.Expr:
    """Some banks write the opening and each day's balance as if they were money in."""
    words = pl.col("NAME", "MEMO")
    says_so = pl.any_horizontal(words.str.contains(f"{labels.OPENING}|{labels.CLOSING}|{labels.INTERIM}"))
    may_be_a_payee = pl.any_horizontal(words.str.contains(labels.ALSO_A_NARRATION)).fill_null(False)
    return says_so.fill_null(False) & ~may_be_a_payee


def _with_debits_signed(entries: pl.DataFrame) -> pl.DataFrame:
    """The sign belongs in the amount. Where debits and credits alike lack one, only their type has it."""
    kind, amount = pl.col("TRNTYPE").str.to_uppercase(), pl.col("TRNAMT")
    is_unsigned = ~amount.str.contains("[-+]").any() & (kind == "CREDIT").any()
    return entries.with_columns(
        TRNAMT=pl.when(is_unsigned & (kind == "DEBIT")).then("-" + amount).otherwise(amount)
    )


def _check_whole(file: InputFile, found: pl.DataFrame) -> None:
    documents = found.filter(_name == "OFX")["opens"]
    if documents.is_empty() or documents.to_list() != [True, False] * (len(documents) // 2):
        raise damaged(file, "the file is cut off before </OFX>")
    if not found["name"].is_in(_STATEMENTS).any():
        raise damaged(file, "the file has no bank or card statement in it")
    if (found["name"] == "INVTRAN").any():
        raise UnreadableFileError(
            f"{file.name} lists investment trades, and only the cash entries of OFX can be read. "
            "Export the account's activity as CSV."
        )


def _placed(found: pl.DataFrame) -> pl.DataFrame:
    """The opening tags, each with its entry, and its statement's account and currency."""
    starts = _name.is_in([_BOOKED, _PENDING])
    border = pl.when(starts & pl.col("opens")).then("index").when(starts | (_name == "BANKTRANLIST")).then(0)
    placed = found.with_columns(entry=border.forward_fill().fill_null(0)).filter("opens")
    placed = placed.with_columns(unescaped(placed["text"]))
    return placed.with_columns(account=_of_statement("ACCTID"), currency=_of_statement("CURDEF"))


def _of_statement(name: str) -> pl.Expr:
    value = pl.when((_name == name) & (_entry == 0)).then(_text)
    return value.when(_name.is_in(_STATEMENTS)).then(pl.lit("")).forward_fill()


def _values(file: InputFile, found: pl.DataFrame, starts: pl.DataFrame) -> pl.DataFrame:
    amounts = found.filter(_name == "TRNAMT")
    stray = (_entry == 0) | ~_entry.is_first_distinct()
    refuse(file, amounts, stray, "the amount {} is not in an entry (<STMTTRN>) of its own")
    values = starts.select("entry")
    # Under ORIGCURRENCY the amount is already converted; under CURRENCY it is still in that currency.
    has_own_currency = _entry.is_in(found.filter(_name == "CURRENCY")["entry"].implode())
    found = found.filter((_name != "CURSYM") | has_own_currency)
    for name in ["TRNAMT", "DTPOSTED", *_FIELDS]:
        column = found.filter(_name == name).select("entry", _text.alias(name)).unique("entry", keep="first")
        values = values.join(column, on="entry", how="left")
    return values


def _typed(file: InputFile, entries: pl.DataFrame) -> pl.DataFrame:
    amount = _amount(_decimal_mark(file, entries.with_columns(text="TRNAMT")))
    entries = entries.with_columns(amount=amount, txn_date=_day("DTPOSTED"), value_date=_day("DTAVAIL"))
    for column, tag, kind in ("amount", "TRNAMT", "an amount"), ("txn_date", "DTPOSTED", "a date"):
        quoted = entries.with_columns(text=tag)
        refuse(file, quoted, pl.col(column).is_null(), f"the entry's {tag} is {{}}, which is not {kind}")
    return entries


def _decimal_mark(file: InputFile, amounts: pl.DataFrame) -> str:
    """OFX allows either decimal mark and no grouping, though some banks group all the same."""
    if amounts["text"].str.contains(r",(?:[0-9]{1,2}|[0-9]{4,})$").any():
        return ","
    if not amounts["text"].str.contains(".", literal=True).any():
        refuse(file, amounts, _text.str.contains(","), "the comma in {} could mark decimals or thousands")
    return "."


def _amount(mark: str) -> pl.Expr:
    group = "." if mark == "," else ","
    size = pl.col("TRNAMT").str.replace(r"^[-+] *", "")
    is_grouped = size.str.contains(rf"^[0-9]{{1,3}}([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}([{mark}]|$)")
    size = pl.when(is_grouped).then(size.str.replace_all(group, "", literal=True)).otherwise(size)
    return signed(size.str.replace(mark, ".", literal=True), pl.col("TRNAMT").str.starts_with("-"))


def _day(tag: str) -> pl.Expr:
    """The day as the bank wrote it, whatever time and zone follow."""
    digits = pl.col(tag).str.replace_all("-", "", literal=True)
    return digits.str.extract(r"^([0-9]{8})").str.to_date("%Y%m%d", strict=False)


def _described(entries: pl.DataFrame) -> pl.DataFrame:
    name, memo = pl.coalesce("EXTDNAME", "NAME"), pl.col("MEMO")
    is_repeated = memo.str.strip_prefix(name).ne(memo) | memo.str.ends_with(name)
    return entries.with_columns(
        id="FITID",
        currency=pl.coalesce("CURSYM", "currency"),
        reference=pl.coalesce(filled(pl.col("CHECKNUM")), filled(pl.col("REFNUM"))),
        description=pl.when(is_repeated).then(memo).otherwise(sentence(name, memo)),
        counterparty=name,
        type="TRNTYPE",
    )
