"""`tieout queue`, `decide`, `undo`, `decisions` and `attachment`: working the exceptions."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from click import Choice, argument, command, option

from engine import rules
from engine.cli.inputs import parse_amount, run_id_argument
from engine.cli.options import StoreOptions, json_option, limit_option, reason_option, with_store
from engine.cli.printing import print_done, print_json, print_table, say, warn, when
from engine.cli.queue import posting
from engine.cli.saving import write_new
from engine.errors import UsageError
from engine.model.decision import FORBIDS, PINS, Kind
from engine.model.money import money, moneys
from engine.model.places import line_in_words
from engine.model.words import counted, likelihood
from engine.workflow import history, queue, runs

if TYPE_CHECKING:
    import polars as pl


def _percentage(typed: str) -> Decimal:
    from engine.workflow.setup import typed_number

    return typed_number("--above, %", typed)


items_option = option(
    "--item", "items", type=int, multiple=True, help="An item's number in the queue. Repeatable."
)
stage_option = option("--stage", help="Only in this stage.")
code_option = option(
    "--type", "code", metavar="REASON", help="Only items with this code, which --json shows."
)
up_to_option = option("--up-to", type=parse_amount, metavar="AMOUNT", help="The largest discrepancy.")
timing_option = option("--timing", type=Choice(["overdue", "not_yet_due"]), help="Only such items.")
number_argument = argument("number", type=int, metavar="DECISION", help="The decision's number.")

_MONEY_COLUMNS = ("at_stake", "net", "value", "currency")
_ITEM_COLUMNS = (
    "item",
    "stage",
    "reason",
    "source",
    "id",
    *_MONEY_COLUMNS,
    "date",
    "timing",
    "state",
    "owner",
)
_ROW_COLUMNS: tuple[str, ...] = ("stage", "source", "id", "file", "line", "amount", "currency", "date")


@command()
@run_id_argument
@items_option
@stage_option
@code_option
@up_to_option
@timing_option
@option("--settled", is_flag=True, help="Also what has been decided.")
@option("--rows", is_flag=True, help="A line for each row, not each item.")
@option("--set-aside", is_flag=True, help="Instead, rows that were uploaded before.")
@limit_option(50)
@json_option
@with_store
def list_queue(
    store: StoreOptions,
    run: str,
    items: Sequence[int],
    stage: str | None,
    code: str | None,
    up_to: Decimal | None,
    timing: Literal["overdue", "not_yet_due"] | None,
    settled: bool,
    rows: bool,
    set_aside: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List a run's open items, the largest of each currency first, and then its likeliest suggestions."""
    caller = store.caller()
    if set_aside:
        repeats = queue.set_aside_rows(caller, run)
        found, columns = queue.Listing(repeats.head(limit), repeats.height), _ROW_COLUMNS
    else:
        search, which = queue.Search(items, (), stage, code, up_to, timing), settled or queue.OPEN
        found = queue.list_items(queue.load_queue(caller, run), search, which, limit, rows)
        of_items = _ITEM_COLUMNS + ("probability",) * found.is_scored
        columns = ("item", "reason", *_ROW_COLUMNS) if rows else of_items
    shown = found.lines.drop("key", strict=False)
    if as_json:
        print_json({"count": found.count, "lines": shown.rows(named=True)})
        return
    _print_lines(shown, columns, history.load_result(caller, run).rule_set)
    if found.count > limit:
        say(f"... and {found.count - limit:,} more. Raise --limit to see them.")


@command()
@run_id_argument
@argument("kind", type=Choice(get_args(Kind)), metavar="KIND", help=f"One of {', '.join(get_args(Kind))}.")
@items_option
@option(
    "--row", "rows", multiple=True, metavar="SOURCE=ID", help="A row, by id or as SOURCE:LINE. Repeatable."
)
@stage_option
@code_option
@up_to_option
@timing_option
@option("--above", type=_percentage, metavar="PERCENT", help="For confirm: all that are likelier.")
@option("--with-differences", is_flag=True, help="With --above: also those whose amounts differ.")
@option("--runner-up", type=int, metavar="NUMBER", help="For match: this, in place of a suggestion.")
@reason_option
@option("--owner", help="For assign. Without it, the items go to nobody.")
@option("--attach", type=Path, metavar="FILE", help="Evidence to attach to it.")
@option("--amount", type=parse_amount, metavar="AMOUNT", help="For allocate: how much of the payment.")
@posting.to_option
@posting.splits_option
@posting.tax_option
@posting.tax_code_option
@posting.dimensions_option
@posting.save_rule_option
@option("--preview", is_flag=True, help="Show what it would cover, and stop.")
@json_option
@with_store
def decide(
    store: StoreOptions,
    run: str,
    kind: Kind,
    items: Sequence[int],
    rows: Sequence[str],
    stage: str | None,
    code: str | None,
    up_to: Decimal | None,
    timing: Literal["overdue", "not_yet_due"] | None,
    above: Decimal | None,
    with_differences: bool,
    runner_up: int | None,
    reason: str,
    owner: str | None,
    attach: Path | None,
    amount: Decimal | None,
    to: str | None,
    splits: Sequence[str],
    tax: str | None,
    tax_code: str | None,
    dimensions: Sequence[str],
    save_rule: bool,
    preview: bool,
    as_json: bool,
) -> None:
    """Decide on items or rows: resolve them, annotate them, or change how they pair.

    Use resolve for what is explained and dealt with elsewhere, ignore for what is not part of this
    reconciliation, write_off to book it as a loss or gain, and post to book it to an account. Use allocate
    to put a payment, or a part of it, to invoices, the oldest first.
    """
    caller = store.caller()
    search = queue.Search(items, rows, stage, code, up_to, timing, above, with_differences, runner_up)
    booking = posting.posting_from(to, splits, tax, tax_code, dimensions)
    if save_rule and (kind != "post" or preview):
        raise UsageError("--save-rule goes with `post`, and not with --preview.")
    if save_rule and not booking and search == queue.Search():
        return posting.save_offered_rule(caller, run, as_json)
    chosen = queue.chosen_rows(caller, run, kind, search)
    loaded = chosen.queue
    if chosen.note:
        warn(chosen.note)
    request = queue.Request(
        kind,
        chosen.rows,
        reason,
        owner,
        runs.read_file(attach) if attach else None,
        loaded.seen,
        booking,
        amount,
    )
    if preview:
        covered = queue.preview(caller, loaded.run.id, request)
        print_done(_previewed(covered), covered, as_json)
        return None if as_json else _print_parts(covered)
    shares = queue.preview(caller, loaded.run.id, request) if kind == "allocate" and not as_json else None
    _print_decisions(queue.decide(caller, loaded.run.id, request), as_json)
    if shares:
        _print_parts(shares)
    if kind in (*PINS, *FORBIDS) and not as_json:
        from engine.cli.queue.learn import offer_lesson

        offer_lesson(caller, loaded.run.id)
    return posting.offer_rule(caller, loaded.run.id, save_rule, as_json) if kind == "post" else None


@command()
@number_argument
@reason_option
@json_option
@with_store
def undo(store: StoreOptions, number: int, reason: str, as_json: bool) -> None:
    """Take a decision back. It stays on the record."""
    _print_decisions(queue.undo(store.caller(), number, reason), as_json)


@command()
@run_id_argument
@json_option
@with_store
def decisions(store: StoreOptions, run: str, as_json: bool) -> None:
    """List the decisions for a run's date, and how each stands."""
    _print_decisions(queue.list_decisions(store.caller(), run), as_json)


@command()
@number_argument
@option("--out", type=Path, required=True, metavar="FILE", help="A new file.")
@with_store
def attachment(store: StoreOptions, number: int, out: Path) -> None:
    """Save the evidence attached to a decision."""
    file = queue.load_attachment(store.caller(), number)
    write_new(out, file.content)
    say(f"Saved {file.name} as {out}.")


def _print_lines(shown: "pl.DataFrame", columns: tuple[str, ...], rule_set: "rules.RuleSet") -> None:
    from engine.model.frames.places import shown_lines
    from engine.render.text.wording import Wording

    words = Wording(rule_set)
    if "line" in columns:
        shown = shown.with_columns(shown_lines(shown))
    if "amounts" in shown.columns:  # An item in two currencies has a line for each.
        shown = queue.by_currency(shown, *shown.drop("amounts", "currency", *queue.SUMS).columns)
    numbers = [shown[name].cast(str) for name in ("item", "line") if name in columns]  # To be typed back in.
    lines = shown.with_columns(numbers).rows(named=True)
    for line in lines if "reason" in columns else ():
        line["reason"] = words.reason(line["reason"] or line["status"], line["stage"])
    for line in lines:
        line["stage"] = words.stage(line["stage"])
        if line.get("probability") is not None:
            line["probability"] = likelihood(line["probability"])
        line |= {name: words.word(line[name]) for name in ("timing", "state") if line.get(name)}
    print_table(list(map(words.word, columns)), ([line[name] for name in columns] for line in lines))


def _previewed(covered: "queue.Preview") -> str:
    gap = f" The sides differ by {money(covered.difference, covered.currency)}." if covered.difference else ""
    return (
        f"{counted(covered.items, 'item')} of {counted(covered.rows, 'row')}: {moneys(covered.amounts)}.{gap}"
    )


def _print_parts(covered: "queue.Preview") -> None:
    if covered.parts:
        say("")
        lines = (
            (p["source"], p["id"] or line_in_words(p["file"], p["line"]), p["amount"], p["part"], p["left"])
            for p in covered.parts
        )
        print_table(("Source", "ID", "Open", "Allocated", "Left"), lines)


def _print_decisions(found: "queue.Decision | list[queue.Decision]", as_json: bool) -> None:
    def line(d: "queue.Decision") -> tuple[object, ...]:
        account = d.posting and rules.accounts_in_words(dict(d.posting))
        recorded = when(d.at), d.actor, d.reason, account or d.owner or d.attachment
        return str(d.number), d.kind, d.items, d.rows, d.standing, *recorded

    lines = map(line, found if isinstance(found, list) else [found])
    headers = (
        "Decision",
        "Kind",
        "Items",
        "Rows",
        "Standing",
        "When",
        "By",
        "Reason",
        "Account, owner or file",
    )
    print_json(found) if as_json else print_table(headers, lines)
