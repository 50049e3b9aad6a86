"""Noticing invoices against payments, and the tiers that allocate what the others leave."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import polars as pl

from engine.match.text import WORD
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SIDES, SideName, other
from engine.propose.drafts import Draft
from engine.propose.relation.finding import Relation
from engine.rules.document import Document
from engine.rules.ruleset import DUE_DATE

PARTY, REFUNDS = "counterparty", "refunds"
LEAST_SHARE = 0.3  # of the payments, for a column to be where they name their invoice or their party
LEAST_UNIQUE = 0.9  # of the invoices' numbers
SHORTEST_NUMBER = 4
DAYS_PAID_EARLY, DAYS_PAID_LATE = 3, 3650  # the most, for a payment that names no invoice
_DUE = re.compile(r"(?i)\bdue|f[aä]llig|[ée]ch[ée]ance|verval|vencimiento|scadenza")
_INVOICE = re.compile(r"(?i)invoice|\bbills?\b|rechnung|fa[ck]tur|fattur|debtor|creditor|receivable|payable")
_AN_INVOICE = r"(?i)^(?:purchase |sales )?(?:invoice|inv|bill|rechnung|fa[ck]tu+r[ae]?|fattura)$"
_PAYMENT = re.compile(r"(?i)paid|pay(?:ment|er|out)|receipt|remit|bank|statement|\bfees?\b|zahlung")
_PARTY = re.compile(r"(?i)customer|client|contact|supplier|vendor|party|debtor|creditor|tenant|kunde|^name$")


class Mention(NamedTuple):
    """A field of the invoices, the payments' field that has its values, and which sampled payments do."""

    item: str
    payment: str
    rows: pl.Series


@dataclass(frozen=True)
class Invoicing:
    """Side `owed` has invoices. Payments name their `numbers` or their `party`, perhaps among words."""

    owed: SideName
    items: Draft
    payments: Draft
    numbers: Mention | None
    party: Mention | None
    party_is_exact: bool

    def fields(self, mention: Mention) -> list[str]:
        """Side A's first."""
        return [mention.item, mention.payment][:: 1 if self.owed == "a" else -1]

    def in_words(self, mention: Mention) -> str:
        return f"{self.items.header(mention.item)!r} is in its {self.payments.header(mention.payment)!r}"

    def found_in(self, mention: Mention) -> Document:
        return {
            "text": {"fields": self.fields(mention), "method": "a_in_b" if self.owed == "a" else "b_in_a"}
        }


def invoicing_in(relation: Relation) -> Invoicing | None:
    """One file must look more like invoices than the other, since a payment often has a column for one."""
    likeness = {side: _invoice_likeness(relation.draft(side)) for side in SIDES}
    owed = next((side for side in SIDES if likeness[side] > max(likeness[other(side)], 0)), None)
    if owed is None or not relation.amounts or _lists_invoices(relation.draft(other(owed))):
        return None
    items, payments = relation.draft(owed), relation.draft(other(owed))
    numbered = [name for name in _as_read(items) if _numbers_invoices(items, name)]
    parties = [name for name in _as_read(items) if name == PARTY or _PARTY.search(items.header(name))]
    parties = [name for name in parties if name not in numbered]
    exact = _best(items, payments, parties, _is_one_of)
    party = exact or _best(items, payments, parties, _has_one_of)
    return Invoicing(owed, items, payments, _best(items, payments, numbered, _has_one_of), party, bool(exact))


def holds_invoices(draft: Draft) -> bool:
    return _invoice_likeness(draft) > 0


def _lists_invoices(draft: Draft) -> bool:
    """A ledger that is set against a supplier's statement has the same invoices, and not their payments."""
    typed = (draft.sample[name].str.contains(_AN_INVOICE).sum() for name in draft.texts)
    return 2 * max(typed, default=0) >= draft.sample.height and not _PAYMENT.search(_wording(draft))


def _wording(draft: Draft) -> str:
    return " ".join([draft.template["name"], *map(draft.header, draft.fields)]).replace("_", " ")


def _invoice_likeness(draft: Draft) -> int:
    words = _wording(draft)
    numbered = (draft.sample[name].str.contains(r"(?i)^INV\W?\d+$").sum() for name in draft.texts)
    signs = [_due_field(draft), _INVOICE.search(words), 2 * max(numbered, default=0) > draft.sample.height]
    return sum(map(bool, signs)) - bool(_PAYMENT.search(words)) - (draft.bank_likeness > 1)


def _due_field(draft: Draft) -> str | None:
    return next((name for name in draft.dates if _DUE.search(draft.header(name).replace("_", " "))), None)


def _as_read(draft: Draft) -> list[str]:
    return [name for name in draft.texts if "steps" not in draft.fields[name]]


def _numbers_invoices(items: Draft, name: str) -> bool:
    values = items.sample[name].drop_nulls()
    is_number = values.str.contains(r"^\S*\d\S*$") & (values.str.len_chars() >= SHORTEST_NUMBER)
    return values.filter(is_number).n_unique() >= LEAST_UNIQUE * items.sample.height


def _best(
    items: Draft, payments: Draft, names: Iterable[str], test: Callable[[pl.Series, pl.Series], pl.Series]
) -> Mention | None:
    """Two files' own ids may agree by chance, so a payment's does not count."""
    mentions = [
        Mention(own, theirs, test(payments.sample[theirs], items.rows[own]).fill_null(False))
        for own, theirs in product(names, _as_read(payments))
        if theirs != "id"
    ]
    best = max(mentions, key=lambda each: each.rows.sum(), default=None)
    return best if best and best.rows.sum() >= LEAST_SHARE * payments.sample.height else None


def _is_one_of(texts: pl.Series, values: pl.Series) -> pl.Series:
    return texts.str.to_uppercase().is_in(values.str.to_uppercase().unique().drop_nulls().implode())


def _has_one_of(texts: pl.Series, values: pl.Series) -> pl.Series:
    """As whole words. There may be a million values, so only those that end in one of the words are tried."""
    words, known = (each.str.to_uppercase().str.extract_all(WORD) for each in (texts, values.unique()))
    known = known.filter(known.list.last().is_in(words.explode().unique().drop_nulls().implode()))
    spaced, sought = (" " + each.list.join(" ") + " " for each in (words, known))
    return pl.select(pl.lit(spaced).str.contains_any(pl.lit(sought).implode())).to_series()


def named_in_another_currency(invoicing: Invoicing) -> pl.DataFrame:
    """Sampled payments in `currency_b` that name an invoice in another `currency`, each with its `day`."""
    items, payments, numbers = invoicing.items.rows, invoicing.payments.sample, invoicing.numbers
    if not (numbers and invoicing.payments.dates and "currency" in items and "currency" in payments):
        return pl.DataFrame()
    code = pl.col("currency").str.to_uppercase()
    paid = payments.select(currency_b=code, day=invoicing.payments.dates[0], text=numbers.payment)
    parts = [pl.DataFrame()]
    for (currency,), own in items.drop_nulls("currency").group_by(code):
        if (abroad := paid.filter(pl.col("currency_b") != currency)).height:
            naming = abroad.filter(_has_one_of(abroad["text"], own[numbers.item]))
            parts.append(naming.with_columns(currency=pl.lit(currency)))
    return stacked(parts)


def with_payments_signed(relation: Relation, invoicing: Invoicing | None) -> Relation:
    """Where few payments equal an invoice, those that name one show whether their signs are opposite."""
    if not (invoicing and relation.amounts and (mention := invoicing.numbers or invoicing.party)):
        return relation
    owed = SIDES.index(invoicing.owed)
    items = invoicing.items.sample[relation.amounts[owed]]
    paid = invoicing.payments.sample[relation.amounts[1 - owed]].filter(mention.rows)
    are_opposite = ((items < 0).sum() > (items > 0).sum()) != ((paid < 0).sum() > (paid > 0).sum())
    if are_opposite == (relation.negated[0] != relation.negated[1]):
        return relation
    turned = (relation.negated[0] != (owed == 1), relation.negated[1] != (owed == 0))
    return replace(relation, negated=turned)


def allocation_tiers(relation: Relation, invoicing: Invoicing) -> Iterator[tuple[Document, str]]:
    """Each with its sentence. A payment goes to the invoices that it names, and then to its party's."""
    items, party = invoicing.items, invoicing.party
    same_party: Document = {"keys": [invoicing.fields(party)]} if party and invoicing.party_is_exact else {}

    def tier(name: str, options: Document, paid: str) -> tuple[Document, str]:
        mode = {"name": name, "match_mode": "allocate"} | ({"items": "b"} if invoicing.owed == "b" else {})
        return mode | options, f"Puts a payment, in whole or in part, to {paid}. The rest stays open."

    if numbers := invoicing.numbers:
        # A bare number may be in a narration by chance, as a year or the bank's own reference.
        is_bare = not items.sample[numbers.item].str.contains(r"\pL").any()
        doubt = (same_party or {"outcome": "suggested"}) if is_bare else {}
        paid = f"the invoices whose {invoicing.in_words(numbers)}"
        yield tier("invoices named", invoicing.found_in(numbers) | doubt, paid)
    for key in (key for key in relation.references[:1] if _adds_to(key.fields.of, invoicing)):
        paid = f"the invoice of the same {items.header(key.fields.of(invoicing.owed))!r}"
        yield tier("part payments", {"keys": [list(key.fields)]}, paid)
    if party and same_party and not relation.fx:
        offset = {"name": REFUNDS, "match_mode": "offset", "side": other(invoicing.owed)}
        whose = invoicing.payments.header(party.payment)
        yield (
            offset | {"keys": [party.payment], "on_ambiguous": "defer"},
            f"Sets a refund against what is left of a payment of the same {whose!r}, if the two are equal.",
        )
    if party:
        # The receipt may be for an invoice from before the file, and is not for one raised long after it.
        paid = f"the oldest invoices whose {invoicing.in_words(party)}, as a suggestion"
        doubt = _not_later(relation, invoicing) | {"outcome": "suggested"}
        yield tier("on account", (same_party or invoicing.found_in(party)) | doubt, paid)


def settles_invoices(tier: Document) -> bool:
    """Whether it is one of `allocation_tiers`."""
    return tier.get("match_mode") == "allocate" or tier["name"] == REFUNDS


def _not_later(relation: Relation, invoicing: Invoicing) -> Document:
    if not (relation.lag or all("txn_date" in each.dates for each in (relation.a, relation.b))):
        return {}
    after = (
        [-DAYS_PAID_EARLY, DAYS_PAID_LATE] if invoicing.owed == "a" else [-DAYS_PAID_LATE, DAYS_PAID_EARLY]
    )
    return {"date_window_days": after}


def _adds_to(field_of: Callable[[SideName], str], invoicing: Invoicing) -> bool:
    """A reference that is cleaned, or cut out of a text, finds more than the number as it is written."""
    own = (
        invoicing.items.fields[field_of(invoicing.owed)],
        invoicing.payments.fields[field_of(other(invoicing.owed))],
    )
    return not invoicing.numbers or any("steps" in each for each in own)


def aging_fields(invoicing: Invoicing | None, source: str) -> Document:
    """The party and the due date under the names by which aging knows them, where the source lacks those."""
    if invoicing is None:
        return {}
    party = invoicing.party
    if source == invoicing.items.source:
        draft, known = (
            invoicing.items,
            {PARTY: party.item if party else None, DUE_DATE: _due_field(invoicing.items)},
        )
    else:
        draft, known = (
            invoicing.payments,
            {PARTY: party.payment if party and invoicing.party_is_exact else None},
        )
    return {
        name: draft.fields[own] | {"optional": True}
        for name, own in known.items()
        if own and name not in draft.fields
    }
