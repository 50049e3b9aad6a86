"""A row beside its nearest candidates, with the cells that differ marked and what each candidate fails."""

from collections.abc import Sequence
from decimal import Decimal

import polars as pl
import streamlit as st
from markupsafe import Markup

from engine.insight.side_by_side import Beside, cell, compared_fields, differs, rows_beside
from engine.insight.why_not import Shown
from engine.pipeline.result import Result
from engine.render.wording import Wording, money, plain
from engine.rules.ruleset import Stage
from engine.rules.tier import FieldPair
from engine.workflow.worklist import Worklist, explained_row, to_match
from pages.widgets.caller import wording
from pages.widgets.decide import propose
from pages.widgets.notices import notice
from pages.widgets.rows import open_row
from pages.widgets.table import value_text
from pages.widgets.text import joined, markup, text

AT_ONCE = 2
LABEL_PIXELS = 92
FAILURES_SPELT_OUT = 2

_SHEET = (
    '<div class="t-table t-compared"><table>'
    "<thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table></div>"
)


def show_near_misses(result: Result, worklist: Worklist, rows: pl.DataFrame) -> int:
    """`rows` are one item's. Gives the number of them that it shows."""
    lead = rows.sort("at_stake", descending=True, maintain_order=True).row(0, named=True)
    stage, words = result.rule_set.stage(lead["stage"]), wording(result.rule_set)
    why = explained_row(worklist, stage.name, lead["side"], lead["row"])
    together = set(rows.filter(stage=stage.name).select("side", "row").iter_rows())
    every = rows_beside(result, stage.name, why, together)
    if not every or lead["reason"] == "INVALID_VALUE":
        notice("note", why.advice)
    sheet, buttons = st.container(), st.container(horizontal=True, key="candidates", gap=None)
    beside = _turned_to(every, lead["item"])
    sheet.html(_sheet(stage, why.row, beside, words))
    with buttons:
        st.space(LABEL_PIXELS)
        for each in [None, *beside]:
            with st.container(horizontal=True, gap="small"):
                _buttons(result, worklist, stage, why.row, each)
    return 1 + sum((each.row.side, each.row.row) in together for each in beside)


def _turned_to(every: Sequence[Beside], item: int) -> Sequence[Beside]:
    page = 1
    if len(every) > AT_ONCE:
        with st.container(horizontal=True, vertical_alignment="center"):
            text(f"{len(every)} candidates, the nearest first", quiet=True)
            page = st.pagination(-(-len(every) // AT_ONCE), key=f"near-{item}")
    return every[(page - 1) * AT_ONCE : page * AT_ONCE]


def _sheet(stage: Stage, own: Shown, beside: Sequence[Beside], words: Wording) -> Markup:
    shown = [own, *(each.row for each in beside)]
    kinds = ["This row", *("Candidate" if each.verdict else "Its twin" for each in beside)]
    heads = (
        markup(
            '<th scope="col">{}<small title="{}">{}, line {}</small></th>',
            words.source(row.source),
            row.file,
            kind,
            row.line,
        )
        for row, kind in zip(shown, kinds, strict=True)
    )
    lines = [_line("ID", [row.id or "" for row in shown])]
    for pair in compared_fields(stage):
        values = [cell(stage, row, pair) for row in shown]
        if any(value is not None for value in values):
            marked = (
                _marked(values[0], value, pair, each) for value, each in zip(values[1:], beside, strict=True)
            )
            lines.append(_line(_label(pair, own, words), [_value(values[0], own), *marked]))
    if beside:
        lines.append(_line("Verdict", ["", *(_verdict(each, own, words) for each in beside)], "t-verdict"))
    return markup(_SHEET, joined(heads), joined(lines))


def _line(label: str, cells: Sequence[str], style: str = "") -> Markup:
    return markup(
        '<tr class="{}"><th scope="row">{}</th>{}</tr>',
        style,
        label,
        joined(markup("<td>{}</td>", each) for each in cells),
    )


def _label(pair: FieldPair, own: Shown, words: Wording) -> str:
    return words.word(pair.of(own.side) or pair.a or pair.b)


def _value(value: object, row: Shown) -> str:
    return money(value, row.currency) if isinstance(value, Decimal) else value_text(value)


def _marked(own: object, value: object, pair: FieldPair, beside: Beside) -> str:
    """A cell that fails a condition is in the exception's colour, and one that merely differs is grey."""
    shown = _value(value, beside.row)
    if beside.fails(pair):
        return markup('<mark data-tone="exception">{}</mark>', shown or "blank")
    return (
        markup('<mark data-tone="">{}</mark>', shown)
        if differs(own, value) and pair.a != "description"
        else shown
    )


def _verdict(beside: Beside, own: Shown, words: Wording) -> Markup:
    taken = {"matched": "Already matched.", "filtered": "Filtered out."}.get(beside.row.status, "")
    if beside.verdict is None:
        return joined(["The same key and amount.", taken], " ")
    tier, failures = plain(beside.verdict.tier), beside.verdict.failures
    names = dict.fromkeys(_label(each.fields, own, words) for each in failures if each.fields)
    on = f" on {', '.join(name[:1].lower() + name[1:] for name in names)}" if names else ""
    # The cells are marked just above, so a key's values need no repeating, and nor does a far miss.
    measured = [
        each.sentence for each in failures if each.condition not in ("keys", "unless_different", "text")
    ]
    lead = markup("<b>{}</b> “{}”{}.", "Fails" if failures else "Passes", tier, on)
    return joined([lead, *(measured if len(failures) <= FAILURES_SPELT_OUT else []), taken], " ")


def _buttons(result: Result, worklist: Worklist, stage: Stage, own: Shown, beside: Beside | None) -> None:
    row, run = beside.row if beside else own, worklist.queue.run
    name = f"{own.side}{own.row}-{row.side}{row.row}"
    st.button("Open", f"open-{name}", None, open_row, (result, row.source, row.row), type="tertiary")
    if beside and beside.verdict and not run.locked:
        pair = to_match(worklist, stage.name, (own.side, own.row), (row.side, row.row))
        if pair.height:
            chosen = (run.id, "match", pair, worklist.queue.seen)
            st.button("Match with this", f"match-{name}", None, propose, chosen, type="tertiary")
