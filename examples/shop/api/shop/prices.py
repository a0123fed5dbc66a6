"""Prices, in cents."""

TAX_PERCENT = 20


def with_tax(cents: int) -> int:
    """The price that a customer pays."""
    return cents + cents * TAX_PERCENT // 100
