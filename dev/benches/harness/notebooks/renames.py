"""What a series of renames did to a copy of the repository."""

import ast
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from .. import oracles, packages
from ..project import git
from ..shell import output
from .export import Exported, script_of

MARK = "_renamed9"
RULES = {"reportUndefinedVariable": "error", "reportAttributeAccessIssue": "error"}


def stored(root: Path, file: str) -> bytes:
    show = ("git", "show", f"HEAD:{file}")
    return subprocess.run(show, cwd=root, capture_output=True, check=True).stdout


def changes_more(root: Path, file: str) -> bool:
    """Whether a byte has changed other than the new names, or anything but a notebook's code."""
    before, after = stored(root, file), (root / file).read_bytes()

    def without_code(text: bytes) -> object:
        notebook = json.loads(text)
        for cell in notebook["cells"]:
            cell["source"] = None if cell["cell_type"] == "code" else cell["source"]
        return notebook

    is_beyond_code = file.endswith(".ipynb") and without_code(before) != without_code(after)
    return is_beyond_code or after.replace(MARK.encode(), b"") != before


def _compiles(text: str) -> bool:
    try:
        compile(text, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError:
        return False
    return True


def _undefined(sources: Mapping[str, str], files: list[str]) -> Counter[tuple[str, int]]:
    """How many names, members and imports pyright cannot find on each line of some files."""
    pyright = packages.npm_tool("pyright", oracles.PYRIGHT_VERSION) / "index.js"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for file, text in sources.items():
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            (root / file).write_bytes(text.encode())
        config = {"typeCheckingMode": "off", "include": files, **RULES}
        (root / "pyrightconfig.json").write_text(json.dumps(config))
        printed = output("node", pyright, "--outputjson", cwd=root, exits=(0, 1), timeout=1800)
    found = (it for it in json.loads(printed)["generalDiagnostics"] if it.get("rule") in RULES)
    return Counter(
        (it["file"].removeprefix(f"{root}/"), it["range"]["start"]["line"]) for it in found
    )


def faults(before: Exported, copy: Path, names: list[str]) -> dict[str, list[object]]:
    after = Exported(copy, before.with_psource)
    changed = git(copy, "diff", "--name-only", "-z").split("\0")[:-1]
    files = sorted({file for name in names for file in before.files_holding(name)})
    known = _undefined(before.sources, files)
    # The check must notice notebooks that were left behind.
    scripts = [script_of(file) for file in changed if file.endswith(".ipynb")]
    behind = after.sources | {script: before.sources[script] for script in scripts}
    is_blind = not _undefined(behind, scripts) - known
    return {
        "files with another byte changed": [file for file in changed if changes_more(copy, file)],
        "files that no longer compile": [
            file
            for file, text in after.sources.items()
            if text != before.sources[file] and _compiles(before.sources[file]) > _compiles(text)
        ],
        "new undefined names": [*(_undefined(after.sources, files) - known)],
        "controls that went unnoticed": ["the old notebooks"] if is_blind else [],
    }
