"""A source while its rule set is being proposed: a template that is still growing, and its rows."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt

import polars as pl

from engine.ingest.questions import OpenQuestionError, UndecidedError
from engine.ingest.read import read_source
from engine.ingest.suggest.candidates import money_field, numbers_of
from engine.ingest.suggest.profiles import ColumnProfile, profiles_of
from engine.ingest.suggest.roles import date_field
from engine.ingest.suggest.template import Answers, first_table, template_for
from engine.ingest.table.accounts import check_one_account
from engine.ingest.table.find import Table
from engine.ingest.values import words
from engine.ingest.values.dates import order_of
from engine.ingest.values.steps import ValueMaps, after_text_steps
from engine.ingest.values.usable import unusable
from engine.model.frames.columns import OVERLAP
from engine.model.frames.reading import problem, problem_column
from engine.model.input_file import InputFile
from engine.pipeline.carry.overlap import with_overlaps
from engine.propose.roles import bank_likeness
from engine.rules.document import Document
from engine.rules.template import Field, template_from

PROFILED_LINES = 2_000
SAMPLED_ROWS = 4_000
PARTNERS_IN_SAMPLES = 400  # Two samples are large enough to hold this many rows' partners.
MAX_AMOUNTS = 4
MAX_DATES = 3
MAX_CHARGE_SHARE = 0.2  # A column this small beside the amount is a fee or a tax on it.
NET = "amount_less_charges"
_NO_AMOUNTS = ("credit", "debit", "balance")


@dataclass(frozen=True, eq=False)
class Draft:
    """A source so far. `rows` has a column for each field, blank wherever a text is unfit to be a key."""

    source: str
    template: Document
    rows: pl.DataFrame
    bank_likeness: int = 0
    most_amounts: int = MAX_AMOUNTS

    @property
    def fields(self) -> Mapping[str, Document]:
        fields: Document = self.template["fields"]
        return fields

    @property
    def texts(self) -> list[str]:
        return [name for name in self._of_type(pl.String, "id") if name != "currency"]

    @property
    def money(self) -> list[str]:
        names = [name for name in self._of_type(pl.Decimal, "amount") if name not in _NO_AMOUNTS]
        return names if "amount" in names else []

    @property
    def amounts(self) -> list[str]:
        """Those that are compared with the other file's."""
        return self.money[: self.most_amounts]

    @property
    def dates(self) -> list[str]:
        return self._of_type(pl.Date, "txn_date")[:MAX_DATES]

    def _of_type(self, dtype: type[pl.DataType], first: str) -> list[str]:
        names = [c.name for c in self.rows if c.dtype == dtype and (c.count() or c.name == "amount")]
        return sorted(names, key=lambda name: name != first)

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Chosen and ordered by what the rows say, so that their order in the file decides nothing."""
        size = max(SAMPLED_ROWS, isqrt(self.rows.height * PARTNERS_IN_SAMPLES))
        return self.rows[self.rows.hash_rows().arg_sort().head(size)]

    def header(self, name: str) -> str:
        return str(self.fields[name].get("columns", [name])[0])

    def with_field(self, name: str, document: Document, values: pl.Series) -> "Draft":
        template = self.template | {"fields": {**self.fields, name: document}}
        return replace(self, template=template, rows=self.rows.with_columns(values.alias(name)))


def compared(text: pl.Series, origin: Field) -> pl.Series:
    """As the matcher will compare it after the field's steps."""
    values = after_text_steps(text, origin, {})
    if origin.steps and (why := unusable(values, origin)) is not None:
        values = values.set(why.is_not_null(), None)
    return values.str.to_uppercase()


def draft_of(source: str, file: InputFile, answers: Answers) -> Draft:
    """An answer such as `a:amount` is for that source. Any other is for whichever file asks."""
    own = {
        key.removeprefix(f"{source}:"): each for key, each in answers.items() if key.startswith(f"{source}:")
    }
    while True:
        try:
            return _read(source, file, own)
        except OpenQuestionError as question:
            if question.option in own or question.option not in answers:
                raise
            own[question.option] = answers[question.option]


def _read(source: str, file: InputFile, answers: Answers) -> Draft:
    table = first_table(file, answers.get("sheet"))
    if "only_account" not in answers:
        check_one_account(table)
    template = template_for(table, answers, others=True)
    if not table.grid.is_statement:
        template["fields"] |= dict(_other_figures(table, template["fields"]))
    return replace(draft_from(source, template, file), bank_likeness=bank_likeness(table, template["fields"]))


def draft_from(
    source: str, template: Document, *files: InputFile, value_maps: ValueMaps | None = None
) -> Draft:
    """Rows that one file repeats of another are left out, as they are from a run."""
    rows = with_overlaps(read_source(template_from(template), files, value_maps), None, ())
    rows = rows.filter(pl.col(OVERLAP).is_null()) if OVERLAP in rows.columns else rows
    usable = (
        pl.when(problem(rows, name).is_null()).then(name)
        if problem_column(name) in rows.columns
        else pl.col(name)
        for name in template["fields"]
    )
    return Draft(source, template, rows.select(usable))


def _other_figures(table: Table, fields: Document) -> Iterator[tuple[str, Document]]:
    """A net amount or a value date may be what the other file has, so those are read as what they are."""
    lines = table.body.gather_every(table.body.height // PROFILED_LINES + 1)
    profiles = {profile.name: profile for profile in profiles_of(replace(table, body=lines), None)}
    plain = {name: profiles[f["columns"][0]] for name, f in fields.items() if list(f) == ["columns"]}
    for name, profile in plain.items():
        if profile.is_dates and "txn_date" in fields:
            with suppress(UndecidedError):
                yield name, date_field(profile, order_of(fields["txn_date"].get("format")))
    amount = fields.get("amount", {})
    if "columns" in amount:
        yield from _other_money(plain, amount, profiles[amount["columns"][0]])
    elif amount:  # Beside debits and credits, only an amount in another currency is one.
        foreign = {name: p for name, p in plain.items() if p.says(words.FOREIGN) and p.says(words.AMOUNT)}
        yield from ((name, money_field(p)) for name, p in foreign.items() if p.mark and p.numbers is not None)


def _other_money(
    plain: Mapping[str, ColumnProfile], amount: Document, gross: ColumnProfile
) -> Iterator[tuple[str, Document]]:
    alike = {option: amount[option] for option in ("decimal", "minor_units", "sign") if option in amount}
    money = {name: profile for name, profile in plain.items() if _is_money(profile, gross)}
    shares = {name: _share(profile, gross) for name, profile in money.items()}
    charges = [name for name, share in shares.items() if 0 < abs(share) < MAX_CHARGE_SHARE]
    yield from ((name, alike | money_field(profile)) for name, profile in money.items())
    if charges and len(charges) == len(money):
        parts = [f"-{name}" if shares[name] > 0 else name for name in charges]
        yield NET, {"type": "money", "derive": {"op": "sum", "of": ["amount", *parts]}}


def _is_money(profile: ColumnProfile, amount: ColumnProfile) -> bool:
    """Whole numbers under "Payout" may be its ids, and R00016 is a receipt and not sixteen rand.

    So they are money only beside an amount that has no decimals either, and which they follow.
    """
    if profile.numbers is None or profile.is_identifiers:
        return False
    if _has_decimals(profile):
        return profile.mark is not None or not profile.cells.written.count()  # as in a workbook
    is_plain = not (_has_decimals(amount) or profile.filled.str.contains(r"\pL|^0\d").any())
    return is_plain and profile.says(words.AMOUNT | words.LESSER_AMOUNT) and _follows(profile, amount)


def _has_decimals(profile: ColumnProfile) -> bool:
    return bool(profile.filled.str.contains(r"[.,]\d").any())


def _follows(profile: ColumnProfile, amount: ColumnProfile) -> bool:
    """A net amount stays close to its gross, row by row."""
    ratios = (numbers_of(profile) / numbers_of(amount)).abs()
    return 2 * ((ratios - 1).abs() < MAX_CHARGE_SHARE).sum() > len(ratios)


def _share(part: ColumnProfile, whole: ColumnProfile) -> float:
    middle = (numbers_of(part) / numbers_of(whole)).fill_nan(None).median()
    return middle if isinstance(middle, float) else 0.0
