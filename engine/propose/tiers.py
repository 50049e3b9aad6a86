"""The few tiers of a proposal: the reference, batches, and the scored tier. Each is tried on the files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from engine.match.scored.explanations import MAX_PARTS
from engine.match.sides import Sides
from engine.match.tiers import match_tier
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask, marked
from engine.match.vectors.days import NO_DAY
from engine.model.frames.columns import ROW
from engine.model.frames.evidence import KNOWN_DIFFERENCES
from engine.model.frames.outcome import SIDES, SideName, other
from engine.propose import sentences
from engine.propose.invoices import Invoicing, allocation_tiers, holds_invoices
from engine.propose.relation.finding import Key, Relation
from engine.propose.relation.seeds import LEAST_BATCHES, are_batches
from engine.propose.relation.texts import texts_of
from engine.rules.document import Document
from engine.rules.rates import NO_RATES
from engine.rules.ruleset import Side, Stage
from engine.rules.template import template_from
from engine.rules.tier import Fee, FieldPair, Tier, tier_from
from engine.tuning.lags import lag_weights
from engine.tuning.weights import Learned, learn

GROUPING = {"a": "many_to_one", "b": "one_to_many"}
RETURN_DAYS = 60
MAX_ROWS_COUNTED = 20_000  # In larger files, only the rows that are left show what is rare.
LEAST_SURE = 0.05  # of the shorter file, for a scored tier to be on
LEAST_DAYS_OF_A_PERIOD = 19  # business days in a month
LEAST_COVER = 0.3  # For amounts to match outright with no names, so much of the shorter file must pair.
# How many more may pair by luck, and the most of a short file that is asked for.
WITH_DATES, WITHOUT_DATES = (3, 0.6), (6, 0.85)
RELATED_IF_IN_DOUBT = 0.5  # The rows cannot say whether their files are of the same money.
LEAST_ONE_WAY = 0.85
MOST_AT_ODDS, LEAST_AT_ODDS = 0.4, 2.5  # mismatches for each match, and in all
LEAST_OF_A_PATTERN = 2.5  # differences of one kind, or named matches: two firms may share a supplier or two


@dataclass
class ProposedTiers:
    """The tiers so far, and the rows that they leave."""

    relation: Relation
    sides: Sides
    open: Mask
    documents: list[Document] = field(default_factory=list)
    matches: int = 0
    doubt: str = ""

    @property
    def pair_rows(self) -> bool:
        return self.matches > 0

    def add(self, tier: Document, sentence: str) -> None:
        taken = any(each["name"] == tier["name"] for each in self.documents)
        name = f"{tier['name']} {len(self.documents) + 1}" if taken else tier["name"]
        if not self.documents:
            sentence += sentences.of_amounts(self.relation)
            sentence += "".join(map(sentences.of_states, (self.relation.a, self.relation.b)))
        if "fx" in tier and not any("fx" in each for each in self.documents):
            sentence += sentences.of_currencies(self.relation)
        self.documents.append({"name": name, "description": sentence} | tier | {"name": name})

    def run(self, tier: Document) -> int:
        """Close the rows that it matches, and count the matches."""
        made = match_tier(self.sides, tier_from(tier), self.open).matches
        self.open[made.rows] = False
        return len(made)


def proposed_tiers(relation: Relation, invoicing: Invoicing | None = None) -> ProposedTiers:
    sides = _sides(relation)
    tiers = ProposedTiers(relation, sides, sides.eligible.copy())
    for key in (relation.references if relation.amounts else relation.keys)[:1]:
        _add_returns(tiers, key)
        _add_keyed(tiers, key)
    if relation.amounts:
        for side, group_by in relation.batches:
            _add_batches(tiers, side, group_by)
        _add_scored(tiers, allocates=bool(invoicing))
    # Two businesses number their invoices alike, so files in which nothing pairs are not settled outright.
    caution = {} if (tiers.matches and not tiers.doubt) or relation.references else {"outcome": "suggested"}
    for tier, sentence in allocation_tiers(relation, invoicing) if invoicing else ():
        tiers.add(tier | relation.fx | caution, sentence)
    return tiers


def _sides(relation: Relation) -> Sides:
    def side(index: int) -> Side:
        draft = relation.draft(SIDES[index])
        amount, day = relation.amounts and relation.amounts[index], relation.lag and relation.lag.dates[index]
        fields = template_from(draft.template).fields
        if relation.across and not day and "txn_date" in draft.dates:
            day = "txn_date"
        return Side(draft.source, None, fields, amount or None, day or None, relation.negated[index])

    # Amounts count in cents only if some tier has a fee or a conversion to round.
    tiers: tuple[Tier, ...] = (Tier("fee", fee=Fee()),) if relation.fees else ()
    tiers += (tier_from({"name": "fx"} | relation.fx),) if relation.across else ()
    rates = relation.across.rates if relation.across else NO_RATES
    a, b = (draft.rows.with_row_index(ROW) for draft in (relation.a, relation.b))
    return Sides(Stage("proposal", side(0), side(1), tiers), a, b, rates=rates)


def _entry(pair: FieldPair) -> str | list[str]:
    return pair.a if pair.a == pair.b else list(pair)


def _add_returns(tiers: ProposedTiers, key: Key) -> None:
    """A payment that came back paid nothing. That goes first, unless both files have such reversals.

    In a file of invoices it is a credit note, which leaves its invoice to be matched.
    """
    sides = tiers.sides
    if key.many or not tiers.relation.amounts:
        return
    code = sides.key((key.fields,))
    has_key = tiers.open & (code != NONE)
    paid, undone = (
        {s: marked(code[sides.rows(s, has_key & (sides.amount * by > 0))], sides.size) for s in SIDES}
        for by in (1, -1)
    )
    for side in (side for side in SIDES if not holds_invoices(tiers.relation.draft(side))):
        own, theirs = paid[side] & undone[side], other(side)
        is_paid, is_mirrored = (paid[theirs] | undone[theirs])[own], (paid[theirs] & undone[theirs])[own]
        tier: Document = {
            "name": f"reversals in {sides.stage.side(side).source}",
            "match_mode": "offset",
            "side": side,
        }
        tier |= {"keys": [key.fields.of(side)], "on_ambiguous": "defer"}
        if others := [each.fields.of(side) for each in tiers.relation.references if each is not key]:
            tier["unless_different"] = others
        tier |= {"date_window_days": RETURN_DAYS} if tiers.relation.lag else {}
        if is_paid.sum() > 2 * is_mirrored.sum() and (made := tiers.run(tier)):
            tiers.add(tier, sentences.of_reversals(tiers.relation, key, side, made))


def _add_keyed(tiers: ProposedTiers, key: Key) -> None:
    """Rows that could each have several partners are left to the scored tier."""
    relation = tiers.relation
    common: Document = {"keys": [_entry(key.fields)]}
    if others := [_entry(each.fields) for each in relation.references if each is not key]:
        common["unless_different"] = others
    common |= {"on_ambiguous": "defer"} | relation.fx if relation.amounts else {}
    first = len(tiers.documents)
    for (shape, mode), fee in product(_shapes(relation, key), [None, *relation.fees]):
        name = (
            sentences.name_of(relation, key)
            + shape
            + (f", less {sentences.fee_in_words(fee)}" if fee else "")
        )
        tier = {"name": name} | common | mode | ({"fee": fee} if fee else {})
        if made := tiers.run(tier):
            tiers.matches += made
            tiers.add(tier, sentences.of_key(relation, key, tier_from(tier), made))
    if len(tiers.documents) == first:
        tier = {"name": sentences.name_of(relation, key)} | common
        tiers.add(tier, sentences.of_key(relation, key, tier_from(tier), 0))


def _shapes(relation: Relation, key: Key) -> Iterator[tuple[str, Document]]:
    if key.many:
        yield ", in batches", {"match_mode": GROUPING[key.many]}
        return
    yield "", {}
    for side in SIDES if relation.amounts else ():
        yield f", several of {relation.draft(side).source}", {"match_mode": GROUPING[side]}


def _scored(tiers: ProposedTiers, name: str, **options: object) -> tuple[Document, Learned]:
    relation, lag = tiers.relation, tiers.relation.lag
    tier: Document = {
        "name": name,
        "match_mode": "scored",
        "texts": texts_of(relation),
        **options,
    } | relation.fx
    given = {
        "references": [_entry(key.fields) for key in relation.references],
        "fees": list(relation.fees),
        "business_days": bool(lag and lag.business_days),
    }
    tier |= {key: value for key, value in given.items() if value}
    seen: Ints = lag.days[lag.days != NO_DAY] if lag else EMPTY
    start = tier_from(tier | {"weights": {"lag": lag_weights(seen, np.ones(len(seen)), stragglers=1)}})
    learned = learn(
        tiers.sides, start, tiers.open, seen if tiers.matches and not start.counts_all_rows else EMPTY
    )
    if relation.references:
        tier["differences"] = [kind for kind in KNOWN_DIFFERENCES if _is_a_pattern(learned, kind)]
    if _doubt(tiers, learned):
        tier |= {"outcome": "suggested", "related": RELATED_IF_IN_DOUBT}
    return tier | {"weights": learned.weights.document}, learned


def _is_a_pattern(learned: Learned, kind: str) -> bool:
    """Under one reference, a lone difference is a finding. So are slips, and those that go either way."""
    is_regular = kind == "rounding" or learned.one_way[kind] >= LEAST_ONE_WAY * learned.matches[kind]
    return learned.matches[kind] >= LEAST_OF_A_PATTERN and is_regular and kind != "swapped_digits"


def _doubt(tiers: ProposedTiers, learned: Learned) -> str:
    """Why files that share no reference may pair well and still not be of the same money."""
    if tiers.matches or any(key.link.is_proven for key in tiers.relation.references):
        return ""
    luck, most = WITH_DATES if learned.do_dates_tell else WITHOUT_DATES
    enough = min(LEAST_COVER * learned.rows + luck, most * learned.rows)
    # A further match at the same price counts for half: two firms with one price list may share customers.
    are_named = 2 * learned.named > learned.sure and learned.named + learned.prices >= 2 * LEAST_OF_A_PATTERN
    # Two businesses number their invoices alike, so rows that share only a number are no sign.
    at_odds = learned.matches["other"]
    agreeing = sum(learned.matches.values()) - at_odds
    if (agreeing < enough and not are_named) or at_odds >= max(MOST_AT_ODDS * agreeing, LEAST_AT_ODDS):
        return sentences.FEW_PAIRS
    sides, lag = tiers.sides, abs(learned.weights.usual_lag)
    is_a_period = lag >= LEAST_DAYS_OF_A_PERIOD and 3 * lag >= np.ptp(sides.day[sides.day != NO_DAY])
    return sentences.ANOTHER_PERIOD if is_a_period else ""


def _add_batches(tiers: ProposedTiers, side: SideName, group_by: tuple[str, ...]) -> None:
    by = " and ".join(tiers.relation.draft(side).header(name).lower() for name in group_by)
    tier, learned = _scored(tiers, f"batches by {by}", many=side, group_by=list(group_by), rarity="open_rows")
    made = match_tier(tiers.sides, tier_from(tier), tiers.open).matches
    sizes = np.bincount(made.which)[made.difference == 0] - 1
    is_daily = group_by[0] in tiers.relation.draft(side).dates
    is_founded = are_batches(sizes) and (sizes > 1).sum() >= _least_batches(tiers, learned, sizes, is_daily)
    if is_founded and learned.sure >= max(LEAST_SURE * learned.rows, 1):
        tiers.open[made.rows] = False
        tiers.matches += len(made)
        tiers.add(tier, sentences.of_scored(tiers.relation, tier_from(tier), learned))


def _least_batches(tiers: ProposedTiers, learned: Learned, sizes: Ints, is_daily: bool) -> int:
    """A few groups may add up by chance, and the last tier finds a small batch that bears no fee."""
    if _doubt(tiers, learned):
        return LEAST_BATCHES
    if tiers.relation.fees or sizes.max(initial=0) > MAX_PARTS:
        return 1
    return LEAST_BATCHES - 1 if is_daily else LEAST_BATCHES


def _add_scored(tiers: ProposedTiers, *, allocates: bool) -> None:
    """It is there even where nothing is left for it, since next month's files will have more."""
    is_batched = any(tier_from(each).grouped_sides for each in tiers.documents[:1])
    counts_all = tiers.sides.size <= MAX_ROWS_COUNTED and not is_batched
    tier, learned = _scored(tiers, "all the evidence", **({} if counts_all else {"rarity": "open_rows"}))
    if allocates and "differences" in tier:
        # A payment that is out by pence is for a person to accept, and is no part payment.
        tier["differences"] = [
            kind for kind in KNOWN_DIFFERENCES if kind in ("rounding", *tier["differences"])
        ]
    tiers.doubt = _doubt(tiers, learned)
    if learned.sure >= max(LEAST_SURE * learned.rows, 1):
        tiers.matches += learned.sure
    if tiers.matches or tiers.documents:
        tiers.add(tier, sentences.of_scored(tiers.relation, tier_from(tier), learned) + tiers.doubt)
    else:
        plain = {key: tier[key] for key in ("name", "match_mode", "texts")} | tiers.relation.fx
        tiers.add(plain | {"enabled": False}, sentences.UNFOUNDED)
