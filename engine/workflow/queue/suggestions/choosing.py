"""Working the suggestions: the best first, all that are likely enough at once, or a runner-up instead."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

import polars as pl

from engine.errors import NotFoundError, UsageError
from engine.model.decision import Kind
from engine.model.frames.evidence import CONTRADICTED, PROBABILITY
from engine.model.frames.join_keys import MATCH, ROW
from engine.model.words import counted
from engine.workflow.access import Caller
from engine.workflow.history.runs import load_result
from engine.workflow.queue.decisions import limit_of
from engine.workflow.queue.finding import Search, found_items, found_rows, rows_of_items
from engine.workflow.queue.load import Queue, load_queue
from engine.workflow.queue.suggestions.why import RunnerUp, Why, whys
from engine.workflow.setup.profile import profile_for

USUALLY_ABOVE_PCT = Decimal(99)

_SUGGESTED = (pl.col("status") == "suggested") & (pl.col("state") == "open")
_DIFFERS = (pl.col("difference") != 0).fill_null(False)


@dataclass(frozen=True)
class Suggestions:
    """Some of a run's `count` open suggestions, the likeliest first. `seen` is as the queue has it."""

    count: int
    seen: int
    suggestions: list[Why]


@dataclass(frozen=True)
class Chosen:
    """The rows to decide on, the queue in which they were found, and what the person must be told."""

    queue: Queue
    rows: pl.DataFrame = field(repr=False)
    note: str = ""


def list_suggestions(
    caller: Caller, run_id: str, search: Search | None = None, offset: int = 0, limit: int = 20
) -> Suggestions:
    queue = load_queue(caller, run_id)
    matches = _suggested(queue, search or Search()).unique(MATCH, maintain_order=True)
    return Suggestions(matches.height, queue.seen, whys(caller, queue, matches.slice(offset, limit)))


def chosen_rows(
    caller: Caller, run_id: str, kind: Kind, search: Search, parts: Mapping[str, Decimal] | None = None
) -> Chosen:
    """As `found_rows`, and also for a search by probability or for a runner-up."""
    if search.above is None and search.with_differences:
        raise UsageError("--with-differences goes with --above.")
    if search.above is not None:
        if kind != "confirm" or search.rows or search.runner_up is not None:
            raise UsageError("--above goes with `confirm`, and not with --row or --runner-up.")
        if (chosen := likely_rows(caller, run_id, search)).rows.is_empty():
            raise UsageError(f"There is nothing to confirm above {search.above:f}%. {chosen.note}".strip())
        return chosen
    if search.runner_up is None:
        queue, rows = found_rows(caller, run_id, kind, search, parts)
        return Chosen(queue, rows, doubts_in(rows) if kind == "confirm" else "")
    if kind != "match":
        raise UsageError("--runner-up goes with `match`.")
    queue, rows = found_rows(caller, run_id, "confirm", replace(search, runner_up=None))
    return Chosen(queue, _runner_up(caller, queue, rows, search.runner_up))


def likely_rows(caller: Caller, run_id: str, search: Search) -> Chosen:
    """The suggestions above `search.above` per cent, less those that need a closer look. It may be none."""
    above = USUALLY_ABOVE_PCT if search.above is None else search.above
    if not 50 <= above < 100:
        raise UsageError(f"Give a percentage from 50 to under 100, such as 99, and not {above:f}.")
    queue = load_queue(caller, run_id)
    rows = _suggested(queue, search).filter(pl.col(PROBABILITY) > float(above / 100))
    limit = limit_of(profile_for(caller, queue.run.rule_set), "currency")
    in_money = [stage.name for stage in load_result(caller, queue.run.id).rule_set.stages if stage.is_money]
    too_large = (pl.col("difference").abs() > limit) & pl.col("stage").is_in(in_money)
    faults = {
        "with a name, reference or date against it": pl.col(CONTRADICTED),
        "with a difference over the write-off limit": too_large,
        "with a difference": _DIFFERS & (not search.with_differences),
    }
    rows = rows.with_columns(fault=pl.coalesce(pl.when(holds).then(pl.lit(f)) for f, holds in faults.items()))
    counts = dict(rows.unique(MATCH)["fault"].value_counts().rows())
    left = "; ".join(f"{counts[fault]:,} {fault}" for fault in faults if fault in counts)
    taken = rows.filter(pl.col("fault").is_null()).drop("fault")
    told = (doubts_in(taken), left and f"Above {above:f}%, but left for you to look at: {left}.")
    return Chosen(queue, taken, " ".join(filter(None, told)))


def doubts_in(rows: pl.DataFrame) -> str:
    """What a person should know before confirming these rows of the queue."""
    return " ".join(_doubts(rows.filter(_SUGGESTED).unique(MATCH)))


def rows_of_runner_up(queue: Queue, stage: str, runner_up: RunnerUp) -> pl.DataFrame:
    """As the queue has them, ready for a `match`."""
    places = [(stage, row["side"], row["row"]) for row in runner_up.rows]
    kinds = {"stage": pl.String, "side": pl.String, "row": pl.UInt32}
    return queue.rows_like(pl.DataFrame(places, kinds, orient="row"), ROW)


def _suggested(queue: Queue, search: Search) -> pl.DataFrame:
    queue = queue if search.items else queue.about(pl.col("status") == "suggested")
    rows = rows_of_items(queue, found_items(queue, search)).filter(_SUGGESTED)
    return rows.filter(stage=search.stage) if search.stage else rows


def _doubts(matches: pl.DataFrame) -> Iterator[str]:
    def have(count: int) -> str:
        return f"{counted(count, 'suggestion')} {'has' if count == 1 else 'have'}"

    if count := matches.filter(_DIFFERS).height:
        yield f"{have(count)} a difference, which confirming accepts."
    if count := matches.filter(CONTRADICTED).height:
        yield f"{have(count)} a name, reference or date against {'it' if count == 1 else 'them'}."


def _runner_up(caller: Caller, queue: Queue, rows: pl.DataFrame, number: int) -> pl.DataFrame:
    matches = rows.filter(_SUGGESTED).unique(MATCH)
    if matches.height != 1:
        raise UsageError("Name one open suggestion, with --item or --row, to take its runner-up.")
    (why,) = whys(caller, queue, matches)
    offered = {each.number: each for each in why.runners_up}
    if number not in offered:
        choice = f"Choose from: {', '.join(map(str, offered))}." if offered else "It has none that is open."
        raise NotFoundError(f"Item {why.item} has no runner-up {number}. {choice}")
    return rows_of_runner_up(queue, why.stage, offered[number])
