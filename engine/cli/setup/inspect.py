"""`tieout inspect`: how a file is read."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, command, option

from engine import rules
from engine.cli.options import StoreOptions, json_option, with_store
from engine.cli.printing import print_json, print_table, say, warn
from engine.cli.saving import write_document
from engine.errors import UsageError
from engine.model.money import added, money
from engine.model.places import page_and_line
from engine.workflow import runs, setup

if TYPE_CHECKING:
    from engine.model.frames.reading import Control, FileProof

_SHOWN_ROWS = 5
_SHOWN_PROBLEMS = 10
_SHOWN_RANGES = 12
_SHOWN_CHARS = 40


day_first_option = option("--day-first", is_flag=True, help="03/04/2026 is 3 April.")
month_first_option = option("--month-first", is_flag=True, help="03/04/2026 is March 4.")
year_first_option = option("--year-first", is_flag=True, help="26/03/04 is 4 March 2026.")
decimal_mark_option = option("--decimal", metavar="MARK", help="The decimal mark: '.' or ','.")
amount_option = option(
    "--amount", metavar="COLUMN", help="The amount's column, or columns as in 'a + b - c'."
)
sign_option = option("--sign", help="as-written, reversed, or COLUMN=FLAG,FLAG for money out.")
minor_units_option = option("--minor-units", metavar="N", help="2 for amounts in cents.")
leave_out_option = option(
    "--leave-out", metavar="ENDS", help="first, last, both or none: the end rows that are balances."
)
accept_unproved_option = option(
    "--accept-unproved", is_flag=True, help="Read a PDF that its balances do not prove."
)
sheet_option = option("--sheet", metavar="NAME", help="The sheet that has the rows.")
only_account_option = option("--only-account", metavar="NAME", help="The one account to read, of several.")
split_batches_option = option(
    "--split-batches", is_flag=True, help="Each payment of a CAMT or CODA batch is a row."
)


@command()
@argument("file", type=Path, help="A table, a workbook, a statement, or a zip of them.")
@option("--template", help="A template's file or name.")
@option("--save-template", type=Path, help="Write the template here.")
@day_first_option
@month_first_option
@year_first_option
@decimal_mark_option
@amount_option
@sign_option
@minor_units_option
@sheet_option
@leave_out_option
@only_account_option
@split_batches_option
@accept_unproved_option
@json_option
@with_store
def inspect(
    store: StoreOptions,
    file: Path,
    template: str | None,
    save_template: Path | None,
    day_first: bool,
    month_first: bool,
    year_first: bool,
    decimal: str | None,
    amount: str | None,
    sign: str | None,
    minor_units: str | None,
    sheet: str | None,
    leave_out: str | None,
    only_account: str | None,
    split_batches: bool,
    accept_unproved: bool,
    as_json: bool,
) -> None:
    """Show how a file is read: its rows, its total, and whether they agree with its own figures."""
    answers = answers_from(
        day_first,
        month_first,
        year_first,
        decimal=decimal,
        amount=amount,
        sign=sign,
        minor_units=minor_units,
        sheet=sheet,
        leave_out=leave_out,
        unproved="accept" if accept_unproved else None,
        only_account=only_account,
        split_batches="yes" if split_batches else None,
    )
    given = rules.load_template(template) if template else None
    maps = setup.value_maps(store.caller()) if given and given.value_maps else {}
    found = setup.inspect_file(runs.read_file(file), given, answers, maps)
    if save_template:
        write_document(save_template, found.template.document)
    for warning in _warnings(found):
        warn(f"Warning: {warning}")
    if as_json:
        print_json(_summary(found))
    else:
        _describe(found)


def answers_from(
    day_first: bool, month_first: bool, year_first: bool = False, **others: str | None
) -> dict[str, str]:
    flags = {"day-first": day_first, "month-first": month_first, "year-first": year_first}
    orders = [order for order, is_given in flags.items() if is_given]
    if len(orders) > 1:
        raise UsageError(f"Give either --{orders[0]} or --{orders[1]}.")
    given = others | {"order": next(iter(orders), None)}
    return {option: answer for option, answer in given.items() if answer is not None}


def _warnings(found: "setup.Inspection") -> Iterator[str]:
    for proof in found.reading.proofs:
        yield from proof.warnings
        yield from (f"{proof.name} is not whole: {page}." for page in proof.missing)
        yield from (f"{proof.name}: {_control(control)}" for control in proof.controls if control.gap)
        if proof.invalid_rows:
            yield f"{proof.name}: {proof.invalid_rows:,} of {proof.rows:,} rows cannot be read."
    if "amount" not in found.template.fields:
        yield "No column is read as the amount."


def _summary(found: "setup.Inspection") -> "rules.Document":
    proofs = found.reading.proofs
    totals = added(proof.totals for proof in proofs if proof.rows)
    controls = [control for proof in proofs for control in proof.controls]
    return {
        "format": proofs[0].format,
        "rows": sum(proof.rows for proof in proofs),
        "invalid_rows": sum(proof.invalid_rows for proof in proofs),
        "total": totals if len(totals) > 1 else next(iter(totals.values()), Decimal(0)),
        "first_date": min((proof.first_date for proof in proofs if proof.first_date), default=None),
        "last_date": max((proof.last_date for proof in proofs if proof.last_date), default=None),
        "skipped_lines": [line for proof in proofs for line in proof.skipped_lines],
        "controls": [vars(control) | {"gap": control.gap} for control in controls],
        "problems": _problems(found),
        "warnings": list(_warnings(found)),
        "files": [{"name": p.name, "sha256": p.sha256, "rows": p.rows} for p in proofs],
        "template": found.template.document,
    }


def _problems(found: "setup.Inspection") -> list[str]:
    return setup.first_problems(found.reading.rows, found.template.fields, _SHOWN_PROBLEMS)


def _describe(found: "setup.Inspection") -> None:
    for proof in found.reading.proofs:
        say("\n  ".join(_proof_lines(proof)) + "\n")
    fields = found.template.fields
    print_table(
        ["field", "type", "from"], ([name, field.type, _origin(field)] for name, field in fields.items())
    )
    say("")
    shown = found.reading.rows.select(":line", *fields).head(_SHOWN_ROWS).rows()
    if found.reading.proofs[0].format == "pdf":
        shown = [(page_and_line(line), *values) for line, *values in shown]
    print_table(
        ["line", *fields], ([v[:_SHOWN_CHARS] if isinstance(v, str) else v for v in row] for row in shown)
    )
    if problems := _problems(found):
        say("\n  ".join(["\nCannot be read:", *problems]))


def _proof_lines(proof: "FileProof") -> Iterator[str]:
    yield f"{proof.name} ({proof.format})"
    yield f"Rows     {proof.rows:,}" + (
        f", of which {proof.invalid_rows:,} cannot be read" if proof.invalid_rows else ""
    )
    for code, total in proof.totals.items():
        yield f"Total    {money(total, code)}"
    if proof.first_date:
        yield f"Dates    {proof.first_date} to {proof.last_date}"
    if proof.skipped_lines:
        yield f"Skipped  lines {_ranges(proof.skipped_lines)}"
    for control in sorted(proof.controls, key=lambda control: not control.gap)[:_SHOWN_PROBLEMS]:
        yield f"Proof    {_control(control)}"


def _control(control: "Control") -> str:
    stated = f"{control.label} is " + f"{control.currency} {control.stated:,f}".lstrip()
    if not control.gap:
        return f"{stated}, and the rows agree."
    return f"{stated}, but the rows come to {control.found:,f}: a gap of {control.gap:,f}."


def _ranges(lines: Sequence[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_SHOWN_RANGES]]
    return ", ".join(shown) + (f" and more, {len(lines):,} in all" if len(runs) > _SHOWN_RANGES else "")


def _origin(field: "rules.Field") -> str:
    if field.derive:
        origin = f"{field.derive.op} of {', '.join(field.derive.of)}"
    else:
        origin = " or ".join(field.columns) or f"always {field.value}"
    notes = [
        field.format,
        field.decimal and f"decimal mark {field.decimal!r}",
        f"negative where {sign.column} is {' or '.join(map(repr, sign.negative))}"
        if (sign := field.sign)
        else None,
        *(step.op for step in field.steps),
    ]
    return "; ".join(filter(None, [origin, *notes])) + (f". {field.description}" if field.description else "")
