"""OFX and QFX: SGML, where a value's tag is never closed, or XML. It states no total to check rows by."""

from decimal import Decimal

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.grid import CellGrid
from engine.ingest.statements.statement import (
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
from engine.ingest.values import labels
from engine.model.balance import Stretch
from engine.model.frames.reading import Control
from engine.model.input_file import InputFile
from engine.rules.template import Layout

_STATEMENTS = ["STMTRS", "CCSTMTRS", "INVSTMTRS"]
_BOOKED, _PENDING = "STMTTRN", "STMTTRNP"
_FIELDS = ["FITID", "TRNTYPE", "DTAVAIL", "CHECKNUM", "REFNUM", "NAME", "EXTDNAME", "MEMO", "CURSYM"]
_CORRECTION = ["CORRECTFITID", "CORRECTACTION"]
_ALWAYS_OUT = ["DEBIT", "CHECK", "FEE", "SRVCHG", "CASH", "DIRECTDEBIT"]
# A payment to a card is money in.
_ELSE_IN = ["CREDIT", "DEP", "DIRECTDEP", "DIV", "INT", "PAYMENT", "REPEATPMT"]
_EXACT = pl.Decimal(38, 9)

_name, _text, _entry = pl.col("name"), pl.col("text"), pl.col("entry")


def read(file: InputFile, layout: Layout) -> CellGrid:
    found = tags(as_utf8(file)).with_columns(_name.cast(pl.String).str.to_uppercase()).with_row_index()
    _check_whole(file, found)
    found = _placed(found)
    starts = found.filter(_name == _BOOKED).select(
        "entry", "line", "statement", "is_card", "account", "currency"
    )
    entries = starts.join(_values(file, found, starts), on="entry", how="left", maintain_order="left")
    warnings = left_out(found.filter(_name == _PENDING)["line"], "pending entries, which are not booked")
    mark = _decimal_mark(file, entries.with_columns(text="TRNAMT"))
    entries, notes, controls = _corrected(entries, mark)
    entries = _typed(file, _with_debits_signed(file, entries.with_columns(is_labelled=_is_labelled())), mark)
    is_balance = _entry.is_in(_balances(entries, _ledger_balances(found, mark)).implode())
    warnings += [*notes, *left_out(entries.filter(is_balance)["line"], "balances that are listed as entries")]
    entries = entries.filter(~is_balance)
    return statement_from(
        file, "ofx", _described(entries), controls, warnings, _closings(found, entries, mark)
    )


def _corrected(entries: pl.DataFrame, mark: str) -> tuple[pl.DataFrame, list[str], list[Control]]:
    """The entries that stand. A correction withdraws the entry that it names, and a deletion itself too."""
    named = entries.select("account", FITID="CORRECTFITID", by="entry").drop_nulls("FITID")
    pairs = entries.join(named, on=["account", "FITID"], nulls_equal=True)
    # A correction that keeps the entry's own id withdraws only those before it.
    pairs = pairs.filter((_entry < pl.col("by")) | pl.col("CORRECTFITID").ne_missing(pl.col("FITID")))
    is_deletion = pl.col("CORRECTACTION").str.to_uppercase().eq_missing("DELETE")
    is_withdrawn = _entry.is_in(pairs["entry"].implode()) | is_deletion
    notes = left_out(entries.filter(is_withdrawn)["line"], "entries that the bank has replaced or deleted")
    unmet = entries.filter(pl.col("CORRECTFITID").is_not_null(), ~_entry.is_in(pairs["by"].implode()))
    return entries.filter(~is_withdrawn), notes, _of_other_files(unmet, mark)


def _of_other_files(corrections: pl.DataFrame, mark: str) -> list[Control]:
    """The entry that such a correction names still counts where it was given, so a person must see to it."""
    amount = _amount(pl.col("TRNAMT"), mark).cast(_EXACT, strict=False).fill_null(0)
    return [
        Control(f"correction on line {line} of {name!r}, an entry of another file,", "", stated, Decimal(0))
        for line, name, size in corrections.select("line", "CORRECTFITID", amount).iter_rows()
        if (stated := Decimal(f"{size.normalize():f}"))
    ]


def _is_labelled() -> pl.Expr:
    """Whether an entry's text is the label of a balance, and names no payee."""
    words = pl.col("NAME", "MEMO")
    is_label = words.str.contains(f"{labels.OPENING}|{labels.CLOSING}|{labels.INTERIM}")
    may_be_a_payee = words.str.contains(labels.ALSO_A_NARRATION)
    return (
        pl.any_horizontal(is_label) & pl.all_horizontal((is_label & ~may_be_a_payee).fill_null(True))
    ).fill_null(False)


def _ledger_balances(found: pl.DataFrame, mark: str) -> pl.DataFrame:
    dated = found.with_columns(DTASOF=pl.when(_name.shift(-1) == "DTASOF").then(_text.shift(-1)))
    stated = dated.filter(_name == "BALAMT", _name.shift() == "LEDGERBAL").unique("statement", keep="first")
    stated = stated.with_columns(written=_amount(_text, mark), day=_day("DTASOF"))
    return stated.select(
        "statement", "account", "currency", "written", "day", ledger=pl.col("written").cast(_EXACT)
    )


def _closings(found: pl.DataFrame, entries: pl.DataFrame, mark: str) -> list[Stretch]:
    """Many banks state the balance as at the download. One from after the list's end closes nothing."""
    ends = found.filter(_name == "DTEND").select("statement", end=_day("text"))
    latest = entries.group_by("statement").agg(latest=pl.col("txn_date").max())
    stated = _ledger_balances(found, mark).join(ends, on="statement").join(latest, on="statement", how="left")
    day = pl.col("day")
    closing = stated.drop_nulls("written").filter(
        day <= pl.col("end"), day >= pl.col("latest").fill_null(day)
    )
    return [
        Stretch("the statement", account or "", currency or "", None, None, Decimal(written), as_of)
        for account, currency, written, as_of in closing.sort("statement")
        .select("account", "currency", "written", "day")
        .rows()
    ]


def _balances(entries: pl.DataFrame, ledgers: pl.DataFrame) -> pl.Series:
    """Some banks write the opening and each day's balance as entries. A payment can have such a label too.

    So the figure must be a balance: the other entries lead from it to the ledger balance or to another such.
    """
    amount, labelled = pl.col("amount").cast(_EXACT), pl.col("is_labelled")
    moved = pl.when(labelled).then(0).otherwise(amount)
    fits = [amount == 0]
    for is_newest_first in False, True:
        closing = amount + (moved.sum() - moved.cum_sum(reverse=is_newest_first)).over("statement")
        entries = entries.with_columns(
            pl.when(labelled).then(closing).alias(name := f"closing {is_newest_first}")
        )
        fits += [pl.col(name) == pl.col("ledger"), pl.len().over("statement", name) > 1]
    entries = entries.join(ledgers.select("statement", "ledger"), on="statement", how="left")
    return entries.filter(labelled & pl.any_horizontal(fits))["entry"]


def _with_debits_signed(file: InputFile, entries: pl.DataFrame) -> pl.DataFrame:
    """The sign belongs in the amount. Where none has one, though some are money out, their type has it."""
    kind, amount, is_payment = pl.col("TRNTYPE").str.to_uppercase(), pl.col("TRNAMT"), ~pl.col("is_labelled")
    is_sized = amount.str.contains("[1-9]")
    has_signs = amount.filter(is_payment).str.contains("[-+]").any()
    if not entries.select(~has_signs & (kind.is_in(_ALWAYS_OUT) & is_payment & is_sized).any()).item():
        return entries
    is_out = kind.is_in([*_ALWAYS_OUT, "ATM", "POS"]) | (
        kind.is_in(["PAYMENT", "REPEATPMT"]) & ~pl.col("is_card")
    )
    is_out |= (kind == "INT") & pl.col("is_card")
    unknown = entries.filter(is_payment, is_sized, ~(is_out | kind.is_in(_ELSE_IN)).fill_null(False))
    for line, written in unknown.select("line", "TRNTYPE").head(1).iter_rows():
        raise UnreadableFileError(
            f"{file.name}, line {line}: no amount in the file has a sign, and the type {written!r} does not "
            "say whether this one is money in or out. Export the statement in another format."
        )
    is_unsigned = ~amount.str.contains("[-+]")
    return entries.with_columns(TRNAMT=pl.when(is_out & is_unsigned).then("-" + amount).otherwise(amount))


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
    return placed.with_columns(
        statement=_name.is_in(_STATEMENTS).cum_sum(),
        is_card=pl.when(_name.is_in(_STATEMENTS)).then(_name == "CCSTMTRS").forward_fill(),
        account=_of_statement("ACCTID"),
        currency=_of_statement("CURDEF"),
    )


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
    for name in ["TRNAMT", "DTPOSTED", *_FIELDS, *_CORRECTION]:
        column = found.filter(_name == name).select("entry", _text.alias(name)).unique("entry", keep="first")
        values = values.join(column, on="entry", how="left")
    return values


def _typed(file: InputFile, entries: pl.DataFrame, mark: str) -> pl.DataFrame:
    amount = _amount(pl.col("TRNAMT"), mark)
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


def _amount(written: pl.Expr, mark: str) -> pl.Expr:
    group = "." if mark == "," else ","
    size = written.str.replace(r"^[-+] *", "")
    is_grouped = size.str.contains(rf"^[0-9]{{1,3}}([{group}][0-9]{{2,3}})*[{group}][0-9]{{3}}([{mark}]|$)")
    size = pl.when(is_grouped).then(size.str.replace_all(group, "", literal=True)).otherwise(size)
    return signed(size.str.replace(mark, ".", literal=True), written.str.starts_with("-"))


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
