"""Three MCP servers, each asked for references in its own way and read from its own text."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

from . import cache, oracles
from .product import Glovebox, Host
from .project import SUFFIXES, Language
from .questions import Question
from .shell import output

SERENA = ("serena-agent==2.1.0", "uv")
CCLSP = (
    "cclsp@0.7.0",
    "typescript-language-server@5.1.3",
    f"typescript@{oracles.TYPESCRIPT_VERSION}",
    f"pyright@{oracles.PYRIGHT_VERSION}",
)
Line = tuple[str, int]


class Rival(Protocol):
    name: str

    def start(self, root: Path, language: Language, /) -> Host: ...

    def call(self, question: Question, /) -> tuple[str, dict[str, object]]: ...

    def lines(self, text: str, root: Path, /) -> Iterator[Line]: ...


class Ours:
    name = "glovebox"

    def __init__(self, glovebox: Glovebox) -> None:
        self._glovebox = glovebox

    def start(self, root: Path, _: Language) -> Host:
        return self._glovebox.serve(root)

    def call(self, question: Question) -> tuple[str, dict[str, object]]:
        place = {"file": question.place.file, "symbol": question.name, "line": question.place.line}
        return "lsp_references", place | {"limit": 1_000_000}

    def lines(self, text: str, _: Path) -> Iterator[Line]:
        """Unresolved matches stand under other headings than a file's name, so none counts."""
        file = ""
        for row in text.splitlines():
            if found := re.match(r"  (\d+):\d+ ", row):
                yield file, int(found[1])
            else:
                file = row


class Serena:
    name = "Serena"

    def __init__(self) -> None:
        def install(path: Path) -> None:
            output(sys.executable, "-m", "venv", path)
            output(path / "bin" / "pip", "install", *SERENA, timeout=1800)

        self._venv = cache.directory("tools/serena", " ".join(SERENA), install)
        self._env = os.environ | {
            "PATH": f"{self._venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "SERENA_HOME": str(self._venv / "home"),
            "SERENA_USAGE_REPORTING": "false",
        }

    def configure(self, root: Path, language: Language) -> None:
        """By itself it serves only the language that has the most files."""
        command = ("project", "create", "--language", language, root)
        output(self._venv / "bin" / "serena", *command, env=self._env)

    def start(self, root: Path, _: Language) -> Host:
        flags = ("--enable-web-dashboard=false", "--agent-interface=tools")
        argv = (self._venv / "bin" / "serena", "start-mcp-server", "--project", root, *flags)
        return Host(argv, "lines", root, self._env)

    def call(self, question: Question) -> tuple[str, dict[str, object]]:
        place = {"name_path": f"/{question.name}", "relative_path": question.place.file}
        return "find_referencing_symbols", place | {"max_answer_chars": 100_000_000}

    def lines(self, text: str, _: Path) -> Iterator[Line]:
        files: dict[str, Any] = json.loads(text) if text.startswith("{") else {}
        for file, kinds in files.items():
            for reference in (reference for kind in kinds.values() for reference in kind):
                marked = re.findall(r"^ *> *(\d+):", reference["content_around_reference"], re.M)
                yield from ((file, int(line) + 1) for line in marked)


class Cclsp:
    name = "cclsp"

    def __init__(self) -> None:
        def install(path: Path) -> None:
            output("npm", "install", "--ignore-scripts", "--prefix", path, *CCLSP)

        self._programs = (
            cache.directory("tools/cclsp", " ".join(CCLSP), install) / "node_modules/.bin"
        )

    def start(self, root: Path, language: Language) -> Host:
        program = "pyright-langserver" if language == "python" else "typescript-language-server"
        server = {
            "extensions": [suffix.lstrip(".") for suffix in SUFFIXES[language]],
            "command": [str(self._programs / program), "--stdio"],
            "rootDir": str(root),
            "initializationOptions": {"disableAutomaticTypingAcquisition": True},
        }
        config = root.with_name("cclsp.json")
        config.write_text(json.dumps({"servers": [server]}))
        env = os.environ | {"CCLSP_CONFIG_PATH": str(config)}
        return Host((self._programs / "cclsp",), "lines", root, env)

    def call(self, question: Question) -> tuple[str, dict[str, object]]:
        return "find_references", {"file_path": question.place.file, "symbol_name": question.name}

    def lines(self, text: str, root: Path) -> Iterator[Line]:
        for file, line in re.findall(rf"^{re.escape(str(root))}/(.+):(\d+):\d+$", text, re.M):
            yield file, int(line)
