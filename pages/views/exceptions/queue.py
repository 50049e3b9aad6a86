"""The queue: causes, their items, and the chosen item beside them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.model.words import counted
from engine.render.text.wording import Wording, plain
from engine.workflow import queue
from engine.workflow.explorer import items_with_party
from engine.workflow.history import Result
from engine.workflow.queue import NO_DATE, Cause, QueueFilter, Worklist
from engine.workflow.tuning import Fix, apply_fix, preview_fix
from pages.state.address import choice, search_box, set_address
from pages.state.caller import current_caller, wording
from pages.state.drafts import draft
from pages.views.exceptions.item import Aim, fault_of, show_item, show_several, standing_of
from pages.views.exceptions.suggestion import confirm_all_button
from pages.widgets.dialogs import Dialog, close_dialog, open_dialog
from pages.widgets.keys import Press, last_press
from pages.widgets.notices import empty_state, notice, tell
from pages.widgets.runs.decide import last_decision
from pages.widgets.runs.headlines import STANDING_WORDS, money_text
from pages.widgets.table import Column, Picked, Row, table, unless_moved, untick
from pages.widgets.text import section, text
from pages.widgets.work import finished, start

CAUSES_SHOWN = 4
FILTERS = ("show", "stage", "age", "find", "cause", "currency")


def standing_shown(worklist: Worklist) -> str:
    """A search looks through all that is open, unless the address says where."""
    usual = "open" if st.query_params.get("find") else queue.most_pressing(worklist)
    return wanted if (wanted := st.query_params.get("show", "")) in STANDING_WORDS else usual


def show_queue(result: Result, worklist: Worklist, toolbar: DeltaGenerator) -> None:
    words = wording(result.rule_set)
    with toolbar:
        wanted = _filters(result, worklist, words)
    if not queue.count_within(worklist, wanted):
        return _nothing(wanted)
    left, right = st.columns([10, 11])
    with left:
        wanted = replace(wanted, cause=_causes(worklist, wanted, words))
        count, worklist = queue.count_within(worklist, wanted), queue.first_within(worklist, wanted)
        picked, everything = _items(worklist, wanted, count)
    aim = _aim(worklist, wanted, picked)
    with right:
        if everything:
            show_several(worklist, worklist.items[queue.items_within(worklist, wanted)], aim)
        elif picked.ticked.height:
            show_several(worklist, picked.ticked, aim)
        elif picked.row:
            show_item(result, worklist, picked.row, aim)
    return None


def _aim(worklist: Worklist, wanted: QueueFilter, picked: Picked) -> Aim:
    """A button or its key brings its rows with it. A menu does not, and has those that it was drawn for."""

    def hand_on(act: Callable[[pl.Series, bool], None], press: Press) -> None:
        if st.session_state.get(everything):
            act(worklist.items["item"][queue.items_within(worklist, wanted)], False)
        elif press.edition == drawn.edition and (ids := press.ticked or ([press.row] if press.row else [])):
            act(pl.Series(ids).cast(pl.UInt32), not press.ticked)
        else:
            tell("The queue was still being drawn, so nothing was done. Press again.", "note")

    def aim(act: Callable[[pl.Series, bool], None]) -> None:
        if (press := last_press()).turn > drawn.turn:
            hand_on(act, press)
        else:
            as_drawn(act, drawn)

    row, ticked = picked.row and str(picked.row["item"]), picked.ticked["item"].cast(pl.String).to_list()
    drawn = Press(last_press().turn, _edition(worklist, wanted), row or None, ticked)
    everything, as_drawn = _select_all_key(worklist, wanted), unless_moved(hand_on)
    return aim


def _edition(worklist: Worklist, wanted: QueueFilter) -> str:
    return f"{worklist.queue.run.id} {worklist.queue.seen} {wanted}"


def _select_all_key(worklist: Worklist, wanted: QueueFilter) -> str:
    return f"all {worklist.queue.run.id} {wanted} {last_decision()}"


def _filters(result: Result, worklist: Worklist, words: Wording) -> QueueFilter:
    pick = partial(choice, label_visibility="collapsed", width=125)
    text = search_box("Text or amount", "find")
    standing = pick("Show", "show", STANDING_WORDS, standing_shown(worklist), clears=["cause"])
    buckets = [*cast(pl.Enum, worklist.queue.lines.totals.schema["aging"]).categories, NO_DATE]
    aging = pick("Age", "age", {"": "Any age", **{bucket: plain(bucket) for bucket in buckets}}, width=120)
    stages = {stage.name: words.stage(stage.name) for stage in result.rule_set.stages}
    stage = pick("Stage", "stage", {"": "Every stage", **stages}, width=145) if len(stages) > 1 else ""
    codes = {code: code for code in sorted(queue.standing_total(worklist, "open").amounts) if code}
    currency = (
        pick("Currency", "currency", {"": "Any currency", **codes}, width=135) if len(codes) > 1 else ""
    )
    return QueueFilter(standing, stage, aging, text, currency=currency)


def _nothing(wanted: QueueFilter) -> None:
    if wanted == QueueFilter():
        empty_state("Nothing is open", "Every row is matched or decided. Sign off under History and audit.")
        return
    with empty_state("No items found", "Nothing in the queue passes these filters."):
        st.button("Clear the filters", on_click=set_address, kwargs=dict.fromkeys(FILTERS))


def _causes(worklist: Worklist, wanted: QueueFilter, words: Wording) -> str:
    def title(line: Row) -> str:
        if cause := found.get(line["cause"]):
            return cause.title
        own = fault_of(line, words)
        several = words.rule_set and len(words.rule_set.stages) > 1
        return f"{own} · {words.stage(line['stage'])}" if several else own

    lines, found = queue.cause_lines(worklist, wanted), queue.first_within(worklist, wanted).causes
    chosen = asked if (asked := st.query_params.get("cause", "")) in lines["cause"] else ""
    table(
        lines,
        [Column("cause", "Cause", "fill", title), Column("items", "Items", "count"), _money(wanted)],
        "causes",
        scope=(worklist.queue.run.id, wanted),
        page_rows=CAUSES_SHOWN,
        on_open=lambda line: set_address(cause=None if line["cause"] == chosen else line["cause"]),
        current=lambda line: bool(line["cause"] == chosen),
    )
    with st.container(key="advice"):
        if cause := found.get(chosen):
            _advice(worklist, cause)
    return chosen


def _money(wanted: QueueFilter) -> Column:
    labels = {"overdue": "Discrepancy", "not_yet_due": "Discrepancy", "suggested": "Value"}
    return Column("money", labels.get(wanted.standing, "Amount"), "money", money_text)


def _advice(worklist: Worklist, cause: Cause) -> None:
    run = worklist.queue.run
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        notice("note", cause.advice, f"{cause.title}.")
        if (fix := cause.fix) and not run.locked:
            st.button("Try a fix", on_click=open_dialog, args=[Dialog("Fix", lambda: _fix(run.id, fix))])


def _fix(run_id: str, fix: Fix) -> None:
    def tried() -> str:
        start(name, lambda progress: preview_fix(caller, run_id, fix, progress).sentence)
        return str(finished(name))

    caller, name = current_caller(), f"fix {run_id} {last_decision()} {fix.description}"
    text(fix.description)
    with st.container():
        notice("note", draft(name, tried), "On these files:")
    if st.button("Save the rule set and rerun", type="primary"):
        start(f"rerun {run_id}", partial(apply_fix, caller, run_id, fix))
        close_dialog()


def _items(worklist: Worklist, wanted: QueueFilter, count: int) -> tuple[Picked, bool]:
    """What is picked, and whether every item that is listed is. `count` pass the filters."""
    among, scope = queue.items_within(worklist, wanted), (worklist.queue.run.id, wanted)
    if st.session_state.get("ticks since") != last_decision():
        st.session_state["ticks since"] = last_decision()
        untick("items")
    with st.container(horizontal=True, vertical_alignment="center", key="items-heading"):
        first = f"The first {len(among):,} of " * (len(among) < count)
        section(first + counted(count, "item") + " of this cause" * bool(wanted.cause))
        if wanted.cause:
            st.button("Every cause", type="tertiary", on_click=set_address, kwargs={"cause": None})
        if wanted.standing == "suggested" and worklist.items["probability"].count():
            confirm_all_button(worklist)
        everything = st.checkbox(
            "Select these" if first else "Select all", key=_select_all_key(worklist, wanted)
        )
    columns = [
        Column("id", "ID", "fill", _name),
        Column("date", "Date"),
        Column("standing", "Status", "status", standing_of),
        *[Column("net", "Net", "money", partial(money_text, figure="net"))] * bool(wanted.aging),
        _money(wanted),
    ]
    picked = table(
        items_with_party(worklist),
        columns,
        "items",
        scope=scope,
        among=among,
        page_rows="window",
        opens="always",
        tick_by="item",
        edition=_edition(worklist, wanted),
        detail=_party_and_narration,
    )
    return picked, everything


def _name(item: Row) -> str:
    return item["id"] or item["reference"] or item["description"] or ""


def _party_and_narration(item: Row) -> str:
    said = dict.fromkeys([item["party"], item["description"]])
    return " · ".join(each for each in said if each and each != _name(item))
