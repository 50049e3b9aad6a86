"""ISO 20022 CAMT.053 in any version, and the CAMT.052 and CAMT.054 that share its entries."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from typing import Any
from xml.parsers import expat

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.grid import CellGrid
from engine.ingest.limits import MAX_CELL_CHARS, MAX_NESTING, check_limit
from engine.ingest.statements.batches import with_payments
from engine.ingest.statements.camt_balances import paged, stretches_of
from engine.ingest.statements.statement import (
    balance_control,
    damaged,
    filled,
    left_out,
    refuse,
    repeated,
    sentence,
    signed,
    statement_from,
    totals,
)
from engine.ingest.statements.tags import tags, unescaped
from engine.ingest.text import as_utf8
from engine.model.balance import Stretch
from engine.model.frames.reading import Control
from engine.model.input_file import InputFile
from engine.rules.template import Layout

_STATEMENTS = ["Stmt", "Rpt", "Ntfctn"]
_UNBOOKED = ["PDNG", "INFO", "FUTR"]
_RETURNS = ["RRTN", "UPDD"]  # A transfer that came back, and a direct debit that was not paid.
_LEVELS = 9  # A statement, and as far below it as the deepest path goes.

# Each column, and the paths at which the versions of the format have it.
_STATEMENT = {
    "number": ["Id"],
    "account": ["Acct/Id/IBAN", "Acct/Id/Othr/Id"],
    "account_currency": ["Acct/Ccy"],
    "owner": ["Acct/Ownr/Nm"],
    "copy": ["CpyDplctInd"],
    "page": [f"{statement}Pgntn/PgNb" for statement in _STATEMENTS],
    "is_last": [f"{statement}Pgntn/LastPgInd" for statement in _STATEMENTS],
    "credits": ["TxsSummry/TtlCdtNtries/Sum"],
    "debits": ["TxsSummry/TtlDbtNtries/Sum"],
    "net": ["TxsSummry/TtlNtries/TtlNetNtry/Amt", "TxsSummry/TtlNtries/TtlNetNtryAmt"],
    "net_mark": ["TxsSummry/TtlNtries/TtlNetNtry/CdtDbtInd", "TxsSummry/TtlNtries/CdtDbtInd"],
}
_MONEY = {"size": ["Amt"], "mark": ["CdtDbtInd"]}
_BALANCE = _MONEY | {"kind": ["Tp/CdOrPrtry/Cd", "Tp/Cd"], "day": ["Dt/Dt", "Dt/DtTm"]}
_ENTRY = _MONEY | {
    "id": ["AcctSvcrRef"],
    "entry_reference": ["NtryRef"],
    "status": ["Sts", "Sts/Cd"],
    "reversal": ["RvslInd"],
    "booked": ["BookgDt/Dt", "BookgDt/DtTm"],
    "value": ["ValDt/Dt", "ValDt/DtTm"],
    "family": ["BkTxCd/Domn/Fmly/SubFmlyCd"],
    "own_code": ["BkTxCd/Prtry/Cd"],
    "batch": ["NtryDtls/Btch/PmtInfId"],
    "narration": ["AddtlNtryInf"],
}
_PAYMENT = {
    "payment_id": ["Refs/AcctSvcrRef"],
    "creditor_reference": ["RmtInf/Strd/CdtrRefInf/Ref"],
    "end_to_end": ["Refs/EndToEndId"],
    "cheque": ["Refs/ChqNb"],
    "instruction": ["Refs/InstrId"],
    "debtor": ["RltdPties/Dbtr/Nm", "RltdPties/Dbtr/Pty/Nm"],
    "creditor": ["RltdPties/Cdtr/Nm", "RltdPties/Cdtr/Pty/Nm"],
    "debtor_account": ["RltdPties/DbtrAcct/Id/IBAN", "RltdPties/DbtrAcct/Id/Othr/Id"],
    "creditor_account": ["RltdPties/CdtrAcct/Id/IBAN", "RltdPties/CdtrAcct/Id/Othr/Id"],
    "returned": ["RtrInf/Rsn/Cd", "RtrInf/Rsn/Prtry", "RtrInf/AddtlInf", "RtrInf/OrgnlBkTxCd/Domn/Cd"],
    "remittance": ["RmtInf/Ustrd", "RmtInf/Strd/RfrdDocInf/Nb", "RmtInf/Strd/AddtlRmtInf", "AddtlTxInf"],
}
_PAYMENT_MONEY = {
    "size": ["Amt"],
    "booked_size": ["AmtDtls/TxAmt/Amt"],
    "instructed_size": ["AmtDtls/InstdAmt/Amt"],
    "own_mark": ["CdtDbtInd"],
}

_name, _depth = pl.col("name"), pl.col("depth")


def read(file: InputFile, layout: Layout) -> CellGrid:
    content = as_utf8(file)
    _check_well_formed(file, content)
    elements = _elements(file, tags(content))
    statements = _records(elements, "", _STATEMENT)
    if statements.is_empty():
        raise damaged(file, "the file has no statement (<Stmt>) in it")
    accounts = statements.select("statement", "account", "account_currency", "owner")
    entries = _with_money(file, elements, "Ntry", _ENTRY).join(accounts, "statement", maintain_order="left")
    entries = entries.with_columns(currency=pl.coalesce("currency", "account_currency"))
    is_unbooked = pl.col("status").is_in(_UNBOOKED).fill_null(False)
    booked = _dated(file, entries.filter(~is_unbooked))
    payments = _payments(booked, elements, _PAYMENT | _PAYMENT_MONEY if layout.split_batches else _PAYMENT)
    booked = _described(booked, payments)
    balances = _with_money(file, elements, "Bal", _BALANCE)
    statements = paged(statements.join(_messages(elements), on="statement", maintain_order="left"))
    is_copy = pl.col("statement").is_in(_copies(statements, balances, booked))
    warnings = left_out(
        entries.filter(is_unbooked)["line"], "pending or advised entries, which are not booked"
    )
    warnings += left_out(booked.filter(is_copy)["line"], "entries of statements that are given twice")
    statements, booked = statements.filter(~is_copy), booked.filter(~is_copy)
    stretches = stretches_of(statements, balances, booked)
    controls = _controls(file, statements, stretches, entries)
    batched = payments.filter(pl.col("part").is_duplicated())
    rows, whole = _split(booked, batched) if layout.split_batches else (booked, [])
    grid = statement_from(file, "camt", rows, controls, [*warnings, *whole], chain(*stretches.values()))
    return replace(grid, batches=batched["part"].n_unique())


def _check_well_formed(file: InputFile, content: bytes) -> None:
    def refuse_document_type(*_: object) -> None:
        raise UnreadableFileError(f"{file.name} declares a DOCTYPE, which no CAMT statement has.")

    parser = expat.ParserCreate("utf-8")
    parser.StartDoctypeDeclHandler = refuse_document_type
    document = content.lstrip()
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        line = error.lineno + content.count(b"\n", 0, len(content) - len(document))
        problem = f"the XML is cut off or damaged ({expat.ErrorString(error.code)})"
        raise damaged(file, problem, line) from None


def _elements(file: InputFile, found: pl.DataFrame) -> pl.DataFrame:
    """The elements of the statements, each with its `depth` in its statement and its ancestors' names."""
    step = pl.col("opens").cast(pl.Int32) - pl.col("closes").cast(pl.Int32)
    if found.select(step.sum()).item():
        raise damaged(file, "a tag has an unescaped '>' in an attribute")
    elements = found.with_columns(depth=step.cum_sum() - step).filter("opens")
    check_limit(file.name, elements.select(_depth.max()).item() or 0, MAX_NESTING, "levels of nesting")
    is_message = _name.cat.starts_with("BkToCstmr")
    message_depth = pl.when(is_message).then(_depth).forward_fill()
    return (
        elements.with_columns(depth=_depth - message_depth - 1, message=is_message.cum_sum())
        .with_columns(
            pl.when(_depth == n).then(_name).forward_fill().alias(f"at_{n}") for n in range(_LEVELS)
        )
        .filter(
            pl.col("at_0").is_in(_STATEMENTS) | (pl.col("at_1") == "MsgPgntn") & (_depth == 2), _depth >= 0
        )
        .with_columns(statement=(_depth == 0).cum_sum(), part=(_depth == 1).cum_sum())
    )


def _messages(elements: pl.DataFrame) -> pl.DataFrame:
    """Each statement's message, with the message's own page where it has one."""
    messages = elements.filter(_depth == 0).select("statement", "message")
    for column, name in ("message_page", "PgNb"), ("message_is_last", "LastPgInd"):
        values = elements.filter(_at("MsgPgntn", name)).select("message", pl.col("text").alias(column))
        messages = messages.join(values.unique("message"), on="message", how="left")
    return messages


def _copies(statements: pl.DataFrame, balances: pl.DataFrame, booked: pl.DataFrame) -> list[int]:
    """The statements whose figures another has, where a mark (DUPL) or a name and balances show a copy.

    A copy whose original is not in the file stands for it.
    """
    if statements.height == 1:
        return []
    stated = balances.select("statement", "kind", "day", "amount").rows_by_key("statement")
    entered = booked.select("statement", "txn_date", "amount", "reference").rows_by_key("statement")
    marked, named = [], []
    for each in statements.sort(pl.col("copy").is_not_null(), maintain_order=True).iter_rows(named=True):
        number = each["statement"]
        figures = each["account"], *stated.get(number, ()), *entered.get(number, ())
        marked.append((number, figures))
        if number in stated:
            named.append((number, (each["name"], each["page"], figures)))
    is_marked = set(statements.filter(pl.col("copy").is_not_null())["statement"])
    return [*is_marked.intersection(repeated(marked)), *repeated(named)]


def _at(*paths: str) -> pl.Expr:
    """Whether an element is at the path that these make together."""
    names = [name for path in paths for name in path.split("/") if name]
    ancestors = (pl.col(f"at_{level}") == name for level, name in enumerate(names, 1))
    return pl.all_horizontal(_depth == len(names), *ancestors)


def _records(elements: pl.DataFrame, path: str, columns: Mapping[str, list[str]]) -> pl.DataFrame:
    """One row for each element at the path. What is repeated under it is joined with spaces."""
    numbered = elements.with_columns(record=_at(path).cum_sum())
    records = numbered.filter(_at(path)).select("record", "statement", "part", "line")
    for column, paths in columns.items():
        found = numbered.lazy().filter(pl.any_horizontal(_at(path, below) for below in paths))
        values = found.select("record", "text").collect()
        values = values.with_columns(unescaped(values["text"]).alias(column)).drop("text").drop_nulls()
        if values["record"].n_unique() < values.height:
            values = values.group_by("record").agg(column).with_columns(pl.col(column).list.join(" "))
        records = records.join(values, on="record", how="left", maintain_order="left")
    return records


def _amount(size: str, mark: str) -> pl.Expr:
    """The mark is already that of the movement, so a reversal (RvslInd) does not flip it."""
    is_money_out = pl.col(mark).replace_strict({"DBIT": True, "CRDT": False}, default=None)
    return signed(pl.col(size).str.strip_prefix("+"), is_money_out)


def _with_money(
    file: InputFile, elements: pl.DataFrame, path: str, columns: Mapping[str, list[str]]
) -> pl.DataFrame:
    currencies = elements.filter(_at(path, "Amt")).select("part", pl.col("currency").cast(pl.String))
    records = _records(elements, path, columns).with_columns(
        amount=_amount("size", "mark"), text=sentence("size", "mark")
    )
    refuse(file, records, pl.col("amount").is_null(), f"<{path}> has {{}}, not an amount with CRDT or DBIT")
    return records.join(currencies, on="part", how="left", maintain_order="left")


def _dated(file: InputFile, entries: pl.DataFrame) -> pl.DataFrame:
    """The day as the bank wrote it, whatever time and zone follow."""
    written = {"txn_date": pl.coalesce("booked", "value"), "value_date": pl.col("value")}
    for column, text in written.items():
        day = text.str.extract(r"^([0-9]{4}-[0-9]{2}-[0-9]{2})").str.to_date("%Y-%m-%d", strict=False)
        entries = entries.with_columns(day.alias(column), text=text)
        refuse(file, entries, text.is_not_null() & pl.col(column).is_null(), "{} is not a date")
    return entries


def _described(entries: pl.DataFrame, payments: pl.DataFrame) -> pl.DataFrame:
    """A batch is one row, as on the account. It has its payments' narrations, but not their references."""
    own = pl.col("payment_id", "reference", "counterparty")
    gathered = (
        payments.group_by("part")
        .agg(own.first(), "said", pl.len())
        .select("part", pl.when(pl.col("len") == 1).then(own), pl.col("said").list.join(" "))
    )
    entries = entries.join(gathered, on="part", how="left", maintain_order="left")
    narration = sentence("narration", pl.when(pl.col("said").ne_missing(pl.col("narration"))).then("said"))
    return entries.with_columns(
        id=pl.coalesce(filled(pl.col(name)) for name in ("id", "payment_id", "entry_reference")),
        reference=pl.coalesce("reference", filled(pl.col("batch"))),
        description=narration.str.head(MAX_CELL_CHARS),
        type=pl.coalesce("family", "own_code"),
    )


def _payments(
    entries: pl.DataFrame, elements: pl.DataFrame, columns: Mapping[str, list[str]]
) -> pl.DataFrame:
    payments = _records(elements, "Ntry/NtryDtls/TxDtls", columns)
    references = ("creditor_reference", "end_to_end", "cheque", "instruction")
    of_entry = entries.select("part", "mark", "reversal", "family", "account", "owner")
    payments = payments.join(of_entry, on="part", maintain_order="left").with_columns(
        reference=pl.coalesce(filled(pl.col(name)) for name in references),
        counterparty=_counterparty(),
    )
    return payments.with_columns(said=sentence("counterparty", "remittance", "creditor_reference"))


def _split(entries: pl.DataFrame, payments: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Before version 3 a payment has no amount or mark of its own, but only the details of its amount."""
    payments = payments.with_columns(
        size=pl.coalesce("size", "booked_size", "instructed_size"), mark=pl.coalesce("own_mark", "mark")
    ).with_columns(entry="part", amount=_amount("size", "mark"), description="said")
    return with_payments(entries.with_columns(entry="part"), payments)


def _counterparty() -> pl.Expr:
    """A payment that comes back keeps its debtor and creditor, unless our account shows them swapped."""
    is_return = pl.any_horizontal(
        pl.col("returned").is_not_null(),
        pl.col("reversal").is_in(["true", "1"]),
        pl.col("family").is_in(_RETURNS),
    ).fill_null(False)
    we_pay, we_receive = (
        ((pl.col(f"{party}_account") == pl.col("account")) | (pl.col(party) == pl.col("owner"))).fill_null(
            False
        )
        for party in ("debtor", "creditor")
    )
    by_direction = (pl.col("mark") == "CRDT") != is_return
    is_debtor = pl.when(we_pay != we_receive).then(we_receive).otherwise(by_direction)
    return pl.when(is_debtor).then("debtor").otherwise("creditor")


def _controls(
    file: InputFile, statements: pl.DataFrame, stretches: Mapping[int, list[Stretch]], entries: pl.DataFrame
) -> Iterator[Control]:
    """Balances prove the booked entries. Without both, the statement's summary proves all its entries.

    A page is proved with the statement's other pages, which other files may hold.
    """
    summed = totals(entries, "statement", "mark")
    for statement in _summaries(file, statements).filter(pl.col("page").is_null()).iter_rows(named=True):
        number, name = statement["statement"], statement["name"]
        proofs = [
            balance_control(name, each.currency, each.opening, each.moved, each.closing)
            for each in stretches[number]
            if each.opening is not None and each.closing is not None
        ]
        money_in, money_out = (summed.get((number, mark), Decimal()) for mark in ("CRDT", "DBIT"))
        yield from proofs or _summary_controls(name, statement, money_in, money_out)


def _summaries(file: InputFile, statements: pl.DataFrame) -> pl.DataFrame:
    sizes = {
        name: signed(pl.col(name).str.strip_chars_start("+-"), pl.lit(False))
        for name in ("credits", "debits")
    }
    for name, size in sizes.items():
        unreadable = pl.col(name).is_not_null() & size.is_null()
        refuse(
            file, statements.with_columns(text=name), unreadable, f"the total of {name}, {{}}, is no amount"
        )
    return statements.with_columns(**sizes, net=_amount("net", "net_mark"))


def _summary_controls(
    name: str, statement: Mapping[str, Any], money_in: Decimal, money_out: Decimal
) -> list[Control]:
    found = {"credits": money_in, "debits": -money_out}
    if any(statement[total] is None for total in found) and statement["net"] is not None:
        found = {"net": money_in + money_out}
    currency = statement["account_currency"] or ""
    return [
        Control(f"total {total} of {name}", currency, Decimal(statement[total]), amount)
        for total, amount in found.items()
        if statement[total] is not None
    ]
