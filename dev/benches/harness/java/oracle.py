"""What javac takes each name in a project for."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..shell import output

Place = tuple[str, int, int]
UNKNOWN = "?"
GROUPS = {
    "type": ("CLASS", "INTERFACE", "ENUM", "RECORD", "ANNOTATION_TYPE"),
    "method": ("METHOD",),
    "field": ("FIELD", "ENUM_CONSTANT"),
}
# Each ten symbols of a draw.
PATTERN = (
    "method",
    "type",
    "method",
    "field",
    "method",
    "type",
    "method",
    "field",
    "method",
    "type",
)


class Symbol(NamedTuple):
    name: str
    group: str
    declaration: Place
    places: frozenset[Place]


class Attribution(NamedTuple):
    symbols: list[Symbol]
    # The names in code that javac resolves. Any other place is a comment, a string or an error.
    resolved: set[Place]
    errors: Counter[str]

    def draw(self, seed: int) -> list[Symbol]:
        """The symbols of the main sources that have a use, shuffled, in the pattern's order."""
        pools: dict[str, list[Symbol]] = {group: [] for group in GROUPS}
        for symbol in sorted(self.symbols, key=lambda it: it.declaration):
            if "src/main/java/" in symbol.declaration[0] and len(symbol.places) > 1:
                pools[symbol.group].append(symbol)
        chance, drawn = random.Random(seed), []
        for pool in pools.values():
            chance.shuffle(pool)
        while all(len(pool) >= PATTERN.count(group) for group, pool in pools.items()):
            drawn += [pools[group].pop() for group in PATTERN]
        return drawn


def attribute(java: Path, root: Path, jars: Sequence[Path]) -> Attribution:
    program = Path(__file__).with_name("Attribution.java")
    flags = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
    printed = output(java, *flags, program, root, ":".join(map(str, jars)))
    places: dict[str, set[Place]] = defaultdict(set)
    declared: dict[str, tuple[str, str, Place]] = {}
    errors: Counter[str] = Counter()
    for row in printed.splitlines():
        sort, file, line, *rest = row.split("\t")
        if sort == "error":
            # A class's file may be renamed, so its directory stands for it.
            errors[f"{Path(file).parent}:{line} {rest[0]}"] += 1
            continue
        column, name, symbol, kind, declares = rest
        place = (file, int(line), int(column))
        places[symbol].add(place)
        group = next((group for group, kinds in GROUPS.items() if kind in kinds), None)
        if declares == "true" and group and symbol != UNKNOWN:
            declared.setdefault(symbol, (name, group, place))
    places.pop(UNKNOWN, None)
    symbols = [Symbol(*own, frozenset(places[symbol])) for symbol, own in declared.items()]
    return Attribution(symbols, set().union(*places.values()), errors)
