"""tsserver with Vue's plugin, as an editor runs it: no jail, and nothing of glovebox's."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .project import Place, Project
from .rpc import Connection


class Tsserver(Connection):
    """It reads one request to a line, and answers with LSP's framing."""

    def __init__(self, package: Path, project: Project) -> None:
        argv = (
            "node",
            package / "node_modules/typescript/lib/tsserver.js",
            "--disableAutomaticTypingAcquisition",
            "--suppressDiagnosticEvents",
            *("--globalPlugins", "@vue/typescript-plugin"),
            *("--pluginProbeLocations", str(package)),
        )
        super().__init__(argv, "headers", project.root)
        self._project = project
        self._opened: set[str] = set()

    def encode(self, message: dict[str, object]) -> bytes:
        request = {"type": "request", "seq": message["id"], "command": message["method"]}
        return json.dumps({**request, "arguments": message["params"]}).encode() + b"\n"

    def decode(self, message: Any) -> Any:
        if message["type"] != "response":
            return {"method": message["event"]}
        # It calls an empty answer a failure.
        return {"id": message["request_seq"], "result": message.get("body")}

    def open(self, files: Iterable[str]) -> None:
        if new := set(files) - self._opened:
            self._opened |= new
            documents = [{"file": str(self._project.root / file)} for file in sorted(new)]
            self.request("updateOpen", {"openFiles": documents})

    def ask(self, command: str, place: Place) -> Any:
        self.open([place.file])
        file = str(self._project.root / place.file)
        return self.request(command, {"file": file, "line": place.line, "offset": place.column})

    def place(self, file: str, start: Any) -> Place:
        return Place(file.removeprefix(f"{self._project.root}/"), start["line"], start["offset"])

    def places(self, spans: Iterable[Any]) -> set[Place]:
        return {self.place(span["file"], span["start"]) for span in spans}
