"""What a schema cannot see: unknown fields, wrong types, and options that could do nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from engine.errors import UsageError
from engine.model.frames.outcome import SIDES, SideName
from engine.rules.document import Document, did_you_mean
from engine.rules.filters import filter_problems
from engine.rules.postings import PURPOSES, posting_problem
from engine.rules.ruleset import BOOKED, DUE_DATE, ORIGINAL, RateCardCheck, RuleSet, Side, Stage, SumCheck
from engine.rules.template import NUMERIC, Field
from engine.rules.tier import GROUPED_SIDES, MODES, FieldPair, Tier, plug_ins

Problems = Iterator[str]

SCORING_OPTIONS = (
    "texts",
    "references",
    "aliases",
    "fees",
    "differences",
    "threshold",
    "related",
    "rarity",
    "weights",
)
_UNSCORED = tuple(mode for mode in MODES if mode != "scored")
# Each of these options means something in these modes alone.
MODES_OF_OPTION = {
    "group_by": ("many_to_one", "one_to_many", "many_to_many", "scored"),
    "many": ("subset_sum", "scored"),
    "max_rows": ("subset_sum", "allocate"),
    "items": ("allocate",),
    "side": ("offset",),
    "fee": (*GROUPED_SIDES, "subset_sum"),
    "fx": (*GROUPED_SIDES, "subset_sum", "allocate", "scored"),
    "text": (*GROUPED_SIDES, "subset_sum", "allocate"),
    "on_ambiguous": (*GROUPED_SIDES, "offset"),
    "amount_tolerance": _UNSCORED,
    "date_window_days": MODES,
    "unless_different": _UNSCORED,
    **dict.fromkeys(SCORING_OPTIONS, ("scored",)),
}


def sense_problems(rule_set: RuleSet) -> Problems:
    names = [stage.name for stage in rule_set.stages]
    yield from _repeats(names, "stages")
    for number, (stage, document) in enumerate(
        zip(rule_set.stages, rule_set.document["stages"], strict=True)
    ):
        if stage.a.source and stage.b.source:
            yield from _stage(stage, document, f"stages[{number}]")
    yield from _repeats((check.name for check in rule_set.checks), "checks")
    for number, check in enumerate(rule_set.checks):
        yield from _check(check, rule_set, f"checks[{number}]")
    yield from _postings(rule_set)
    for number, gate in enumerate(rule_set.gates):
        if gate.stage is not None and gate.stage not in names:
            yield f"gates[{number}].stage: unknown stage {gate.stage!r}. {did_you_mean(gate.stage, names)}"
    fields = {
        name: field for source in rule_set.sources.values() for name, field in source.template.fields.items()
    }
    for name in rule_set.report.columns:
        yield from _field(name, fields, "report.columns")


def _repeats(names: Iterable[str], at: str) -> Problems:
    for name, count in Counter(names).items():
        if count > 1:
            yield f"{at}: {count} are called {name!r}. Give each its own name."


def _field(name: str, fields: Mapping[str, Field], at: str, types: tuple[str, ...] = ()) -> Problems:
    if name not in fields:
        yield f"{at}: unknown field {name!r}. {did_you_mean(name, fields)}"
    elif types and fields[name].type not in types:
        yield f"{at}: {name!r} is a {fields[name].type} field, and a {types[0]} field is needed."


def _types(fields: Mapping[str, Field]) -> dict[str, str]:
    return {name: field.type for name, field in fields.items()}


def _stage(stage: Stage, document: Document, at: str) -> Problems:
    for name in SIDES:
        yield from _side(stage.side(name), f"{at}.side_{name}")
    if stage.a == stage.b:
        yield f"{at}: both sides are the same rows, so each row would match itself."
    if stage.statement and not (stage.is_money and stage.a.source != stage.b.source):
        yield f"{at}.statement: a statement needs two sources, each with an amount of money."
    if "identity" in document:
        yield from _pairs(stage.identity, stage, f"{at}.identity")
    yield from _pairs(stage.compare, stage, f"{at}.compare")
    for field in stage.carry_fields:
        yield from _field(field, {**stage.a.fields, **stage.b.fields}, f"{at}.carry_fields")
    if "id" in stage.carry_fields:
        yield f"{at}.carry_fields: a row keeps its own 'id'. Map the column to a second field to carry it."
    yield from _repeats((tier.name for tier in stage.tiers), f"{at}.tiers")
    for number, (tier, options) in enumerate(zip(stage.tiers, document["tiers"], strict=True)):
        here = f"{at}.tiers[{number}]"
        yield from _mode(tier, options, here)
        yield from _tier_fields(tier, stage, here)
        yield from _amount_condition(tier, options, stage, here)
        yield from _date_condition(tier, stage, here)
        yield from _allocation(tier, stage, here)
        yield from _scoring(tier, stage, here)
        yield from _fx(tier, stage, f"{here}.fx")


def _side(side: Side, at: str) -> Problems:
    if side.amount:
        yield from _field(side.amount, side.fields, f"{at}.amount", NUMERIC)
    elif side.negate:
        yield f"{at}.negate: this side has no amount to negate."
    if side.date:
        yield from _field(side.date, side.fields, f"{at}.date", ("date",))
    yield from filter_problems(side.filters, _types(side.fields), f"{at}.filters")


def _pairs(
    pairs: Iterable[FieldPair], stage: Stage, at: str, sides: tuple[SideName, ...] = SIDES
) -> Problems:
    for number, pair in enumerate(pairs):
        here = f"{at}[{number}]"
        unknown = [
            p for s in sides for p in _field(pair.of(s), stage.side(s).fields, f"{here}, side {s.upper()}")
        ]
        yield from unknown
        if not unknown and sides == SIDES:
            a, b = stage.a.fields[pair.a].type, stage.b.fields[pair.b].type
            if a != b and not (a in NUMERIC and b in NUMERIC):
                yield f"{here}: {pair.a!r} is {a} and {pair.b!r} is {b}, so they can never be equal."


def _mode(tier: Tier, options: Document, at: str) -> Problems:
    if tier.mode not in MODES and tier.mode not in plug_ins():
        yield f"{at}.match_mode: unknown mode {tier.mode!r}. {did_you_mean(tier.mode, [*MODES, *plug_ins()])}"
        return
    for option, modes in MODES_OF_OPTION.items():
        if option in options and tier.mode not in modes:
            yield f"{at}.{option}: match_mode {tier.mode!r} has no use for it. It is for {', '.join(modes)}."
    if "options" in options and tier.mode in MODES:
        yield f"{at}.options: only a plug-in takes options."


def _tier_fields(tier: Tier, stage: Stage, at: str) -> Problems:
    yield from _pairs(tier.keys, stage, f"{at}.keys", tier.sides)
    yield from _pairs(tier.unless_different, stage, f"{at}.unless_different", tier.sides)
    for side in tier.grouped_sides:
        yield from _pairs(tier.group_by, stage, f"{at}.group_by", (side,))
    if tier.text:
        for side in SIDES:
            yield from _field(
                tier.text.fields.of(side), stage.side(side).fields, f"{at}.text.fields", ("text",)
            )


def _amount_condition(tier: Tier, options: Document, stage: Stage, at: str) -> Problems:
    loose = [option for option in ("amount_tolerance", "fee") if option in options]
    needs = [*loose, *(["match_mode"] if tier.mode in ("offset", "subset_sum", "allocate", "scored") else [])]
    if needs and not all(stage.side(side).amount for side in tier.sides):
        yield f"{at}.{needs[0]}: this needs an amount on each side that it matches."
    if loose and any(stage.is_amount(key) for key in tier.keys):
        yield f"{at}.{loose[0]}: the amount is also a key, so it must be equal. Take it out of 'keys'."
    if "amount_tolerance" in options and ("value" in options["amount_tolerance"]) == (
        tier.tolerance.type == "any"
    ):
        yield f"{at}.amount_tolerance: 'abs' and 'pct' need a 'value', and 'any' takes none."
    if tier.mode == "subset_sum" and tier.tolerance.type == "any":
        yield f"{at}.amount_tolerance: with 'any', every set of rows would do. Give 'abs' or 'pct'."


def _allocation(tier: Tier, stage: Stage, at: str) -> Problems:
    if tier.mode != "allocate":
        return
    if tier.items != stage.owed:
        yield f"{at}.items: an earlier tier has what is owed on side {stage.owed.upper()}. A stage has one."
    if tier.tolerance.type == "any":
        yield f"{at}.amount_tolerance: with 'any', every part payment would close its item. Give a bound."
    if any(map(stage.is_amount, tier.keys)):
        yield f"{at}.keys: a part payment has another amount than its item. Take the amount out of 'keys'."
    if DUE_DATE in (fields := stage.side(tier.items).fields):
        yield from _field(DUE_DATE, fields, at, ("date",))


def _scoring(tier: Tier, stage: Stage, at: str) -> Problems:
    for side, names in zip(SIDES, tier.texts or (), strict=False):
        for name in names:
            yield from _field(name, stage.side(side).fields, f"{at}.texts.{side}", ("text",))
    yield from _pairs(tier.references, stage, f"{at}.references")
    if tier.mode == "scored" and any(map(stage.is_amount, tier.keys)):
        yield f"{at}.keys: a scored tier weighs the amount itself. Take it out of 'keys'."


def _date_condition(tier: Tier, stage: Stage, at: str) -> Problems:
    if tier.window is None:
        if tier.business_days and tier.mode != "scored":
            yield f"{at}.business_days: this needs 'date_window_days'."
    elif not all(stage.side(side).date for side in tier.sides):
        yield f"{at}.date_window_days: each side needs a 'txn_date' field, or a 'date' that names another."
    elif tier.window.earliest > tier.window.latest:
        yield f"{at}.date_window_days: the earliest day comes first, as in {sorted(tier.window)}."


def _fx(tier: Tier, stage: Stage, at: str) -> Problems:
    if tier.fx is None:
        return
    if not (stage.is_money and all("currency" in stage.side(side).fields for side in SIDES)):
        yield f"{at}: each side needs an amount of money, and a 'currency' field from a column or a value."
    if any(stage.is_amount(key) or key == ("currency", "currency") for key in tier.keys):
        yield f"{at}: across currencies, the amount and the currency differ. Take them out of 'keys'."
    for side, (amount, currency) in product(SIDES, (ORIGINAL, BOOKED)):
        if amount in (fields := stage.side(side).fields):
            yield from _field(amount, fields, f"{at}, side {side.upper()}", NUMERIC)
            if currency not in fields:
                yield f"{at}, side {side.upper()}: {amount!r} needs a field {currency!r} beside it."


def _check(check: SumCheck | RateCardCheck, rule_set: RuleSet, at: str) -> Problems:
    if check.source not in rule_set.sources:
        yield f"{at}.source: unknown source {check.source!r}. {did_you_mean(check.source, rule_set.sources)}"
        return
    fields = rule_set.sources[check.source].template.fields
    for name in check.money_fields:
        yield from _field(name, fields, at, NUMERIC)
    if isinstance(check, RateCardCheck):
        for number, rate in enumerate(check.rates):
            yield from filter_problems(check.conditions(rate), _types(fields), f"{at}.rates[{number}].where")


def _postings(rule_set: RuleSet) -> Problems:
    known = (*rule_set.sources, *PURPOSES)
    for name in (name for name in rule_set.accounts if name not in known):
        yield f"accounts.{name}: no source or purpose is called that. {did_you_mean(name, known)}"
    yield from _repeats((rule.name for rule in rule_set.postings), "postings")
    for number, rule in enumerate(rule_set.postings):
        at = f"postings[{number}]"
        if problem := posting_problem(rule_set.document["postings"][number]):
            yield f"{at}: {problem}"
        if source := rule_set.sources.get(rule.source):
            yield from filter_problems(rule.where, _types(source.template.fields), f"{at}.where")
        else:
            advice = did_you_mean(rule.source, rule_set.sources)
            yield f"{at}.source: unknown source {rule.source!r}. {advice}"


def refuse_idle_stages(rule_set: RuleSet) -> None:
    """Such a rule set may be saved and tuned. A run by it would call every row missing."""
    for stage in (stage for stage in rule_set.stages if not stage.enabled_tiers):
        raise UsageError(
            f"Every tier of {stage.label or stage.name!r} in the rule set {rule_set.name!r} is switched off, "
            "so nothing could match. Switch one on, or propose new rules from these files."
        )
