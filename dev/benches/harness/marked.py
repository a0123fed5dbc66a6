"""Generated roots in which every answer names its root and its symbol."""

import json
import random
from collections.abc import Sequence
from pathlib import Path

from .product import Host
from .shell import note

LANGUAGES = ("typescript", "python")
TOOLS = ("lsp_hover", "lsp_definition", "lsp_references", "lsp_document_symbols")
MODULES = 25
# The suffix, a module, and its user.
SOURCES = {
    "typescript": (
        "ts",
        "export function {name}(): void {{}}\n",
        "import {{ {name} }} from './{module}';\n{name}();\n",
    ),
    "python": ("py", "def {name}() -> None: ...\n", "from {module} import {name}\n{name}()\n"),
}


class Root:
    def __init__(self, parent: Path, number: int, languages: Sequence[str]) -> None:
        self.path = parent / f"root{number}"
        self._number = number
        self._languages = languages
        self.path.mkdir()
        (self.path / "tsconfig.json").write_text("{}")
        for suffix, module, user in (SOURCES[language] for language in languages):
            for index in range(MODULES):
                fields = {"name": self._name(index, suffix), "module": f"module{index}"}
                (self.path / f"module{index}.{suffix}").write_text(module.format(**fields))
                (self.path / f"user{index}.{suffix}").write_text(user.format(**fields))

    def _name(self, index: int, suffix: str) -> str:
        return f"root{self._number}_module{index}_{suffix}"

    def answers_rightly(self, host: Host, dice: random.Random) -> bool:
        """Asks one question. Files have the same names in every root, and symbols do not."""
        suffix = SOURCES[dice.choice(self._languages)][0]
        tool, index = dice.choice(TOOLS), dice.randrange(MODULES)
        name = self._name(index, suffix)
        module, user = f"module{index}.{suffix}", f"user{index}.{suffix}"
        if tool == "lsp_document_symbols":
            answer = host.call(tool, {"file": module})
            right = [symbol["name"] for symbol in answer.get("symbols", ())] == [name]
        else:
            answer = host.call(tool, {"file": user, "line": 2, "column": 1})
            if tool == "lsp_hover":
                right = name in answer.get("contents", "")
            else:
                files = [at["file"] for at in answer.get("locations", ()) if name in at["text"]]
                expected = [module] if tool == "lsp_definition" else [module, user, user]
                right = sorted(files) == expected and answer["complete"]
        if not right:
            note(f"wrong: {tool} of {name} gave {json.dumps(answer)[:400]}")
        return right
