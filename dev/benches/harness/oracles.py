"""Two judges that share no code with the servers behind glovebox."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from . import packages
from .lsp import LanguageServer, Launch
from .project import Place, Project
from .rpc import Connection
from .symbol import Symbol

TYPESCRIPT_VERSION = "5.9.3"
PYRIGHT_VERSION = "1.1.414"
NAMES = {"typescript": f"typescript-{TYPESCRIPT_VERSION}", "python": f"pyright-{PYRIGHT_VERSION}"}
TYPESCRIPT_SCRIPT = Path(__file__).with_name("typescript_oracle.mjs")


class Oracle(Protocol):
    """Both answers keep to the project's own source files."""

    def declarations(self, place: Place) -> list[Place]: ...

    def references(self, place: Place) -> list[Place]: ...


class TypeScriptOracle(Connection):
    """The compiler API's language service, with every source file in one program."""

    def __init__(self, project: Project) -> None:
        compiler = packages.npm_tool("typescript", TYPESCRIPT_VERSION)
        super().__init__(("node", TYPESCRIPT_SCRIPT, compiler), "lines", project.root)
        self.notify("load", list(project.sources))

    def symbols(self) -> list[Symbol]:
        return [Symbol.from_json(row) for row in self.request("symbols", [])]

    def declarations(self, place: Place) -> list[Place]:
        return [Place(*row) for row in self.request("declarations", place)]

    def references(self, place: Place) -> list[Place]:
        return [Place(*row) for row in self.request("references", place)]


class PyrightOracle(LanguageServer):
    def declarations(self, place: Place) -> list[Place]:
        return self.places(self.ask("definition", place))

    def references(self, place: Place) -> list[Place]:
        return self.places(self.ask("references", place))


@contextmanager
def _pyright(project: Project) -> Iterator[Oracle]:
    server = packages.npm_tool("pyright", PYRIGHT_VERSION) / "langserver.index.js"
    sections = {"python": {"pythonPath": str(project.root / ".venv/bin/python")}}
    launch = Launch(("node", server, "--stdio"), {}, sections)
    # On a copy, since a project's own `include` would hide its tests from pyright's search.
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for file, text in project.sources.items():
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).write_bytes(text.encode())
        config = {
            "extraPaths": ["src"],
            "venvPath": str(project.root),
            "venv": ".venv",
            "typeCheckingMode": "off",
        }
        (root / "pyrightconfig.json").write_text(json.dumps(config))
        with PyrightOracle(launch, project, root) as oracle:
            oracle.initialize()
            oracle.open(project.sources)
            yield oracle


@contextmanager
def started(project: Project) -> Iterator[Oracle]:
    start = TypeScriptOracle if project.language == "typescript" else _pyright
    with start(project) as oracle:
        yield oracle
