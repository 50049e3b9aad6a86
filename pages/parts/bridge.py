"""The bridge, and the rows behind any of its bars."""

import plotly.graph_objects as plotly
import polars as pl
import streamlit as st

from engine.insight.bridge import bar_rows, bridges
from engine.insight.memo import kept_with_first
from engine.pipeline.result import Result
from engine.render.figures import bridge_waterfall
from engine.render.wording import counted, money
from pages.widgets.address import choice, set_address
from pages.widgets.caller import wording
from pages.widgets.charts import chart
from pages.widgets.notices import notice
from pages.widgets.rows import open_row, source_columns
from pages.widgets.table import table
from pages.widgets.text import badge, joined, section

STEP_PIXELS, FRAME_PIXELS = 21, 70

_bridges = kept_with_first(bridges)


def show_bridge(result: Result) -> None:
    words, found = wording(result.rule_set), _bridges(result)
    if not found:
        return notice("note", "A bridge needs amounts on both sides of a stage, and this rule set has none.")
    names = {str(number): words.bridge(bridge) for number, bridge in enumerate(found)}
    number = int(choice("Bridge", "bridge", names, clears=["bar"], width=320)) if len(found) > 1 else 0
    bridge = found[number]
    with st.container():
        if (key := st.query_params.get("bar")) in (bar.key for bar in bridge.bars):
            _behind(result, number, str(key))
    with st.container(border=True):
        left = money(bridge.unexplained, bridge.currency)
        verdict = (
            badge("problem", f"{left} unexplained")
            if bridge.unexplained
            else badge("good", "Fully explained")
        )
        section(joined([words.bridge(bridge), verdict], " &nbsp;"), "Click a bar to see its rows.")
        figure: plotly.Figure = bridge_waterfall(bridge, words).update_layout(margin_t=0, hovermode="y")
        height = FRAME_PIXELS + STEP_PIXELS * len(bridge.bars)
        return chart(figure, "bridge", "The bridge", lambda _, bar, kind: set_address(bar=bar), height)


def _behind(result: Result, number: int, key: str) -> None:
    words, bridge, rows = wording(result.rule_set), _bridges(result)[number], _rows(result, number, key)
    bar = next(bar for bar in bridge.bars if bar.key == key)
    with st.container(horizontal=True, vertical_alignment="center"):
        section(words.bar(bar), f"{money(bar.amount, bridge.currency)} in {counted(rows.height, 'row')}")
        st.button("Close", on_click=set_address, kwargs={"bar": None})
    table(
        rows,
        source_columns(words),
        "bar-rows",
        scope=(result.summary["run_id"], number, key),
        page_rows=6,
        on_open=lambda row: open_row(result, row["source"], row["row"]),
    )


@kept_with_first
def _rows(result: Result, number: int, key: str) -> pl.DataFrame:
    bridge = _bridges(result)[number]
    return bar_rows(result, bridge, next(bar for bar in bridge.bars if bar.key == key))
