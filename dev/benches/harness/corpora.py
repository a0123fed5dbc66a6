"""The pinned packages, and how each becomes a git repository."""

import inspect
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import cache, packages
from .project import Language, Project, git

ZOD = "zod@4.6.7"
EFFECT = "effect@4.2.1"
DJANGO = "django==5.2.20"
FLASK = "flask==3.1.3"
FLASK_ENVIRONMENT = (
    "asgiref==3.14.0",
    "blinker==1.9.0",
    "click==8.5.1",
    "iniconfig==2.3.1",
    "itsdangerous==2.2.0",
    "jinja2==3.1.6",
    "markupsafe==3.0.4",
    "packaging==26.4",
    "pluggy==1.7.0",
    "pygments==2.21.1",
    "pytest==8.4.2",
    "python-dotenv==1.2.4",
    "werkzeug==3.1.9",
)
# Two families that import each other by package name; the last package joins them.
MONOREPO = (
    "@tanstack/query-core@5.108.9",
    "@tanstack/query-persist-client-core@5.108.9",
    "@tanstack/react-query@5.108.9",
    "@tanstack/react-query-persist-client@5.108.9",
    "@trpc/server@11.25.2",
    "@trpc/client@11.25.2",
    "@trpc/tanstack-react-query@11.25.2",
)
MONOREPO_DEPENDENCIES = ("@types/react@19.3.4", "csstype@3.2.4")
VUE_THEME = "@vue/theme@2.4.0"
VUE_THEME_DEPENDENCIES = (
    "vue@3.5.48",
    "@vue/reactivity@3.5.48",
    "@vue/runtime-core@3.5.48",
    "@vue/runtime-dom@3.5.48",
    "@vue/shared@3.5.48",
    "@vueuse/core@10.11.1",
    "@vueuse/shared@10.11.1",
    "csstype@3.2.4",
    "vitepress@1.6.4",
)

COMPILER_OPTIONS: dict[str, object] = {
    "target": "es2022",
    "module": "esnext",
    "moduleResolution": "bundler",
    "lib": ["esnext", "dom", "dom.iterable"],
    "jsx": "react-jsx",
    "types": [],
    "strict": True,
    "noEmit": True,
    "skipLibCheck": True,
    "allowImportingTsExtensions": True,
}
TSCONFIG = {"compilerOptions": COMPILER_OPTIONS, "include": ["src"]}


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n")


def _source_of(target: Any, package: Path) -> str | None:
    """The file under src/ behind an entry of `exports` or `imports`."""
    if isinstance(target, dict):
        # A source condition is listed first, and `default` is what a plain import gets.
        options = sorted(target, key=lambda key: (not key.startswith("@"), key != "default"))
        return next(filter(None, (_source_of(target[key], package) for key in options)), None)
    if not isinstance(target, str):
        return None
    if target.startswith("./src/"):
        return target
    stem = target.removeprefix("./dist/").partition(".")[0]
    guesses = (f"./src/{stem}.ts", f"./src/{stem}.tsx", f"./src/{stem}/index.ts")
    if "*" in stem:
        return guesses[0]
    return next((guess for guess in guesses if (package / guess).is_file()), None)


def _source_package(spec: str, path: Path) -> None:
    """A package's src/ alone, with a manifest that points at it in place of the build."""
    with tempfile.TemporaryDirectory() as scratch:
        packages.unpack_npm(spec, Path(scratch))
        shutil.copytree(Path(scratch, "src"), path / "src")
        published = json.loads(Path(scratch, "package.json").read_text())
    kept = ("name", "version", "type", "dependencies", "peerDependencies")
    manifest = {key: published[key] for key in kept if key in published}
    for key in sorted(published.keys() & {"exports", "imports"}):
        sources = {entry: _source_of(target, path) for entry, target in published[key].items()}
        manifest[key] = {entry: source for entry, source in sources.items() if source}
    _write_json(path / "package.json", manifest)
    _write_json(path / "tsconfig.json", TSCONFIG)


def _monorepo(root: Path) -> None:
    _write_json(root / "package.json", {"private": True, "workspaces": ["packages/*"]})
    for spec in MONOREPO:
        name = spec.rpartition("@")[0]
        folder = Path("packages", name.removeprefix("@").replace("/", "-"))
        _source_package(spec, root / folder)
        link = root / "node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to("../.." / folder)
    for spec in MONOREPO_DEPENDENCIES:
        packages.unpack_npm(spec, root / "node_modules" / spec.rpartition("@")[0])


def _vue_theme(root: Path) -> None:
    packages.unpack_npm(VUE_THEME, root)
    _write_json(root / "tsconfig.json", TSCONFIG | {"include": ["src", "src/**/*.vue"]})
    for spec in VUE_THEME_DEPENDENCIES:
        packages.unpack_npm(spec, root / "node_modules" / spec.rpartition("@")[0])


def _flask(root: Path) -> None:
    packages.unpack_sdist(FLASK, root)
    packages.make_venv(root / ".venv", FLASK_ENVIRONMENT)


RECIPES: dict[str, tuple[Language, Callable[[Path], None]]] = {
    "zod": ("typescript", lambda root: _source_package(ZOD, root)),
    "effect": ("typescript", lambda root: _source_package(EFFECT, root)),
    "monorepo": ("typescript", _monorepo),
    "vue-theme": ("vue", _vue_theme),
    "flask": ("python", _flask),
    "django": ("python", lambda root: packages.unpack_sdist(DJANGO, root)),
}


def repository(
    folder: str, language: Language, fill: Callable[[Path], None], pins: object
) -> Project:
    """What `fill` lays out, committed in a folder of the cache; again whenever `pins` change."""
    name = Path(folder).name

    def build(root: Path) -> None:
        fill(root)
        with (root / ".gitignore").open("a") as ignore:
            ignore.write("node_modules/\n.venv/\n__pycache__/\n")
        git(root, "init", "--quiet", "--initial-branch=main")
        git(root, "add", "--all")
        git(root, "commit", "--quiet", "--message", f"Import {name}")

    recipe = cache.digest(pins)
    return Project(name, language, cache.directory(folder, recipe, build), recipe)


def prepare(name: str) -> Project:
    language, fill = RECIPES[name]
    # Any change to a pin or a recipe rebuilds the corpora.
    return repository(f"corpora/{name}", language, fill, inspect.getsource(sys.modules[__name__]))
