"""gopls, rust-analyzer and clangd with no jail, loading a project as they would for an editor."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from .lsp import LanguageServer, Launch
from .product import Glovebox
from .project import Project
from .shell import BenchError
from .toolchain_corpora import write_database

CAPABILITIES = {
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
    "textDocument": {
        "diagnostic": {},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
}
# Links and sizes only decorate a hover. Cargo, build scripts and macros are left on.
GO_OPTIONS = {"pullDiagnostics": True, "linksInHover": False, "staticcheck": False}
RUST_HOVER = {"links": {"enable": False}, "memoryLayout": {"enable": False}}


def launch_for(glovebox: Glovebox, project: Project) -> Launch:
    """Each launch has empty caches of its own, as a jailed server does."""
    report = json.loads(glovebox.run("doctor", "--json"))
    provider = next(it for it in report["providers"] if it["name"] == project.language)
    if provider["state"] != "ready":
        raise BenchError(f"the {project.language} provider is not ready: {provider['detail']}")
    found, private = provider["toolchain"], tempfile.mkdtemp(dir=glovebox.scratch)
    env = {**os.environ, "XDG_CACHE_HOME": private, "CARGO_TARGET_DIR": private}
    if project.language == "go":
        return Launch((found["gopls"],), GO_OPTIONS, {}, env | {"GO_TELEMETRY_CHILD": "2"})
    if project.language == "rust":
        cargo = {"sysrootSrc": found.get("rust-src")}
        options = {"checkOnSave": False, "hover": RUST_HOVER, "cargo": cargo}
        return Launch((found["rust-analyzer"],), options, {}, env)
    # Its index is built from a database, and kept beside it.
    write_database(project.root, Path(private))
    flags = (f"--compile-commands-dir={private}", "--limit-references=0", "--clang-tidy=false")
    return Launch((found["clangd"], *flags, "--background-index-priority=normal"), {}, {}, env)


class ToolchainServer(LanguageServer):
    def __init__(self, launch: Launch, project: Project) -> None:
        super().__init__(launch, project)
        self._language = project.language
        self._loaded = project.language == "go"
        self._published: dict[str, list[Any]] = {}

    def load(self, first_file: str) -> None:
        """Returns once the server says that it knows the whole project."""
        params = {
            "processId": None,
            "rootUri": self._root.as_uri(),
            "capabilities": CAPABILITIES,
            "initializationOptions": self._launch.options,
        }
        self.request("initialize", params)
        self.notify("initialized", {})
        self.open([first_file])
        self.run_until(lambda: self._loaded)

    def hear(self, method: str, params: Any) -> None:
        if method == "experimental/serverStatus":
            self._loaded = params["quiescent"]
        elif method == "$/progress" and params["token"] == "backgroundIndexProgress":
            self._loaded = params["value"]["kind"] == "end"
        elif method == "textDocument/publishDiagnostics":
            self._published[params["uri"]] = params["diagnostics"]

    def about(self, method: str, file: str, **more: object) -> Any:
        self.open([file])
        document = {"uri": (self._root / file).as_uri()}
        return self.request(f"textDocument/{method}", {"textDocument": document, **more})

    def diagnostics(self, file: str) -> list[Any]:
        if self._language != "cpp":
            return list(self.about("diagnostic", file)["items"])
        self.open([file])
        uri = (self._root / file).as_uri()
        self.run_until(lambda: uri in self._published)
        return self._published[uri]
