"""References, renames and warm times in a real repository of Jupyter notebooks."""

import argparse
import random
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from .. import bare, oracles, product, verdicts
from ..lsp import LanguageServer
from ..product import Glovebox, Host
from ..project import Place, git, split_lines
from ..shell import BenchError, note
from ..timing import Samples, timed
from . import renames
from .export import SUFFIX, Exported, code_cells, place_of, script_of

PROJECTS = ("aima-python",)
COMMIT = "f104e03fdc1582f014b3a4c93f1a9b7d2da70114"
IN_MODULES, IN_NOTEBOOKS, MUST_BE_RIGHT, RENAMES, ROUNDS = 16, 4, 19, 20, 5
DECLARATION = re.compile(r"(?:def|class) (\w+)")
# What a warm call may take: so many times the bare server's time, and so many milliseconds more.
BUDGETS = {"definition": (1, 2), "hover": (1, 2), "references": (2, 10)}


class Drawn(NamedTuple):
    name: str
    declaration: Place
    uses: set[Place]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checkout", type=Path, required=True, help=f"aima-python at {COMMIT}")
    parser.add_argument("--with-psource", action="store_true", help="`%%psource NAME` is a use")
    parser.add_argument("--part", action="append", choices=("references", "renames", "times"))


def _candidates(project: Exported, seed: int, in_notebooks: bool) -> list[tuple[str, Place]]:
    """Top-level functions and classes whose names a notebook's code holds, each name once."""
    scripts = "\n".join(text for file, text in project.sources.items() if file.endswith(SUFFIX))
    words = set(re.findall(r"\w+", scripts))
    declared = {
        found[1]: Place(file, number, found.start(1) + 1)
        for file, text in sorted(project.sources.items())
        if (file.endswith(SUFFIX) if in_notebooks else file.startswith("aima/"))
        for number, line in enumerate(split_lines(text), 1)
        if (found := DECLARATION.match(line)) and found[1] in words
    }
    return random.Random(seed).sample(sorted(declared.items()), len(declared))


def _uses(oracle: oracles.Oracle, project: Exported, name: str, at: Place) -> set[Place]:
    """The references of a declaration, and of each alias that an import gives it."""
    uses = set(oracle.references(at))
    for use in list(uses):
        line = split_lines(project.sources[use.file])[use.line - 1]
        if alias := re.match(rf"{name}\s+as\s+", line[use.column - 1 :]):
            uses |= set(oracle.references(use._replace(column=use.column + alias.end())))
    return uses


def _draw(oracle: oracles.Oracle, project: Exported, seed: int, own: bool) -> Iterator[Drawn]:
    """Those that the oracle finds a use of in a notebook."""
    for name, at in _candidates(project, seed, own):
        uses = _uses(oracle, project, name, at)
        if any(use.file.endswith(SUFFIX) for use in uses - {at}):
            yield Drawn(name, project.original(at), set(map(project.original, uses)))


def _references(host: Host, symbols: list[Drawn]) -> Iterator[verdicts.Row]:
    right = complete = wrong_yet_complete = 0
    for name, declaration, uses in symbols:
        answer = host.call("lsp_references", {**declaration._asdict(), "limit": 100_000})
        found = set(map(place_of, answer.get("locations", [])))
        right += found == uses
        complete += answer.get("complete") is True
        wrong_yet_complete += answer.get("complete") is True and found != uses
        if found != uses or not answer.get("complete"):
            said = answer.get("error") or answer.get("gaps")
            note(f"{name}:\n  missing: {uses - found}\n  extra: {found - uses}\n  gaps: {said}")
    in_cells = sum("#cell" in use.file for symbol in symbols for use in symbol.uses)
    yield ("the oracle's references in notebooks", in_cells, ""), None
    yield ("symbols with exactly its references", right, MUST_BE_RIGHT), right >= MUST_BE_RIGHT
    yield ("complete answers", complete, ""), None
    yield ("wrong yet complete", wrong_yet_complete, 0), wrong_yet_complete == 0


def _renames(glovebox: Glovebox, project: Exported, seed: int) -> Iterator[verdicts.Row]:
    copy, names, declined = glovebox.scratch / "copy", list[str](), 0
    git(glovebox.scratch, "clone", "-q", str(project.root), str(copy))
    with glovebox.serve(copy, "--structured", "--allow-writes") as host:
        host.initialize()
        for own, wanted in ((True, IN_NOTEBOOKS), (False, RENAMES)):
            for name, at in _candidates(project, seed, own):
                if len(names) == wanted:
                    break
                arguments = {**project.original(at)._asdict(), "newName": name + renames.MARK}
                preview = host.call("refactor_rename", arguments)
                if not preview.get("complete"):
                    declined += 1
                    note(f"rename of {name}: {preview.get('error') or preview.get('gaps')}")
                elif ".ipynb" in preview["diff"]:
                    applied = host.call("refactor_rename", {**arguments, "apply": True})
                    if not applied.get("applied"):
                        raise BenchError(f"the rename of {name} was not applied: {applied}")
                    names.append(name)
    yield ("complete renames that change a notebook", len(names), RENAMES), len(names) == RENAMES
    yield ("renames that were incomplete or refused", declined, ""), None
    for kind, faults in renames.faults(project, copy, names).items():
        if faults:
            note(f"{kind}: {faults}")
        yield (kind, len(faults), 0), not faults


class BareTy(LanguageServer):
    """It is shown notebooks as an editor shows them, with a document for each cell."""

    def open_notebook(self, file: str) -> None:
        texts = [
            {"uri": self._uri(f"{file}#cell{n}"), "languageId": "python", "version": 1, "text": it}
            for n, it in code_cells(self._root / file).items()
        ]
        cells = [{"kind": 2, "document": text["uri"]} for text in texts]
        notebook = {"uri": self._uri(file), "notebookType": "jupyter-notebook", "version": 1}
        params = {"notebookDocument": {**notebook, "cells": cells}, "cellTextDocuments": texts}
        self.notify("notebookDocument/didOpen", params)

    def _uri(self, file: str) -> str:
        uri = (self._root / file).as_uri()
        return uri.replace("file:", "vscode-notebook-cell:", 1) if "#cell" in file else uri

    def ask(self, question: str, place: Place) -> Any:
        params = {
            "textDocument": {"uri": self._uri(place.file)},
            "position": {"line": place.line - 1, "character": place.column - 1},
            "context": {"includeDeclaration": True},
        }
        return self.request(f"textDocument/{question}", params)


def _times(glovebox: Glovebox, project: Exported, symbols: list[Drawn]) -> Iterator[verdicts.Row]:
    holding = {file for symbol in symbols for file in project.files_holding(symbol.name)}
    with (
        BareTy(bare.launch_for(glovebox, project), project) as server,
        glovebox.serve(project.root, "--structured") as host,
    ):
        server.initialize()
        host.initialize()
        for notebook in project.notebooks:
            if script_of(notebook) in holding:
                server.open_notebook(notebook)
        for question, (factor, allowance) in BUDGETS.items():
            samples, asked = Samples(), 0
            for symbol in symbols:
                use = max(place for place in symbol.uses if "#cell" in place.file)
                on_bare = partial(server.ask, question, use)
                on_glovebox = partial(host.call, f"lsp_{question}", use._asdict())
                if "error" in (answer := on_glovebox()):
                    raise BenchError(f"glovebox has no {question} at {use}: {answer}")
                # The bare server sees nothing inside a magic, and a quick failure is no result.
                if on_bare():
                    asked += 1
                    for _ in range(ROUNDS):
                        samples.take(partial(timed, on_bare), partial(timed, on_glovebox))
            theirs, ours = median(samples.bare), median(samples.glovebox)
            budget = factor * theirs + allowance
            title = f"warm {question} at {asked} places, where bare ty takes {theirs:.1f} ms"
            yield (title, f"{ours:.1f} ms", f"{budget:.1f} ms"), ours <= budget


def run(args: argparse.Namespace) -> bool:
    project, parts = (
        Exported(args.checkout.resolve(), args.with_psource),
        args.part or ("references", "renames", "times"),
    )
    if git(project.root, "rev-parse", "HEAD").strip() != COMMIT or git(
        project.root, "status", "-s"
    ):
        raise BenchError(f"{project.root} must be a clean checkout of aima-python at {COMMIT}")
    symbols: list[Drawn] = []
    if {"references", "times"} & set(parts):
        with oracles.started(project) as oracle:
            symbols += islice(_draw(oracle, project, args.seed, own=False), IN_MODULES)
            symbols += islice(_draw(oracle, project, args.seed, own=True), IN_NOTEBOOKS)
    rows: list[verdicts.Row] = []
    with product.installed(args.binary) as glovebox:
        # A busy machine must not turn an answer into a timeout.
        (glovebox.scratch / "config/config.toml").write_text("[limits]\nanswer_seconds = 600\n")
        if "references" in parts:
            with glovebox.serve(project.root, "--structured") as host:
                host.initialize()
                rows += _references(host, symbols)
        if "times" in parts:
            rows += _times(glovebox, project, symbols)
        if "renames" in parts:
            rows += _renames(glovebox, project, args.seed)
    method = f"{len(project.notebooks)} notebooks; {oracles.NAMES['python']}; seed {args.seed}."
    return verdicts.show(("Measure", "glovebox", "Target"), rows, method)
