"""The gateway's export: every attempt at a terminal, timed in UTC."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random
from zoneinfo import ZoneInfo

from engine.demo.business import TIME_ZONE, business_days_after, to_cents
from engine.demo.faults import Fault
from engine.demo.trade import Card, Sale, new_approval_code, new_card

HEADERS = [
    "transaction_id",
    "created_at",
    "type",
    "status",
    "amount",
    "currency",
    "card_brand",
    "card_last4",
    "auth_code",
    "order_ref",
    "terminal_id",
    "outlet",
]
DECLINED_SHARE = 0.025
NEXT_ATTEMPT = timedelta(seconds=41)
# The export is fetched in pages, and two of them overlap by the last rows of this day.
REPEATED_DAY, REPEATED_ROWS = date(2026, 3, 24), 3


@dataclass(frozen=True)
class Charge:
    sale: Sale
    at: datetime
    amount: Decimal
    card: Card
    approval_code: str  # none when declined
    faults: tuple[Fault, ...]
    id: str = ""

    @property
    def day(self) -> date:
        return self.at.date()

    @property
    def settles_on(self) -> date | None:
        if not self.approval_code or {Fault.VOID, Fault.LOST_CAPTURE, Fault.REPEATED_ROW} & {*self.faults}:
            return None
        return business_days_after(self.day, self.sale.store.settles_in_days + self.sale.days_late)


def charges_for(random: Random, sales: list[Sale]) -> list[Charge]:
    attempts = (charge for sale in sales if sale.card for charge in _attempts(random, sale, sale.card))
    in_order = sorted(attempts, key=lambda charge: charge.at)
    return _with_repeats([_with_month_end(replace(charge, id=_id(random, charge))) for charge in in_order])


def _attempts(random: Random, sale: Sale, card: Card) -> Iterator[Charge]:
    charge = Charge(sale, sale.at, sale.amount + sale.slip, card, sale.approval_code, sale.faults)
    second = replace(charge, at=sale.at + NEXT_ATTEMPT, approval_code=new_approval_code(random))
    if sale.kind == "Sale" and random.random() < DECLINED_SHARE:
        yield replace(charge, at=sale.at - NEXT_ATTEMPT, approval_code="", faults=())
    if Fault.SPLIT_TENDER in sale.faults:
        part = to_cents(sale.amount // 30 * 10)
        yield replace(charge, amount=part)
        yield replace(second, amount=sale.amount - part, card=new_card(random))
    elif Fault.DOUBLE_CHARGE in sale.faults:
        yield replace(charge, faults=())
        yield second
    else:
        yield replace(charge, faults=()) if Fault.CHARGEBACK in sale.faults else charge


def _in_utc(at: datetime) -> datetime:
    return at.replace(tzinfo=ZoneInfo(TIME_ZONE)).astimezone(UTC)


def _id(random: Random, charge: Charge) -> str:
    """Nineteen digits that rise with time: four more than a spreadsheet keeps."""
    return str(int(_in_utc(charge.at).timestamp()) << 32 | random.getrandbits(32))


def _with_month_end(charge: Charge) -> Charge:
    straddles = charge.settles_on and charge.settles_on.month != charge.day.month
    # A refund in transit is open like a sale in transit, so that is all the answer key says of it.
    return replace(charge, faults=(Fault.MONTH_END,)) if straddles else charge


def _with_repeats(charges: list[Charge]) -> list[Charge]:
    page_end = sum(charge.day <= REPEATED_DAY for charge in charges)
    overlap = charges[page_end - REPEATED_ROWS : page_end]
    repeats = [replace(charge, faults=(Fault.REPEATED_ROW,)) for charge in overlap]
    return [*charges[:page_end], *repeats, *charges[page_end:]]


def export_lines(charges: list[Charge]) -> list[list[object]]:
    return [[*HEADERS], *map(_cells, charges)]


def _cells(charge: Charge) -> list[object]:
    sale = charge.sale
    return [
        charge.id,
        f"{_in_utc(charge.at):%Y-%m-%dT%H:%M:%SZ}",
        sale.kind.lower(),
        "approved" if charge.approval_code else "declined",
        charge.amount,
        "AUD",
        charge.card.scheme.lower(),
        charge.card.last4,
        charge.approval_code,
        "" if Fault.KEYED_BY_HAND in sale.faults else sale.id,
        charge.sale.terminal,
        f"saltbush-{sale.store.name.lower()}",
    ]
