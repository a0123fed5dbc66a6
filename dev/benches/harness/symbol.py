"""A name that a benchmark can ask about."""

from typing import Any, Literal, NamedTuple

from .project import Place

Kind = Literal["function", "class", "method", "re-export", "alias"]


class Symbol(NamedTuple):
    kind: Kind
    name: str
    place: Place
    # For `a as b`: where `a` stands, and the first use of `b` in that file.
    original: Place | None = None
    first_use: Place | None = None

    @classmethod
    def from_json(cls, row: list[Any]) -> "Symbol":
        kind, name, place, *others = row
        return cls(kind, name, Place(*place), *(other and Place(*other) for other in others))
