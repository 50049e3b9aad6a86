"""One look, in light and dark. The rest of it is in .streamlit/config.toml."""

from pathlib import Path

import streamlit as st

from engine.render.figures import COLOURS

HERE = Path(__file__).parent

# A status takes the colour that the charts give it. Any other state borrows the nearest one's.
LIKE = {
    "matched": ("good", "resolved", "passed", "locked", "current", "completed", "in_force"),
    "suggested": ("warning", "prepared", "needs_revision", "stale", "waiting", "reopened", "orphaned"),
    "exception": ("problem", "failed", "gate_failed"),
    "not_yet_due": ("note",),
}
TONES = COLOURS | {state: COLOURS[status] for status, states in LIKE.items() for state in states}

_TONE_RULES = "".join(f'[data-tone="{tone}"] {{ --tone: {colour} }}' for tone, colour in TONES.items())
_STYLE = (
    f"[data-tone] {{ --tone: {COLOURS['filtered']} }}{_TONE_RULES}{(HERE / 'theme.css').read_text('utf-8')}"
)


def apply_theme() -> None:
    st.set_page_config(page_icon=HERE / "mark.svg", layout="wide", initial_sidebar_state=208)
    st.html(f"<style>{_STYLE}</style>")
