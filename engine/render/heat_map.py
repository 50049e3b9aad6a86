"""The tolerance grid as a heat map. A mark's `customdata` is ["cell", its place in `grid.cells`, ""]."""

from decimal import Decimal
from typing import Any

import plotly.graph_objects as go

from engine.insight.cells import Cell
from engine.insight.grid import Grid
from engine.render.figures import AMBER, BLUE, CLEAR, RED
from engine.render.tier_words import percent
from engine.render.wording import counted, money

MEASURES = {
    "matches": "Matches",
    "accepted": "Differences accepted",
    "ambiguous": "Ambiguous",
    "chance_matches": "By chance",
}
ROW_PIXELS, FRAME_PIXELS = 30, 70
_GREEN = "#009E73"


def heat_map(
    grid: Grid, measure: str, chosen: Cell | None = None, recommended: Cell | None = None, currency: str = ""
) -> go.Figure:
    """Gain is blue and risk is red. `currency` says whose accepted differences to show."""
    width, values = len(grid.amounts), [_value(cell, measure, currency) for cell in grid.cells]
    xs, ys = zip(*(_place(grid, cell) for cell in grid.cells), strict=True)
    least, hue = (min(values), BLUE) if measure == "matches" else (0, RED)
    shades = go.Heatmap(x=xs, y=ys, z=[float(value) for value in values], xgap=2, ygap=2, hoverinfo="skip")
    shades.update(colorscale=[[0, _faded(hue, 0.06)], [1, _faded(hue, 0.6)]], showscale=False)
    shades.update(zmin=float(least), zmax=float(max(*values, least + 1)))
    marks = go.Scatter(x=xs, y=ys, mode="markers+text", marker={"color": CLEAR, "size": ROW_PIXELS})
    marks.update(
        text=[_text(value, measure, currency) for value in values], textfont_size=11, showlegend=False
    )
    marks.update(customdata=[["cell", str(place), ""] for place in range(len(values))], hoverinfo="text")
    marks.update(hovertext=[_hover(grid, cell) for cell in grid.cells])
    current = grid.cell(*grid.current) if grid.current else None
    rings = [
        ("Now", current, "#6B7885", 0.36),
        ("Recommended", recommended, _GREEN, 0.42),
        ("Chosen", chosen, AMBER, 0.49),
    ]
    figure = go.Figure([shades, marks, *(_ring(grid, *ring) for ring in rings if ring[1])])
    figure.update_xaxes(
        _axis([amount_words(grid, each) for each in grid.amounts]), range=[-0.55, width - 0.45]
    )
    figure.update_yaxes(_axis([days_words(each) for each in grid.days]), range=[-0.55, len(grid.days) - 0.45])
    return figure.update_layout(
        template="none",
        height=FRAME_PIXELS + ROW_PIXELS * max(len(grid.days), 4),
        xaxis_title="Amount tolerance",
        paper_bgcolor=CLEAR,
        plot_bgcolor=CLEAR,
        margin={"l": 10, "r": 10, "t": 24, "b": 10},
        legend={
            "orientation": "h",
            "x": 1,
            "xanchor": "right",
            "y": 1,
            "yanchor": "bottom",
            "itemclick": False,
        },
    )


def setting_words(grid: Grid, cell: Cell) -> str:
    return f"{amount_words(grid, cell.amount)}, {days_words(cell.days).lower()}"


def amount_words(grid: Grid, amount: Decimal | None) -> str:
    if amount is None:
        return "No amounts"
    return "Exact" if not amount else percent(amount) if grid.unit == "pct" else money(amount)


def days_words(days: int | None) -> str:
    return "No dates" if days is None else counted(days, "day") if days else "Same day"


def _value(cell: Cell, measure: str, currency: str) -> Any:
    return cell.accepted.get(currency, Decimal(0)) if measure == "accepted" else getattr(cell, measure)


def _text(value: Any, measure: str, currency: str) -> str:
    if measure == "accepted":
        return f"{value:,.0f}" if value >= 1000 else money(value, currency).split()[-1]
    return f"{value:,.1f}" if measure == "chance_matches" else f"{value:,}"


def _hover(grid: Grid, cell: Cell) -> str:
    gives = f"{counted(cell.matches, 'match', 'matches')}, {cell.chance_matches:,.1f} by chance"
    return f"{setting_words(grid, cell)}<br>{gives}"


def _place(grid: Grid, cell: Cell) -> tuple[int, int]:
    return grid.amounts.index(cell.amount), grid.days.index(cell.days)


def _ring(grid: Grid, name: str, cell: Any, colour: str, reach: float) -> go.Scatter:
    x, y = _place(grid, cell)
    wide = 0.49 - (0.49 - reach) / 2
    xs, ys = [x + wide * way for way in (-1, 1, 1, -1, -1)], [y + reach * way for way in (-1, -1, 1, 1, -1)]
    line = {"color": colour, "width": 2, "dash": "dot" if name == "Now" else "solid"}
    return go.Scatter(x=xs, y=ys, mode="lines", name=name, line=line, hoverinfo="skip")


def _axis(labels: list[str]) -> dict[str, Any]:
    bare = {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    return bare | {"tickvals": list(range(len(labels))), "ticktext": [f"{label} " for label in labels]}


def _faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
