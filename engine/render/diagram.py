"""A rule set's sources and stages as a Graphviz diagram."""

from collections.abc import Iterator
from textwrap import wrap

from engine.render.figures import BLUE, GREY
from engine.render.masking import masked_text
from engine.render.wording import Wording, counted
from engine.rules.ruleset import RuleSet

LINE_CHARS = 26
_FONT = 'fontname="Arial" fontsize=10'
_SOURCE = 'fillcolor="#EEF1F5" color="#C5CED8" fontcolor="#1B2733" height=0.3'
_STAGE = 'fillcolor="#DCEBF8" color="#9CC3E5" fontcolor="#1B2733"'
_CHOSEN = f'fillcolor="{BLUE}" color="{BLUE}" fontcolor="white"'


def stage_diagram(rule_set: RuleSet, words: Wording, chosen: str | None = None) -> str:
    """The DOT text. The `chosen` stage stands out."""
    chained = any(side.feed for stage in rule_set.stages for side in (stage.a, stage.b))
    way = "LR" if chained else "TB"
    head = [
        f'graph [bgcolor="transparent" ranksep=0.28 nodesep=0.3 pad=0.03 rankdir={way}]',
        f'node [shape=box style="rounded,filled" margin="0.16,0.04" width=1.5 height=0.45 {_FONT}]',
        f'edge [color="{GREY}" fontcolor="{GREY}" arrowsize=0.6 {_FONT}]',
    ]
    return "\n".join(["digraph stages {", *head, *_statements(rule_set, words, chosen), "}"])


def _statements(rule_set: RuleSet, words: Wording, chosen: str | None) -> Iterator[str]:
    sources = {name: f"source{place}" for place, name in enumerate(rule_set.sources)}
    stages = {stage.name: f"stage{place}" for place, stage in enumerate(rule_set.stages)}
    for name, node in sources.items():
        yield f"{node} [label={_label(words.source(name))} {_SOURCE}]"
    for stage in rule_set.stages:
        label = _label(words.stage(stage.name), counted(len(stage.enabled_tiers), "tier"))
        yield f"{stages[stage.name]} [label={label} {_CHOSEN if stage.name == chosen else _STAGE}]"
        for side in (side for side in (stage.a, stage.b) if side.source):
            start = stages[side.feed.stage] if side.feed else sources[side.source]
            rows = (
                side.feed and f"{words.source(side.source)} {'matched' if side.feed.matched else 'left open'}"
            )
            yield f"{start} -> {stages[stage.name]}" + (f" [label={_label(rows)}]" if rows else "")


def _label(*texts: str) -> str:
    """Graphviz reads backslashes and HTML entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    lines = (line.translate(escapes) for text in texts for line in wrap(masked_text(text), LINE_CHARS))
    return '"' + "\\n".join(lines) + '"'
