"""Plant dead code in an application, delete all that is called certain, and try the rest."""

import ast
import random
import shutil
import textwrap
from typing import Any, NamedTuple

from .. import dead_code, product
from ..project import Project
from ..shell import BenchError
from . import drawing, edits
from .projects import RECIPES
from .suite import Outcome, Suite

# Every name starts with an underscore: these are published packages, whose public names
# another package may import.
IN_A_MODULE = (
    "def _{name}(value):\n    return str(value).strip()",
    "def _{name}(depth):\n    return depth and _{name}(depth - 1)",
    "# _{name} predates the present format.\ndef _{name}(text, limit=80):\n    return text[:limit]",
    "async def _{name}(source):\n    return await source.read()",
    "_{NAME} = 30",
    '_{NAME} = {{"draft": 0, "public": 1}}',
    "class _{Name}(Exception):\n    pass",
    "class _{Name}:\n    def __init__(self, rows):\n        self.rows = rows",
)
IN_A_CLASS = (
    "def _{name}(self):\n    return repr(self)",
    "def __{name}(self, items):\n    return sorted(items)",
    "@staticmethod\ndef _{name}(text):\n    return text.lower()",
    "_{name} = None",
)


class Deletion(NamedTuple):
    project: str
    certain: list[Any]
    # For each planted name: "certain", the reason for doubt, or "not listed".
    planted: dict[str, str]
    gaps: list[Any]
    # Empty when nothing was tried.
    outcomes: list[Outcome]

    def detail(self) -> dict[str, object]:
        outcomes = [outcome._asdict() for outcome in self.outcomes]
        return {"kind": "dead-code", **self._asdict(), "outcomes": outcomes}


def _plant(project: Project, seed: int) -> tuple[dict[str, str], list[str]]:
    """The changed files, and the planted names."""
    chance = random.Random(f"{seed} {project.name}")
    modules: list[tuple[str, ast.stmt]] = []
    classes: list[tuple[str, ast.stmt]] = []
    for file, text in drawing.own_sources(project).items():
        # A migration is generated, and nobody leaves code in one.
        if "/migrations/" not in file and (body := ast.parse(text).body):
            modules.append((file, body[-1]))
            classes += [(file, node.body[-1]) for node in body if isinstance(node, ast.ClassDef)]
    shapes = [(shape, modules) for shape in IN_A_MODULE] + [(s, classes) for s in IN_A_CLASS]
    # Of the second turn, which is cut short, the members get their share.
    shapes += shapes[::-1]
    names, additions = [], []
    for shape, places in shapes[: dead_code.PLANTED]:
        name = f"{drawing.made_up_word(chance)}_{drawing.made_up_word(chance)}"
        code = shape.format(name=name, NAME=name.upper(), Name=name.title().replace("_", ""))
        planted = ast.parse(code).body[0]
        names.append(getattr(planted, "name", code.partition(" ")[0]))
        file, last = chance.choice(places)
        assert last.end_lineno is not None
        additions.append((file, last.end_lineno, last.col_offset, code))
    files = {file: edits.lines_of(project.sources[file]) for file, *_ in additions}
    # From the end, and at one line the outermost first, so that a member stays in its class.
    for file, line, indent, code in sorted(additions, key=lambda added: (-added[1], added[2])):
        files[file].insert(line, f"\n\n{textwrap.indent(code, ' ' * indent)}\n")
    return {file: "".join(lines) for file, lines in files.items()}, names


def measure(
    glovebox: product.Glovebox, project: Project, suite: Suite | None, seed: int
) -> Deletion:
    root = glovebox.scratch / f"{project.name}-dead-code"
    shutil.copytree(project.root, root, symlinks=True)
    texts, names = _plant(project, seed) if RECIPES[project.name].application else ({}, [])
    for file, text in texts.items():
        (root / file).write_bytes(text.encode())
    answer = glovebox.call_cold(root, "find_dead_code", {"limit": 1_000_000})
    if "certain" not in answer:
        raise BenchError(f"find_dead_code failed on {project.name}: {answer}")
    certain = answer["certain"]
    verdicts = {symbol["name"]: symbol["reason"] for symbol in answer["uncertain"]}
    verdicts |= {symbol["name"]: "certain" for symbol in certain}
    dead_code.delete(root, certain)
    changed = {*texts, *(symbol["file"] for symbol in certain)}
    after = {file: (root / file).read_bytes().decode() for file in changed}
    planted = {name: verdicts.get(name, "not listed") for name in names}
    outcomes = suite.try_texts(after) if suite else []
    return Deletion(project.name, certain, planted, answer["gaps"], outcomes)
