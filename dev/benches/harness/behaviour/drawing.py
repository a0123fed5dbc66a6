"""Draw renames by seed, from syntax alone."""

import itertools
import random
import re
from pathlib import Path
from typing import NamedTuple

from .. import cache
from ..project import Place, Project
from . import syntax
from .projects import RECIPES

TEST_FILE = re.compile(r"(^|/)tests?/|\.test\.")


class Rename(NamedTuple):
    kind: str
    old: str
    new: str
    place: Place


def own_sources(project: Project) -> dict[str, str]:
    folders = RECIPES[project.name].sources
    return {
        file: text
        for file, text in project.sources.items()
        if file.startswith(folders) and not TEST_FILE.search(file)
    }


def pools(project: Project) -> dict[str, list[syntax.Declaration]]:
    sources = own_sources(project)
    key = cache.digest(sources, Path(syntax.__file__).read_text(), syntax.SCRIPT.read_text())
    rows = cache.value(
        f"behaviour/declarations/{project.name}-{key}",
        lambda: syntax.declarations(project.language, sources),
    )
    found = [syntax.Declaration(kind, name, Place(*place)) for kind, name, place in rows]
    return {kind: [each for each in found if each.kind == kind] for kind in syntax.KINDS}


def made_up_word(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(4))


def new_name(old: str, chance: random.Random) -> str:
    """Made-up words in the old name's style. There are too many for two draws to meet."""
    core = old.lstrip("_#$")
    while True:
        first, second = made_up_word(chance), made_up_word(chance)
        if len(core) > 1 and core.isupper():
            name = f"{first}_{second}".upper()
        elif core[:1].isupper():
            name = first.title() + second.title()
        elif "_" in core:
            name = f"{first}_{second}"
        else:
            name = first if core == core.lower() else first + second.title()
        if not core or core.lower() not in name.lower():
            return old.removesuffix(core) + name


def renames(project: Project, seed: int, count: int) -> list[Rename]:
    """The kinds take turns while they last, so a smaller draw is the start of a larger one."""
    chance = random.Random(f"{seed} {project.name}")
    shuffled = [chance.sample(pool, len(pool)) for pool in pools(project).values()]
    in_turns = [found for turn in itertools.zip_longest(*shuffled) for found in turn if found]
    return [
        Rename(kind, name, new_name(name, chance), place) for kind, name, place in in_turns[:count]
    ]
