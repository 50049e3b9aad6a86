"""The chosen item: what it is, what can be done about it, and why it did not match."""

from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from engine.model.decision import NOTES, Kind
from engine.model.words import counted, likelihood
from engine.render.text.wording import MEANINGS, Wording, plain
from engine.workflow.history import Result
from engine.workflow.queue import Request, Worklist, kinds_offered, notes_on, rows_of, total_of
from pages.state.caller import wording
from pages.views.exceptions.by_hand import start_by_hand
from pages.views.exceptions.near_misses import show_near_misses
from pages.views.exceptions.suggestion import show_suggestion
from pages.widgets.notices import tell
from pages.widgets.runs.decide import ACTIONS, decide_now, propose
from pages.widgets.runs.headlines import amounts_text, money_text
from pages.widgets.runs.rows import AMOUNT, ID, ORIGIN, row_opener, source_column
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.table import Row, table
from pages.widgets.text import Figure, badge, day_text, figures, joined, section, text

NOTES_SHOWN = 5

# Hands on the items that a press is meant for, and whether that is the highlighted one alone.
Aim = Callable[[Callable[[pl.Series, bool], None]], None]


def standing_of(item: Row) -> str:
    """How long it has waited, how likely it is, or else how it was decided."""
    if item["standing"] == "suggested" and item["probability"] is not None:
        return f"{likelihood(item['probability'])} likely"
    if item["standing"] == "overdue" and item["days_overdue"]:
        return f"Overdue, {counted(item['days_overdue'], 'day')}"
    return plain(item["standing"])


def fault_of(item: Row, words: Wording) -> str:
    if item["status"] == "exception":
        return words.reason(item["reason"], item["stage"])
    return "Suggested match" if item["status"] == "suggested" else "Matched by hand"


def show_item(result: Result, worklist: Worklist, item: Row, aim: Aim) -> None:
    words, rows = wording(result.rule_set), rows_of(worklist, pl.Series([item["item"]], dtype=pl.UInt32))
    _title(item, words)
    _actions(worklist, rows, aim)
    if item["comments"] or item["attachments"] or item["state"] != "open":
        _notes(worklist, rows)
    beside = show_near_misses if item["probability"] is None else show_suggestion
    is_compared = item["state"] == "open" and may_load_whole(worklist.queue.run.id, "Finding its candidates")
    shown = beside(result, worklist.whole, rows) if is_compared else 0
    if rows.height > shown:
        columns = [source_column(words, "Its rows"), ID, AMOUNT, ORIGIN]
        table(rows, columns, "item-rows", scope=item["item"], page_rows=6, on_open=row_opener(result))


def show_several(worklist: Worklist, items: pl.DataFrame, aim: Aim) -> None:
    rows, found = rows_of(worklist, items["item"]), total_of(items)
    about = "An action covers them all, after a preview. One Undo takes it back."
    section(f"{counted(items.height, 'item')} selected", about)
    _actions(worklist, rows, aim)
    figures(Figure("Amount", amounts_text(found.amounts)), Figure("Rows", f"{rows.height:,}"), key="selected")


def _title(item: Row, words: Wording) -> None:
    what = fault_of(item, words)
    about = [
        words.stage(item["stage"]),
        item["location"],
        f"due {day_text(item['due'])}" if item["standing"] == "not_yet_due" else None,
        f"with {item['owner']}" if item["owner"] else None,
        "reopened" if item["reopened"] else None,
    ]
    title = f"{what}: {money_text(item)}" if item["money"] else what
    standing = badge(item["standing"], standing_of(item))
    section(joined([title, standing], " &nbsp;"), " · ".join(filter(None, about)))


def _actions(worklist: Worklist, shown: pl.DataFrame, aim: Aim) -> None:
    """The buttons stay the same from item to item, and learn their rows when they are pressed."""
    run, seen, (main, more) = worklist.queue.run, worklist.queue.seen, kinds_offered(shown)

    def act(kind: Kind, items: pl.Series, alone: bool) -> None:
        rows = rows_of(worklist, items)
        if not any(kind in kinds for kinds in kinds_offered(rows)):
            tell(f"“{ACTIONS[kind].verb}” does not apply to what is selected, so nothing was done.", "note")
        elif alone and kind in ("confirm", "reject"):
            decide_now(run.id, Request(kind, rows, seen=seen))
        else:
            propose(run.id, kind, rows, seen)

    def by_hand(items: pl.Series, _: bool) -> None:
        start_by_hand(run.id, rows_of(worklist, items))

    with st.container(horizontal=True, gap="xsmall", key="actions"):
        for kind in main:
            st.button(
                ACTIONS[kind].verb,
                f"action-{kind}",
                on_click=partial(aim, partial(act, kind)),
                type="primary" if kind == main[0] else "secondary",
                shortcut=ACTIONS[kind].shortcut,
                disabled=run.locked,
            )
        if "open" in shown["state"]:
            st.button(
                "By hand", "action-hand", on_click=partial(aim, by_hand), shortcut="M", disabled=run.locked
            )
        key, verbs = f"more-{'-'.join(more)}", {ACTIONS[kind].verb: kind for kind in more}
        st.menu_button(
            "More",
            verbs,
            key=key,
            on_click=lambda: aim(partial(act, verbs[st.session_state[key]])),
            disabled=run.locked,
        )
    if any(kind in MEANINGS for kind in main):
        closing = (kind for kind in (*main, *more) if kind in MEANINGS)
        text(" ".join(f"{ACTIONS[kind].verb}: {MEANINGS[kind]}." for kind in closing), quiet=True)


def _notes(worklist: Worklist, rows: pl.DataFrame) -> None:
    for rule in rows.filter(pl.col("decision").is_null(), state="posted")["posting"].drop_nulls().unique():
        text(f"Posted by the rule “{rule}”. Reopen it to take it out of the journal.")
    for mark in notes_on(worklist, rows).tail(NOTES_SHOWN).iter_rows(named=True):
        did = "" if mark["kind"] in NOTES else f"{ACTIONS[mark['kind']].done}."
        said = " ".join(filter(None, [did, mark["attachment"], mark["reason"]]))
        text(f"{mark['actor']}, {day_text(mark['at'].astimezone())}: {said}")
