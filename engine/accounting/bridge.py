"""The bridge: from the first source's total to the last one's, with every step between them named.

The totals come from the files, and the steps from the outcomes. Nothing is worked out as the gap
between two other figures except the unexplained remainder, which therefore can be other than zero.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal, localcontext
from functools import partial

import polars as pl

from engine.accounting.legs import Leg, leg_lines, second_passes, source_money, total_field
from engine.match.sides import CURRENCY
from engine.model.frames.columns import optional, stacked
from engine.model.frames.outcome import SideName, other
from engine.model.frames.reading import FILE, LINE
from engine.model.money import Money, added
from engine.model.summary import Summary
from engine.pipeline.result import Result
from engine.pipeline.summary.totals import DIGITS
from engine.rules.ruleset import RuleSet

OF_A_SOURCE = ("elsewhere", "brought", "set_aside", "filtered", "restated")
OF_ROWS = ("cleared", "matched_later", "other_currency", "not_yet_due", "exception")
OF_MATCHES = ("converted", "exchange", "fee", "accepted", "suggested", "mismatch")
_STEP = ("currency", "kind", "stage", "side", "detail")

Walk = tuple[Leg, ...]


@dataclass(frozen=True)
class Bar:
    """A total or a step of a bridge. `kind` is "total", "unexplained" or one of the kinds above.

    `count` is of rows, or of matches.
    `detail` is a reason, a stage or a field, by kind. A total has "reversed" if its sign is turned.
    """

    kind: str
    amount: Decimal
    count: int
    leg: Leg
    stage: str = ""
    side: SideName | None = None
    detail: str = ""

    @property
    def source(self) -> str:
        return self.leg.stage.side(self.side or "a").source

    @property
    def key(self) -> str:
        """Names the bar within its bridge, for a click or an address."""
        return "/".join([self.leg.stage.name, self.kind, self.stage, self.side or "", self.detail])


@dataclass(frozen=True)
class Bridge:
    currency: str
    sources: tuple[str, ...]
    bars: tuple[Bar, ...]

    @property
    def unexplained(self) -> Decimal:
        """Remainders of different stages do not cancel."""
        return sum((abs(bar.amount) for bar in self.bars if bar.kind == "unexplained"), Decimal(0))


def bridges(result: Result) -> list[Bridge]:
    """One for each currency of each chain of stages. Most rule sets are a single chain."""
    with localcontext(prec=DIGITS):
        return [bridge for walk in _walks(result.rule_set) for bridge in _bridges_of(result, walk)]


def bar_rows(result: Result, bridge: Bridge, bar: Bar) -> pl.DataFrame:
    """The rows behind a bar, whose `amount` adds up to it. A match stands by its first row."""
    only = _only_currency(result, bridge.sources)
    if bar.kind == "total":
        lines = source_money(result, bar.source, only).filter(~pl.col("brought")).drop("brought", "set_aside")
        lines = lines.with_columns(
            pl.col("amount") * (-1 if bar.detail else 1),
            stage=pl.lit(bar.leg.stage.name),
            side=pl.lit(bar.side),
        )
    else:
        lines = leg_lines(result, bar.leg, only).filter(kind=bar.kind, stage=bar.stage, detail=bar.detail)
        lines = lines.filter(side=bar.side) if bar.side else lines
    lines = lines.filter(currency=bridge.currency)
    return stacked(_located(result, bar.leg.stage.side(s).source, lines.filter(side=s)) for s in ("a", "b"))


def total_read(summary: Summary, source: str) -> dict[str, Decimal]:
    """What the source's files came to."""
    return added(file.totals for file in summary.files if file.source == source)


def _located(result: Result, source: str, lines: pl.DataFrame) -> pl.DataFrame:
    rows = result.source_rows[source][lines["row"]]
    shown = (optional(rows, name) for name in ("id", "txn_date", "location", "reference", "description"))
    origin = rows.select(pl.col(FILE).alias("file"), pl.col(LINE).alias("line"), *shown)
    place = lines.select("stage", "side", pl.repeat(source, pl.len()).alias("source"), "row")
    return pl.concat([place, origin, lines.select("currency", "amount")], how="horizontal")


def _walks(rule_set: RuleSet) -> list[Walk]:
    """Stages join end to end where they share a source, in whichever direction that takes."""
    absorbed = {later.name for stage in rule_set.stages for later in second_passes(rule_set, stage)}
    walks: list[Walk] = []
    for stage in (s for s in rule_set.stages if s.a.amount and s.b.amount and s.name not in absorbed):
        longer = ((n, joined) for n, walk in enumerate(walks) for joined in _joined(walk, Leg(stage)))
        number, walk = next(longer, (len(walks), (Leg(stage),)))
        walks[number : number + 1] = [walk]
    return [tuple(_signed(walk)) for walk in walks]


def _joined(walk: Walk, forwards: Leg) -> Iterator[Walk]:
    passed = _sources(walk)
    if any(side.feed and not side.feed.matched for side in (forwards.stage.a, forwards.stage.b)):
        return  # Leftovers branch off the chain. They do not prolong it.
    for leg in (forwards, replace(forwards, start="b")):
        start, end = leg.ends
        if start == passed[-1] and end not in passed:
            yield (*walk, leg)
        if end == passed[0] and start not in passed:
            yield (leg, *walk)


def _sources(walk: Walk) -> tuple[str, ...]:
    return (walk[0].ends[0], *(leg.ends[1] for leg in walk))


def _signed(walk: Walk) -> Iterator[Leg]:
    polarity = 1
    for leg in walk:
        signed = replace(leg, sign=polarity * leg.polarity(leg.start))
        polarity = signed.polarity(other(leg.start))
        yield signed


def _only_currency(result: Result, sources: tuple[str, ...]) -> str:
    """A source that names no currency is in the others', if they have just one."""
    if all(any(result.source_blocks(source, _names_a_currency)) for source in sources):
        return ""
    stages = [stage for stage in result.summary.stages if set(stage.sources.values()) <= set(sources)]
    named = {currency for stage in stages for currency in stage.totals} - {""}
    return named.pop() if len(named) == 1 else ""


def _names_a_currency(rows: pl.DataFrame) -> bool:
    return CURRENCY in rows.columns and bool(rows[CURRENCY].count())


def _bridges_of(result: Result, walk: Walk) -> Iterator[Bridge]:
    only = _only_currency(result, _sources(walk))
    ends = [(walk[0], walk[0].start), *((leg, other(leg.start)) for leg in walk)]
    parts = result.each_part(partial(_sums, walk, only), matched=True)
    read = {source: stacked(each[source] for each, _ in parts) for source in _sources(walk)}
    totals = [_totals(result, leg, side, only, read[leg.stage.side(side).source]) for leg, side in ends]
    steps = [_steps(leg, stacked(each[number] for _, each in parts)) for number, leg in enumerate(walk)]
    for currency in sorted(set[str]().union(*totals, *steps)):
        bars = [totals[0][currency]]
        for leg, between, reached in zip(walk, steps, totals[1:], strict=True):
            explained = bars[-1].amount + sum(bar.amount for bar in between[currency])
            remainder = Bar("unexplained", reached[currency].amount - explained, 0, leg)
            shown = [remainder] if remainder.amount or leg is walk[-1] else []
            bars += [*between[currency], *shown, reached[currency]]
        yield Bridge(currency, _sources(walk), tuple(bars))


def _sums(walk: Walk, only: str, result: Result) -> tuple[dict[str, pl.DataFrame], list[pl.DataFrame]]:
    """Of one part of a run: what each source's own rows come to, and each leg's steps."""
    side = pl.when(~pl.col("kind").is_in(OF_MATCHES)).then("side").alias("side")
    sums = pl.sum("amount"), pl.len().alias("count")
    own = {source: source_money(result, source, only).filter(~pl.col("brought")) for source in _sources(walk)}
    steps = (leg_lines(result, leg, only).with_columns(side).group_by(_STEP).agg(sums) for leg in walk)
    return {source: rows.group_by("currency").agg(sums) for source, rows in own.items()}, list(steps)


def _totals(result: Result, leg: Leg, side: SideName, only: str, own: pl.DataFrame) -> dict[str, Bar]:
    """What the files came to when they were read, which is what a person can add up for themselves."""
    source, sign = leg.stage.side(side).source, leg.polarity(side)
    sums = own.group_by("currency").sum().rows()
    read = total_read(result.summary, source)
    proved = defaultdict(Decimal, added(Money(amount, code or only) for code, amount in read.items()))
    from_files = total_field(result.rule_set, source) == "amount"
    none = Bar("total", Decimal(0), 0, leg, side=side, detail="reversed" if sign < 0 else "")
    found = {c: replace(none, amount=sign * (proved[c] if from_files else a), count=n) for c, a, n in sums}
    return defaultdict(lambda: none, found)


def _steps(leg: Leg, sums: pl.DataFrame) -> dict[str, list[Bar]]:
    steps = defaultdict[str, list[Bar]](list)
    for line in sums.group_by(_STEP).sum().rows(named=True):
        steps[line.pop("currency")].append(Bar(leg=leg, **line))
    for bars in steps.values():
        bars.sort(key=_place)
    return steps


def _place(bar: Bar) -> tuple[int, int, str]:
    """Out of the first source, across the matches, and into the second in the reverse order."""
    order = (*OF_A_SOURCE, *OF_ROWS, *OF_MATCHES).index(bar.kind)
    return (1, -order, bar.key) if bar.side == other(bar.leg.start) else (0, order, bar.key)
