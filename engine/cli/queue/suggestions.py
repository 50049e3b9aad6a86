"""`tieout suggestions` and `tieout why`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from click import argument, command

from engine.cli.inputs import run_id_argument
from engine.cli.options import StoreOptions, json_option, limit_option, with_store
from engine.cli.printing import print_json, print_table, say
from engine.cli.queue.decide import items_option, stage_option
from engine.model.money import money
from engine.model.words import counted, likelihood
from engine.workflow import history, queue

if TYPE_CHECKING:
    from engine.render.text.wording import Wording

BAR_CHARS = 30


@command()
@run_id_argument
@items_option
@stage_option
@limit_option(20)
@json_option
@with_store
def suggestions(
    store: StoreOptions, run: str, items: Sequence[int], stage: str | None, limit: int, as_json: bool
) -> None:
    """List a run's open suggestions, the likeliest first, with their reasons and runners-up."""
    found = queue.list_suggestions(store.caller(), run, queue.Search(items, stage=stage), 0, limit)
    if as_json:
        return print_json(found)
    words = wording_of(store, run)
    for each in found.suggestions:
        _print_why(each, words, in_full=False)
    more = found.count - len(found.suggestions)
    say(
        f"... and {more:,} more. Raise --limit to see them."
        if more
        else f"{counted(found.count, 'open suggestion')}."
    )
    return None


@command()
@run_id_argument
@argument("row", metavar="SOURCE=ID", help="A row, by id or as SOURCE:LINE.")
@json_option
@with_store
def why(store: StoreOptions, run: str, row: str, as_json: bool) -> None:
    """Show why a row was matched or suggested: its reasons, and what each of them weighs."""
    found = queue.why_named(store.caller(), run, row)
    if as_json:
        print_json(found)
        return
    for each in found:
        _print_why(each, wording_of(store, run), in_full=True)


def wording_of(store: StoreOptions, run: str) -> "Wording":
    from engine.render.text.wording import Wording

    return Wording(history.load_result(store.caller(), run).rule_set)


def print_waterfall(weight: "queue.Weight", indent: str = "  ") -> None:
    levels = [0, *(step.so_far for step in weight.steps)]
    low, span = min(levels), max(max(levels) - min(levels), 1)

    def line(finding: str, start: int, end: int) -> tuple[str, str, str]:
        left, right = sorted(round((level - low) * BAR_CHARS / span) for level in (start, end))
        bar = " " * left + ("+" if end > start else "-") * max(right - left, start != end)
        return indent + finding[:1].upper() + finding[1:], f"{end - start:,}", f" {bar}"

    lines = [line(step.finding, step.so_far - step.points, step.so_far) for step in weight.steps]
    print_table(
        (f"{indent}Finding", "Points", ""), [*lines, line("weight of the evidence", 0, weight.points)]
    )


def _print_why(why: "queue.Why", words: "Wording", in_full: bool) -> None:
    from engine.render.text.evidence import SCALE

    name = why.match_id if why.item is None else f"Item {why.item}"
    status = "mismatch" if why.status == "exception" else why.status
    sure = "" if why.probability is None else f", {likelihood(why.probability)} likely"
    say(f"{name}: {status}{sure} ({words.stage(why.stage)}, tier {why.tier!r})")
    for row in why.rows:
        say(f"  {_in_a_line(row)}")
    if why.size > len(why.rows):
        say(f"  ... and {counted(why.size - len(why.rows), 'more row')}.")
    say(f"  {why.reasons}")
    if why.decision:
        say(f"  Decision {why.decision} has dealt with it since.")
    if in_full and why.weight:
        say("")
        print_waterfall(why.weight)
        say(f"\n  {SCALE} {why.how_sure}")
    own = {(row["side"], row["row"]) for row in why.rows}
    for other in why.runners_up:
        say(f"  Runner-up {other.number}, {likelihood(other.probability)} likely:")
        for row in other.rows:
            say(f"    {_name(row) if (row['side'], row['row']) in own else _in_a_line(row)}")
    say("")


def _name(row: dict[str, Any]) -> str:
    """As a command takes it."""
    return f"{row['source']}={row['id']}" if row["id"] else f"{row['source']}:{row['line']}"


def _in_a_line(row: dict[str, Any]) -> str:
    amount = None if row["amount"] is None else money(row["amount"], row["currency"])
    return "  ".join(
        " ".join(str(part).split()) for part in (_name(row), row["date"], amount, row["text"]) if part
    )
