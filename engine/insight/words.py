"""Money and counts as they are written in a sentence."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from engine.match.amounts import minor_digits


def money(amount: Decimal | str | int, currency: str | None = "", signed: bool = False) -> str:
    """Such as `AUD -1,234.50`. It has the currency's decimals, and more only where the amount has."""
    exact = Decimal(amount)
    own = len(f"{exact:f}".partition(".")[2].rstrip("0"))
    sign = "+" if signed and exact else ""
    figure = f"{exact if exact else abs(exact):{sign},.{max(own, minor_digits(currency or ''))}f}"
    return f"{currency} {figure}" if currency else figure


def moneys(amounts: Mapping[str, Decimal | str]) -> str:
    """Currencies are listed and never added together."""
    return "; ".join(money(amount, currency) for currency, amount in sorted(amounts.items())) or money(0)


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
