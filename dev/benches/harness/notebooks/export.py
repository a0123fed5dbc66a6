"""A repository's notebooks as scripts, for an oracle that knows nothing of notebooks."""

import json
import re
from pathlib import Path
from typing import Any

from ..project import Place, Project, git, split_lines

SUFFIX = "_ipynb.py"
TIMED = re.compile(r"(\s*)%time(?:it)?\s+(?:-[nr]\s*\d+\s+)*")
TIMED_OR_SHOWN = re.compile(r"(\s*)%(?:time|timeit|psource)\s+(?:-[nr]\s*\d+\s+)*")
ESCAPED = re.compile(r"(\s*)(?:%[a-z]|![a-z]|%%)")
PYTHON_CELL = re.compile(r"\s*(?!\s|%%(?!time|capture))")


def code_cells(notebook: Path) -> dict[int, str]:
    """By their numbers, which count all cells from 1."""
    cells = json.loads(notebook.read_bytes())["cells"]
    return {n: "".join(it["source"]) for n, it in enumerate(cells, 1) if it["cell_type"] == "code"}


class Exported(Project):
    """Its sources are the modules, and a script beside each notebook."""

    def __init__(self, root: Path, with_psource: bool = False) -> None:
        super().__init__(root.name, "python", root, "")
        self.with_psource = with_psource
        self.notebooks = git(root, "ls-files", "-z", "*.ipynb").split("\0")[:-1]
        # Each line of a script: its cell, its number there, and how far it has moved left.
        self._origins: dict[str, list[tuple[str, int, int]]] = {}
        for notebook in self.notebooks:
            self._export(notebook)

    def _export(self, notebook: str) -> None:
        script, lines = script_of(notebook), []
        self._origins[script] = []
        for cell, code in code_cells(self.root / notebook).items():
            for number, line in enumerate(split_lines(code) if PYTHON_CELL.match(code) else [], 1):
                if timed := (TIMED_OR_SHOWN if self.with_psource else TIMED).match(line):
                    lines.append(timed[1] + line[timed.end() :])
                else:
                    escaped = ESCAPED.match(line)
                    lines.append(f"{escaped[1]}pass" if escaped else line)
                shift = len(line) - len(lines[-1])
                self._origins[script].append((f"{notebook}#cell{cell}", number, shift))
        self.sources[script] = "\n".join(lines) + "\n"

    def original(self, place: Place) -> Place:
        """A place in a script, as glovebox names it."""
        if place.file not in self._origins:
            return place
        cell, line, shift = self._origins[place.file][place.line - 1]
        return Place(cell, line, place.column + shift)


def script_of(notebook: str) -> str:
    return notebook.removesuffix(".ipynb") + SUFFIX


def place_of(row: Any) -> Place:
    cell = f"#cell{row['cell']}" if "cell" in row else ""
    return Place(row["file"] + cell, row["line"], row["column"])
