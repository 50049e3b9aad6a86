"""A stage's charts, and below them the rows of whichever bar was clicked."""

from collections.abc import Callable, Iterator
from functools import partial

import plotly.graph_objects as plotly
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.model.frames.outcome import STATUSES
from engine.model.money import money
from engine.model.summary import StageSummary
from engine.model.words import counted
from engine.render.charts import figures
from engine.render.text.wording import Wording, plain
from engine.workflow.history import Result, RowFilter, row_filter, rows_passing, stage_rows
from engine.workflow.setup import grouped, load_roll_ups, rolled_up
from pages.state.address import choice, set_address
from pages.state.caller import current_caller, wording
from pages.widgets.charts import chart
from pages.widgets.runs.headlines import percent
from pages.widgets.runs.rows import AMOUNT, DATE, ID, ORIGIN, TIER, open_row, outcome_column
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.table import Column, Row, table
from pages.widgets.text import badge, day_text, joined, section, text

CHART_PIXELS, LOCATIONS_THAT_FIT = 205, 7
LEVEL, GROUP = "level", "group"
WORDED_BARS = {"location": figures.location_bars, "reason": figures.reason_bars}
NO_FILTER = dict.fromkeys([*vars(RowFilter()), LEVEL, GROUP])


def choose_stage(result: Result) -> None:
    words, stages = wording(result.rule_set), result.summary.stages
    names = {each.stage: f"{words.stage(each.stage)} · {percent(each.match_rate_pct)}" for each in stages}
    if len(names) > 1:
        choice("Stage", "stage", names, clears=list(NO_FILTER), label_visibility="collapsed", width=235)


def show_matching(result: Result) -> None:
    words, stages = wording(result.rule_set), result.summary.stages
    stage = next((each for each in stages if each.stage == st.query_params.get("stage")), stages[0])
    funnel, breakdown = st.columns(2, border=True)
    with funnel:
        with _title_row("tier"):
            section("Rows by tier")
        # A bar of three rows is too thin to hit, so its whole line answers.
        figure = figures.tier_funnel(stage).update_layout(hovermode="y", xaxis_title=None)
        figure.update_traces(hoverinfo="none", hovertemplate=None)
        chart(figure, "tiers", "The rows that each tier matched", _filter_by_tier, CHART_PIXELS)
    with breakdown:
        _breakdown(result, stage, words)
    if may_load_whole(result.summary.run_id, "The list of rows"):
        _rows(result, stage, words)


def _title_row(name: str) -> DeltaGenerator:
    return st.container(key=f"chart-title-{name}", horizontal=True, vertical_alignment="center")


def _filter_by_tier(_: str, tier: str, status: str) -> None:
    """The funnel's last bar has no tier. It is every exception, whichever tier once paired it."""
    set_address(**NO_FILTER | ({"tier": tier} if tier else {"status": "exception"}))


def _breakdown(result: Result, stage: StageSummary, words: Wording) -> None:
    with _title_row("breakdown"):
        options, title = dict(_breakdowns(stage, words)), st.empty()
        key = choice("Breakdown", "by", options, label_visibility="collapsed", width=170)
    with title:
        counting = "Matches" if key.startswith("difference") else "Rows"
        section(f"{counting} by {options[key].removeprefix('By ')}")
    by, _, of = key.partition(":")
    if by == LEVEL:
        return _level(_levels(stage)[of], of)
    if by == "difference":
        if not may_load_whole(result.summary.run_id, "This chart"):
            return None
        figure = figures.difference_histogram(result, stage.stage, of)
    else:
        figure = figures.day_bars(stage) if by == "day" else WORDED_BARS[by](stage, words)
    if not figure.data:
        return text("No match has a difference." if by == "difference" else "There is nothing to show.", True)

    def clicked(column: str, value: str, status: str) -> None:
        set_address(**NO_FILTER | {column: value, "status": status, "currency": of or None})

    return _bars(figure, by, clicked, len(stage.by_location) if by == "location" else 0)


def _levels(stage: StageSummary) -> dict[str, StageSummary]:
    levels = {level: rolled_up(stage, groups) for level, groups in load_roll_ups(current_caller()).items()}
    return {level: rolled for level, rolled in levels.items() if rolled.by_location}


def _level(rolled: StageSummary, level: str) -> None:
    def clicked(_: str, group: str, status: str) -> None:
        set_address(**NO_FILTER | {LEVEL: level, GROUP: group, "status": status})

    figure = figures.location_bars(rolled, Wording(None, {"location": level}))
    _bars(figure, LEVEL, clicked, len(rolled.by_location))


def _bars(figure: plotly.Figure, key: str, clicked: Callable[[str, str, str], None], places: int) -> None:
    if places > LOCATIONS_THAT_FIT:
        with st.container(height=CHART_PIXELS, border=False):
            return chart(figure, key, "The stage's rows, broken down", clicked)
    return chart(figure, key, "The stage's rows, broken down", clicked, CHART_PIXELS)


def _breakdowns(stage: StageSummary, words: Wording) -> Iterator[tuple[str, str]]:
    if stage.by_location:
        yield "location", f"By {words.word('location').lower()}"
        yield from ((f"{LEVEL}:{level}", f"By {level.lower()}") for level in _levels(stage))
    yield "reason", "By reason"
    if stage.by_day:
        yield "day", "By date"
    for currency in stage.totals:
        yield f"difference:{currency}", "By difference" + (f", {currency}" if len(stage.totals) > 1 else "")


def _rows(result: Result, summary: StageSummary, words: Wording) -> None:
    stage, wanted, (group, at) = summary.stage, row_filter(st.query_params), _chosen_group(summary)
    sides = result.rule_set.stage(stage)
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.empty()
        if wanted.given or group:
            st.button("Clear filter", type="tertiary", on_click=set_address, kwargs=NO_FILTER)
        pick = partial(choice, label_visibility="collapsed", width=160)
        pick("Source", "side", {"": "Both sources", **words.sides(stage)})
        pick("Outcome", "status", {"": "Any outcome", **{status: plain(status) for status in STATUSES}})
    rows, among = stage_rows(result, stage), rows_passing(result, stage, wanted, at)
    chips = [badge("", _filter_words(*given, words, stage)) for given in wanted.given.items()]
    chips += [badge("", group)] if group else []
    with title:
        section(joined([counted(rows.height if among is None else len(among), "row"), *chips], " &nbsp;"))
    table(
        rows,
        _columns(result, stage, words),
        "rows",
        scope=(result.summary.run_id, stage, wanted, group, at),
        among=among,
        page_rows="window",
        on_open=lambda row: open_row(result, sides.side(row["side"]).source, row["row"]),
        empty="No row passes this filter.",
    )


def _chosen_group(stage: StageSummary) -> tuple[str, tuple[str, ...] | None]:
    """The title and locations of the roll-up's group that was clicked, if any."""
    level, name = st.query_params.get(LEVEL), st.query_params.get(GROUP, "")
    if level is None:
        return "", None
    lines = grouped(stage.by_location, load_roll_ups(current_caller()).get(level, {})).get(name, [])
    return name or f"No {level.lower()}", tuple(line.location for line in lines)


def _filter_words(name: str, value: str, words: Wording, stage: str) -> str:
    if not value:
        return f"No {words.word(name).lower()}"
    if name == "difference":
        return "Off by " + " to ".join(money(end, signed=True) for end in dict.fromkeys(value.split("..")))
    if name == "day":
        return day_text(value)
    worded = {"status": plain(value), "tier": plain(value), "reason": words.reason(value, stage)}
    return words.sides(stage).get(value, value) if name == "side" else worded.get(name, value)


def _columns(result: Result, stage: str, words: Wording) -> list[Column]:
    sides = result.rule_set.stage(stage)
    located = "location" in sides.a.fields or "location" in sides.b.fields
    return [
        Column("side", "Source", say=lambda row: words.sides(stage)[row["side"]]),
        ID,
        *([Column("location", words.word("location"))] if located else []),
        DATE,
        AMOUNT,
        Column("difference", "Difference", "money", _difference),
        outcome_column(words, stage),
        TIER,
        ORIGIN,
    ]


def _difference(row: Row) -> str:
    return money(row["difference"], signed=True) if row["difference"] else ""
