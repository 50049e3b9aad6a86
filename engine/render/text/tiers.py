"""A tier, a side and a filter, each as an accountant would say it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal

import polars as pl

from engine.match.tiers import outcome_of
from engine.model.frames.outcome import SIDES, other
from engine.model.money import money
from engine.model.summary import Summary
from engine.model.words import counted
from engine.render.text.wording import Wording, plain
from engine.rules.filters import Filter, suits
from engine.rules.ruleset import Feed, Side, Stage
from engine.rules.tier import MODES, Fee, FieldPair, Tier, Window

OPERATORS = {
    "eq": "is",
    "ne": "is not",
    "in": "is one of",
    "not_in": "is none of",
    "contains": "contains",
    "gt": "is above",
    "ge": "is at least",
    "lt": "is below",
    "le": "is at most",
    "blank": "is blank",
    "not_blank": "is filled in",
}
DATE_OPERATORS = OPERATORS | {"gt": "is after", "ge": "is on or after", "lt": "is before", "le": "is up to"}
_SHAPES = {
    "one_to_one": "one {a} row with one {b} row",
    "many_to_one": "a group of {a} rows{grouped} with one {b} row",
    "one_to_many": "one {a} row with a group of {b} rows{grouped}",
    "many_to_many": "a group of {a} rows with a group of {b} rows{grouped}",
    "subset_sum": "one {one} row with the only set of up to {most} {many} rows that adds up to it",
    "allocate": "{payments} rows, in whole or in part, with the {items} rows that they pay",
    "offset": "one {own} row with its reversal",
}
_TEXT = {
    "a_in_b": "{a} is found in {b}",
    "b_in_a": "{b} is found in {a}",
    "tokens": "{a} and {b} share {least} of their words",
    "similar": "{a} and {b} are spelt {least} alike",
}
_COMPETING = {
    "match": " Where rows compete, it takes the closest.",
    "skip": " Where rows compete, it leaves them open.",
    "defer": " Where rows compete, it leaves them to later tiers.",
}


def tier_sentence(stage: Stage, tier: Tier, words: Wording) -> str:
    if tier.mode == "scored":
        return _scored_sentence(stage, tier, words)
    verb = "Matches" if outcome_of(stage, tier) == "matched" else "Suggests"
    conditions = listed(_conditions(stage, tier, words))
    barred = listed((pair_words(pair, words) for pair in tier.unless_different), "or")
    return (
        f"{verb} {_shape(stage, tier, words)}{conditions and ' when '}{conditions}"
        f"{barred and f', unless they differ in {barred}'}.{_COMPETING.get(tier.on_ambiguous, '')}"
    )


def usual_outcome(stage: Stage, tier: Tier) -> str:
    """What the tier does if its rule set does not say."""
    return "match" if outcome_of(stage, replace(tier, outcome=None)) == "matched" else "only suggest"


def tier_lines(summary: Summary, words: Wording) -> pl.DataFrame:
    """Where each stage's rows went: to which tier, or to which reason for an exception."""
    lines = []
    for stage in summary.stages:
        tiers = [(plain(t.tier), s, t.count(s)) for t in stage.by_tier for s in ("matched", "suggested")]
        reasons = [(words.reason(code, stage.stage), "exception", n) for code, n in stage.reasons.items()]
        lines += [(words.stage(stage.stage), *line) for line in [*tiers, *reasons] if line[-1]]
    return pl.DataFrame(lines, ["stage", "what", "status", "rows"], orient="row")


def side_sentence(side: Side, words: Wording) -> str:
    rows = feed_words(side.source, side.feed, words) if side.feed else f"{words.source(side.source)} rows"
    dates = {name for name, field in side.fields.items() if field.type == "date"}
    where = listed(_filter_words(each, each.field in dates, words) for each in side.filters)
    amount = f", by {field_words(side.amount, words)}" if side.amount not in ("amount", None) else ""
    return f"{rows}{where and ' where '}{where}{amount}{', with signs reversed' * side.negate}"


def feed_words(source: str, feed: Feed, words: Wording) -> str:
    fate = "matched in" if feed.matched else "left open by"
    return f"{words.source(source)} rows {fate} {words.stage(feed.stage)}"


def operator_words(kind: str) -> dict[str, str]:
    """The tests that a filter can make of a field of this type."""
    return {
        op: text for op, text in (DATE_OPERATORS if kind == "date" else OPERATORS).items() if suits(op, kind)
    }


def field_words(name: str | None, words: Wording) -> str:
    """For the middle of a sentence. An abbreviation keeps its capitals."""
    word = words.word(name or "")
    return word if word[:2].isupper() else word[:1].lower() + word[1:]


def pair_words(pair: FieldPair, words: Wording) -> str:
    return "/".join(dict.fromkeys(field_words(name, words) for name in pair if name))


def listed(parts: Iterable[str], last: str = "and") -> str:
    *first, final = list(parts) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final


def percent(number: Decimal) -> str:
    return f"{number.normalize():f}%"


def _filter_words(condition: Filter, is_date: bool, words: Wording) -> str:
    operator = (DATE_OPERATORS if is_date else OPERATORS)[condition.op]
    values = ", ".join(f"“{value}”" for value in condition.values)
    return f"{field_words(condition.field, words)} {operator} {values}".rstrip()


def _scored_sentence(stage: Stage, tier: Tier, words: Wording) -> str:
    sides, by = words.sides(stage.name), listed(pair_words(pair, words) for pair in tier.group_by)
    a, b = (
        f"groups of {sides[s]} rows, by {by}," if s in tier.grouped_sides else f"{sides[s]} rows"
        for s in SIDES
    )
    fees = f" (less {listed(map(_fee, tier.fees), 'or')})" if tier.fees else ""
    weighed = [f"amount{fees}", *["date"] * bool(stage.a.date and stage.b.date)]
    weighed += (pair_words(pair, words) for pair in tier.references)
    texts = [stage.scored_texts(tier, side) for side in SIDES]
    if all(texts):
        fields = dict.fromkeys(field_words(name, words) for names in texts for name in names)
        weighed.append(f"the names and numbers in {listed(fields)}")
    outcome = f"Matches what is at least {percent(100 * tier.threshold)} likely, and suggests the next best."
    outcome = "Only suggests." if tier.outcome == "suggested" else outcome
    if tier.related < 1:
        outcome += f" Takes the files to be {percent(100 * tier.related)} likely to be of the same money."
    aliases = f" Knows {counted(len(tier.aliases), 'alias', 'aliases')}." if tier.aliases else ""
    where = f" Compares only rows where {keys}." if (keys := listed(_conditions(stage, tier, words))) else ""
    return f"Weighs {a} against {b} on {listed(weighed)}.{where}{aliases} {outcome}"


def _shape(stage: Stage, tier: Tier, words: Wording) -> str:
    sides = words.sides(stage.name)
    if tier.mode not in MODES:
        return f"the {sides['a']} and {sides['b']} rows that the plug-in “{tier.mode}” picks"
    by = listed(pair_words(pair, words) for pair in tier.group_by)
    roles = {"many": sides[tier.many], "one": sides[other(tier.many)], "own": sides[tier.side]}
    roles |= {"items": sides[tier.items], "payments": sides[other(tier.items)]}
    return _SHAPES[tier.mode].format(**sides, **roles, most=tier.max_rows, grouped=by and f", by {by},")


def _conditions(stage: Stage, tier: Tier, words: Wording) -> Iterator[str]:
    keys = [pair_words(key, words) for key in tier.keys if not stage.is_amount(key)]
    priced = all(stage.side(side).amount for side in tier.sides) and tier.mode in MODES
    exact = tier.tolerance.type != "any" and not tier.tolerance.value and not tier.fee
    if priced and exact and tier.mode not in ("subset_sum", "offset", "allocate", "scored"):
        keys.append("total" if tier.grouped_sides else "amount")
    if keys:
        yield f"{listed(keys)} {'agree' if keys[1:] else 'agrees'}"
    if priced and not exact:
        yield _amounts(tier)
    if tier.fx:
        near = f"within {percent(tier.fx.tolerance_pct)}" if tier.fx.tolerance_pct else "equal"
        yield f"any amounts in two currencies are equal as stated, or {near} at the day’s rate"
    if tier.text:
        a, b = (
            f"the {side} {field_words(name, words)}" for side, name in _named(stage, tier.text.fields, words)
        )
        yield _TEXT[tier.text.method].format(a=a, b=b, least=percent(100 * tier.text.min))
    if tier.window:
        yield _days(tier.window, "business day" if tier.business_days else "day", _later(stage, tier, words))


def _named(stage: Stage, pair: FieldPair, words: Wording) -> Iterable[tuple[str, str]]:
    return zip(words.sides(stage.name).values(), pair, strict=True)


def _later(stage: Stage, tier: Tier, words: Wording) -> str:
    return "the reversal" if tier.mode == "offset" else words.sides(stage.name)["b"]


def _amounts(tier: Tier) -> str:
    kind, value = tier.tolerance.type, tier.tolerance.value
    within = f"are within {percent(value) if kind == 'pct' else money(value)}" if value else "agree"
    how = "differ by any sum" if kind == "any" else within
    return f"the amounts {how}{f' after {_fee(tier.fee)}' if tier.fee else ''}"


def _fee(fee: Fee) -> str:
    parts = [percent(fee.pct)] * bool(fee.pct or not fee.fixed) + [money(fee.fixed)] * bool(fee.fixed)
    tax = f" with {percent(fee.tax_pct)} tax" if fee.tax_pct else ""
    return f"a fee of {' + '.join(parts)}{tax}{' (on refunds too)' * fee.on_refunds}"


def _days(window: Window, unit: str, later: str) -> str:
    earliest, latest = window
    if earliest == -latest:
        return f"the dates are within {counted(latest, unit)}" if latest else f"the {unit} is the same"
    if earliest < 0 < latest:
        return f"{later} is from {counted(-earliest, unit)} earlier to {latest} later"
    near, far = sorted(map(abs, window))
    span = counted(far, unit) if near == far else f"{near} to {far} {unit}s"
    return f"{later} is {span} {'later' if latest > 0 else 'earlier'}"
