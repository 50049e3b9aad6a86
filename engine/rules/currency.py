"""What ISO 4217 says of a currency."""


def minor_digits(currency: str) -> int | None:
    """The decimals of its smallest coin, or None where it has none or is not a known code."""
    from iso4217 import Currency

    try:
        exponent: int | None = Currency(currency).exponent
    except ValueError:
        return None
    return exponent
