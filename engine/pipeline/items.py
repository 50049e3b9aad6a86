"""What is left for a person once every stage has run. One fault is one item, however many rows show it."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import product

import numpy as np
import polars as pl

from engine.match.tiers import MAX_ROWS_OF_AN_IDENTIFIER
from engine.match.vectors.arrays import (
    NONE,
    Ints,
    Mask,
    as_ints,
    as_series,
    as_slice,
    components,
    first_equal,
    marked,
)
from engine.match.vectors.days import NO_DAY, add_business_days
from engine.match.vectors.texts import fold
from engine.model.frames.allocation import ALLOCATIONS
from engine.model.frames.columns import ROW, rows_where, stacked
from engine.model.frames.exchange import FX_CURRENCY
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.frames.reading import problem
from engine.pipeline.echoes import echoes
from engine.pipeline.flow import PAIRED, Flow
from engine.rules.calendar import Calendar
from engine.rules.ruleset import Feed, Stage
from engine.rules.tier import Tier

EXCEPTION = pl.col("status") == "exception"
OPEN = pl.col("status").is_in(["exception", "suggested"])
MISSING = pl.col("reason").is_in(["MISSING_IN_A", "MISSING_IN_B"])
LINE_NUMBER = ":line number"  # on the outcomes of a part of a run: the place among all its open lines
LAST_DAY = (date.max - date(1970, 1, 1)).days  # Ledgers write 9999-12-31 for "never", and no day follows it.


def open_rows(flow: Flow, calendar: Calendar) -> pl.DataFrame:
    """The outcomes of exceptions and suggestions that no later stage cleared.

    Each has its `stage`, `source` and `item`, the day by which its partner is `due`, and its part of
    the money `at_stake`, which adds up over a run without counting a fault twice. Its `worth`, in
    `worth_currency`, is what the run's totals have it at: its amount where it is first in play.
    """
    lines = still_open(flow)
    parts = [
        _with_due(flow, lines[stage.name, side], stage, side, calendar)
        for stage in flow.rule_set.stages
        for side in SIDES
    ]
    rows = stacked(parts).rechunk()  # Once, or each step would do so to line its columns up.
    first = pl.Series(_items(flow, rows)).cast(pl.UInt32)
    rows = rows.with_columns(item=rows[LINE_NUMBER].gather(first) if LINE_NUMBER in rows.columns else first)
    if len(flow.rule_set.stages) > 1:
        rows = _without_echoes(rows)
    rows = rows.hstack(_worth(flow, rows))
    return rows.with_columns(at_stake=_at_stake(rows, len(flow.rule_set.stages) > 1)).drop(":size")


def _worth(flow: Flow, rows: pl.DataFrame) -> pl.DataFrame:
    """For each line, its row's amount and currency at the first place where it is in play."""
    row, found_at, parts = as_ints(rows["row"]), np.full(rows.height, NONE), list[pl.DataFrame]()
    for stage, side in product(flow.rule_set.stages, SIDES):
        outcomes = flow.side_outcomes(stage.name, side)
        lines = np.flatnonzero((found_at == NONE) & (rows["source"] == stage.side(side).source).to_numpy())
        places = _places(outcomes["row"], row[lines])
        lines, places = lines[places != NONE], places[places != NONE]
        in_play = (outcomes["status"].gather(places) != "filtered").to_numpy()
        found_at[lines[in_play]] = sum(map(len, parts)) + np.arange(in_play.sum())
        amount, currency = (outcomes[name].gather(places[in_play]) for name in ("amount", "currency"))
        parts.append(pl.DataFrame({"worth": amount.abs(), "worth_currency": currency.cast(pl.String)}))
    return stacked(parts).rechunk()[as_slice(found_at)]


def _places(rows: pl.Series, wanted: Ints) -> Ints:
    """Where each wanted row is among `rows`, which are in order, or NONE."""
    if rows.is_empty() or not len(wanted):
        return np.full(len(wanted), NONE)
    is_unbroken = rows[-1] - rows[0] + 1 == len(rows)
    places = wanted - rows[0] if is_unbroken else np.searchsorted(as_ints(rows), wanted)
    places = places.clip(0, len(rows) - 1)
    return np.where(as_ints(rows.gather(places)) == wanted, places, NONE)


def still_open(flow: Flow) -> dict[tuple[str, SideName], pl.DataFrame]:
    """By stage and side. A row that a later stage pairs out of `unmatched_*` is no longer open before it.

    One that a later stage pays in part is open for only the rest.
    """
    lines: dict[tuple[str, SideName], pl.DataFrame] = {}
    taken: dict[tuple[str, SideName], Mask] = {}
    for stage in reversed(flow.rule_set.stages):
        for name in SIDES:
            side, outcomes = stage.side(name), flow.side_outcomes(stage.name, name)
            cleared = taken.get((stage.name, name))
            is_open = outcomes.select(OPEN).to_series()
            left = _less_later(
                flow, stage, name, rows_where(outcomes.drop(ALLOCATIONS, strict=False), is_open), lines
            )
            lines[stage.name, name] = left.with_columns(
                pl.lit(False).alias(":cleared")
                if cleared is None
                else pl.Series(":cleared", cleared[as_ints(left["row"])])
            )
            if side.feed and not side.feed.matched:
                size = flow.source_rows[side.source].height
                before = taken.setdefault((side.feed.stage, side.feed.side), np.zeros(size, bool))
                before[as_ints(outcomes.filter(PAIRED)["row"])] = True
                before |= False if cleared is None else cleared
        sizes = (
            pl.concat(lines[stage.name, name]["match"] for name in SIDES)
            .drop_nulls()
            .value_counts(name=":size")
        )
        for name in SIDES:
            own = lines[stage.name, name]
            sized = own.select("match").join(sizes, on="match", how="left", maintain_order="left")
            lines[stage.name, name] = (
                own.with_columns(sized[":size"]).filter(~pl.col(":cleared")).drop(":cleared")
            )
    return lines


def _less_later(
    flow: Flow,
    stage: Stage,
    side: SideName,
    left: pl.DataFrame,
    lines: Mapping[tuple[str, SideName], pl.DataFrame],
) -> pl.DataFrame:
    """`lines` are those of the later stages."""
    own = stage.side(side)
    for (name, its), later in lines.items():
        fed = flow.rule_set.stage(name).side(its)
        if (
            fed.feed == Feed(stage.name, "unmatched_a" if side == "a" else "unmatched_b")
            and fed.amount == own.amount
        ):
            rest = later.filter(pl.col("reason").cast(pl.String) == "PART_MATCHED").select(
                "row", rest=pl.col("amount") * (1 if fed.negate == own.negate else -1)
            )
            if rest.height:
                left = left.join(rest, on="row", how="left", maintain_order="left")
                left = left.with_columns(amount=pl.coalesce("rest", "amount")).drop("rest")
    return left


def _with_due(
    flow: Flow, lines: pl.DataFrame, stage: Stage, side: SideName, calendar: Calendar
) -> pl.DataFrame:
    """A row is due on the last day on which a tier that could match it would still expect a partner.

    An invoice that payments are allocated to is due when it says.
    """
    day = as_ints(lines["date"].to_physical(), NO_DAY)
    due = np.full(len(day), NO_DAY)
    for tier in stage.enabled_tiers:
        if (lags := tier.expected_lags) and tier.mode != "offset":
            wait = max(lags.latest if side == "a" else -lags.earliest, 0)
            waits = (day != NO_DAY) & _could_match(flow.side_rows(stage.name, side), lines, tier, side)
            last = add_business_days(day[waits], wait, calendar) if tier.business_days else day[waits] + wait
            due[waits] = np.maximum(due[waits], last)
    if stage.allocates and side == stage.owed and (field := stage.side(side).due_date):
        rows = flow.side_rows(stage.name, side)
        stated = as_ints(rows[field].gather(_places(rows[ROW], as_ints(lines["row"]))).to_physical(), NO_DAY)
        due = np.where(stated == NO_DAY, due, stated)
    return lines.with_columns(
        pl.selectors.by_name("tier", "currency", FX_CURRENCY, require_all=False).cast(pl.String),
        stage=pl.lit(stage.name),
        source=pl.lit(stage.side(side).source),
        due=as_series(np.minimum(due, LAST_DAY), pl.Int32, NO_DAY).cast(pl.Date),
    )


def _could_match(rows: pl.DataFrame, lines: pl.DataFrame, tier: Tier, side: SideName) -> Mask:
    """Which lines have all that the tier compares. A deposit has no cheque number."""
    usable = [pl.col(key.of(side)).is_not_null() & problem(rows, key.of(side)).is_null() for key in tier.keys]
    if tier.text and side not in tier.grouped_sides:
        usable.append(pl.col(tier.text.fields.of(side)).is_not_null())
    if not usable or lines.is_empty():
        return np.ones(lines.height, bool)
    able = rows.select(pl.all_horizontal(usable)).to_series()
    return able.gather(_places(rows[ROW], as_ints(lines["row"]))).to_numpy()


def _items(flow: Flow, rows: pl.DataFrame) -> Ints:
    """Lines are one item if they are one match or one question, or one fault seen in two stages."""
    line = np.arange(rows.height)
    asked = pl.when((pl.col("status") == "suggested") | (pl.col("reason") == "AMBIGUOUS")).then("question")
    ties = rows.select("stage", "status", tie=pl.coalesce(asked, "match"), own=asked.is_not_null())
    tied, within = as_ints(ties["tie"].is_not_null().arg_true()), line.copy()
    within[tied] = tied[first_equal(*ties.drop_nulls("tie"))]
    if len(flow.rule_set.stages) == 1:
        return within
    lines = rows.with_row_index("line")
    links = [(line, within), echoes(flow.rule_set, lines), *_upstream_faults(flow, lines)]
    left, right = (np.concatenate(ends) for ends in zip(*links, strict=True))
    return first_equal(components(left, right, rows.height))


def _upstream_faults(flow: Flow, lines: pl.DataFrame) -> Iterator[tuple[Ints, Ints]]:
    """A row that lacks a partner because that partner stopped as an exception in an earlier stage."""
    for pair in upstream_identities(flow, lines):
        waiting, stopped = (
            known.filter(pl.len().over(known.columns[1:]) <= MAX_ROWS_OF_AN_IDENTIFIER) for known in pair
        )
        met = waiting.join(stopped, on=waiting.columns[1:])
        yield as_ints(met["line"]), as_ints(met["line_right"])


def upstream_identities(flow: Flow, lines: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The identities of lines that lack a partner, with those of the exceptions that might have been it."""
    for stage in (stage for stage in flow.rule_set.stages if stage.identity):
        for side in SIDES:
            waiting = _identities(
                flow, lines.filter(MISSING), stage, other(side), [k.of(other(side)) for k in stage.identity]
            )
            feed, names = stage.side(side).feed, [key.of(side) for key in stage.identity]
            while feed and feed.matched and waiting is not None:
                earlier = flow.rule_set.stage(feed.stage)
                for stopped in (_identities(flow, lines.filter(EXCEPTION), earlier, s, names) for s in SIDES):
                    if stopped is not None:
                        yield waiting, stopped
                feed = earlier.side(feed.side).feed


def _identities(
    flow: Flow, lines: pl.DataFrame, stage: Stage, side: SideName, names: list[str]
) -> pl.DataFrame | None:
    """The side's lines with their values of those fields, where they have them all."""
    if not set(names) <= stage.side(side).fields.keys():
        return None
    own = lines.filter(stage=stage.name, side=side).select("line", pl.col("row").alias(ROW))
    rows = own.rename({"line": ":own-line"}).join(flow.side_rows(stage.name, side), on=ROW)
    usable = rows.filter(*(problem(rows, name).is_null() for name in names))
    values = {str(n): fold(usable[name].cast(pl.String)) for n, name in enumerate(names)}
    return pl.DataFrame({"line": usable[":own-line"], **values}).drop_nulls()


def _without_echoes(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that shows one fault in several stages keeps its mismatches, or else its most telling reason."""
    plain = pl.when(pl.col("reason") == "INVALID_KEY").then(3).when(MISSING).then(2).otherwise(1)
    telling = pl.when(pl.col("match").is_not_null()).then(0).otherwise(plain)
    best = telling.rank("ordinal").over("source", "row", "status", "item") == 1
    return rows.filter(best | pl.col("match").is_not_null())


def _at_stake(rows: pl.DataFrame, chained: bool) -> pl.Expr:
    """A mismatch puts its difference at stake, and any other exception its amount.

    An item that shows in several stages counts only where it is largest.
    """
    priced = rows.select("stage", "match", "difference", ":size").with_row_index().drop_nulls("difference")
    whole = priced.filter(pl.len().over("stage", "match") == pl.col(":size"))
    leading = whole.filter(pl.struct("stage", "match").is_first_distinct())
    is_whole, leads = (pl.Series(marked(as_ints(each["index"]), rows.height)) for each in (whole, leading))
    gap = pl.when(leads).then("difference")
    money = pl.when(EXCEPTION).then(pl.when(is_whole).then(gap).otherwise("amount")).abs().fill_null(0)
    if not chained:
        return money
    staged = rows.select("item", "stage", "currency", money=money).with_columns(
        staged=pl.col("money").sum().over("item", "stage", "currency")
    )
    largest = pl.col("stage").get(pl.col("staged").arg_max()).over("item", "currency")
    return pl.lit(staged.select(pl.when(pl.col("stage") == largest).then("money").otherwise(0)).to_series())
