"""Orders."""

from .prices import with_tax as gross


def order_total(prices: list[int]) -> int:
    """The sum of the prices, tax included."""
    return sum(gross(cents) for cents in prices)
