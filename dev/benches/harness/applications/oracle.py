"""What an application's own compiler, or pyright, says about it."""

import itertools
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .. import cache, oracles, packages, sampling
from ..lsp import Launch
from ..project import Place, Project, git
from ..questions import PER_HARD_CASE, SEEDED, Examiner, Question
from ..rpc import Connection
from ..shell import BenchError, output

SCRIPT = Path(__file__).with_name("compiler.mjs")
ERROR = re.compile(r"^(.+?)\((\d+),\d+\): error TS(\d+):", re.MULTILINE)


class Error(NamedTuple):
    file: str
    line: int
    code: str


class Truth(NamedTuple):
    oracle: str
    # The tracked source files that the oracle has read.
    sources: list[str]
    questions: list[Question]
    # None for Python, where no compiler is the project's own.
    errors: list[Error] | None


class OwnCompiler(Connection):
    def __init__(self, project: Project) -> None:
        super().__init__(("node", "--max-old-space-size=8192", SCRIPT), "lines", project.root)
        configs = git(project.root, "ls-files", ":(glob)**/tsconfig.json").splitlines()
        loaded = self.request("load", {"configs": configs, "sources": list(project.sources)})
        self.configs = [Path(config) for config in loaded["configs"]]
        self.sources: list[str] = loaded["sources"]

    def declarations(self, place: Place) -> list[Place]:
        return [Place(*row) for row in self.request("declarations", place)]

    def references(self, place: Place) -> list[Place]:
        return [Place(*row) for row in self.request("references", place)]


def _tsc(config: Path) -> Path:
    programs = (folder / "node_modules/typescript/bin/tsc" for folder in config.parents)
    if program := next(filter(Path.exists, programs), None):
        return program
    raise BenchError(f"no TypeScript is installed for {config}")


def errors_of(project: Project, config: Path) -> Iterator[Error]:
    with tempfile.TemporaryDirectory() as scratch:
        # Nothing may be written in the checkout.
        flags = ("--noEmit", "--emitDeclarationOnly", "false", "--pretty", "false")
        state = ("--tsBuildInfoFile", Path(scratch, "state"))
        command = ("node", _tsc(config), "--project", config, *flags, *state)
        printed = output(*command, cwd=project.root, exits=(0, 1, 2))
    # After an error in its options, tsc checks no file.
    if fault := re.search(r"^(.*\.json\(.*)?error TS.*", printed, re.MULTILINE):
        raise BenchError(f"{config} is refused by its own compiler: {fault[0]}")
    for file, line, code in ERROR.findall(printed):
        if file in project.sources:
            yield Error(file, int(line), code)


def _draw(project: Project, oracle: oracles.Oracle, known: list[str], seed: int) -> list[Question]:
    files = set(known)
    symbols = [symbol for symbol in sampling.all_symbols(project) if symbol.place.file in files]
    examiner = Examiner(oracle, symbols)
    seeded = sampling.declarations(symbols, seed, SEEDED)
    common = [s for s in sampling.common_methods(project, symbols, seed) if s not in seeded]
    exports = sampling.shuffled(sampling.in_library(symbols, "re-export"), seed)
    own_exports = (symbol for symbol, _ in examiner.of_the_project(exports))
    groups = {
        "seeded": seeded,
        "common method": common[:PER_HARD_CASE],
        "re-export": list(itertools.islice(own_exports, PER_HARD_CASE)),
    }
    return [
        examiner.question(group, symbol.name, symbol.place)
        for group, drawn in groups.items()
        for symbol in drawn
    ]


def _of_typescript(project: Project, seed: int) -> Truth:
    with OwnCompiler(project) as compiler:
        questions = _draw(project, compiler, compiler.sources, seed)
    errors = {error for config in compiler.configs for error in errors_of(project, config)}
    version = output("node", _tsc(project.root / "tsconfig.json"), "--version").split()[-1]
    return Truth(f"typescript-{version}", compiler.sources, questions, sorted(errors))


def _of_python(project: Project, seed: int) -> Truth:
    server = packages.npm_tool("pyright", oracles.PYRIGHT_VERSION) / "langserver.index.js"
    analysis = {"typeCheckingMode": "off"}
    python = {"pythonPath": str(project.root / ".venv/bin/python"), "analysis": analysis}
    launch = Launch(("node", server, "--stdio"), {}, {"python": python})
    with oracles.PyrightOracle(launch, project) as pyright:
        pyright.initialize()
        pyright.open(project.sources)
        questions = _draw(project, pyright, list(project.sources), seed)
    return Truth(oracles.NAMES["python"], list(project.sources), questions, None)


def truth(project: Project, seed: int) -> Truth:
    # The code that draws and judges is part of the key, so a stale answer is never reused.
    shared = ("questions.py", "sampling.py", "oracles.py", "lsp.py", "python_symbols.py")
    code = [Path(__file__), SCRIPT, *(Path(__file__).parent.with_name(name) for name in shared)]
    key = cache.digest(project.fingerprint, [file.read_text() for file in code])
    ask = _of_typescript if project.language == "typescript" else _of_python
    oracle, sources, questions, errors = cache.value(
        f"applications/{project.name}-seed{seed}-{key}", lambda: ask(project, seed)
    )
    questions = [
        Question(group, kind, name, Place(*place), [Place(*use) for use in uses])
        for group, kind, name, place, uses in questions
    ]
    return Truth(oracle, sources, questions, errors and [Error(*row) for row in errors])
