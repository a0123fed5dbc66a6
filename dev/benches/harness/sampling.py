"""Draw symbols by seed, from syntax alone: glovebox has no say in what it is asked."""

import itertools
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from . import cache, oracles, python_symbols
from .project import Project
from .symbol import Symbol

# A test function has no users, so drawing one would make any answer look good.
NOT_LIBRARY = re.compile(r"(^|/)(tests?|__tests__|benchmarks|examples|docs|scripts)/|\.test\.")
# Any prefix of a draw holds every kind; the whole is 5 functions to 3 classes to 4 methods.
MIX = (*("function", "class", "method") * 3, "function", "method", "function")


def all_symbols(project: Project) -> list[Symbol]:
    def compute() -> list[Symbol]:
        if project.language == "typescript":
            with oracles.TypeScriptOracle(project) as oracle:
                return oracle.symbols()
        files = project.sources.items()
        return [found for file, text in files for found in python_symbols.symbols_of(file, text)]

    code = (Path(python_symbols.__file__).read_text(), oracles.TYPESCRIPT_SCRIPT.read_text())
    name = f"symbols/{project.name}-{cache.digest(project.fingerprint, code)}"
    return [Symbol.from_json(row) for row in cache.value(name, compute)]


def in_library(symbols: Iterable[Symbol], kind: str) -> list[Symbol]:
    return [s for s in symbols if s.kind == kind and not NOT_LIBRARY.search(s.place.file)]


def shuffled(symbols: Iterable[Symbol], seed: int) -> list[Symbol]:
    """One symbol for each name, so that a name declared in fifty files counts once."""
    by_name = defaultdict(list)
    for symbol in symbols:
        by_name[symbol.name].append(symbol)
    chance = random.Random(seed)
    chosen = [chance.choice(by_name[name]) for name in sorted(by_name)]
    chance.shuffle(chosen)
    return chosen


def declarations(symbols: list[Symbol], seed: int, count: int) -> list[Symbol]:
    """Top-level functions and classes, and methods, with no name twice."""
    pools = {kind: shuffled(in_library(symbols, kind), seed) for kind in set(MIX)}
    drawn: dict[str, Symbol] = {}
    for kind in itertools.cycle(MIX):
        if len(drawn) == count or not any(pools.values()):
            break
        if pools[kind]:
            symbol = pools[kind].pop()
            drawn.setdefault(symbol.name, symbol)
    return list(drawn.values())


def common_methods(project: Project, symbols: list[Symbol], seed: int) -> list[Symbol]:
    """Methods, those whose name most often follows a dot first: text search is worst at these."""
    members = Counter(re.findall(r"\.([\w$]+)", "\n".join(project.sources.values())))
    return sorted(shuffled(in_library(symbols, "method"), seed), key=lambda s: -members[s.name])
