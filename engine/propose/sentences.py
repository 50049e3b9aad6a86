"""The sentence that says what a proposed tier asks for, and what in the files speaks for it."""

import polars as pl

from engine.ingest.table.statuses import gist
from engine.ingest.values.words import SUCCEEDED
from engine.model.frames.outcome import SIDES, SideName
from engine.model.words import counted
from engine.propose.drafts import Draft
from engine.propose.relation.finding import Key, Relation
from engine.rules.document import Document
from engine.rules.tier import Tier
from engine.tuning.weights import Learned

MOSTLY = 0.8  # of the matches
MAX_STATES_LISTED = 6
UNFOUNDED = "Nothing pairs these rows better than chance would, so this tier is off."
FEW_PAIRS = " It only suggests, since few rows pair, as they might if two businesses had one price list."
ANOTHER_PERIOD = " It only suggests, since the lag is as long as a file: one may be of another period."
_STEPS = {
    "alnum": "without punctuation",
    "digits": "digits only",
    "strip_zeros": "without leading zeros",
    "first": "first {n} characters",
    "last": "last {n} characters",
    "extract": "the reference in it",
}


def name_of(relation: Relation, key: Key) -> str:
    """After the column that has the key to itself."""
    draft, form = (relation.b, key.link.b) if key.link.a.is_extracted else (relation.a, key.link.a)
    return draft.header(form.field).lower()


def fee_in_words(fee: Document) -> str:
    parts = [f"{fee['pct']:g}%"] if "pct" in fee else []
    return " + ".join([*parts, *([f"{fee['fixed']:.2f}"] if "fixed" in fee else [])])


def of_reversals(relation: Relation, key: Key, side: SideName, matches: int) -> str:
    column = _column(relation, side, key.fields.of(side))
    return f"{counted(matches, 'payment')} with a reversal that has the same {column}."


def of_currencies(relation: Relation) -> str:
    """What follows the sentence of the first tier that has `fx`, or of one that is off for want of rates."""
    if (across := relation.across) is None:
        return ""
    told = f" The files are in {' and '.join(across.currencies)}, so an amount may be a stated original one,"
    told += f" or within {across.tolerance_pct}% of the other at the day's rate."
    asked = " There are no rates for these dates: give a file with --rates, or add to the stored table."
    return told + asked * across.lacks_rates


def of_amounts(relation: Relation) -> str:
    """Which column is compared, where a file has several of money."""
    chosen = zip((relation.a, relation.b), relation.amounts or (), strict=False)
    named = [
        f"{draft.header(name)!r} of {draft.source}"
        for draft, name in chosen
        if len(draft.money) > 1 and "columns" in draft.fields[name]
    ]
    return f" The money compared is {' and '.join(named)}." if named else ""


def of_states(draft: Draft) -> str:
    """A refund may have a line of its own, so its payment stays a row. But a person should know of it."""
    headers = draft.template.get("file", {}).get("status", {}).get("columns", ())
    columns = (draft.rows[name].drop_nulls() for name in draft.texts if draft.header(name) in headers)
    states = next(columns, pl.Series(dtype=pl.String))
    odd = states.filter(states.is_in([each for each in states.unique() if gist(each) not in SUCCEEDED]))
    if not 0 < 2 * len(odd) < len(states):
        return ""
    listed = " or ".join(map(repr, odd.unique().sort().head(MAX_STATES_LISTED)))
    return f" Nothing leaves out {counted(len(odd), 'row')} of {draft.source} marked {listed}."


def of_key(relation: Relation, key: Key, tier: Tier, matches: int) -> str:
    conditions = [" equals ".join(_column(relation, side, key.fields.of(side)) for side in SIDES)]
    if relation.amounts:
        added = "".join(
            f", with rows of {relation.draft(side).source} added up," for side in tier.grouped_sides
        )
        fee = " after the fee" if tier.fee else ""
        conditions.append(f"the amounts{added} agree{_signs(relation)}{fee}")
    if not matches:
        return f"For rows where {' and '.join(conditions)}. These files share references, but no such rows."
    return f"{counted(matches, 'match', 'matches')} where {' and '.join(conditions)}."


def of_scored(relation: Relation, tier: Tier, learned: Learned) -> str:
    fees = " or ".join(map(fee_in_words, relation.fees))
    weighed = [
        f"amounts{_signs(relation)}" + (f" (less {fees})" if fees else ""),
        *["dates"] * bool(relation.lag),
    ]
    if tier.texts and all(tier.texts):
        weighed.append("the names and numbers in both files")
    subject = "".join(f"Adds up rows of {relation.draft(side).source}. " for side in tier.grouped_sides)
    listed = " and ".join(filter(None, [", ".join(weighed[:-1]), weighed[-1]]))
    source = f"about {counted(learned.sure, 'likely match', 'likely matches')}" if learned.sure else ""
    lesson = (
        f"Its weights were learned from {source}" if source else "These files leave it little to learn from"
    )
    return f"{subject}Weighs {listed}. {lesson}{_lag(relation, tier) if source and relation.lag else ''}."


def _column(relation: Relation, side: SideName, name: str) -> str:
    draft = relation.draft(side)
    steps = draft.fields[name].get("steps", ())
    told = ", ".join(_STEPS[step["op"]].format(**step) for step in steps if step["op"] in _STEPS)
    return f"{draft.header(name)!r} of {draft.source}" + (f" ({told})" if told else "")


def _signs(relation: Relation) -> str:
    return " with opposite signs" if relation.negated[0] != relation.negated[1] else ""


def _lag(relation: Relation, tier: Tier) -> str:
    (earliest, latest), day = (
        tier.weights.lags_holding(MOSTLY),
        "business day" if tier.business_days else "day",
    )
    first, second = relation.a.source, relation.b.source
    if -earliest > latest:
        first, second, earliest, latest = second, first, -latest, -earliest
    if earliest == latest == 0:
        return ", in which the dates are mostly the same"
    if earliest < 0:
        return (
            f", in which {second} is mostly from {counted(-earliest, day)} before {first} to {latest} after"
        )
    span = f"{earliest} to " if earliest < latest else ""
    return f", in which {second} is mostly {span}{counted(latest, day)} after {first}"
