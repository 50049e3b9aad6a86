"""Finding items and rows by what a person can type: a number, an id, a line, a reason or an amount."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate

import polars as pl

from engine.accounting.aging import OPEN
from engine.accounting.items import in_queue_order
from engine.errors import NotFoundError, UsageError
from engine.model.decision import KEEP, NOTES, RESOLVED, RESOLVES, Kind
from engine.model.frames import columns
from engine.model.frames.columns import optional, stacked
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import REASONS
from engine.model.frames.reading import LINE
from engine.model.places import LINES_A_PAGE
from engine.pipeline.result import Result
from engine.pipeline.tables.picking import outcomes_where, rows_picked
from engine.rules.document import did_you_mean
from engine.workflow.access import Caller
from engine.workflow.history.runs import load_result
from engine.workflow.queue.load import Queue, load_queue, set_aside_rows
from engine.workflow.queue.overlay import UNPAIRED
from engine.workflow.queue.parts import QueuePart

SUGGESTED = "SUGGESTED"

_ROW_NAME = re.compile(r"(?P<source>[^=]+?)(=(?P<id>.+)|(:(?P<page>\d{1,4}))?:(?P<line>\d{1,9}))")


@dataclass(frozen=True)
class Search:
    """What to look for. A row is named `source=id` or `source:line`. All that is given must hold.

    The last three are about suggestions, and only `chosen_rows` reads them. `above` is a percentage.
    """

    items: Sequence[int] = ()
    rows: Sequence[str] = ()
    stage: str | None = None
    reason: str | None = None
    up_to: Decimal | None = None
    timing: str | None = None
    above: Decimal | None = None
    with_differences: bool = False
    runner_up: int | None = None


@dataclass(frozen=True)
class Listing:
    """The first `lines` of `count`. `is_scored` is whether any of them all has a probability."""

    lines: pl.DataFrame = field(repr=False)
    count: int
    is_scored: bool = False


def found_items(queue: Queue, search: Search, which: pl.Expr | bool = True) -> pl.DataFrame:
    return list_items(queue, search, which).lines


def list_items(
    queue: Queue,
    search: Search,
    which: pl.Expr | bool = True,
    limit: int | None = None,
    as_rows: bool = False,
) -> Listing:
    """The items that the search finds and that meet `which`, in the queue's order, or else their rows."""
    _check(queue, search)
    first, count, is_scored = list[pl.DataFrame](), 0, False
    for part in _parts_to_search(queue, search):
        found = part.items.filter(which, *_conditions(search))
        count += int(found["rows"].sum()) if as_rows else found.height
        is_scored |= bool(found["probability"].count())
        first.append(found[:limit])
        if limit and first[1:]:
            first = [in_queue_order(stacked(first), part.is_scored)[:limit]]
    items = in_queue_order(stacked(first), queue.lines.is_scored) if first[1:] else first[0]
    return Listing(rows_of_items(queue, items)[:limit] if as_rows else items, count, is_scored)


def list_rows(queue: Queue, offset: int, limit: int) -> Listing:
    """A page of the rows that are still open, item by item."""
    counts, page = queue.lines.each_part(_count_open), []
    for number, first in enumerate(accumulate(counts[:-1], initial=0)):
        if first < offset + limit and offset < first + counts[number]:
            rows = queue.lines.part(number).rows.filter(OPEN).sort("item", *ROW)
            page.append(rows[max(offset - first, 0) : offset + limit - first])
    return Listing(stacked(page) if page else pl.DataFrame(), sum(counts))


def _count_open(part: QueuePart) -> int:
    return int(part.rows.select(OPEN.sum()).item())


def _parts_to_search(queue: Queue, search: Search) -> Iterable[QueuePart]:
    if not search.items:
        return queue.lines.parts()
    rows = queue.lines.rows_about(is_named := pl.col("item").is_in(search.items)).filter(is_named)
    if unknown := sorted(set(search.items) - set(rows["item"])):
        raise NotFoundError(f"This run has no item {unknown[0]}. Item numbers change with each revision.")
    return [QueuePart(rows, queue.lines.is_scored)]


def _conditions(search: Search) -> list[pl.Expr]:
    reason = pl.col("reason").fill_null(pl.col("status").str.to_uppercase())
    conditions = [
        pl.col("stage") == search.stage if search.stage else None,
        reason == search.reason.upper() if search.reason else None,
        _within(search.up_to) if search.up_to is not None else None,
        pl.col("timing") == search.timing if search.timing else None,
    ]
    return [each for each in conditions if each is not None]


def _within(limit: Decimal) -> pl.Expr:
    """A suggestion or a date mismatch has no discrepancy, and must not pass for small change."""
    at_stake, value = (pl.element().struct.field(name) for name in ("at_stake", "value"))
    size = pl.when(at_stake > 0).then(at_stake).otherwise(value)
    return pl.col("amounts").list.eval(size <= limit).list.all()


def rows_of_items(queue: Queue, items: pl.DataFrame) -> pl.DataFrame:
    return items.select("item").join(queue.rows_like(items, ["item"]), on="item", maintain_order="left_right")


def found_rows(
    caller: Caller, run_id: str, kind: Kind, search: Search, parts: Mapping[str, Decimal] | None = None
) -> tuple[Queue, pl.DataFrame]:
    """The rows to decide on, and the queue in which they were found. `parts` are by the rows' names."""
    queue = load_queue(caller, run_id)
    for name in (parts or {}).keys() - set(search.rows):
        raise UsageError(f"An amount is given for {name[:60]!r}, which is not among the rows.")
    if search == Search():
        raise UsageError("Say what to decide on, with --item, --row, --stage, --type, --up-to or --timing.")
    if search.rows:
        if search != Search(rows=search.rows, stage=search.stage):
            raise UsageError("--row goes with --stage alone.")
        return queue, _named_rows(caller, queue, kind, search, parts or {})
    # A sweep passes over what it cannot apply to. An item named outright is refused.
    applies = pl.col("state").is_in(RESOLVED if kind == "reopen" else ["open"])
    items = found_items(queue, search, bool(search.items) or applies)
    rows = rows_of_items(queue, items)
    if kind in ("confirm", "reject") and not search.items:
        rows = rows.filter(status="suggested")
    if rows.is_empty():
        raise UsageError(
            f"Run {queue.run.id} ({queue.run.rule_set}, {queue.run.day}) has no such item to "
            f"{kind.replace('_', ' ')}. See what it has with `tieout queue`."
        )
    return queue, rows.filter(stage=search.stage) if search.stage else rows


def row_named(result: Result, name: str) -> tuple[str, int]:
    """Any row of a run, as its source and its place there."""
    rows = _rows_called(result, [name])
    source, row = _named(name, rows, "to be found").select("source", "row").row(0)
    return source, row


def _check(queue: Queue, search: Search) -> None:
    stages = [stage.stage for stage in queue.run.summary.stages]
    if search.stage and search.stage not in stages:
        raise NotFoundError(f"This run has no stage {search.stage!r}. {did_you_mean(search.stage, stages)}")
    if search.reason and search.reason.upper() not in (known := (*REASONS, SUGGESTED, UNPAIRED)):
        raise NotFoundError(f"There is no type {search.reason!r}. Choose from: {', '.join(known)}.")


def _named_rows(
    caller: Caller, queue: Queue, kind: Kind, search: Search, parts: Mapping[str, Decimal]
) -> pl.DataFrame:
    _check(queue, search)
    if kind == KEEP:
        candidates, state = set_aside_rows(caller, queue.run.id), "set aside"
    elif kind == "unmatch":
        candidates, state = _matched(load_result(caller, queue.run.id), queue, search.rows), "matched"
    else:
        candidates, state = queue.lines.rows_about(_is_any_of(search.rows)), "open"
    if search.stage:
        candidates = candidates.filter(stage=search.stage)
    found = {name: _named(name, candidates, state) for name in search.rows}
    rows = stacked(
        own.with_columns(part=parts[name]) if name in parts else own for name, own in found.items()
    )
    in_several_stages = rows.select("source", "row").is_duplicated().any() and rows["stage"].n_unique() > 1
    if in_several_stages and kind not in (*RESOLVES, *NOTES):
        raise UsageError(f"Choose a --stage: {', '.join(rows['stage'].unique(maintain_order=True))}.")
    return rows


def _parsed(name: str) -> tuple[str, str | None, int]:
    """A row's source, and its id or else its line."""
    if not (parts := _ROW_NAME.fullmatch(name)):
        raise UsageError(f"A row is named SOURCE=ID, SOURCE:LINE or SOURCE:PAGE:LINE, and not {name!r}.")
    return parts["source"], parts["id"], int(parts["page"] or 0) * LINES_A_PAGE + int(parts["line"] or 0)


def _is_any_of(names: Sequence[str]) -> pl.Expr:
    """Whether a row has the id or the line of one of those named, whatever its source."""
    _, ids, lines = zip(*map(_parsed, names), strict=True)
    return pl.col("id").is_in(pl.Series(ids, dtype=pl.String).implode()) | pl.col("line").is_in(lines)


def _rows_called(result: Result, names: Sequence[str]) -> pl.DataFrame:
    """Of all the run's rows, those that could go by one of the names."""

    def called(rows: pl.DataFrame) -> pl.DataFrame:
        known_by = rows.select(row=columns.ROW, id=optional(rows, "id").cast(pl.String), line=LINE)
        return known_by.filter(_is_any_of(names))

    return stacked(
        rows_picked(result, source, called).with_columns(source=pl.lit(source))
        for source in result.source_rows
    )


def _named(name: str, candidates: pl.DataFrame, state: str) -> pl.DataFrame:
    source, row_id, line = _parsed(name)
    rows = candidates.filter(pl.col("id") == row_id if row_id else pl.col("line") == line, source=source)
    if rows.is_empty():
        raise NotFoundError(f"No row {name} is {state} in this run.")
    if (count := rows["row"].n_unique()) > 1:
        other = "its line" if row_id else "its id"
        raise UsageError(f"{count} rows go by {name}. Name the one that you mean by {other}, or by its item.")
    return rows


def _matched(result: Result, queue: Queue, names: Sequence[str]) -> pl.DataFrame:
    """The rows that could go by one of the names, in each stage that has them matched."""
    called, frames = _rows_called(result, names), []
    is_called = pl.col("row").is_in(called["row"].implode())
    for stage in result.rule_set.stages:
        source = pl.when(side="a").then(pl.lit(stage.a.source)).otherwise(pl.lit(stage.b.source))
        lines = outcomes_where(result, stage.name, is_called & (pl.col("status") == "matched"))
        lines = lines.with_columns(pl.col("side").cast(pl.String), stage=pl.lit(stage.name), source=source)
        frames.append(lines.select(*ROW, "source").join(called, on=["source", "row"], maintain_order="left"))
    by_the_run, queued = pl.concat(frames), queue.lines.rows_about(is_called)
    by_hand = queued.filter(state="matched").select(by_the_run.columns)
    return pl.concat([by_the_run.join(queued, on=ROW, how="anti"), by_hand])
