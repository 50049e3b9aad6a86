"""How right a run is, counted in pairs of rows."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, fields, replace
from itertools import combinations, product

import polars as pl

from engine.ingest.questions import OpenQuestionError
from engine.model.frames.reading import LINE
from engine.pipeline.manifest import Manifest
from engine.pipeline.run import run
from engine.propose.files import propose
from engine.rules.load import rule_set_from
from tests.benchmarks.labelled.exports import exported

FIRST_LINE = 2


@dataclass(frozen=True)
class Score:
    true: int = 0
    outright: int = 0
    outright_right: int = 0
    offered: int = 0  # outright or suggested
    offered_right: int = 0
    forecasts: tuple[tuple[float, bool], ...] = ()  # A match's probability, and whether it is right.

    def __add__(self, other):
        return Score(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))

    @property
    def precision(self):
        return self.outright_right / self.outright if self.outright else 1.0

    @property
    def outright_share(self):
        return self.outright_right / self.true if self.true else 0.0

    @property
    def f1(self):
        return 2 * self.offered_right / (self.offered + self.true) if self.offered + self.true else 1.0


def labelled(kind, rows, seed):
    rng = random.Random(f"{kind.__name__} {rows} {seed}")
    return exported(rng, kind(rng, rows))


def pairs_of(rows):
    """Rows are (side, place, group). A group pairs each of A with each of B, or a row with its reversal."""
    groups = defaultdict(lambda: {"a": [], "b": []})
    for side, place, group in rows:
        groups[group][side].append((side, place))
    sides = ((sorted(group["a"]), sorted(group["b"])) for group in groups.values())
    return {pair for a, b in sides for pair in (product(a, b) if a and b else combinations(a + b, 2))}


class Truth:
    """The true pairs of two files. Rows whose lines are the same, byte for byte, stand for one another."""

    def __init__(self, files):
        self.lines = {"a": files.a.content.splitlines()[1:], "b": files.b.content.splitlines()[1:]}
        sides = (("a", files.labels_a), ("b", files.labels_b))
        self.pairs = self.counted((side, *row) for side, labels in sides for row in enumerate(labels))

    def counted(self, rows):
        return Counter(
            frozenset((side, self.lines[side][place]) for side, place in pair) for pair in pairs_of(rows)
        )

    def score(self, outright, suggested=(), forecasts=()):
        """Rows are as for `pairs_of`. A forecast is a probability and the rows of one match."""
        sure = self.counted(outright)
        offered = sure + self.counted(suggested)
        counts = (self.pairs, sure, sure & self.pairs, offered, offered & self.pairs)
        judged = tuple(
            (chance, all(n <= self.pairs[pair] for pair, n in self.counted(rows).items()))
            for chance, rows in forecasts
        )
        return Score(*(each.total() for each in counts), judged)


def _forecasts(rows):
    if "probability" not in rows.columns:
        return []
    matches = defaultdict(list)
    for *row, chance in rows.select("side", "place", "match", "probability").drop_nulls().rows():
        matches[row[-1], chance].append(row)
    return [(chance, members) for (_, chance), members in matches.items()]


def placed(files, document):
    """The outcomes of a run, with each row's file as its `side`, and its `place` among that file's rows."""
    result = run(Manifest(rule_set_from(document), {"a": (files.a,), "b": (files.b,)}))
    (outcomes,), (stage,) = result.outcomes.values(), document["stages"]
    sides = []
    for side in "ab":
        source, own = stage[f"side_{side}"]["source"], outcomes.filter(side=side)
        lines = result.source_rows[source][LINE].gather(own["row"])
        sides.append(own.with_columns(side=pl.lit(source), place=lines - FIRST_LINE))
    return pl.concat(sides)


def scored(files, document):
    """Rows that are linked as a mismatch are put to a person as a pair, so they count as a suggestion."""
    linked, is_outright = placed(files, document).drop_nulls("match"), pl.col("status") == "matched"
    outright, suggested = (
        linked.filter(each).select("side", "place", "match").rows() for each in (is_outright, ~is_outright)
    )
    return Truth(files).score(outright, suggested, _forecasts(linked))


def _answer(question):
    """What a person says about signs. Whose debits a file has does not change the pairs."""
    if question.option == "sign" and "as-written" in question.answers:
        return "as-written"
    return question.answers[0] if all(" - " in answer for answer in question.answers) else None


def proposed(files):
    try:
        return propose(files.a, files.b, files.answers).document
    except OpenQuestionError as question:
        asked = f"{'a' if question.file == files.a.name else 'b'}:{question.option}"
        if asked in files.answers or not (answer := _answer(question)):
            raise
        return proposed(replace(files, answers=files.answers | {asked: answer}))


def score(files):
    return scored(files, proposed(files))
