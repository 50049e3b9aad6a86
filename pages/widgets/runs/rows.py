"""One row, opened: its file and line, its cells as written, and its trail through every source."""

from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from engine.model.places import line_in_words
from engine.model.words import likelihood
from engine.render.masking import masked
from engine.render.text.wording import Wording, plain
from engine.workflow.history import Result, load_result, matches_of, origin_of, own_cells
from engine.workflow.queue import trail_over_runs, why_row
from pages.state.caller import current_caller, wording
from pages.widgets.dialogs import Dialog, open_dialog
from pages.widgets.runs.decide import propose
from pages.widgets.runs.whole import may_load_whole
from pages.widgets.runs.why import show_waterfall
from pages.widgets.table import Column, Row, table
from pages.widgets.text import facts, section, text

WHY = {"matched": "Why it matched", "suggested": "Why it is suggested", "exception": "Why it was paired"}


def open_row(result: Result, source: str, row: int) -> None:
    open_dialog(Dialog("Row", partial(_show_row, result, source, row), drawer=True))


def row_opener(result: Result) -> Callable[[Row], None]:
    """For a table whose lines have a `source` and a `row`."""
    return lambda line: open_row(result, line["source"], line["row"])


def row_name(row: Row) -> str:
    return str(row["id"] or row.get("reference") or line_in_words(row.get("file"), row["line"]).capitalize())


def origin(row: Row) -> str:
    return f"{row['file']}, {line_in_words(row['file'], row['line'])}"


ID, DATE, AMOUNT = (
    Column("id", "ID", say=row_name),
    Column("date", "Date"),
    Column("amount", "Amount", "money"),
)
ORIGIN = Column("line", "File and line", "fill", origin)
TIER = Column("tier", "Tier", say=lambda row: plain(row["tier"] or ""))


def source_column(words: Wording, label: str = "Source") -> Column:
    return Column("source", label, say=lambda row: words.source(row["source"]))


def stage_column(words: Wording) -> Column:
    return Column("stage", "Stage", say=lambda row: words.stage(row["stage"]))


def outcome_column(words: Wording, stage: str | None = None) -> Column:
    """A row's status in its colour, worded by its reason where it has one."""

    def outcome(row: Row) -> str:
        return words.reason(row["reason"], stage or row["stage"]) if row["reason"] else plain(row["status"])

    return Column("status", "Outcome", "status", outcome)


def show_trail(result: Result, source: str, row: int, brief: bool = False) -> None:
    caller, run_id = current_caller(), str(result.summary.run_id)
    words, lines = wording(result.rule_set), trail_over_runs(caller, run_id, source, row)
    carried = lines.height and lines["run"].n_unique() > 1
    columns = [Column("day", "As at")] if carried else []
    columns += [
        stage_column(words),
        source_column(words),
        ID,
        DATE,
        AMOUNT,
        *([Column("allocated", "Allocated", "money")] if "allocated" in lines.columns else []),
        outcome_column(words),
        TIER,
        ORIGIN,
    ]
    table(
        lines,
        [column for column in columns if not (brief and column in (DATE, TIER, ORIGIN))],
        "brief-trail" if brief else "trail",
        scope=(run_id, source, row),
        page_rows=8,
        on_open=lambda line: open_row(load_result(caller, line["run"]), line["source"], line["row"]),
        current=lambda line: (line["run"], line["source"], line["row"]) == (run_id, source, row),
        empty="No stage takes this row.",
    )


def _show_row(result: Result, source: str, row: int) -> None:
    words = wording(result.rule_set)
    placed = origin_of(result, source, row).row(0, named=True)
    section(f"{words.source(source)} {row_name(placed)}", origin(placed))
    cells = {header: cell for header, cell in own_cells(result, source, row).items() if cell}
    facts(masked(pl.DataFrame(cells)).row(0, named=True) if cells else {})
    section("Its trail", "The row and its partners in each stage, and in each run that carried them.")
    if may_load_whole(result.summary.run_id, "The trail"):
        show_trail(result, source, row, brief=True)
        _show_reasons(result, source, row, words)
        _offer_unmatch(result, source, row, words)


def _show_reasons(result: Result, source: str, row: int, words: Wording) -> None:
    for why in why_row(current_caller(), str(result.summary.run_id), source, row):
        sure = "" if why.probability is None else f": {likelihood(why.probability)} likely"
        section(WHY[why.status] + sure, f"{words.stage(why.stage)} · {plain(why.tier)}")
        text(why.reasons)
        if why.weight:
            show_waterfall(why.weight, f"weight-{why.match_id}")


def _offer_unmatch(result: Result, source: str, row: int, words: Wording) -> None:
    if matches := matches_of(result, source, row):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            stage = st.selectbox(
                "If this match is wrong, undo it in the stage", matches, format_func=words.stage
            )
            st.button("Unmatch", on_click=propose, args=(result.summary.run_id, "unmatch", matches[stage]))


def source_columns(words: Wording, day: str = "txn_date") -> list[Column]:
    """For rows of several sources in one table."""
    texts = (Column(name, words.word(name)) for name in ("reference", "description"))
    return [source_column(words), Column("id", "ID"), *texts, Column(day, "Date"), AMOUNT, ORIGIN]
