"""Links: a column of each file that hold the same values, on rows whose amounts agree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import polars as pl

from engine.propose.drafts import Draft
from engine.propose.relation.counters import are_out_of_step, have_gaps, is_counter, serial_numbers
from engine.propose.relation.forms import Form, forms_of

NEAR = 0.06  # A fee leaves amounts this close.
SURE = 5  # standard deviations above chance
LEAST_COVER = 0.3  # of the shorter file's rows, where files are too short to be sure
LEAST_AGREEMENT_OF_COUNTERS = 0.7
LEAST_AGREEMENT_OF_REFERENCES = 0.25
LEAST_OVERLAP = 0.5  # where amounts prove nothing
MAX_ROWS_PER_REFERENCE = 1.3
MAX_ROWS_PER_PARTY = 15
ALL_ONE_PRICE = 0.9  # the share of strangers whose amounts are near
LEAST_UNCONFIRMED = 5  # characters
MAX_LINKS = 6


@dataclass(frozen=True)
class Link:
    """`amounts` are the fields that agree best on it. `rows_per_value` is of A and of B."""

    a: Form
    b: Form
    amounts: tuple[str, str] | None
    rows_per_value: tuple[float, float]
    is_proven: bool  # by amounts, and not only by how much the values overlap
    mostly_agrees: bool  # in amount, and not only more often than chance
    is_serial: bool
    counts_rows: bool  # It may be no more than two files in the same order.

    @property
    def is_reference(self) -> bool:
        """It names one payment or one batch, and not a customer or a till."""
        return min(self.rows_per_value) <= MAX_ROWS_PER_REFERENCE

    @property
    def is_category(self) -> bool:
        """It can sharpen another key, as a till or a card scheme does, but says little by itself."""
        return min(self.rows_per_value) > MAX_ROWS_PER_PARTY

    @property
    def turned(self) -> "Link":
        amounts, rows_per_value = self.amounts and self.amounts[::-1], self.rows_per_value[::-1]
        return replace(self, a=self.b, b=self.a, amounts=amounts, rows_per_value=rows_per_value)


@dataclass(frozen=True)
class _Overlap:
    """Of the `shared` values, how many agree in amount, and how many would if they were dealt at random."""

    a: Form
    b: Form
    amounts: tuple[str, str] | None
    shared: int
    equal: int = 0
    near: int = 0
    equal_by_chance: int = 0
    near_by_chance: int = 0

    @property
    def gain(self) -> int:
        return self.equal - self.equal_by_chance + self.near - self.near_by_chance

    @property
    def steps(self) -> int:
        return len(self.a.steps) + len(self.b.steps)

    def is_as_good_more_simply(self, other: "_Overlap") -> bool:
        agrees_as_often = self.equal >= other.equal and self.near >= other.near
        return bool(self.amounts) and self.steps < other.steps and agrees_as_often


def find_links(a: Draft, b: Draft) -> list[Link]:
    """The best link of each pair of columns, likeliest first. Headers play no part."""
    forms_a, forms_b = forms_of(a, b), forms_of(b, a)
    if not (forms_a and forms_b):
        return []
    best: dict[tuple[str, str], _Overlap] = {}
    for each in sorted(_overlaps(a, b, forms_a, forms_b), key=_rank):
        columns = each.a.field, each.b.field
        is_better = columns not in best or each.is_as_good_more_simply(best[columns])
        if is_better and _is_confirmed(each, a, b, forms_a[each.a], forms_b[each.b]):
            best[columns] = each
    return [_link(each, a, b, forms_a[each.a], forms_b[each.b]) for each in list(best.values())[:MAX_LINKS]]


def _link(overlap: _Overlap, a: Draft, b: Draft, values_a: pl.Series, values_b: pl.Series) -> Link:
    is_serial = is_counter(a, values_a) and is_counter(b, values_b)
    counts_rows = is_serial and (_counts_rows(overlap, values_a, values_b) or _is_out_of_step(overlap, a, b))
    return Link(
        overlap.a,
        overlap.b,
        overlap.amounts,
        rows_per_value=(_rows_per_value(a, values_a), _rows_per_value(b, values_b)),
        is_proven=_amounts_confirm(overlap, min(a.rows.height, b.rows.height)),
        mostly_agrees=2 * overlap.near > overlap.shared,
        is_serial=is_serial,
        counts_rows=counts_rows,
    )


def _counts_rows(overlap: _Overlap, *columns: pl.Series) -> bool:
    """Bare numbers from one, or ids that are alike only once each has lost its own prefix."""
    are_bare = not any(values.str.contains(r"\pL").any() for values in columns)
    start_at_one = all(serial_numbers(values).to_numpy().min() <= 1 for values in columns)
    are_own_ids = all(form.field == "id" and form.steps for form in (overlap.a, overlap.b))
    return (are_bare and start_at_one) or are_own_ids


def _numbers(overlap: _Overlap, a: Draft, b: Draft) -> tuple[pl.Series, pl.Series]:
    return overlap.a.values(a.rows), overlap.b.values(b.rows)


def _is_out_of_step(overlap: _Overlap, a: Draft, b: Draft) -> bool:
    if not overlap.amounts or have_gaps(*(numbers := _numbers(overlap, a, b))):
        return False
    amounts = (draft.rows[name] for draft, name in zip((a, b), overlap.amounts, strict=True))
    return are_out_of_step(numbers, tuple(each.cast(pl.Float64).abs() for each in amounts), least=2)


def _rank(overlap: _Overlap) -> tuple[int, int]:
    """Each step must earn its place, or a form that loses characters would win by a few coincidences."""
    strength = overlap.equal + overlap.near + 4 * max(overlap.gain, 0) if overlap.amounts else overlap.shared
    return -int(strength * 100 * 0.98**overlap.steps), overlap.steps


def _rows_per_value(draft: Draft, values: pl.Series) -> float:
    """A sample holds fewer of a value's rows than the file does."""
    repeats = values.count() / values.drop_nulls().n_unique() - 1
    return 1 + repeats * draft.rows.height / draft.sample.height


def _by_value(draft: Draft, forms: Mapping[Form, pl.Series], side: str) -> pl.DataFrame:
    """For each form and value, the least, the greatest and the sum of each of its rows' amounts.

    A sample has only some of a batch's rows, so a column that may name batches is added up whole.
    """
    money = pl.col([f"{side}:{name}" for name in draft.amounts])

    def lines(form: Form, values: pl.Series) -> pl.DataFrame:
        is_whole = not form.steps and _rows_per_value(draft, values) > MAX_ROWS_PER_REFERENCE
        rows, values = (draft.rows, form.values(draft.rows)) if is_whole else (draft.sample, values)
        amounts = rows.select(pl.col(draft.amounts).cast(pl.Float64).name.prefix(f"{side}:"))
        return pl.DataFrame([values.hash().alias("value"), *amounts]).filter(values.is_not_null())

    rows = pl.concat(
        lines(*each).with_columns(pl.lit(number).alias(side)) for number, each in enumerate(forms.items())
    )
    ends = money.abs().min().name.suffix(":min"), money.abs().max().name.suffix(":max")
    return rows.group_by(side, "value").agg(*ends, money.sum().abs().name.suffix(":sum"))


def _overlaps(
    a: Draft, b: Draft, forms_a: Mapping[Form, pl.Series], forms_b: Mapping[Form, pl.Series]
) -> Iterator[_Overlap]:
    shared = _by_value(a, forms_a, "a").join(_by_value(b, forms_b, "b"), on="value").sort("a", "b", "value")
    list_a, list_b = list(forms_a), list(forms_b)
    fields: list[tuple[str, str] | None] = list(product(a.amounts, b.amounts))
    for amounts in fields or [None]:
        counts = shared.group_by("a", "b", maintain_order=True).agg(shared=pl.len(), **_agreements(amounts))
        for line in counts.rows(named=True):
            yield _Overlap(list_a[line.pop("a")], list_b[line.pop("b")], amounts, **line)


def _agreements(amounts: tuple[str, str] | None) -> dict[str, Any]:
    """The values are in no order, so the next one's amounts are a stranger's."""
    if amounts is None:
        return {}

    def agreeing(share: float, shift: int) -> pl.Expr:
        pairs = (
            (pl.col(f"a:{amounts[0]}:{end}"), pl.col(f"b:{amounts[1]}:{end}").shift(shift))
            for end in ("min", "max", "sum")
        )
        return pl.any_horizontal(
            (a - b).abs() < share * pl.max_horizontal(a, b) + 1e-4 for a, b in pairs
        ).sum()

    return {
        "equal": agreeing(0, 0),
        "near": agreeing(NEAR, 0),
        "equal_by_chance": agreeing(0, 1),
        "near_by_chance": agreeing(NEAR, 1),
    }


def _is_confirmed(overlap: _Overlap, a: Draft, b: Draft, values_a: pl.Series, values_b: pl.Series) -> bool:
    fewest = min(values_a.drop_nulls().n_unique(), values_b.drop_nulls().n_unique())
    if fewest < min(2, a.rows.height, b.rows.height):
        return False
    if _amounts_confirm(overlap, min(a.rows.height, b.rows.height)):
        return overlap.near >= _least_agreement(a, b, values_a, values_b) * overlap.shared
    seen = min(a.sample.height / a.rows.height, b.sample.height / b.rows.height)
    if overlap.shared < max(LEAST_OVERLAP * fewest * seen, 2):
        return False
    is_serial = is_counter(a, values_a) and is_counter(b, values_b)
    is_one_price = min(overlap.near - 1, overlap.near_by_chance) >= ALL_ONE_PRICE * (overlap.shared - 1)
    is_one_price &= overlap.shared > 2 or overlap.equal == overlap.shared  # Any two rents are near.
    if overlap.amounts and not is_one_price:
        return not (is_serial or overlap.a.steps or overlap.b.steps) and _are_codes(values_a, values_b)
    if overlap.amounts and overlap.steps and _are_short(values_a):
        return False
    return not is_serial or _is_shared_serial(overlap, a, b)


def _are_short(values: pl.Series) -> bool:
    """At one price amounts confirm nothing, and a few characters picked out of two texts agree by chance."""
    return 2 * (values.str.len_chars() < LEAST_UNCONFIRMED).sum() > values.count()


def _least_agreement(a: Draft, b: Draft, values_a: pl.Series, values_b: pl.Series) -> float:
    """Among many pairs of columns some beat chance by luck. A true reference agrees on far more than that."""
    if is_counter(a, values_a) and is_counter(b, values_b):
        return LEAST_AGREEMENT_OF_COUNTERS
    most_rows = max(_rows_per_value(a, values_a), _rows_per_value(b, values_b))
    return LEAST_AGREEMENT_OF_REFERENCES if most_rows <= MAX_ROWS_PER_REFERENCE else 0


def _are_codes(*columns: pl.Series) -> bool:
    """Long codes, each on one row, are shared for a reason. That their amounts differ is then the finding."""
    filled = (values.drop_nulls() for values in columns)
    return all(v.is_unique().all() and v.str.contains(r"^\S{3,}\d\S*$").all() for v in filled)


def _amounts_confirm(overlap: _Overlap, rows: int) -> bool:
    equal, near = overlap.equal - overlap.equal_by_chance, overlap.near - overlap.near_by_chance
    is_sure = (
        equal >= SURE * (overlap.equal_by_chance + 1) ** 0.5
        or near >= SURE * (overlap.near_by_chance + 1) ** 0.5
    )
    is_all = equal >= max(0.8 * overlap.shared, 2)
    # One equal amount can be chance, as two buildings' flat 101 may have one rent.
    is_all |= equal > 0 and near == overlap.shared > max(1, LEAST_COVER * rows)
    is_all |= overlap.equal == overlap.shared and equal >= 2  # Some of them may be of one price.
    are_all_near = overlap.near == overlap.shared and near >= max(SURE, overlap.near_by_chance)
    return is_sure or is_all or are_all_near or (equal >= LEAST_COVER * rows and 2 * equal >= overlap.shared)


def _is_shared_serial(overlap: _Overlap, a: Draft, b: Draft) -> bool:
    has_gaps = have_gaps(*_numbers(overlap, a, b))
    is_lettered = not overlap.steps and overlap.a.values(a.rows).str.contains(r"\pL").any()
    is_cut = any(step.op in ("first", "last") for step in overlap.a.steps + overlap.b.steps)
    return (has_gaps and not is_cut) or (is_lettered and (overlap.a.field, overlap.b.field) != ("id", "id"))
