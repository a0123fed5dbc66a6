"""The questions of an accuracy run, each with the oracle's answer."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import cache, oracles, sampling
from .project import Place, Project
from .shell import BenchError
from .symbol import Symbol

SEEDED = 60
PER_HARD_CASE = 8


class Question(NamedTuple):
    group: str
    # What the name stands for: function, class, method or other.
    kind: str
    name: str
    place: Place
    uses: list[Place]


class Examiner:
    def __init__(self, oracle: oracles.Oracle, symbols: list[Symbol]) -> None:
        self._oracle = oracle
        self._declared = {s.place: s for s in symbols if s.kind not in ("alias", "re-export")}
        self._aliases = {s.original: s for s in symbols if s.original}

    def question(self, group: str, name: str, place: Place) -> Question:
        declarations = self._oracle.declarations(place)
        kinds = (self._declared[at].kind for at in (place, *declarations) if at in self._declared)
        uses = self._uses({place, *declarations})
        if place not in uses:
            raise BenchError(f"the oracle does not know {name} at {place}")
        return Question(group, next(kinds, "other"), name, place, sorted(uses))

    def of_the_project(self, symbols: Iterable[Symbol]) -> Iterator[tuple[Symbol, Place]]:
        """Imported names with their declarations, leaving out modules and dependencies."""
        for symbol in symbols:
            declarations = self._oracle.declarations(symbol.place)
            # A module is "declared" at the first character of its file.
            if not declarations or declarations[0][1:] == (1, 1) or symbol.place in declarations:
                continue
            if not self._is_rebound(symbol):
                yield symbol, declarations[0]

    def _is_rebound(self, alias: Symbol) -> bool:
        """Python can assign to an alias too; such a name has no single meaning to ask about."""
        if alias.original is None:
            return False
        own, imported = map(self._oracle.declarations, (alias.place, alias.original))
        return not set(own) <= set(imported)

    def _uses(self, starts: set[Place]) -> set[Place]:
        """A search follows one spelling, so ask again at each alias that the symbol is given."""
        uses = {use for place in sorted(starts) for use in self._oracle.references(place)}
        followed: set[Place] = set()
        while waiting := sorted((uses & self._aliases.keys()) - followed):
            followed.update(waiting)
            for alias in (self._aliases[original] for original in waiting):
                found = self._oracle.references(alias.place)
                if self._is_rebound(alias):
                    # Until the import, the name holds whatever else was assigned to it.
                    found = [at for at in found if at.file != alias.place.file or at >= alias.place]
                uses.update(found)
        return uses


def _draw(project: Project, seed: int) -> Iterator[Question]:
    symbols = sampling.all_symbols(project)
    seeded = sampling.declarations(symbols, seed, SEEDED)
    common = [s for s in sampling.common_methods(project, symbols, seed) if s not in seeded]
    exports = sampling.shuffled(sampling.in_library(symbols, "re-export"), seed)
    aliases = sampling.shuffled((s for s in symbols if s.kind == "alias"), seed)
    # Imports that are used come first: the use is where a server loses the trail.
    aliases.sort(key=lambda alias: alias.first_use is None)

    with oracles.started(project) as oracle:
        examiner = Examiner(oracle, symbols)
        for symbol in seeded:
            yield examiner.question("seeded", symbol.name, symbol.place)
        for symbol in common[:PER_HARD_CASE]:
            yield examiner.question("common method", symbol.name, symbol.place)
        for symbol, _ in itertools.islice(examiner.of_the_project(exports), PER_HARD_CASE):
            yield examiner.question("re-export", symbol.name, symbol.place)
        for symbol, origin in itertools.islice(examiner.of_the_project(aliases), PER_HARD_CASE):
            yield examiner.question("at an alias", symbol.name, symbol.first_use or symbol.place)
            yield examiner.question("origin of an alias", symbol.name, origin)


def for_project(project: Project, seed: int) -> list[Question]:
    # The code that draws and judges is part of the key, so a stale answer is never reused.
    parts = ("questions.py", "sampling.py", "oracles.py", "lsp.py", "python_symbols.py")
    code = [Path(__file__).with_name(part).read_text() for part in parts]
    key = cache.digest(project.fingerprint, code, oracles.TYPESCRIPT_SCRIPT.read_text())
    path = f"oracle/{project.name}-{oracles.NAMES[project.language]}-seed{seed}-{key}"
    return [
        Question(group, kind, name, Place(*place), [Place(*use) for use in uses])
        for group, kind, name, place, uses in cache.value(path, lambda: list(_draw(project, seed)))
    ]
