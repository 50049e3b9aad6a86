"""BAI2: a file of groups of accounts of entries, each level closed by a control total."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import polars as pl

from engine.ingest.grid import CellGrid
from engine.ingest.statements.statement import (
    balance_control,
    damaged,
    filled,
    left_out,
    numbered_lines,
    refuse,
    signed,
    statement_from,
    totals,
)
from engine.model.balance import Stretch
from engine.model.currency import coin_digits
from engine.model.frames.reading import Control
from engine.model.input_file import InputFile
from engine.rules.template import Layout

_FILE, _GROUP, _ACCOUNT, _ENTRY, _CONTINUATION = "01", "02", "03", "16", "88"
_ACCOUNT_END, _GROUP_END, _FILE_END = "49", "98", "99"
_MAY_FOLLOW = {
    "": [_FILE],
    _FILE: [_GROUP, _FILE_END],
    _GROUP: [_ACCOUNT, _GROUP_END],
    _ACCOUNT: [_ENTRY, _ACCOUNT_END],
    _ENTRY: [_ENTRY, _ACCOUNT_END],
    _ACCOUNT_END: [_ACCOUNT, _GROUP_END],
    _GROUP_END: [_GROUP, _FILE_END],
    _FILE_END: [_FILE],
}
_MONEY_IN = ((100, 399), (720, 728), (920, 959))
_MONEY_OUT = ((400, 699), (960, 999))
_NOTE = "890"  # The type code of a record that moves no money.
_OPENING_LEDGER, _CLOSING_LEDGER = "010", "015"
_DELETION, _CORRECTION, _TEST = "2", "3", "4"  # A group's status. Any other is an update.
_FUNDS_FIELDS = {"V": 2, "S": 3}  # After a funds type; D has a count and that many pairs.
_FULL_LINE_CHARS = 80
_NEW_LINE, _WRAPPED = "\x1f", "\x1e"  # Mark where a continuation began, for when that is inside a text.
_WHOLE_NUMBER = r"^[-+]?0*[0-9]{1,18}$"

_code, _text, _fields = pl.col("code"), pl.col("text"), pl.col("fields")
_names_no_account = (_code == _GROUP) & (_code.shift(-1) == _GROUP_END)


def read(file: InputFile, layout: Layout) -> CellGrid:
    records = _records(numbered_lines(file))
    _check_whole(file, records)
    records = _with_standing(_placed(file, records))
    entries = _entries(file, records.filter(_code == _ENTRY, _field(1) != _NOTE))
    stands, moved = pl.col("stands"), totals(entries, "statement")
    accounts = list(_ledger_balances(file, records.filter(_code == _ACCOUNT, stands), moved))
    controls = [*(control for _, control in accounts if control), *_control_totals(file, records, entries)]
    warnings = left_out(entries.filter(~stands)["line"], "entries of test, deleted or corrected groups")
    stretches = [*(stretch for stretch, _ in accounts), *_deletions(records)]
    return statement_from(file, "bai2", entries.filter(stands), controls, warnings, stretches)


def _records(lines: pl.DataFrame) -> pl.DataFrame:
    """Each record with its continuations, as a list of fields. A line with no code goes on with a text."""
    code = _text.str.extract(rf"^({'|'.join(filter(None, _MAY_FOLLOW))}),")
    is_full = (_text.str.len_chars() == _FULL_LINE_CHARS) & ~_text.str.ends_with("/")
    joint = pl.when(is_full.shift()).then(pl.lit(_WRAPPED)).otherwise(pl.lit(_NEW_LINE))
    piece = _text.str.strip_suffix("/")
    piece = (
        pl.when(_code.is_null()).then(joint + piece.str.strip_prefix(f"{_CONTINUATION},")).otherwise(piece)
    )
    return (
        lines.with_columns(_text.str.strip_chars())
        .with_columns(code=code)
        .with_columns(piece=piece, record=_code.is_not_null().cum_sum())
        .group_by("record", maintain_order=True)
        .agg(pl.col("line", "code", "text").first(), fields="piece")
        .with_columns(_fields.list.join(",").str.split(","))
    )


def _field(position: int | pl.Expr) -> pl.Expr:
    field = _fields.list.get(position, null_on_oob=True)
    return field.str.strip_chars(f" {_NEW_LINE}{_WRAPPED}").fill_null("")


def _check_whole(file: InputFile, records: pl.DataFrame) -> None:
    allowed = [before + after for before, codes in _MAY_FOLLOW.items() for after in codes]
    is_misplaced = ~(_code.shift(fill_value="") + _code).is_in(allowed).fill_null(False)
    refuse(file, records, is_misplaced, "a header or trailer record is missing before {}")
    if records["code"].last() != _FILE_END:
        raise damaged(file, "the file is cut off before its trailer (record 99)", records["line"][-1])
    is_trailer = _code.is_in([_ACCOUNT_END, _GROUP_END, _FILE_END])
    refuse(file, records, is_trailer & ~_field(1).str.contains(_WHOLE_NUMBER), "{} has no control total")


def _placed(file: InputFile, records: pl.DataFrame) -> pl.DataFrame:
    """Gives each record its group's day, and its account with that account's currency."""

    def latest(code: str, value: pl.Expr) -> pl.Expr:
        return pl.when(_code == code).then(value).forward_fill()

    currencies = (latest(_ACCOUNT, _field(2)).replace("", None), latest(_GROUP, _field(6)).replace("", None))
    records = records.with_columns(
        txn_date=latest(_GROUP, _day(_field(4))),
        status=latest(_GROUP, _field(3)),
        originator=latest(_GROUP, _field(2)),
        group=(_code == _GROUP).cum_sum(),
        account=latest(_ACCOUNT, _field(1)),
        statement=(_code == _ACCOUNT).cum_sum(),
        currency=pl.coalesce(*currencies, pl.lit("USD")).str.to_uppercase(),  # The format's own default.
    )
    refuse(file, records, (_code == _GROUP) & _day(_field(4)).is_null(), "{} has no as-of date")
    # Amounts have no decimal mark, so only the currency says what 1050 is.
    decimals = {currency: coin_digits(currency) for currency in records["currency"].unique()}
    records = records.with_columns(
        decimals=pl.col("currency").replace_strict(decimals, return_dtype=pl.Int64)
    )
    refuse(file, records, (_code == _ACCOUNT) & pl.col("decimals").is_null(), "{} is in no known currency")
    return records


def _with_standing(records: pl.DataFrame) -> pl.DataFrame:
    """Marks what `stands`. A correction or deletion withdraws what was sent before for its day and accounts.

    A deletion that names no account withdraws them all.
    """
    status, group, day = pl.col("status"), pl.col("group"), ("originator", "txn_date")
    of_all = pl.when(_names_no_account & (status == _DELETION)).then(group).max().over(day)
    is_revised = (_code == _ACCOUNT) & status.is_in([_DELETION, _CORRECTION])
    of_account = pl.when(is_revised).then(group).max().over(*day, "account", "currency")
    is_latest = group >= pl.max_horizontal(of_all, of_account, 0)
    return records.with_columns(stands=is_latest & ~status.is_in([_DELETION, _TEST]))


def _day(digits: pl.Expr) -> pl.Expr:
    return digits.str.extract(r"^([0-9]{6})$").str.to_date("%y%m%d", strict=False)


def _entries(file: InputFile, records: pl.DataFrame) -> pl.DataFrame:
    records = records.with_columns(type=_field(1), minor=_field(2), funds=_field(3).str.to_uppercase())
    refuse(file, records, ~pl.col("minor").str.contains(_WHOLE_NUMBER), "{} has no amount in minor units")
    refuse(file, records, _is_money_out().is_null(), "the type code of {} is neither a credit nor a debit")
    records = records.with_columns(references=_references_position())
    refuse(file, records, pl.col("references").is_null(), "{} does not say how its funds are distributed")
    references = pl.col("references")
    text = _fields.list.slice(references + 2).list.join(",")
    joints = {f",{_NEW_LINE}": " ", f",{_WRAPPED}": "", _NEW_LINE: "", _WRAPPED: ""}
    return records.with_columns(
        amount=_amount(),
        value_date=pl.when(pl.col("funds") == "V").then(_day(_field(4))),
        id=filled(_field(references)),
        reference=filled(_field(references + 1)),
        description=text.str.replace_many(joints, leftmost=True).str.strip_chars(", "),
    )


def _is_money_out() -> pl.Expr:
    code = pl.col("type").cast(pl.Int32, strict=False)
    is_in, is_out = (pl.any_horizontal(code.is_between(*span) for span in s) for s in (_MONEY_IN, _MONEY_OUT))
    return pl.when(is_in | is_out).then(is_out)


def _references_position() -> pl.Expr:
    funds, distributions = pl.col("funds"), _field(4).cast(pl.UInt16, strict=False).cast(pl.Int64)
    fixed = funds.replace_strict(_FUNDS_FIELDS, default=0, return_dtype=pl.Int64)
    return 4 + pl.when(funds == "D").then(1 + 2 * distributions).otherwise(fixed)


def _amount() -> pl.Expr:
    minor, decimals = pl.col("minor"), pl.col("decimals")
    digits = minor.str.strip_chars_start("+-").str.zfill(decimals + 1)
    whole = digits.str.len_chars() - decimals
    size = digits.str.head(whole) + "." + digits.str.slice(whole)
    return signed(size, _is_money_out() | minor.str.starts_with("-"))


def _control_totals(file: InputFile, records: pl.DataFrame, entries: pl.DataFrame) -> Iterator[Control]:
    """A control total adds every amount under it as written, whatever its meaning and its currency."""
    written = totals(entries.with_columns(amount="minor"), "statement")
    sums = dict.fromkeys((_ACCOUNT_END, _GROUP_END, _FILE_END), Decimal())
    above = {_ACCOUNT_END: _GROUP_END, _GROUP_END: _FILE_END}
    for record in records.filter(_code != _ENTRY).with_columns(total=_field(1)).iter_rows(named=True):
        code, key = record["code"], (record["statement"],)
        if code == _ACCOUNT:
            summary = list(_summary(file, record))
            sums[_ACCOUNT_END] = sum((amount for _, amount in summary), written.get(key, Decimal()))
        elif code in sums:
            stated = Decimal(record["total"])
            yield _trailer_control(record, stated, sums[code])
            sums[code] = Decimal()
            if code in above:  # The stated total goes up, so that one gap is not counted at three levels.
                sums[above[code]] += stated


def _summary(file: InputFile, account: dict[str, Any]) -> Iterator[tuple[str, Decimal]]:
    """The balances and totals on an account's record: a type code, an amount, a count and funds, repeated."""
    fields = [field.strip(f" {_NEW_LINE}{_WRAPPED}") for field in account["fields"]]
    position = 3
    try:
        while position < len(fields):
            code, amount, _, funds, distributions = [*fields[position : position + 5], "", "", "", ""][:5]
            if amount:
                yield code, Decimal(int(amount))
            position += 4 + (1 + 2 * abs(int(distributions)) if funds == "D" else _FUNDS_FIELDS.get(funds, 0))
    except ValueError:
        raise damaged(file, "the account's balances and totals are not numbers", account["line"]) from None


def _ledger_balances(
    file: InputFile, accounts: pl.DataFrame, moved: dict[tuple[object, ...], Decimal]
) -> Iterator[tuple[Stretch, Control | None]]:
    """Each account's day, and its proof. An account may be reported by its balances alone."""
    for record in accounts.iter_rows(named=True):
        summary = {code: amount.scaleb(-record["decimals"]) for code, amount in _summary(file, record)}
        opening, closing = summary.get(_OPENING_LEDGER), summary.get(_CLOSING_LEDGER)
        account, currency, day = record["account"], record["currency"], record["txn_date"]
        name, own, control = f"{account} on {day}", moved.get((record["statement"],)), None
        if closing is not None and own is not None:
            if opening is None:
                opening = closing - own
            else:
                control = balance_control(name, currency, opening, own, closing)
        stretch = Stretch(name, account, currency, opening, day, closing, day, moved=own or Decimal())
        yield replace(stretch, replaces=record["status"] == _CORRECTION), control


def _deletions(records: pl.DataFrame) -> Iterator[Stretch]:
    deleted = records.filter(pl.col("status") == _DELETION, (_code == _ACCOUNT) | _names_no_account)
    account = pl.when(_code == _ACCOUNT).then("account").fill_null("")
    for name, day in deleted.select(account, "txn_date").iter_rows():
        yield Stretch(f"{name} on {day}", name, "", None, day, None, day, replaces=True)


def _trailer_control(trailer: dict[str, Any], stated: Decimal, found: Decimal) -> Control:
    levels = {_ACCOUNT_END: trailer["account"], _GROUP_END: "the group", _FILE_END: "the file"}
    label = f"control total of {levels[trailer['code']]} (line {trailer['line']})"
    scale = -(trailer["decimals"] or 0)
    return Control(label, trailer["currency"], stated.scaleb(scale), found.scaleb(scale))
