"""A template for a file that has none. What the file leaves open is asked, and the answer is pinned."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from engine.errors import UsageError
from engine.ingest.grid import cells_at
from engine.ingest.questions import OpenQuestionError, UndecidedError
from engine.ingest.read import members
from engine.ingest.statements.statement import COLUMNS
from engine.ingest.suggest import ends, roles
from engine.ingest.suggest.amounts import Finding, find_amount
from engine.ingest.suggest.candidates import OneColumn, is_spread, money_field
from engine.ingest.suggest.profiles import ColumnProfile, profiles_of
from engine.ingest.suggest.signs import AS_WRITTEN
from engine.ingest.suggest.statuses import status_of
from engine.ingest.table.accounts import EVERY_ACCOUNT, account_meant
from engine.ingest.table.fields import line_with
from engine.ingest.table.find import FileColumn, Table, find_table
from engine.ingest.table.reports import ACCOUNT
from engine.ingest.values.dates import ORDERS
from engine.ingest.values.numbers import MARKS, decide_mark
from engine.model.input_file import InputFile
from engine.rules.document import Document
from engine.rules.editing import short_name
from engine.rules.template import BUILT_IN_TYPES, LINE_LABEL, Layout

Answers = Mapping[str, str]

_ALLOWED = {
    "order": ORDERS,
    "decimal": MARKS,
    "minor_units": ("0", "1", "2", "3", "4"),
    "leave_out": tuple(ends.ENDS),
}


def first_table(file: InputFile, sheet: str | None = None) -> Table:
    """The table of the file, or of the first file inside it, found with no template."""
    return find_table(next(members([file])), Layout(sheet=sheet), {})


def template_for(table: Table, answers: Answers, others: bool = False) -> Document:
    """A template for the table. `answers` go by their option. With `others`, every column gets a field."""
    for option, allowed in _ALLOWED.items():
        if answers.get(option, allowed[0]) not in allowed:
            raise UsageError(
                f"The {option} cannot be {answers[option]!r}. Give {' or '.join(map(repr, allowed))}."
            )
    fields, left, status = (
        (_statement_fields(table, answers), None, None)
        if table.grid.is_statement
        else _table_fields(table, answers)
    )
    if others or not fields:
        fields |= _other_fields(_telling_columns(table), fields)
    layout = _layout(table, answers) | ({"status": status} if status else {})
    if left:
        fields[LINE_LABEL], layout["keep"] = left.field(), [left.keep()]
    if is_spread(fields):  # A settlement has lines that only count the goods.
        layout["keep"] = [*layout.get("keep", []), {"field": "amount", "op": "not_blank"}]
    name = short_name(PurePosixPath(table.file).stem) or "source"
    return {
        "name": name,
        **({"file": layout} if layout else {}),
        "fields": fields or {"id": {"optional": True}},
    }


def _layout(table: Table, answers: Answers) -> Document:
    layout: Document = (
        {"sheet": table.grid.sheet} if table.grid.sheet and (table.warnings or "sheet" in answers) else {}
    )
    if table.grid.headers is None and table.header.is_empty():
        layout |= {"header_row": 0} | ({"skip_rows": table.titles.height} if table.titles.height else {})
    if "unproved" in answers and table.grid.format == "pdf":
        layout["accept_unproved"] = True
    if answers.get("only_account", EVERY_ACCOUNT) != EVERY_ACCOUNT:
        layout["account"] = account_meant(table, answers["only_account"])
    if "split_batches" in answers and table.grid.format in ("camt", "coda"):
        layout["split_batches"] = True
    return layout


def _telling_columns(table: Table) -> Sequence[FileColumn]:
    """A DATEV batch has over a hundred columns, of which few are ever filled."""
    if not table.grid.is_statement:
        return table.columns
    return [column for column in table.columns if table.body[column.key].count()]


def _statement_fields(table: Table, answers: Answers) -> Document:
    """Banks' formats fix how dates and amounts are written. QIF and IIF leave them to the country."""

    def kind(name: str) -> Document:
        return {"type": "date"} if name.endswith("_date") else {"type": "money"} if name == "amount" else {}

    fields = {name: kind(name) | {"columns": [name]} for name in COLUMNS}
    profiles = {c.name: ColumnProfile(c, cells_at(table.body, c.key)) for c in table.columns}
    fields["txn_date"] = _date_field(table, profiles["txn_date"], answers.get("order"))
    if mark := _decided_mark(table, profiles["amount"], answers.get("decimal")):
        fields["amount"]["decimal"] = mark
    if table.grid.batches and "split_batches" not in answers:
        fields["amount"]["description"] = "A batch is one row. To read its payments, give --split-batches."
    return fields


def _decided_mark(table: Table, amounts: ColumnProfile, pinned: str | None) -> str | None:
    try:
        return decide_mark(amounts.cells.written, pinned) if len(amounts.cells.written.drop_nulls()) else None
    except UndecidedError as doubt:
        raise _asked(doubt, table, amounts) from None


def _table_fields(table: Table, answers: Answers) -> tuple[Document, ends.LeftOut | None, Document | None]:
    """Lines that turn out to be balances have skewed the evidence, so it is weighed again without them."""
    profiles, answer = _own_profiles(table, answers), answers.get("leave_out")
    if table.is_proved_by_account:  # Its accounts' own figures show whether a line has been misjudged.
        answer = answer or "none"
    try:
        found = _amount(table, profiles, answers)
        left = ends.left_out(table, found.amount, profiles, answer) if found else None
    except OpenQuestionError as question:
        # A column may seem to hold directions only because the lines at its ends are of another kind.
        unsigned = [OneColumn(p) for p in profiles if question.option == "sign" and p.name == question.column]
        if not (left := ends.left_out(table, unsigned[0], profiles, answer) if unsigned else None):
            raise
    if left:
        table = left.taken_from(table)
        profiles = _own_profiles(table, answers)
        found = _amount(table, profiles, answers)
    status = status_of(table, profiles, found) if found else None
    heading = {"account": {"columns": [table.columns[-1].name], "optional": True}} if table.report else {}
    return _fields_of(table, profiles, found, answers) | heading, left, status


def _own_profiles(table: Table, answers: Answers) -> list[ColumnProfile]:
    return [p for p in profiles_of(table, answers.get("decimal")) if p.column.key != ACCOUNT]


def _amount(table: Table, profiles: list[ColumnProfile], answers: Answers) -> Finding | None:
    parts = roles.date_parts(profiles).values()
    return find_amount(table, [p for p in profiles if p not in parts], answers)


def _fields_of(
    table: Table, profiles: list[ColumnProfile], found: Finding | None, answers: Answers
) -> Document:
    dates = roles.date_column(profiles)
    parts = {} if dates else roles.date_parts(profiles)
    order = answers.get("order") or (roles.shared_order(profiles, dates) if dates else None)
    fields = {"txn_date": _date_field(table, dates, order)} if dates else _date_from(parts)
    if found:
        fields |= _money_fields(table, found, profiles, answers, dates)
    taken = {name for field in fields.values() for name in _columns_of(field)}
    texts = {
        name: {"columns": [p.name]}
        for name, p in roles.text_roles([p for p in profiles if p.name not in taken])
    }
    return ({"id": texts["id"]} if "id" in texts else {}) | fields | texts


def _columns_of(field: Document) -> list[str]:
    return [*field.get("columns", ()), *([field["sign"]["column"]] if "sign" in field else [])]


def _asked(doubt: UndecidedError, table: Table, profile: ColumnProfile) -> OpenQuestionError:
    return doubt.asked(
        table.file, profile.name, line_with(table.body, table.body[profile.column.key], doubt.value)
    )


def _date_field(table: Table, dates: ColumnProfile, order: str | None) -> Document:
    try:
        return roles.date_field(dates, order)
    except UndecidedError as doubt:
        raise _asked(doubt, table, dates) from None


def _date_from(parts: Mapping[str, ColumnProfile]) -> Document:
    joined = {"type": "date", "derive": {"op": "concat", "of": list(parts), "separator": "-"}}
    return {"txn_date": joined} | {name: {"columns": [p.name]} for name, p in parts.items()} if parts else {}


def _money_fields(
    table: Table,
    found: Finding,
    profiles: Sequence[ColumnProfile],
    answers: Answers,
    dates: ColumnProfile | None,
) -> Document:
    fields = found.amount.fields()
    amounts = [
        p for p in found.amount.profiles if any(p.name in f.get("columns", ()) for f in fields.values())
    ]
    for profile in amounts:
        _decided_mark(table, profile, profile.mark)
    if answers.get("sign") == AS_WRITTEN and "columns" in fields["amount"]:
        fields["amount"].setdefault("unsigned", "positive")
    if found.fee:
        net = {"type": "money", "derive": {"op": "sum", "of": ["gross", "-fee"]}}
        fields = {
            "amount": net,
            "gross": fields["amount"],
            "fee": money_field(found.fee) | {"steps": [{"op": "abs"}]},
        }
    fields["amount"]["description"] = found.reason
    if found.balance and _is_clean(found.balance):
        fields["balance"] = money_field(found.balance) | {"optional": True}
    if units := int(answers.get("minor_units") or _check_units(table, amounts[0], dates)):
        fields = {name: f | {"minor_units": units} if "columns" in f else f for name, f in fields.items()}
    currency = roles.currency_field(profiles, amounts)
    return fields | ({"currency": currency} if currency else {})


def _is_clean(profile: ColumnProfile) -> bool:
    is_decided = profile.mark or not profile.cells.written.str.contains("[.,]").any()
    return bool(is_decided) and profile.numbers is not None and profile.numbers.count() == len(profile.filled)


def _check_units(table: Table, amount: ColumnProfile, dates: ColumnProfile | None) -> int:
    """A gateway's API and a card processor's file give amounts in cents, and do not say so."""
    has_unix_times = dates and dates.sample and dates.is_whole_numbers and len(dates.sample[0]) > 8
    is_from_api = table.grid.format in ("json", "ndjson") and (
        has_unix_times or amount.name.endswith(".value")
    )
    is_padded = any(re.fullmatch(r"-?00[0-9]{6,}", cell) for cell in amount.sample)
    is_whole = (is_from_api or is_padded) and not amount.filled.str.contains("[.,]").any()
    if is_whole and "minor_units" not in money_field(amount):
        question = "The amounts are whole numbers, as a gateway writes cents."
        raise OpenQuestionError(table.file, amount.name, "minor_units", ["2", "0"], question)
    return 0


def _other_fields(columns: Sequence[FileColumn], fields: Document) -> Document:
    taken = {name for field in fields.values() for name in _columns_of(field)}
    others: Document = {}
    for column in (column for column in columns if column.name not in taken):
        name = short_name(column.name) or "column"
        while name in fields or name in others or name in BUILT_IN_TYPES or name == "id":
            name += "_" + column.key[1:].lower()
        others[name] = {"columns": [column.name]}
    return others
