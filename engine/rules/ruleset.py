"""A rule set: sources, the stages that match them, row checks and gates."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from engine.rules.calendar import Calendar
from engine.rules.document import Document
from engine.rules.filters import Filter
from engine.rules.template import Field, Template
from engine.rules.tier import Fee, FieldPair, SideName, Tier


@dataclass(frozen=True)
class Source:
    name: str
    template: Template
    role: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Feed:
    """Rows that come out of an earlier stage."""

    stage: str
    output: Literal["matched", "matched_b", "unmatched_a", "unmatched_b"]

    @property
    def side(self) -> SideName:
        return "b" if self.output.endswith("_b") else "a"

    @property
    def matched(self) -> bool:
        return self.output.startswith("matched")


@dataclass(frozen=True)
class Side:
    """`source` is where the rows were first read, even when they arrive through `feed`."""

    source: str
    feed: Feed | None
    fields: Mapping[str, Field]  # carried fields too
    amount: str | None
    date: str | None
    negate: bool = False
    filters: tuple[Filter, ...] = ()


@dataclass(frozen=True)
class Stage:
    name: str
    a: Side
    b: Side
    tiers: tuple[Tier, ...]
    identity: tuple[FieldPair, ...] = ()
    compare: tuple[FieldPair, ...] = ()
    carry_fields: tuple[str, ...] = ()
    label: str | None = None
    matched_sheet: str | None = None
    unmatched_sheet: str | None = None

    def side(self, name: SideName) -> Side:
        return self.a if name == "a" else self.b

    @property
    def enabled_tiers(self) -> tuple[Tier, ...]:
        return tuple(tier for tier in self.tiers if tier.enabled)

    @property
    def leading_tier(self) -> Tier | None:
        """The tier that gives the default identity, and says whether mismatches are grouped."""
        return next((tier for tier in self.enabled_tiers if tier.mode not in ("offset", "subset_sum")), None)

    def text_keys(self, tier: Tier) -> tuple[FieldPair, ...]:
        return tuple(key for key in tier.keys if self.side(tier.side).fields[key.of(tier.side)].type == "text")


@dataclass(frozen=True)
class SumCheck:
    """The fields in `of` (`-name` subtracts) add up to the field `equals`."""

    name: str
    source: str
    of: tuple[str, ...]
    equals: str
    tolerance: Decimal = Decimal(0)


@dataclass(frozen=True)
class Rate:
    fee: Fee
    first_day: date | None = None
    last_day: date | None = None
    where: tuple[Filter, ...] = ()


@dataclass(frozen=True)
class RateCardCheck:
    """The field `fee` is what the first rate that covers the row charges on the field `amount`."""

    name: str
    source: str
    rates: tuple[Rate, ...]
    fee: str = "fee"
    amount: str = "amount"
    date: str = "txn_date"
    tolerance: Decimal = Decimal(0)


@dataclass(frozen=True)
class Gate:
    metric: str
    max: Decimal
    stage: str | None = None
    severity: Literal["fail", "warn"] = "fail"


REPORT_SECTIONS = ("tier_breakdown", "location_summary", "reasons", "bridge", "aging", "gates", "findings")


@dataclass(frozen=True)
class Report:
    sections: tuple[str, ...] = REPORT_SECTIONS
    columns: tuple[str, ...] = ()  # fields that come first


@dataclass(frozen=True)
class RuleSet:
    """`document` is the JSON with every template inline, so it stands alone."""

    name: str
    sources: Mapping[str, Source]
    stages: tuple[Stage, ...]
    checks: tuple[SumCheck | RateCardCheck, ...]
    gates: tuple[Gate, ...]
    calendar: Calendar
    carry_forward: bool
    aging_days: tuple[int, ...]
    report: Report
    document: Document
