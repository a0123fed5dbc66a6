"""Hold references and renames in a SvelteKit and an Astro project to the frameworks' own tools."""

import argparse
import os
import random
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from . import cache, product, verdicts
from .agreement import SYMBOLS
from .lsp import LanguageServer, Launch
from .product import Glovebox, Host
from .project import Place, Project, git, split_lines
from .shell import BenchError, note, output
from .timing import Samples, timed
from .tsserver import Tsserver
from .verdicts import Row

MUST_BE_RIGHT = 19
REPEATS = 3
# So many times the bare server's milliseconds, and so many more.
WARM_TARGETS = (("definition", 1, 2), ("hover", 1, 2), ("references", 2, 10))
BRIDGE = Path(__file__).resolve().parents[3] / "jailed" / "bridge" / "main.mjs"
ORACLES = ("svelte-language-server@0.18.8", "@astrojs/language-server@2.17.4", "typescript@6.0.3")
# The frameworks' tools run the project's code, so they get no network.
OFFLINE = ("unshare", "--map-root-user", "--net")
ENV = os.environ | {"ASTRO_TELEMETRY_DISABLED": "1", "NO_COLOR": "1"}
WORD = re.compile(r"(?<![\w$-])[A-Za-z_$][\w$]*(?![\w$-])")
DEFAULT_IMPORT = re.compile(r"\s*import (\w+)(?:,.*)? from")
IN_PATH = re.compile(r"""(?:from|import)[ (]*["'][^"']*$""")
PATIENT = "version = 1\n[limits]\nanswer_seconds = 170\n"
PLANTED = "src/planted"


class Framework(NamedTuple):
    suffix: str
    server: str
    sync: tuple[str, ...]
    check: tuple[str, ...]
    # A file and a line.
    error: re.Pattern[str]
    broken: str


FRAMEWORKS = {
    "hollama": Framework(
        ".svelte",
        "svelte-language-server/bin/server.js",
        ("node_modules/.bin/svelte-kit", "sync"),
        ("node_modules/.bin/svelte-check", "--output", "machine"),
        re.compile(r'^\d+ ERROR "(.*?)" (\d+):', re.MULTILINE),
        '<script lang="ts"></script>{absent}',
    ),
    "astrowind": Framework(
        ".astro",
        "@astrojs/language-server/bin/nodeServer.js",
        ("node_modules/.bin/astro", "sync"),
        ("node_modules/.bin/astro", "check"),
        re.compile(r"^(\S+):(\d+):\d+ - error", re.MULTILINE),
        "---\n---\n{absent}",
    ),
}
PROJECTS = tuple(FRAMEWORKS)


class Drawn(NamedTuple):
    name: str
    place: Place
    references: frozenset[Place]
    # With what the oracles' renames and definitions add. None at an import's path.
    uses: frozenset[Place] | None


class Server(LanguageServer):
    def answer(self, method: str, params: Any) -> object:
        return [{} for _ in params["items"]] if method == "workspace/configuration" else None

    def definitions(self, place: Place) -> tuple[list[Place], int]:
        """Those in the project's own files, and how many there are in all."""
        links = self.ask("definition", place) or []
        locations = [
            {"uri": one["targetUri"], "range": one["targetSelectionRange"]}
            if "targetUri" in one
            else one
            for one in links
        ]
        return self.places(locations), len(links)

    def renamed(self, place: Place) -> list[Place]:
        """Where a rename would edit. An edit may start at a shorthand's brace, or after a `$`."""
        params = {
            "textDocument": {"uri": (self._root / place.file).as_uri()},
            "position": {"line": place.line - 1, "character": place.column - 1},
            "newName": "renamed",
        }
        edit = self.request("textDocument/rename", params) or {}
        by_file = edit.get("changes") or {
            one["textDocument"]["uri"]: one["edits"] for one in edit.get("documentChanges", [])
        }
        edits = [{"uri": uri, **one} for uri, in_file in by_file.items() for one in in_file]
        places = []
        for at in self.places(edits):
            line = " " + split_lines(self._sources[at.file])[at.line - 1] + " "
            shift = 1 if line[at.column] == "{" else -1 if line[at.column - 1] == "$" else 0
            places.append(at._replace(column=at.column + shift))
        return places


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--checkouts",
        type=Path,
        required=True,
        metavar="DIR",
        help=f"holds {' and '.join(PROJECTS)}, each after `npm ci --ignore-scripts`",
    )
    parser.add_argument("--no-times", action="store_true", help="take no times")


def _copy(checkout: Path, root: Path) -> Project:
    if not (checkout / "node_modules").is_dir():
        raise BenchError(f"{checkout} has no node_modules: run `npm ci --ignore-scripts` there")
    git(root.parent, "clone", "--quiet", str(checkout), str(root))
    output("cp", "-al", checkout / "node_modules", root)
    return Project(checkout.name, "web", root, "")


def _tools() -> Path:
    def install(path: Path) -> None:
        flags = ("--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--prefix=.")
        output("npm", "install", *flags, *ORACLES, cwd=path)

    return cache.directory("tools/web", " ".join(ORACLES), install)


def _oracle(framework: Framework, project: Project) -> Server:
    tools = _tools() / "node_modules"
    options = {"typescript": {"tsdk": str(tools / "typescript" / "lib")}}
    argv = (*OFFLINE, "node", tools / framework.server, "--stdio")
    return Server(Launch(argv, options, {}, ENV), project)


def _word_at(lines: list[str], place: Place) -> str | None:
    found = WORD.match(lines[place.line - 1], place.column - 1)
    return found[0] if found else None


def _comparable(project: Project, places: list[Place]) -> frozenset[Place]:
    """The names under src/. The oracles also give places that spell no name."""
    own = (at for at in places if at.file.startswith("src/") and at.file in project.sources)
    return frozenset(at for at in own if _word_at(split_lines(project.sources[at.file]), at))


def _uses(
    oracles: tuple[Server, Tsserver], project: Project, found: list[Place], declared: list[Place]
) -> frozenset[Place]:
    """Svelte's server ties `export let` to its attributes only in a rename, and stops at an import
    of a store. So each declaration is renamed too or, outside a component, given to tsserver."""
    oracle, tsserver = oracles
    places = list(found)
    for own in _comparable(project, declared):
        if own.file.endswith(FRAMEWORKS[project.name].suffix):
            places += oracle.renamed(own)
        else:
            places += tsserver.places((tsserver.ask("references", own) or {}).get("refs", []))
    return _without_keywords(project, _comparable(project, places))


def _importers(oracle: Server, project: Project) -> dict[str, list[Place]]:
    """The default imports of each component. An oracle's references stay in the importing file."""
    suffix = FRAMEWORKS[project.name].suffix
    found: dict[str, list[Place]] = defaultdict(list)
    for file, text in project.sources.items():
        for number, line in enumerate(split_lines(text) if file.endswith(suffix) else [], 1):
            if imported := DEFAULT_IMPORT.match(line):
                place = Place(file, number, imported.start(1) + 1)
                for own in oracle.definitions(place)[0]:
                    found[own.file] += [place] * own.file.endswith(suffix)
    return found


def _without_keywords(project: Project, places: frozenset[Place]) -> frozenset[Place]:
    return frozenset(
        at for at in places if _word_at(split_lines(project.sources[at.file]), at) != "default"
    )


def _draw(oracles: tuple[Server, Tsserver], project: Project, seed: int) -> Iterator[Drawn]:
    """Names in components that lead to the project's own code, each symbol once. Every other one
    is used in several files."""
    oracle, framework = oracles[0], FRAMEWORKS[project.name]
    components = sorted(file for file in project.sources if file.endswith(framework.suffix))
    words = [
        (word[0], Place(file, number, word.start() + 1))
        for file in components
        for number, line in enumerate(split_lines(project.sources[file]), 1)
        if file.startswith("src/") and line.isascii()
        for word in WORD.finditer(line)
    ]
    random.Random(seed).shuffle(words)
    oracle.open(components)
    importers = _importers(oracle, project)
    seen: set[Place] = set()
    drawn = 0
    for name, place in words:
        definitions, total = oracle.definitions(place)
        if not definitions or len(definitions) < total or seen.intersection(definitions):
            continue
        found = oracle.places(oracle.ask("references", place))
        if place not in found:
            continue
        # A destructured prop's declaration is both a variable and a property. Svelte's server
        # takes questions in components only.
        for own in _comparable(project, definitions).intersection(found):
            if own.file.endswith(framework.suffix):
                found += oracle.places(oracle.ask("references", own))
        references = _comparable(project, found)
        if drawn % 2 == 1 or len({at.file for at in references}) > 1:
            seen.update(definitions)
            drawn += 1
            before = split_lines(project.sources[place.file])[place.line - 1][: place.column - 1]
            imports = importers.get(definitions[0].file, [])
            if not references.isdisjoint(imports):
                found = [
                    at for one in imports for at in oracle.places(oracle.ask("references", one))
                ]
                definitions = []
            uses = None if IN_PATH.search(before) else _uses(oracles, project, found, definitions)
            yield Drawn(name, place, references, uses)


def _score(project: Project, label: str, answers: list[tuple[Drawn, frozenset[Place], Any]]) -> Row:
    """Each answer comes with the places that are expected."""
    right = complete = wrong = 0
    for symbol, expected, answer in answers:
        listed = [Place(at["file"], at["line"], at["column"]) for at in answer.get("locations", [])]
        ours, is_complete = _comparable(project, listed), answer.get("complete", False)
        if expected is symbol.uses:
            ours = _without_keywords(project, ours)
        right += ours == expected
        complete += is_complete
        wrong += is_complete and ours != expected
        if ours != expected:
            lacks, adds = (
                " ".join(map(str, sorted(it))) for it in (expected - ours, ours - expected)
            )
            said = answer.get("error") or answer.get("gaps")
            note(
                f"{label}: {symbol.name} at {symbol.place}\n  lacks {lacks}\n  adds {adds}\n{said}"
            )
    figure = f"{right} of {len(answers)} right, {complete} complete, {wrong} wrong yet complete"
    return (project.name, label, figure), right >= MUST_BE_RIGHT and not wrong


def _references(host: Host, project: Project, symbols: list[Drawn], types: str) -> Iterator[Row]:
    def ask(symbol: Drawn) -> Any:
        return host.call("lsp_references", symbol.place._asdict() | {"limit": 1000})

    listed = [(one, one.references, ask(one)) for one in symbols[:SYMBOLS]]
    yield _score(project, f"references, {types}", listed)
    named = [(one, one.uses) for one in symbols if one.uses is not None][:SYMBOLS]
    yield _score(project, f"uses, {types}", [(one, uses, ask(one)) for one, uses in named])


def _errors(framework: Framework, root: Path) -> Counter[tuple[str, str]]:
    """One error is planted, to show that the checker ran."""
    planted = PLANTED + framework.suffix
    (root / planted).write_text(framework.broken)
    output(*OFFLINE, *framework.sync, cwd=root, env=ENV)
    printed = output(*OFFLINE, *framework.check, cwd=root, env=ENV, exits=(0, 1))
    (root / planted).unlink()
    errors = Counter(framework.error.findall(re.sub(r"\x1b\[[\d;]*m", "", printed)))
    if not any(file == planted for file, _ in errors):
        raise BenchError(f"{framework.check[0]} missed a planted error:\n{printed[-2000:]}")
    return errors


def _renames(host: Host, fresh: Project, generated: Project, symbols: list[Drawn]) -> Row:
    """Applies one after another, and then checks them together."""
    framework = FRAMEWORKS[fresh.name]
    before = _errors(framework, generated.root)
    applied = asked = refused = 0
    for name, place, *_ in symbols:
        # An earlier rename may have taken it along, or moved it in its line.
        if _word_at(split_lines((fresh.root / place.file).read_text()), place) != name:
            continue
        asked += 1
        arguments = place._asdict() | {"newName": f"{name.removeprefix('$')}Renamed{asked}"}
        preview = host.call("refactor_rename", arguments)
        if not preview.get("complete"):
            note(f"not renamed: {name} at {place}: {preview.get('error') or preview['gaps']}")
            continue
        written = host.call("refactor_rename", arguments | {"apply": True})
        if "error" in written:
            note(f"complete, yet not written: {name} at {place}: {written['error']}")
            refused += 1
        applied += 1
        if applied == SYMBOLS:
            break
    changed = git(fresh.root, "diff", "--name-only").splitlines()
    for file in changed:
        shutil.copy(fresh.root / file, generated.root / file)
    new = _errors(framework, generated.root) - before
    for file, line in new:
        code = split_lines((fresh.root / file).read_text())[int(line) - 1]
        note(f"new error at {file}:{line}: {code}")
    figure = (
        f"{applied} complete of {asked}, {refused} of them refused; "
        f"{len(changed)} files changed, {new.total()} new errors"
    )
    is_met = applied == SYMBOLS and bool(changed) and not new and not refused
    return (fresh.name, "renames", figure), is_met


def _times(glovebox: Glovebox, host: Host, project: Project, symbols: list[Drawn]) -> Iterator[Row]:
    bundle = glovebox.provider("vue", "node_modules")
    compiler = bundle / "typescript" / "lib" / "typescript.js"
    argv = ("node", BRIDGE, f"--bundle={bundle}", f"--compiler={compiler}")
    with Server(Launch(argv, {}, {}), project) as bare:
        bare.initialize(asks_for_settings=False)
        for question, factor, margin in WARM_TARGETS:
            samples = Samples()
            for name, place, *_ in symbols:
                bare.open([place.file, *project.files_holding(name.removeprefix("$"))])
                # The first turn only warms both up.
                for into in (Samples(), *[samples] * REPEATS):
                    into.take(
                        partial(timed, bare.ask, question, place),
                        partial(timed, host.call, f"lsp_{question}", place._asdict()),
                    )
            theirs, ours = median(samples.bare), median(samples.glovebox)
            target = factor * theirs + margin
            figure = f"{ours:.1f} ms; bare {theirs:.1f} ms, target {target:.1f} ms"
            yield (project.name, f"warm {question}", figure), ours <= target


def _measure(glovebox: Glovebox, name: str, args: argparse.Namespace) -> Iterator[Row]:
    framework, checkout = FRAMEWORKS[name], args.checkouts.resolve() / name
    # Beside the checkout, so that the packages can be linked and need no copy.
    with tempfile.TemporaryDirectory(dir=checkout.parent) as scratch:
        fresh, generated = (_copy(checkout, Path(scratch, one)) for one in ("fresh", "generated"))
        note(f"{name} at {git(fresh.root, 'rev-parse', 'HEAD').strip()}")
        output(*OFFLINE, *framework.sync, cwd=generated.root, env=ENV)
        with _oracle(framework, generated) as oracle, Tsserver(_tools(), generated) as tsserver:
            oracle.initialize(asks_for_settings=False)
            # Some renames will be incomplete, so more are drawn for those.
            draws = _draw((oracle, tsserver), generated, args.seed)
            symbols = [one for _, one in zip(range(5 * SYMBOLS), draws, strict=False)]
        with glovebox.serve(generated.root, "--structured") as host:
            host.initialize()
            yield from _references(host, generated, symbols, "types generated")
            if not args.no_times:
                yield from _times(glovebox, host, generated, symbols[:SYMBOLS])
        glovebox.stop_daemon()
        with glovebox.serve(fresh.root, "--structured", "--allow-writes") as host:
            host.initialize()
            yield from _references(host, fresh, symbols, "types never generated")
            yield _renames(host, fresh, generated, symbols)
        glovebox.stop_daemon()


def run(args: argparse.Namespace) -> bool:
    with product.installed(args.binary) as glovebox:
        # On a busy machine, the first answer would run out of time.
        (glovebox.scratch / "config" / "config.toml").write_text(PATIENT)
        rows = [row for name in args.only or PROJECTS for row in _measure(glovebox, name, args)]
    return verdicts.show(("Project", "Measure", "Figure"), rows, f"Seed {args.seed}.")
