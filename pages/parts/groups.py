"""Roll-ups in a stage's charts: a bar for each group, and the rows of the group that was clicked."""

from dataclasses import dataclass

import polars as pl
import streamlit as st

from engine.insight.browse import RowFilter, rows_passing, stage_rows
from engine.insight.memo import kept_with_first
from engine.insight.roll_up import grouped, rolled_up
from engine.pipeline.result import Result
from engine.rules.document import Document
from engine.workflow.roll_ups import load_roll_ups
from pages.widgets.caller import current_caller

LEVEL, GROUP = "level", "group"


@dataclass(frozen=True)
class Group:
    title: str
    locations: tuple[str, ...]


def levels_of(stage: Document) -> dict[str, Document]:
    """The stage's summary, rolled up to each level."""
    levels = {level: rolled_up(stage, groups) for level, groups in load_roll_ups(current_caller()).items()}
    return {level: rolled for level, rolled in levels.items() if rolled["by_location"]}


def chosen_group(stage: Document) -> Group | None:
    level, name = st.query_params.get(LEVEL), st.query_params.get(GROUP, "")
    if level is None:
        return None
    lines = grouped(stage["by_location"], load_roll_ups(current_caller()).get(level, {})).get(name, [])
    return Group(name or f"No {level.lower()}", tuple(line["location"] for line in lines))


@kept_with_first
def rows_within(result: Result, stage: str, wanted: RowFilter, group: Group | None) -> pl.Series | None:
    """`rows_passing`, at the group's locations alone."""
    among = rows_passing(result, stage, wanted)
    if group is None:
        return among
    inside = stage_rows(result, stage)["location"].fill_null("").is_in(group.locations)
    return inside.arg_true() if among is None else among.filter(inside.gather(among))
