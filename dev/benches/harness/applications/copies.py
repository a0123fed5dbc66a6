"""A copy of an application that a benchmark may edit."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..project import Project, git

# Nothing beneath these is edited, so a link will do.
SHARED = {"node_modules", ".venv", "objects"}


@contextmanager
def of(project: Project) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / project.name

        def copy(source: str, target: str) -> None:
            if source.endswith(".pth"):
                # An editable install must lead into the copy.
                text = Path(source).read_text()
                Path(target).write_text(text.replace(str(project.root), str(root)))
                return
            if SHARED.intersection(Path(source).relative_to(project.root).parts):
                with suppress(OSError):
                    os.link(source, target)
                    return
            shutil.copy2(source, target)

        shutil.copytree(project.root, root, symlinks=True, copy_function=copy)
        git(root, "update-index", "--refresh")
        yield Project(project.name, project.language, root, project.recipe)


def undo_edits(project: Project) -> None:
    git(project.root, "reset", "--quiet", "--hard")
    git(project.root, "clean", "--quiet", "--force", "-d", "--exclude=.serena")
