"""Charts whose marks can be clicked."""

from collections.abc import Callable

import plotly.graph_objects as go
import streamlit as st

OnClick = Callable[[str, str, str], None]


def chart(figure: go.Figure, key: str, about: str, on_click: OnClick | None = None, height: int = 0) -> None:
    """`on_click` gets the mark's column, value and status. `about` names the chart for a screen reader."""
    # Each click makes a new chart, or Plotly would keep its mark selected after the filter has gone.
    clicks = st.session_state.get(f"{key} clicks", 0)

    def clicked() -> None:
        for point in st.session_state[f"{key}-{clicks}"].selection.points[:1]:
            st.session_state[f"{key} clicks"] = clicks + 1
            if on_click:
                on_click(*point["customdata"])

    st.plotly_chart(
        figure.update_layout(height=height) if height else figure,
        key=f"{key}-{clicks}",
        on_select=clicked if on_click else "ignore",
        selection_mode="points",
        config={"displayModeBar": False},
        alt=about,
    )
