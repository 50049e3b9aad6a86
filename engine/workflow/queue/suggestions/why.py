"""Why rows were matched or suggested, and what else a suggestion's rows could be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from engine.errors import NotFoundError
from engine.explain.runners_up import runners_up
from engine.explain.weighed import Weight, weights_of
from engine.model.frames.evidence import PROBABILITY
from engine.model.frames.join_keys import MATCH
from engine.model.frames.outcome import SIDES
from engine.pipeline.result import Result
from engine.pipeline.tables.outcomes import reference
from engine.render.text.evidence import how_sure, with_reasons
from engine.render.text.rows import as_read
from engine.render.text.wording import Wording
from engine.rules.ruleset import Stage
from engine.workflow.access import Caller
from engine.workflow.history.runs import load_result
from engine.workflow.queue.finding import row_named
from engine.workflow.queue.load import Queue, load_queue
from engine.workflow.setup.profile import profile_for

Rows = list[
    dict[str, Any]
]  # Each has its source, side, row, id, file, line, date, amount, currency and text.

MAX_ROWS_LISTED = 50


@dataclass(frozen=True)
class RunnerUp:
    """Another match that some of a suggestion's rows could be in."""

    number: int
    probability: float
    rows: Rows


@dataclass(frozen=True)
class Why:
    """A match, a suggestion or a scored mismatch, as the run made it. `rows` has the first of its `size`.

    Only a scored tier gives a `probability`, a `weight` and `runners_up`. `item` is for what is still open,
    and `decision` is a person's about its rows since the run.
    """

    stage: str
    match_id: str
    status: str
    tier: str
    item: int | None
    decision: int | None
    probability: float | None
    reasons: str
    how_sure: str | None
    weight: Weight | None
    size: int
    rows: Rows
    runners_up: list[RunnerUp]


def why_row(caller: Caller, run_id: str, source: str, row: int) -> list[Why]:
    """One for each stage in which a tier or a person has put the row with others."""
    queue = load_queue(caller, run_id)
    result = load_result(caller, queue.run.id)
    places = [
        (stage.name, match)
        for stage in result.rule_set.stages
        for side in SIDES
        if stage.side(side).source == source
        for match in _match_of(result.flow.side_outcomes(stage.name, side), row)
    ]
    return whys(caller, queue, pl.DataFrame(places, {"stage": pl.String, "match": pl.Int64}, orient="row"))


def why_named(caller: Caller, run_id: str, name: str) -> list[Why]:
    """For a row named `source=id` or `source:line`."""
    run_id = load_queue(caller, run_id).run.id
    if not (found := why_row(caller, run_id, *row_named(load_result(caller, run_id), name))):
        raise NotFoundError(f"No tier put {name} with another row in this run. Ask `why-not` about it.")
    return found


def whys(caller: Caller, queue: Queue, matches: pl.DataFrame) -> list[Why]:
    """In the order of `matches`, whose lines have a `stage` and a `match` of the run's own."""
    result = load_result(caller, queue.run.id)
    words = Wording(result.rule_set, profile_for(caller, queue.run.rule_set).labels)
    found = {
        (stage, match): why
        for (stage,), own in matches.group_by("stage")
        for match, why in _in_stage(result, words, queue, result.rule_set.stage(str(stage)), own["match"])
    }
    return [found[each] for each in matches.select(MATCH).unique(maintain_order=True).rows()]


def _match_of(outcomes: pl.DataFrame, row: int) -> pl.Series:
    nearest = outcomes.slice(int(outcomes["row"].search_sorted(row)), 1)
    return nearest.filter(row=row).drop_nulls(["tier", "match"])["match"]


def _in_stage(
    result: Result, words: Wording, queue: Queue, stage: Stage, matches: pl.Series
) -> Iterator[tuple[int, Why]]:
    outcomes, queued = result.outcomes[stage.name], queue.rows.filter(stage=stage.name)
    outcomes = outcomes.filter(pl.col("match").is_in(matches.cast(outcomes.schema["match"]).implode()))
    since = queued.select(pl.col("side").cast(outcomes.schema["side"]), "row", "state", "item", "decision")
    leads = (
        with_reasons(outcomes, stage, words)
        .join(since, on=["side", "row"], how="left", maintain_order="left")
        .with_columns(pl.col("decision").max().over("match"), size=pl.len().over("match"))
        .with_columns(match_id=reference(result, stage, "M", "match"))
        .unique("match", keep="first")
    )
    listed = outcomes.filter(pl.int_range(pl.len()).over("match", "side") < MAX_ROWS_LISTED)
    rows = as_read(result, stage, listed.select("match", "side", "row")).rows_by_key("match", named=True)
    weights, others = _weights(leads, stage, words), _runners_up(result, stage, outcomes, queued)
    for lead in leads.iter_rows(named=True):
        match, is_open = lead["match"], lead["state"] == "open" and lead["decision"] is None
        weight = weights.get(match)
        yield (
            match,
            Why(
                stage=stage.name,
                **{
                    name: lead[name] for name in ("match_id", "status", "tier", "decision", "reasons", "size")
                },
                item=lead["item"] if is_open else None,
                probability=weight.probability if weight else None,
                how_sure=how_sure(weight) if weight else None,
                weight=weight,
                rows=rows[match],
                runners_up=others.get(match, []) if is_open else [],
            ),
        )


def _weights(leads: pl.DataFrame, stage: Stage, words: Wording) -> dict[int, Weight]:
    if not stage.scores:
        return {}
    scored = leads.drop_nulls(PROBABILITY)
    return dict(zip(scored["match"], weights_of(scored, stage, words.sides(stage.name)), strict=True))


def _runners_up(
    result: Result, stage: Stage, outcomes: pl.DataFrame, queued: pl.DataFrame
) -> dict[int, list[RunnerUp]]:
    found: dict[int, list[RunnerUp]] = {}
    if stage.scores:
        lines = as_read(result, stage, runners_up(outcomes, queued))
        offers = lines.rows_by_key(["match", "number", PROBABILITY], named=True)
        for (match, number, probability), rows in offers.items():
            found.setdefault(match, []).append(RunnerUp(number, probability, rows))
    return found
