"""The proof of one file: what its rows come to, its control totals, and its warnings."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import polars as pl

from engine.ingest.controls.balances import accounts_in, running_ends, running_stretches, stated_stretches
from engine.ingest.controls.drift import Drift, balance_breaks, balance_gaps, drifts_of
from engine.ingest.controls.stated import (
    Stated,
    column_sums,
    stated_by_ends,
    stated_by_summary,
    stated_in_titles,
    stated_under_header,
    stating_lines,
)
from engine.ingest.controls.totals import about_the_amounts, condensed, controls_of
from engine.ingest.table.accounts import is_account
from engine.ingest.table.fields import end_to_end
from engine.ingest.table.find import FileColumn, Table
from engine.ingest.table.lines import Anchors, anchors_of
from engine.ingest.table.misfits import check_signs
from engine.ingest.table.rows import Rows
from engine.ingest.table.statuses import unbooked_notes
from engine.ingest.values.filters import passes
from engine.ingest.values.labels import ACCOUNT_HEADER
from engine.model.balance import Stretch
from engine.model.frames.reading import FILE, LINE, Control, FileProof, problem
from engine.model.money import added
from engine.rules.template import LINE_LABEL, Field, Template

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class RowSums:
    """What a proof needs to know of some rows. It is small, however many they are."""

    rows: int
    invalid_lines: pl.Series
    totals: dict[str, Decimal]
    days: Counter[date | None]
    skipped_lines: pl.Series
    span: list[int]  # the lines of the first row and the last
    is_whole: bool  # No row is left out.
    unbooked: pl.DataFrame
    labelled: pl.DataFrame | None  # the lines that are left out by their label
    stating: pl.DataFrame  # the lines that state a total or a balance
    sums: tuple[pl.DataFrame, pl.DataFrame] | None  # of the rows kept and of every row, condensed
    column_sums: dict[str, Decimal]  # only where a title states a total
    sample: pl.DataFrame  # the first rows, and the first that is money out
    drifts: tuple[Drift, Drift] | None
    ends: tuple[pl.DataFrame, pl.DataFrame] | None  # of the running balance, kept rows and all
    accounts: list[str]  # up to two


def sums_of(found: Rows, table: Table, template: Template) -> RowSums:
    rows, fields = found.kept, template.fields
    anchors, stating = anchors_of(table, fields), stating_lines(found.others)
    amount = anchors.amount.name if anchors.amount else None
    proved = None if table.is_proved_by_account else amount
    titles = stated_in_titles(table) if proved else []
    labelled = _labelled(found, template) if amount == "amount" else None
    may_state_figures = (
        table.whole or stating.height or titles or _opens_with_no_row(found) or labelled is not None
    )
    has_balance = "balance" in fields and fields["balance"].is_numeric
    return RowSums(
        rows=rows.height,
        invalid_lines=rows[LINE].filter(rows.select(is_invalid(rows, fields)).to_series()),
        totals=_totals(rows) if "amount" in fields else {},
        days=_days(rows, anchors.date or fields.get("txn_date")),
        skipped_lines=pl.concat([found.others[LINE], _lines_not_kept(found)]),
        span=[*rows[LINE].head(1), *rows[LINE].tail(1)],
        is_whole=rows.height == found.every.height,
        unbooked=found.unbooked,
        labelled=labelled,
        stating=stating,
        sums=_sums(found, stating[LINE], proved) if proved and may_state_figures else None,
        column_sums=column_sums(table, found.every) if any(t.kind == "total" for t in titles) else {},
        sample=_sample(rows, amount),
        drifts=drifts_of(rows, proved) if proved and has_balance else None,
        ends=None if table.is_proved_by_account else _ends(found, table, anchors, fields),
        accounts=accounts_in(rows),
    )


def proof_of(table: Table, template: Template, sha256: str, parts: Sequence[RowSums]) -> FileProof:
    sample = end_to_end([part.sample for part in parts])
    check_signs(sample, table, template)
    days: Counter[date | None] = sum((part.days for part in parts), Counter())
    dated = {day: count for day, count in days.items() if day}
    skipped = [table.titles[LINE], table.header[LINE].slice(1), *(part.skipped_lines for part in parts)]
    chosen = template.layout.account
    stretches = table.grid.stretches or _stretches(table, parts, list(dated))
    return FileProof(
        name=table.file,
        sha256=sha256,
        format=table.grid.format,
        rows=sum(part.rows for part in parts),
        invalid_rows=sum(len(part.invalid_lines) for part in parts),
        invalid_lines=tuple(pl.concat([part.invalid_lines for part in parts])),
        totals=added(part.totals for part in parts)
        or ({"": Decimal(0)} if "amount" in template.fields else {}),
        first_date=min(dated, default=None),
        last_date=max(dated, default=None),
        dominant_date=next((day for day, count in dated.items() if 2 * count > sum(dated.values())), None),
        skipped_lines=tuple(pl.concat(skipped).sort()),
        controls=(
            *table.grid.controls,
            *(_controls(table, template, parts) or _running_gaps(table, parts)),
        ),
        warnings=tuple(_warnings(table, template, parts, sample)),
        stretches=tuple(each for each in stretches if is_account(each.account or chosen or "", chosen)),
    )


def is_invalid(rows: pl.DataFrame, fields: Mapping[str, Field]) -> pl.Expr:
    """A row with a money, number or date that cannot be read, or with a blank amount."""
    unread = [problem(rows, name).is_not_null() for name, field in fields.items() if field.type != "text"]
    blank = [pl.col("amount").is_null()] if "amount" in fields else []
    return pl.any_horizontal(pl.col(LINE).is_null(), *unread, *blank)


def first_problems(rows: pl.DataFrame, fields: Mapping[str, Field], count: int) -> list[str]:
    """The first invalid rows, each with its file, its line and what is wrong."""
    unread = [problem(rows, name) for name, field in fields.items() if field.type != "text"]
    message = pl.format("{}, line {}: {}", FILE, LINE, pl.coalesce(*unread, pl.lit("the amount is blank")))
    return rows.filter(is_invalid(rows, fields)).head(count).select(message).to_series().to_list()


def _totals(rows: pl.DataFrame) -> dict[str, Decimal]:
    if not rows["amount"].count():
        return {}
    first = rows["currency"][0] if "currency" in rows.columns else None
    if "currency" not in rows.columns or rows["currency"].eq_missing(first).all():
        return {(first or "").upper(): Decimal(rows["amount"].sum())}
    written = rows.select("currency", "amount").drop_nulls("amount").group_by("currency").sum()
    return added([{(code or "").upper(): total} for code, total in written.iter_rows()])


def _days(rows: pl.DataFrame, field: Field | None) -> Counter[date | None]:
    return Counter(dict(rows[field.name].alias("day").value_counts().iter_rows()) if field else {})


def _opens_with_no_row(found: Rows) -> bool:
    return found.others.height > 0 and found.others[LINE][0] == found.lines[LINE][0]


def _lines_not_kept(found: Rows) -> pl.Series:
    lines = found.every[LINE]
    return (
        lines.clear() if found.kept is found.every else lines.filter(~lines.is_in(found.kept[LINE].implode()))
    )


def _labelled(found: Rows, template: Template) -> pl.DataFrame | None:
    by_label = [each for each in template.layout.keep if each.field == LINE_LABEL and each.op == "not_in"]
    if not by_label:
        return None
    lines = found.every.filter(~passes(by_label, found.every, template.fields))
    return lines.select(LINE, "amount", currency=pl.col("currency") if "currency" in lines else pl.lit(""))


def _sums(found: Rows, stated_lines: pl.Series, amount: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    kept = condensed(found.kept, stated_lines, amount)
    return kept, kept if found.kept is found.every else condensed(found.every, stated_lines, amount)


def _ends(
    found: Rows, table: Table, anchors: Anchors, fields: Mapping[str, Field]
) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    balance, amount, day = fields.get("balance"), anchors.amount, anchors.date
    if not (balance and balance.is_numeric and amount and day) or not (
        table.column(balance.columns) or balance.parts
    ):
        return None
    kept = running_ends(found.kept, amount.name, day.name)
    return kept, kept if found.kept is found.every else running_ends(found.every, amount.name, day.name)


def _stretches(table: Table, parts: Sequence[RowSums], days: Sequence[date]) -> list[Stretch]:
    if table.grid.is_statement or table.is_proved_by_account:
        return []
    accounts = sorted({account for part in parts for account in part.accounts})
    running = running_stretches([part.ends for part in parts if part.ends])
    return running or stated_stretches(table, added(part.totals for part in parts), days, accounts)


def _sample(rows: pl.DataFrame, amount: str | None) -> pl.DataFrame:
    paid_out = (rows[amount] < 0).arg_true().head(1) if amount else ()
    return pl.concat([rows.head(_SAMPLE_ROWS), *(rows.slice(place, 1) for place in paid_out)], rechunk=True)


def _controls(table: Table, template: Template, parts: Sequence[RowSums]) -> list[Control]:
    amount, sums = anchors_of(table, template.fields).amount, [part.sums for part in parts if part.sums]
    if amount is None or not sums:
        return []
    lines = end_to_end([part.stating for part in parts])
    others = added(part.column_sums for part in parts).values()
    stated = about_the_amounts(stated_in_titles(table), table, amount, others)
    stated += stated_under_header(table, lines, amount.name)
    stated += [
        each
        for each in stated_by_summary(table)
        if each.line in parts[0].skipped_lines and each.line not in lines[LINE]
    ]
    stated = sorted(stated + _stated_by_ends(parts), key=lambda figure: figure.line)
    both = [end_to_end(frames) for frames in zip(*sums, strict=True)]
    return controls_of(stated, lines, both, amount.name) if stated else []


def _stated_by_ends(parts: Sequence[RowSums]) -> list[Stated]:
    labelled = [part.labelled for part in parts if part.labelled is not None]
    span = [line for part in parts for line in part.span]
    totals = added(part.totals for part in parts)
    if not (labelled and span and len(totals) == 1):
        return []
    return stated_by_ends(end_to_end(labelled), span[0], span[-1], *totals.values())


def _running_gaps(table: Table, parts: Sequence[RowSums]) -> list[Control]:
    """A running balance proves the rows of one account and currency, if none of them is left out."""
    currencies = list(added(part.totals for part in parts))
    accounts = {account for part in parts for account in part.accounts}
    if len(currencies) != 1 or len(accounts) > 1 or _names_several_accounts(table):
        return []
    if not all(part.is_whole for part in parts):
        return []
    return list(balance_gaps([part.drifts for part in parts if part.drifts], currencies[0]))


def _names_several_accounts(table: Table) -> bool:
    ends = pl.concat([table.top, table.bottom])
    named = (column for column in table.columns if re.search(ACCOUNT_HEADER, column.name))
    return any(ends[column.key].drop_nulls().n_unique() > 1 for column in named)


def _warnings(
    table: Table, template: Template, parts: Sequence[RowSums], sample: pl.DataFrame
) -> Iterator[str]:
    yield from (*table.grid.warnings, *table.warnings)
    yield from unbooked_notes(table.file, pl.concat([part.unbooked for part in parts]))
    if sample.is_empty():
        yield f"{table.file} has no rows."
    undated = sum(max(part.days[None] - len(part.invalid_lines), 0) for part in parts)
    if undated and "amount" in template.fields and any(any(part.days) for part in parts):
        yield f"{table.file} has {undated:,} row(s) with an amount and no date. They count in its total."
    for field in template.fields.values():
        if (column := table.column(field.columns)) and _has_a_different_twin(sample, table, column):
            yield (
                f"{table.file} has more than one column headed {column.name!r}. "
                f"{field.name!r} is read from the first, column {column.key[1:]}."
            )
    yield from balance_breaks(table.file, [part.drifts for part in parts if part.drifts])


def _has_a_different_twin(rows: pl.DataFrame, table: Table, column: FileColumn) -> bool:
    twins = [other for other in table.columns if other.headers == (column.name,) and other != column]
    return any(not rows[twin.key].equals(rows[column.key]) for twin in twins)
