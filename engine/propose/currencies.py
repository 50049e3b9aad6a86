"""Noticing that two files have the same payments in different currencies, and how they then relate."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil

import polars as pl

from engine.model.currency import currency_codes
from engine.propose.drafts import Draft
from engine.propose.invoices import Invoicing, named_in_another_currency
from engine.propose.relation.finding import Across, Relation, relation_of
from engine.propose.relation.links import find_links
from engine.rules.rates import ExchangeRates
from engine.rules.ruleset import ORIGINAL

LEAST_PAIRS = 3  # Fewer show nothing, unless they are half of the shorter file.
STEADY = 0.06  # The pairs of two currencies imply rates this close to their median.
LEAST_STEADY_SHARE = 0.6
NEAR_THE_RATE = 0.02
USUAL_TOLERANCE_PCT, LEAST_TOLERANCE_PCT, MAX_TOLERANCE_PCT = 2, 1, 4

RatesAtHand = Callable[[], ExchangeRates]  # They are asked for only if the files turn out to need them.


def relation_across(a: Draft, b: Draft, rates: RatesAtHand) -> Relation | None:
    """None unless rows of the two files pair across currencies, or the files have none in common.

    The rest of the relation is found as ever, once each paired row of `a` has its partner's amount.
    """
    if not all(
        draft.amounts and "currency" in draft.rows and draft.rows["currency"].count() for draft in (a, b)
    ):
        return None
    least = min(LEAST_PAIRS, ceil(min(a.rows.height, b.rows.height) / 2))
    stating = _with_original(a), _with_original(b)
    in_a, in_b = (set(_figures(draft)["currency"].unique()) for draft in (a, b))
    if len(in_a | in_b) == 1 and in_a == in_b and not any(ORIGINAL[0] in each.rows for each in stating):
        return None
    if (stated := _stated_pairs(*stating)).height >= least:
        a, b = stating
    links = [link for link in find_links(a, b) if link.is_reference] if len(in_a | in_b) > 1 else []
    linked = _linked_pairs(a, b, links[0].a.values(a.rows), links[0].b.values(b.rows)) if links else None
    is_linked = linked is not None and linked.height >= least
    if not (stated.height >= least or is_linked or (in_a.isdisjoint(in_b) and not links)):
        return None
    table = rates()
    by_rate = linked if linked is not None and is_linked else _near_pairs(a, b, table)
    pairs = pl.concat([stated.select("row", "size_b"), by_rate.select("row", "size_b")]).unique(
        "row", keep="first"
    )
    relation = relation_of(_for_finding(a, pairs), _for_finding(b, pairs.clear()))
    restored = {
        draft.source: _restored(draft, {a.source: a, b.source: b}[draft.source])
        for draft in (relation.a, relation.b)
    }
    margins = _margins(by_rate, table)
    across = Across(
        currencies=sorted(in_a | in_b | set(stated["currency"])),
        tolerance_pct=_tolerance(margins),
        rates=table,
        lacks_rates=margins.is_empty() and bool(by_rate.height or not stated.height),
    )
    return replace(
        relation,
        a=restored[relation.a.source],
        b=restored[relation.b.source],
        amounts=("amount", "amount"),
        across=across,
    )


def with_payments_abroad(relation: Relation, invoicing: Invoicing | None, rates: RatesAtHand) -> Relation:
    """Part payments imply no rate, but they show two currencies by naming invoices of another."""
    if relation.across or relation.amounts != ("amount", "amount") or not invoicing:
        return relation
    abroad = named_in_another_currency(invoicing)
    if abroad.height < min(LEAST_PAIRS, ceil(invoicing.payments.rows.height / 2)):
        return relation
    table, codes = rates(), sorted({*abroad["currency"], *abroad["currency_b"]})
    lacks_rates = _with_rate(abroad, "day", table).is_empty()
    return replace(relation, across=Across(codes, USUAL_TOLERANCE_PCT, table, lacks_rates))


def _with_original(draft: Draft) -> Draft:
    """A second column of currencies, and the nearest column of money that is filled on the same rows."""
    rows, names = draft.rows, list(draft.fields)
    for code in draft.texts if ORIGINAL[0] not in draft.money else ():
        filled = rows[code].is_not_null()
        codes = rows[code].drop_nulls()
        if (codes.str.len_bytes() == 3).all() and set(codes.unique().str.to_uppercase()) <= currency_codes():
            beside = [name for name in draft.money[1:] if (rows[name].fill_null(0) != 0).equals(filled)]
            for amount in sorted(beside, key=lambda name: abs(names.index(name) - names.index(code)))[:1]:
                renamed = dict(zip((amount, code), ORIGINAL, strict=True))
                fields = {renamed.get(name, name): field for name, field in draft.fields.items()}
                return replace(draft, template=draft.template | {"fields": fields}, rows=rows.rename(renamed))
    return draft


def _figures(draft: Draft, amount: str = "amount", currency: str = "currency") -> pl.DataFrame:
    rows = draft.rows.select(
        row=pl.int_range(pl.len()),
        currency=pl.col(currency).str.to_uppercase(),
        figure=pl.col(amount).abs().cast(pl.Float64),
        size=pl.col("amount").abs(),
        day=draft.dates[0] if draft.dates else pl.lit(None, pl.Date),
    )
    return rows.filter(pl.col("figure") > 0).drop_nulls("currency")


def _stated_pairs(a: Draft, b: Draft) -> pl.DataFrame:
    """Rows that have a rare amount in one currency, which is an original amount for at least one."""

    def listed(draft: Draft) -> Iterator[pl.DataFrame]:
        yield (own := _figures(draft)).with_columns(is_original=False)
        if set(ORIGINAL) <= set(draft.rows.columns):
            stated = _figures(draft, *ORIGINAL).join(own, on=["row", "currency"], how="anti")
            yield stated.with_columns(is_original=True)

    left, right = (pl.concat(listed(draft)).unique(["currency", "figure"], keep="none") for draft in (a, b))
    pairs = left.join(right, on=["currency", "figure"], suffix="_b")
    return pairs.filter(pl.col("is_original") | pl.col("is_original_b"))


def _linked_pairs(a: Draft, b: Draft, *keys: pl.Series) -> pl.DataFrame:
    """Rows of one reference and two currencies, if they imply a steady rate. Equal figures are a slip."""
    left, right = (
        (rows := _figures(draft)).with_columns(key=key.gather(rows["row"])).unique("key", keep="none")
        for draft, key in zip((a, b), keys, strict=True)
    )
    pairs = left.join(right, on="key", suffix="_b").filter(pl.col("currency") != pl.col("currency_b"))
    implied = pl.col("figure_b") / pl.col("figure")
    steady = pairs.filter(
        (implied / implied.median().over("currency", "currency_b") - 1).abs() < STEADY, implied != 1
    )
    return steady if steady.height >= LEAST_STEADY_SHARE * pairs.height else steady.clear()


def _with_rate(rows: pl.DataFrame, day: str, rates: ExchangeRates) -> pl.DataFrame:
    """Those that have a `rate` from `currency` to `currency_b` on that day."""
    asked = rows.select("currency", "currency_b", day).drop_nulls().unique()
    found = pl.Series("rate", [float(rates.rate(*each) or 0) for each in asked.rows()], pl.Float64)
    return rows.join(asked.with_columns(found).filter(pl.col("rate") > 0), on=asked.columns)


def _near_pairs(a: Draft, b: Draft, rates: ExchangeRates) -> pl.DataFrame:
    """With no reference to go by: the row of `b` that is nearest to each converted amount."""
    right = _figures(b).rename(lambda name: f"{name}_b")
    left = _figures(a).join(right.select("currency_b").unique(), how="cross")
    left = _with_rate(left.filter(pl.col("currency") != pl.col("currency_b")), "day", rates)
    left = left.with_columns(worth=pl.col("figure") * pl.col("rate")).drop("rate").sort("worth")
    pairs = left.join_asof(
        right.sort("figure_b"),
        left_on="worth",
        right_on="figure_b",
        by="currency_b",
        strategy="nearest",
        check_sortedness=False,
    )
    return pairs.filter((pl.col("figure_b") / pl.col("worth") - 1).abs() < NEAR_THE_RATE).unique(
        "row_b", keep="none"
    )


def _margins(pairs: pl.DataFrame, rates: ExchangeRates) -> pl.Series:
    """How far each pair is from the rate, as a percentage."""
    off = pl.col("figure_b") / pl.col("figure") / pl.col("rate") - 1
    return _with_rate(pairs, "day_b", rates).select(100 * off.abs()).to_series()


def _tolerance(margins: pl.Series) -> int:
    """Twice the usual margin, so that the odd short payment widens nothing."""
    if not isinstance(usual := margins.median(), float):
        return USUAL_TOLERANCE_PCT
    return min(max(ceil(2 * usual), LEAST_TOLERANCE_PCT), MAX_TOLERANCE_PCT)


def _for_finding(draft: Draft, pairs: pl.DataFrame) -> Draft:
    """With its partners' amounts, and without the original ones, which would pass for a net and a key."""
    rows = draft.rows.drop(*ORIGINAL, strict=False)
    theirs = pl.int_range(pl.len()).replace_strict(
        pairs["row"], pairs["size_b"], default=None, return_dtype=pairs.schema["size_b"]
    )
    signed = pl.when(pl.col("amount") < 0).then(-theirs).otherwise(theirs)
    return replace(draft, rows=rows.with_columns(amount=pl.coalesce(signed, "amount")))


def _restored(grown: Draft, draft: Draft) -> Draft:
    own = draft.rows.select(pl.selectors.by_name("amount", *ORIGINAL, require_all=False))
    return replace(grown, rows=grown.rows.with_columns(own))
