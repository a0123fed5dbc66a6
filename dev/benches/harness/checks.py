"""A changed project, as its own compiler and tests see it."""

import os
import re
from collections import Counter
from pathlib import Path

from . import product
from .project import Project
from .shell import output


def type_errors(glovebox: product.Glovebox, project: Project, root: Path) -> Counter[str]:
    if project.language == "typescript":
        argv = (glovebox.provider("typescript", "tsc"), "--noEmit", "--pretty", "false")
    else:
        argv = (glovebox.provider("python", "ty"), "check", "--output-format", "concise")
    printed = output(*argv, cwd=root, exits=(0, 1, 2))
    return Counter(line for line in printed.splitlines() if re.search(r"\berror\b", line))


def test_outcome(root: Path) -> str:
    """pytest's tally, for a project that comes with an environment to run it in."""
    python = root / ".venv" / "bin" / "python"
    if not python.exists():
        return ""
    env = os.environ | {"PYTHONPATH": "src", "PYTHONDONTWRITEBYTECODE": "1"}
    argv = (python, "-m", "pytest", "--quiet", "-p", "no:cacheprovider")
    printed = output(*argv, cwd=root, env=env, exits=(0, 1))
    return printed.splitlines()[-1].partition(" in ")[0]
