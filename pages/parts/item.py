"""The chosen item: what it is, what can be done about it, and why it did not match."""

from collections.abc import Sequence
from functools import partial

import polars as pl
import streamlit as st

from engine.pipeline.result import Result
from engine.render.wording import Wording, counted, money, plain
from engine.workflow.decided import decided_rows
from engine.workflow.decisions import Request
from engine.workflow.kinds import NOTES, Kind
from engine.workflow.overlay import UNPAIRED
from engine.workflow.worklist import Worklist, rows_of, tally_of
from pages.parts.by_hand import start_by_hand
from pages.parts.near_misses import show_near_misses
from pages.widgets.caller import current_caller, wording
from pages.widgets.decide import ACTIONS, decide_now, propose
from pages.widgets.headlines import amounts_text
from pages.widgets.rows import open_row, origin, row_name
from pages.widgets.table import Column, Row, table
from pages.widgets.text import Figure, badge, day_text, figures, joined, section, text

NOTES_SHOWN = 5


def standing_of(item: Row) -> str:
    """How long it has waited, or else how it was decided."""
    if item["standing"] == "overdue" and item["age_days"] is not None:
        return f"Overdue, {counted(item['age_days'], 'day')}" if item["age_days"] else "Overdue"
    return plain(item["standing"])


def fault_of(item: Row, words: Wording) -> str:
    if item["status"] == "exception":
        return "Parted by hand" if item["reason"] == UNPAIRED else words.reason(item["reason"], item["stage"])
    return "Suggested match" if item["status"] == "suggested" else "Matched by hand"


def show_item(result: Result, worklist: Worklist, item: Row) -> None:
    words, rows = wording(result.rule_set), rows_of(worklist, pl.Series([item["item"]], dtype=pl.UInt32))
    _title(item, words)
    _actions(worklist, rows, str(item["item"]), at_once=True)
    if item["comments"] or item["attachments"] or item["state"] != "open":
        _notes(worklist, rows)
    shown = show_near_misses(result, worklist, rows) if item["state"] == "open" else 0
    if rows.height > shown:
        _rows(result, rows, words, item["item"])


def show_several(worklist: Worklist, items: pl.DataFrame) -> None:
    rows, found = rows_of(worklist, items["item"]), tally_of(items)
    section(
        f"{counted(items.height, 'item')} selected",
        "An action covers them all, after a preview. One Undo takes it back.",
    )
    _actions(worklist, rows, f"{items.height}-{items['item'].hash().sum()}", at_once=False)
    figures(Figure("Money", amounts_text(found.amounts)), Figure("Rows", f"{rows.height:,}"), key="selected")


def _title(item: Row, words: Wording) -> None:
    what = fault_of(item, words)
    about = [
        words.stage(item["stage"]),
        item["location"],
        f"due {day_text(item['due'])}" if item["standing"] == "not_yet_due" else None,
        f"with {item['owner']}" if item["owner"] else None,
        "reopened" if item["reopened"] else None,
    ]
    title = f"{what}: {money(item['money'], item['currency'])}" if item["money"] else what
    section(
        joined([title, badge(item["standing"], standing_of(item))], " &nbsp;"),
        " · ".join(filter(None, about)),
    )


def _kinds(rows: pl.DataFrame) -> tuple[Sequence[Kind], Sequence[Kind]]:
    """Those that get a button, and those that are under More."""
    states = set(rows["state"].unique())
    if "open" not in states:
        return ("unmatch" if states == {"matched"} else "reopen", "comment"), ("attach",)
    if rows.select((pl.col("status") == "suggested").any().over("item").all()).item():
        return ("confirm", "reject", "comment"), ("assign", "attach", "resolve")
    return ("resolve", "write_off", "comment"), ("ignore", "assign", "attach")


def _actions(worklist: Worklist, rows: pl.DataFrame, name: str, at_once: bool) -> None:
    """A button is named for its rows, so that a late click cannot land on the next item."""
    run, seen, (main, more) = worklist.queue.run, worklist.queue.seen, _kinds(rows)

    def act(kind: Kind) -> None:
        if at_once and kind in ("confirm", "reject"):
            decide_now(run.id, Request(kind, rows, seen=seen))
        else:
            propose(run.id, kind, rows, seen)

    with st.container(horizontal=True, gap="xsmall"):
        for kind in main:
            st.button(
                ACTIONS[kind].verb,
                f"{kind}-{name}",
                on_click=partial(act, kind),
                type="primary" if kind == main[0] else "secondary",
                shortcut=ACTIONS[kind].shortcut,
                disabled=run.locked,
            )
        if "open" in rows["state"]:
            st.button(
                "By hand",
                f"hand-{name}",
                on_click=partial(start_by_hand, run.id, rows),
                shortcut="M",
                disabled=run.locked,
            )
        key, verbs = f"more-{name}", {ACTIONS[kind].verb: kind for kind in more}
        st.menu_button(
            "More", verbs, key=key, on_click=lambda: act(verbs[st.session_state[key]]), disabled=run.locked
        )


def _notes(worklist: Worklist, rows: pl.DataFrame) -> None:
    marks = decided_rows(current_caller(), worklist.queue.run.id)
    own = marks.join(rows, on=["stage", "side", "key"], how="semi").unique("decision").sort("decision")
    for mark in own.filter(pl.col("kind") != "assign").tail(NOTES_SHOWN).iter_rows(named=True):
        did = "" if mark["kind"] in NOTES else f"{ACTIONS[mark['kind']].done}."
        said = " ".join(filter(None, [did, mark["attachment"], mark["reason"]]))
        text(f"{mark['actor']}, {day_text(mark['at'].astimezone())}: {said}")


def _rows(result: Result, rows: pl.DataFrame, words: Wording, item: int) -> None:
    columns = [
        Column("source", "Its rows", say=lambda row: words.source(row["source"])),
        Column("id", "ID", say=row_name),
        Column("amount", "Amount", "money"),
        Column("line", "File and line", "fill", origin),
    ]
    table(
        rows,
        columns,
        "item-rows",
        scope=item,
        page_rows=6,
        on_open=lambda row: open_row(result, row["source"], row["row"]),
    )
