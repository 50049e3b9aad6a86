"""Finding how two files relate: their keys, amounts, sign, dates, fees and batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from engine.model.frames.outcome import SideName
from engine.propose.drafts import Draft
from engine.propose.relation.counters import are_out_of_step, have_gaps
from engine.propose.relation.dates import Lag, lag_of
from engine.propose.relation.fees import fees_of
from engine.propose.relation.links import LEAST_AGREEMENT_OF_COUNTERS, Link, find_links
from engine.propose.relation.names import telling_words
from engine.propose.relation.seeds import (
    MAX_SEEDS,
    Seeds,
    linked_seeds,
    on_a_common_ratio,
    on_rare_amounts,
    seeds_by_amount,
    with_a_fee_on_some,
)
from engine.rules.document import Document
from engine.rules.rates import ExchangeRates
from engine.rules.tier import FieldPair

LEAST_AGREEMENT = 0.8  # of a second key, on the pairs that the first one makes
LEAST_PAIRS_TO_JUDGE = 5
LEAST_LINKED_SHARE = 0.5
REFERENCE = "reference"
LEAST_SEEDED_SHARE = 0.1
MAX_KEYS = 3
LEAST_SHARE_OF_NAMES = 0.25
MAX_BATCHINGS = 2
LIFT_BY_CHANCE = 0.25
LEAST_BATCHED_SHARE = 0.05  # of the rows that the best seeds stand for


@dataclass(frozen=True)
class Key:
    """A link, once each template has a field for it."""

    fields: FieldPair
    link: Link
    many: SideName | None = None  # the side whose rows add up, where the key names a batch


@dataclass(frozen=True)
class Across:
    """What tiers need to pair the files' `currencies`. It `lacks_rates` if some pairs need them, in vain."""

    currencies: list[str]
    tolerance_pct: int
    rates: ExchangeRates
    lacks_rates: bool


@dataclass(frozen=True)
class Relation:
    """`a` and `b` are the stage's sides. `batches` are a side and the fields by which its rows add up."""

    a: Draft
    b: Draft
    keys: tuple[Key, ...] = ()
    amounts: tuple[str, str] | None = None
    negated: tuple[bool, bool] = (False, False)
    lag: Lag | None = None
    fees: tuple[Document, ...] = ()
    batches: tuple[tuple[SideName, tuple[str, ...]], ...] = ()
    across: Across | None = None

    @property
    def fx(self) -> Document:
        """The option of each tier that may pair the two files' rows."""
        return {"fx": {"tolerance_pct": self.across.tolerance_pct}} if self.across else {}

    def draft(self, side: SideName) -> Draft:
        return self.a if side == "a" else self.b

    @property
    def references(self) -> list[Key]:
        """The keys that name one payment or one batch. A name does not, and nor does a count of rows."""
        return [key for key in self.keys if key.link.is_reference and self._is_numbered(key)]

    def _is_numbered(self, key: Key) -> bool:
        values, link = self.a.sample[key.fields.a].drop_nulls(), key.link
        is_code = 2 * values.str.contains(r"\d|^\S{8,}$").sum() > len(values) and "description" not in (
            form.field
            for form in (link.a, link.b)
            if not form.steps and values.str.contains(r"\pL \pL").any()
        )
        return is_code and (not link.counts_rows or REFERENCE in (link.a.field, link.b.field))


def relation_of(a: Draft, b: Draft) -> Relation:
    """A fee is taken from side A, so the file with the gross amounts is made side A."""
    links = _trusted(a, b, find_links(a, b))
    relation, seeds = _seeded(a, b, links)
    if _is_net_first(seeds):
        a, b = b, a
        relation, seeds = _seeded(a, b, [link.turned for link in links])
    return _with_sign_and_fees(replace(relation, amounts=seeds.amounts, lag=lag_of(seeds, a, b)), seeds)


def _trusted(a: Draft, b: Draft, links: list[Link]) -> list[Link]:
    """A count of rows is a key only where the files have no reference to go by."""
    links = [replace(link, counts_rows=_counts_rows(a, b, link, links)) for link in links]
    links = [link for link in links if not _is_doubtful(a, b, link, links)]
    if any(link.is_reference and not link.counts_rows for link in links) or _have_like_references(a, b):
        links = [link for link in links if not link.counts_rows or link.a.field == link.b.field == REFERENCE]
    return sorted(links, key=lambda link: link.is_category)


def _counts_rows(a: Draft, b: Draft, link: Link, links: list[Link]) -> bool:
    """Among a few prices, amounts may not show that two files are out of step. Their parties do."""
    if link.counts_rows or not link.is_serial:
        return link.counts_rows
    if have_gaps(*(numbers := (link.a.values(a.rows), link.b.values(b.rows)))):
        return False
    parties = [(each.a.values(a.rows), each.b.values(b.rows)) for each in links if not each.is_serial]
    parties.append(telling_words(a.rows.select(a.texts), b.rows.select(b.texts)))
    return any(are_out_of_step(numbers, each, least=1) for each in parties)


def _is_doubtful(a: Draft, b: Draft, link: Link, links: list[Link]) -> bool:
    """Unless their amounts mostly agree, rows that share a key must at least not be different people's.

    Two systems may count their rows alike, so any other link, such as a member's number, can tell that too.
    """
    if link.is_proven and link.mostly_agrees:
        return False
    if link.counts_rows and link.amounts:
        return True
    others = [each for each in links if link.is_serial and not each.is_serial]
    least = LEAST_AGREEMENT_OF_COUNTERS if link.amounts else LEAST_SHARE_OF_NAMES
    parties = [((each.a.values(a.sample), each.b.values(b.sample)), least) for each in others]
    parties.append((telling_words(a.sample.select(a.texts), b.sample.select(b.texts)), LEAST_SHARE_OF_NAMES))
    return any(_contradict(a, b, link, *each) for each in parties)


def _contradict(a: Draft, b: Draft, link: Link, words: tuple[pl.Series, pl.Series], least: float) -> bool:
    left, right = (
        pl.DataFrame({"key": key.values(draft.sample), "word": word}).drop_nulls().unique()
        for draft, key, word in zip((a, b), (link.a, link.b), words, strict=True)
    )
    by_key, by_name, by_both = (
        left.join(right, on=on, how="semi").height for on in ("key", "word", ["key", "word"])
    )
    return by_both < least * min(by_key, by_name)


def _seeded(a: Draft, b: Draft, links: Sequence[Link]) -> tuple[Relation, Seeds]:
    """The seeds come from the best link, unless it reaches far fewer rows than amounts alone do."""
    if not links:
        return _seeded_by_amounts(Relation(a, b), a, b)
    relation = _with_key(Relation(a, b), links[0])
    key = relation.keys[0].fields
    seeds = linked_seeds(
        a, b, (relation.a.rows[key.a], relation.b.rows[key.b]), links[0].amounts, links[0].is_reference
    )
    relation = replace(relation, keys=(replace(relation.keys[0], many=seeds.many),))
    for link in links[1:]:
        if len(relation.keys) < MAX_KEYS and _agrees(relation, link, seeds):
            relation = _with_key(relation, link)
    reach = min(a.rows.height, b.rows.height, MAX_SEEDS)
    if seeds.many or seeds.near.height >= LEAST_LINKED_SHARE * reach:
        return relation, seeds
    return _seeded_by_amounts(relation, a, b, seeds)


def _seeded_by_amounts(relation: Relation, a: Draft, b: Draft, *linked: Seeds) -> tuple[Relation, Seeds]:
    found = {seeds: _weight(a, b, seeds) for seeds in (*linked, *seeds_by_amount(a, b, on_rare_amounts))}
    if max(found.values(), default=0) < LEAST_SEEDED_SHARE * min(a.rows.height, b.rows.height, MAX_SEEDS):
        found |= {seeds: _weight(a, b, seeds) for seeds in _last_resorts(a, b)}
    ranked = sorted(found, key=found.__getitem__, reverse=True) or [Seeds(pl.DataFrame(), None)]
    telling = (s for s in ranked if found.get(s, 0) >= LEAST_BATCHED_SHARE * found.get(ranked[0], 0))
    batches = [
        (s.many, s.group_by) for s in telling if s.many and s.group_by and s.amounts == ranked[0].amounts
    ]
    return replace(relation, batches=tuple(dict.fromkeys(batches))[:MAX_BATCHINGS]), with_a_fee_on_some(
        ranked[0], a, b
    )


def _last_resorts(a: Draft, b: Draft) -> Iterator[Seeds]:
    """No amount is rare where all pay one price, and none is equal where a fee is taken."""
    yield from seeds_by_amount(a, b, on_a_common_ratio)
    if a.texts and b.texts and a.amounts and b.amounts:
        words = telling_words(a.rows.select(a.texts), b.rows.select(b.texts))
        yield linked_seeds(a, b, words, ("amount", "amount"))


def _weight(a: Draft, b: Draft, seeds: Seeds) -> float:
    """About how many rows the seeds stand for, less those whose dates look like chance."""
    lag = lag_of(seeds, a, b)
    rows = seeds.pairs["rows"].sum() if "rows" in seeds.pairs else seeds.near.height
    return float(rows) * (max(lag.lift - LIFT_BY_CHANCE, 0.01) if lag else 1)


def _with_key(relation: Relation, link: Link) -> Relation:
    name = "key" if not relation.keys else f"key_{len(relation.keys) + 1}"
    (a, field_a), (b, field_b) = link.a.added_to(relation.a, name), link.b.added_to(relation.b, name)
    return replace(relation, a=a, b=b, keys=(*relation.keys, Key(FieldPair(field_a, field_b), link)))


def _agrees(relation: Relation, link: Link, seeds: Seeds) -> bool:
    """A further link must not contradict the first, as two columns of row numbers would."""
    if seeds.many:
        return link.is_reference
    is_plain = not (link.is_serial or link.a.is_extracted or link.b.is_extracted)
    if is_plain and link.is_proven and link.is_reference:
        return True  # Where a second reference does disagree, that is worth knowing.
    a, b = link.a.values(relation.a.rows[seeds.near["a"]]), link.b.values(relation.b.rows[seeds.near["b"]])
    same = (a == b).drop_nulls()
    return len(same) < LEAST_PAIRS_TO_JUDGE or same.sum() >= LEAST_AGREEMENT * len(same)


def _is_net_first(seeds: Seeds) -> bool:
    larger = seeds.near.select((seeds.amount("b").abs() - seeds.amount("a").abs()).sign()).to_series()
    return bool(seeds.amounts) and (larger > 0).sum() > max(2 * (larger < 0).sum(), 0.1 * len(larger), 2)


def _with_sign_and_fees(relation: Relation, seeds: Seeds) -> Relation:
    """A fee is borne by positive amounts, so where there is one, that is how both sides are turned."""
    if not seeds.amounts:
        return relation
    a, b = seeds.near.select(a=seeds.amount("a"), b=seeds.amount("b")).to_numpy().T
    are_opposite = (a * b < 0).sum() > (a * b > 0).sum()
    charged = abs(a) > abs(b)
    is_outgoing = bool((a[charged] < 0).sum() > (a[charged] > 0).sum())
    signs = (-1 if is_outgoing else 1), (-1 if is_outgoing != are_opposite else 1)
    if fees := fees_of(a * signs[0], b * signs[1]):
        return replace(relation, fees=tuple(fees), negated=(signs[0] < 0, signs[1] < 0))
    # Money in is positive on a bank's statement, so it is the other file whose signs are turned.
    turns_a = relation.a.bank_likeness < relation.b.bank_likeness
    return replace(relation, negated=(bool(are_opposite and turns_a), bool(are_opposite and not turns_a)))


def _have_like_references(*drafts: Draft) -> bool:
    """Two references of one style are of one kind, so it counts against a pair that they are not the same."""
    if not all(REFERENCE in draft.texts for draft in drafts):
        return False
    a, b = (d.sample[REFERENCE].drop_nulls().str.to_uppercase().str.replace_all(r"\d", "9") for d in drafts)
    return bool(set(a.mode()) & set(b.mode()))
