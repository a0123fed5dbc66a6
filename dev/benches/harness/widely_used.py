"""Time references to a name that many files use, beside a bare server with one open file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import bare, corpora, timing
from .lsp import LanguageServer
from .product import Glovebox
from .project import Language, Place, Project
from .shell import BenchError

FILE_COUNTS = (10, 1500, 3000)
FILES_PER_FOLDER = 30
NAME = "format_price"
FUNCTIONS_PER_FILE = 8
# The declaring file and its text, a user's import, and each of its functions.
SOURCES = {
    "typescript": (
        "app/money.ts",
        f"export function {NAME}(cents: number): string {{ return `${{cents / 100}}`; }}\n",
        f'import {{ {NAME} }} from "../money";\n',
        "export function step{n}(cents: number): string {{\n  return {call}(cents + {n});\n}}\n",
    ),
    "python": (
        "app/money.py",
        f"def {NAME}(cents: int) -> str:\n    return str(cents / 100)\n",
        f"from app.money import {NAME}\n",
        "def step{n}(cents: int) -> str:\n    return {call}(cents + {n})\n",
    ),
}


def project(language: Language, count: int) -> Project:
    """Each file imports the name, and calls it in one of its functions."""
    file, declaration, head, function = SOURCES[language]
    other = "String" if language == "typescript" else "str"
    body = "".join(
        function.format(n=n, call=other if n else NAME) for n in range(FUNCTIONS_PER_FILE)
    )

    def fill(root: Path) -> None:
        for number in range(count):
            user = root / f"app/part{number // FILES_PER_FOLDER}/user{number}{Path(file).suffix}"
            user.parent.mkdir(parents=True, exist_ok=True)
            user.write_text(head + body)
        (root / file).write_text(declaration)
        (root / "tsconfig.json").write_text('{"include": ["app"]}\n')

    pins = (declaration, head, body)
    return corpora.repository(f"corpora/{language}-{count}", language, fill, pins)


def rows(
    glovebox: Glovebox, language: Language, repeats: int
) -> Iterator[tuple[int, Project, timing.Samples]]:
    file, declaration, *_ = SOURCES[language]
    place = Place(file, 1, declaration.index(NAME) + 1)
    for count in FILE_COUNTS:
        users, samples = project(language, count), timing.Samples()
        with (
            LanguageServer(bare.launch_for(glovebox, users), users) as server,
            glovebox.serve(users.root, "--structured") as host,
        ):
            server.initialize()
            host.initialize()
            server.open([file])
            ask_bare = partial(server.ask, "references", place)
            ask = partial(host.call, "lsp_references", place._asdict())
            answer = ask()
            if not answer.get("complete") or {answer["total"], len(ask_bare())} != {2 * count + 1}:
                raise BenchError(f"the two sides disagree on {users.name}: {str(answer)[:400]}")
            for _ in range(repeats):
                samples.take(partial(timing.timed, ask_bare), partial(timing.timed, ask))
        glovebox.stop_daemon()
        yield count, users, samples
