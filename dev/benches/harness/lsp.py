"""A language server with nothing around it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from .project import Place, Project
from .rpc import Connection

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "workspace": {"configuration": True},
    # Declaring pull diagnostics keeps a server from checking every file that is opened.
    "textDocument": {"diagnostic": {}, "hover": {"contentFormat": ["markdown", "plaintext"]}},
}
LANGUAGE_IDS = {
    ".py": "python",
    ".pyi": "python",
    ".tsx": "typescriptreact",
    ".svelte": "svelte",
    ".astro": "astro",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
    ".c": "c",
    ".h": "cpp",
    ".cpp": "cpp",
}


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str | Path]
    options: Mapping[str, object]
    sections: Mapping[str, object]
    env: Mapping[str, str] | None = None


class LanguageServer(Connection):
    def __init__(self, launch: Launch, project: Project, root: Path | None = None) -> None:
        self._root = root or project.root
        super().__init__(launch.argv, "headers", self._root, launch.env)
        self._launch = launch
        self._sources = project.sources
        self._opened: set[str] = set()
        self._configured = False

    def initialize(
        self, capabilities: Mapping[str, object] = CAPABILITIES, *, asks_for_settings: bool = True
    ) -> None:
        uri = self._root.as_uri()
        params = {
            "processId": None,
            "rootUri": uri,
            "workspaceFolders": [{"uri": uri, "name": self._root.name}],
            "capabilities": capabilities,
            "initializationOptions": self._launch.options,
        }
        self.request("initialize", params)
        self.notify("initialized", {})
        # A server may stop reading until it has its settings, so nothing may queue ahead of them.
        self.run_until(lambda: self._configured or not asks_for_settings)

    def answer(self, method: str, params: Any) -> object:
        if method != "workspace/configuration":
            return None
        self._configured = True
        return [self._launch.sections.get(item.get("section")) for item in params["items"]]

    def open(self, files: Iterable[str]) -> None:
        for file in files:
            if file not in self._opened:
                self._opened.add(file)
                document = {
                    "uri": (self._root / file).as_uri(),
                    "languageId": LANGUAGE_IDS.get(Path(file).suffix, "typescript"),
                    "version": 1,
                    "text": self._sources[file],
                }
                self.notify("textDocument/didOpen", {"textDocument": document})

    def ask(self, question: str, place: Place) -> Any:
        params: dict[str, object] = {
            "textDocument": {"uri": (self._root / place.file).as_uri()},
            "position": {"line": place.line - 1, "character": place.column - 1},
        }
        if question == "references":
            params["context"] = {"includeDeclaration": True}
        return self.request(f"textDocument/{question}", params)

    def places(self, locations: Any) -> list[Place]:
        """Those of an answer's locations that lie in the project's own source files."""
        places = []
        for location in [locations] if isinstance(locations, dict) else locations or []:
            file = unquote(urlsplit(location["uri"]).path).removeprefix(f"{self._root}/")
            start = location["range"]["start"]
            if file in self._sources:
                places.append(Place(file, start["line"] + 1, start["character"] + 1))
        return sorted(places)
