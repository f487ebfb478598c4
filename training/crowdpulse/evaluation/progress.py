"""How a long job says how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Takes what is being done, and the share of that which is done."""


def silent(step: str, share: float) -> None:
    """The Progress for when nobody watches."""
