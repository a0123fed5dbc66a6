"""The pinned applications, and their checkouts in a folder that the user has prepared."""

from pathlib import Path
from typing import NamedTuple

from ..project import Language, Project, git
from ..shell import BenchError


class Application(NamedTuple):
    # On GitHub. Its checkout has the name after the slash.
    repository: str
    commit: str
    language: Language
    kind: str
    held_out: bool = False

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


APPLICATIONS = {
    application.name: application
    for application in (
        Application(
            "vercel/commerce", "5542649d5b4700e80d2da9b40279af50bf451a75", "typescript", "Next.js"
        ),
        Application(
            "t3-oss/create-t3-turbo",
            "e69b5858fc4259fbd44af96eaf774a90dee0adcd",
            "typescript",
            "pnpm workspace",
        ),
        Application(
            "brocoders/nestjs-boilerplate",
            "9620f159eefe38f47747d02ab162852367c5472c",
            "typescript",
            "NestJS",
        ),
        Application(
            "sissbruecker/linkding", "65813a75404b1319aca8b09700fadc0b15adabaf", "python", "Django"
        ),
        Application(
            "fastapi/full-stack-fastapi-template",
            "68adb40d37425f6f8668ec7e5a054500d045e43e",
            "python",
            "FastAPI",
        ),
        Application(
            "gothinkster/angular-realworld-example-app",
            "987b6346f2476bbc4be0845917df1699ddf014b4",
            "typescript",
            "Angular",
            held_out=True,
        ),
        Application(
            "changesets/changesets",
            "5322174b2722b626161ca1b9c0889ede440b30b5",
            "typescript",
            "pnpm workspace",
            held_out=True,
        ),
        Application(
            "django/djangoproject.com",
            "68a439a59f5692e9d847f23318d7a8603fc33c72",
            "python",
            "Django",
            held_out=True,
        ),
    )
}


def checkout(application: Application, folder: Path) -> Project:
    root = folder.resolve() / application.name
    if not (root / ".git").exists():
        raise BenchError(f"{root} is no checkout: clone {application.repository} there")
    if git(root, "rev-parse", "HEAD").strip() != application.commit:
        raise BenchError(f"{root} is at another commit: check out {application.commit}")
    if changes := git(root, "status", "--porcelain"):
        raise BenchError(f"{root} has changes: undo them\n{changes}")
    pattern = ".venv/lib/*/site-packages/*.dist-info"
    if application.language == "typescript":
        pattern = "node_modules/typescript/package.json"
    installed = sorted(str(path.relative_to(root)) for path in root.glob(pattern))
    if not installed:
        raise BenchError(f"{root} has no {pattern}: install its dependencies from its lock file")
    return Project(application.name, application.language, root, " ".join(installed))
