"""A tier: the conditions under which rows are candidates for one another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from engine.model.frames.evidence import KNOWN_DIFFERENCES
from engine.model.frames.outcome import SIDES, SideName
from engine.rules.document import Document, exact
from engine.rules.weights import Weights, weights_from

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUPED_SIDES: dict[str, tuple[SideName, ...]] = {
    "one_to_one": (),
    "many_to_one": ("a",),
    "one_to_many": ("b",),
    "many_to_many": ("a", "b"),
}
TUNABLE_MODES = (*GROUPED_SIDES, "subset_sum", "offset", "scored")
MODES = (*TUNABLE_MODES, "allocate")
STRAGGLING_DAYS = 3  # beyond a scored tier's usual lags, before a row is overdue


def plug_ins() -> dict[str, "EntryPoint"]:
    """The matchers that installed packages offer, by the `match_mode` that calls each."""
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group="tieout.matchers")}


class FieldPair(NamedTuple):
    """A field of each side. A side that takes no part has ""."""

    a: str
    b: str

    def of(self, side: SideName) -> str:
        return self.a if side == "a" else self.b

    def only(self, side: SideName) -> "FieldPair":
        return FieldPair(self.a, "") if side == "a" else FieldPair("", self.b)


@dataclass(frozen=True)
class Tolerance:
    type: Literal["abs", "pct", "any"] = "abs"
    value: Decimal = Decimal(0)


@dataclass(frozen=True)
class Fee:
    pct: Decimal = Decimal(0)
    fixed: Decimal = Decimal(0)
    tax_pct: Decimal = Decimal(0)
    on_refunds: bool = False


@dataclass(frozen=True)
class Fx:
    """Leave to pair two currencies. B may be this far from A at the rate of B's date."""

    tolerance_pct: Decimal = Decimal(0)


class Window(NamedTuple):
    """B is from `earliest` to `latest` days after A."""

    earliest: int
    latest: int


@dataclass(frozen=True)
class TextCondition:
    fields: FieldPair
    method: Literal["a_in_b", "b_in_a", "tokens", "similar"]
    min: Decimal = Decimal("0.8")


@dataclass(frozen=True)
class Tier:
    name: str
    keys: tuple[FieldPair, ...] = ()
    unless_different: tuple[FieldPair, ...] = ()
    tolerance: Tolerance = field(default_factory=Tolerance)
    fee: Fee | None = None
    window: Window | None = None
    business_days: bool = False
    text: TextCondition | None = None
    mode: str = "one_to_one"
    group_by: tuple[FieldPair, ...] = ()
    many: SideName = "a"
    max_rows: int = 5
    side: SideName = "a"
    items: SideName = "a"
    outcome: Literal["matched", "suggested"] | None = None
    on_ambiguous: Literal["suggest", "match", "skip", "defer"] = "suggest"
    enabled: bool = True
    options: Mapping[str, Any] = field(default_factory=dict)
    texts: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    references: tuple[FieldPair, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()
    fees: tuple[Fee, ...] = ()
    differences: tuple[str, ...] = KNOWN_DIFFERENCES
    threshold: Decimal = Decimal("0.995")
    related: Decimal = Decimal(1)
    rarity: Literal["all_rows", "open_rows"] = "all_rows"
    weights: Weights = field(default_factory=Weights)
    fx: Fx | None = None

    @property
    def grouped_sides(self) -> tuple[SideName, ...]:
        if self.mode == "scored":
            return (self.many,) if self.group_by else ()
        return GROUPED_SIDES.get(self.mode, ())

    @property
    def counts_all_rows(self) -> bool:
        """Whether rows that earlier tiers took still show what is rare. A batch is made of open rows."""
        return self.mode == "scored" and self.rarity == "all_rows" and not self.group_by

    @property
    def expected_lags(self) -> Window | None:
        """When a row's partner should come, if the tier says."""
        if self.window or self.mode != "scored":
            return self.window
        earliest, latest = self.weights.usual_lags
        return Window(earliest - STRAGGLING_DAYS, latest + STRAGGLING_DAYS)

    @property
    def sides(self) -> tuple[SideName, ...]:
        """The sides whose rows it can match."""
        return (self.side,) if self.mode == "offset" else SIDES


def field_pairs(entries: list[str | list[str]]) -> tuple[FieldPair, ...]:
    return tuple(FieldPair(e, e) if isinstance(e, str) else FieldPair(*e) for e in entries)


def fee_from(document: Document) -> Fee:
    pct, fixed, tax_pct = (exact(document.get(key, 0)) for key in ("pct", "fixed", "tax_pct"))
    return Fee(pct, fixed, tax_pct, document.get("on_refunds", False))


def tier_from(document: Document) -> Tier:
    tolerance = document.get("amount_tolerance", {})
    plain = ("business_days", "many", "side", "items", "outcome", "on_ambiguous", "enabled", "options")
    return Tier(
        name=document["name"],
        keys=_compared_fields(document, "keys"),
        unless_different=_compared_fields(document, "unless_different"),
        tolerance=Tolerance(tolerance.get("type", "abs"), exact(tolerance.get("value", 0))),
        fee=fee_from(document["fee"]) if "fee" in document else None,
        fx=Fx(exact(document["fx"].get("tolerance_pct", 0))) if "fx" in document else None,
        window=_window_from(document["date_window_days"]) if "date_window_days" in document else None,
        text=_text_from(document["text"]) if "text" in document else None,
        mode=document.get("match_mode", "one_to_one"),
        group_by=field_pairs(document.get("group_by", [])),
        max_rows=int(document.get("max_rows", Tier.max_rows)),
        **{key: document[key] for key in plain if key in document},
        **_scoring_from(document),
    )


def _scoring_from(document: Document) -> Document:
    texts = document.get("texts")
    return {
        "texts": texts and (tuple(texts.get("a", ())), tuple(texts.get("b", ()))),
        "references": field_pairs(document.get("references", [])),
        "aliases": tuple(document.get("aliases", {}).items()),
        "fees": tuple(map(fee_from, document.get("fees", ()))),
        "differences": tuple(document.get("differences", Tier.differences)),
        "threshold": exact(document["threshold"]) if "threshold" in document else Tier.threshold,
        # Whoever lets the tier match outright has settled that the files are of the same money.
        "related": exact(document.get("related", 1))
        if document.get("outcome") == "suggested"
        else Tier.related,
        "rarity": document.get("rarity", Tier.rarity),
        "weights": weights_from(document.get("weights", {})),
    }


def _compared_fields(document: Document, option: str) -> tuple[FieldPair, ...]:
    pairs = field_pairs(document.get(option, []))
    if document.get("match_mode") == "offset":
        return tuple(pair.only(document.get("side", Tier.side)) for pair in pairs)
    return pairs


def _window_from(days: int | list[int]) -> Window:
    return Window(*map(int, days)) if isinstance(days, list | tuple) else Window(-int(days), int(days))


def _text_from(document: Document) -> TextCondition:
    least = exact(document["min"]) if "min" in document else TextCondition.min
    return TextCondition(FieldPair(*document["fields"]), document["method"], least)
