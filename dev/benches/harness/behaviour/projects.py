"""Six pinned packages that ship their tests, each laid out as its developers have it."""

import inspect
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .. import corpora, packages
from ..project import Language, Project
from ..shell import output

# Indirect npm dependencies are the newest that were published by this day.
NPM_DAY = "2026-12-01"
NODE_TOOLS = ("typescript@5.9.3", "@types/node@20.19.43")
VITEST_TOOLS = ("vitest@3.2.7", "vite@6.4.6")
MYPY_TOOLS = (
    "mypy==1.18.2",
    "mypy-extensions==1.2.0",
    "pathspec==1.1.1",
    "typing-extensions==4.16.0",
)

PYTHON = ".venv/bin/python"
PYTEST = (PYTHON, "-m", "pytest", "--quiet", "--exitfirst", "--tb=short", "-p", "no:cacheprovider")
# One worker that loads each module once is quicker than one for each file.
VITEST = (
    *("node", "node_modules/vitest/vitest.mjs", "run", "--globals", "--bail=1", "--reporter=dot"),
    *("--pool=threads", "--no-isolate", "--no-file-parallelism", "--no-cache"),
    *("--testTimeout=60000", "--hookTimeout=60000"),
)
TSC = (
    *("node", "node_modules/typescript/bin/tsc", "--noEmit", "--pretty", "false"),
    *("--incremental", "--tsBuildInfoFile", "node_modules/.cache/tsbuildinfo"),
)
# One process for all files, but for one that listens on every interface and one that adds to
# Array.prototype.
FIND_MY_WAY_TESTS = """
const leftOut = ['server.test.js', 'for-in-loop.test.js']
for (const file of fs.readdirSync('test', { recursive: true }).sort()) {
  if (file.endsWith('.test.js') && !leftOut.includes(file)) require('./test/' + file)
}
"""
# Stands in for the set-up in the monorepo's root, which the package lacks.
TLDRAW_SETUP = """import 'raf/polyfill'
Object.assign(globalThis, {
  TLDRAW_LIBRARY_NAME: '@tldraw/store',
  TLDRAW_LIBRARY_VERSION: '5.1.1',
  TLDRAW_LIBRARY_MODULES: 'esm',
})
"""


class Recipe(NamedTuple):
    language: Language
    fill: Callable[[Path], None]
    # Where the code lies that symbols are drawn from; tests beneath are left out.
    sources: tuple[str, ...]
    tests: tuple[str, ...]
    type_checker: tuple[str, ...] = ()
    application: bool = False
    held_out: bool = False


def _python(root: Path, spec: str, code: str, environment: tuple[str, ...]) -> None:
    """An sdist, installed as editable by a relative path, so that a copy runs its own code."""
    packages.unpack_sdist(spec, root)
    for generated in root.glob("*.egg-info"):
        shutil.rmtree(generated)
    packages.make_venv(root / ".venv", environment)
    (site,) = root.glob(".venv/lib/python*/site-packages")
    name, _, version = spec.replace("-", "_").partition("==")
    (site / f"{name}.pth").write_text(os.path.relpath(root / code, site) + "\n")
    metadata = site / f"{name}-{version}.dist-info"
    metadata.mkdir()
    (root / "PKG-INFO").rename(metadata / "METADATA")


def _node(root: Path, spec: str, dependencies: tuple[str, ...]) -> None:
    packages.unpack_npm(spec, root)
    for built in root.glob("dist*/"):
        shutil.rmtree(built)
    # Apart from the package, whose own manifest would bring in its linters and build tools.
    with tempfile.TemporaryDirectory() as scratch:
        flags = ("--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps")
        output("npm", "install", "--prefix", scratch, "--before", NPM_DAY, *flags, *dependencies)
        shutil.move(Path(scratch, "node_modules"), root)


def _tsconfig(root: Path, **options: object) -> None:
    """Replaces settings that extend a monorepo's, which the package lacks."""
    for published in root.glob("tsconfig*"):
        published.unlink()
    shared = {"types": ["node", "vitest/globals"], "useDefineForClassFields": False}
    compiler = corpora.COMPILER_OPTIONS | shared | options
    config = {"compilerOptions": compiler, "include": ["src", "tests"]}
    (root / "tsconfig.json").write_text(json.dumps(config, indent=2) + "\n")


def _flask(root: Path) -> None:
    _python(root, corpora.FLASK, "src", (*corpora.FLASK_ENVIRONMENT, *MYPY_TOOLS))


def _django_comments(root: Path) -> None:
    environment = ("asgiref==3.14.0", "django==4.2.30", "sqlparse==0.6.1")
    _python(root, "django-contrib-comments==2.2.0", ".", environment)


def _isso(root: Path) -> None:
    environment = (
        *corpora.FLASK_ENVIRONMENT,
        *("bleach==6.4.0", "cffi==2.1.1", "html5lib==1.1", "misaka==2.1.1", "mistune==3.4.0"),
        *("pycparser==3.12", "setuptools==84.2.1", "six==1.17.0", "webencodings==0.6.1"),
        # It has no wheel.
        "--no-binary=misaka",
    )
    _python(root, "isso==0.14.0", ".", environment)


def _find_my_way(root: Path) -> None:
    dependencies = (
        *("fast-deep-equal@3.1.3", "fast-querystring@1.1.2", "safe-regex2@5.1.2"),
        *("proxyquire@2.1.3", "rfdc@1.4.1", "tstyche@7.0.0"),
    )
    _node(root, "find-my-way@9.10.2", (*dependencies, *NODE_TOOLS))


def _tldraw_store(root: Path) -> None:
    siblings = ("@tldraw/state", "@tldraw/utils")
    dependencies = (
        *(f"{name}@5.1.1" for name in siblings),
        *("@types/lodash.isequal@4.5.8", "@types/lodash.isequalwith@4.4.9"),
        *("@types/lodash.throttle@4.1.9", "@types/lodash.uniq@4.5.9", "raf@3.4.1"),
    )
    _node(root, "@tldraw/store@5.1.1", (*dependencies, *NODE_TOOLS, *VITEST_TOOLS))
    # Their published types leave out the internal names that the store imports.
    paths = {name: [f"./node_modules/{name}/src/index.ts"] for name in siblings}
    _tsconfig(root, paths=paths, experimentalDecorators=True)
    (root / "vitest.setup.mjs").write_text(TLDRAW_SETUP)
    config = "export default { test: { setupFiles: ['./vitest.setup.mjs'] } }\n"
    (root / "vitest.config.mjs").write_text(config)


def _atproto_repo(root: Path) -> None:
    dependencies = (
        *("@atproto/common@0.5.16", "@atproto/common-web@0.4.21", "@atproto/crypto@0.4.5"),
        *("@atproto/lex-cbor@0.0.16", "@atproto/lex-data@0.0.15", "@atproto/syntax@0.5.4"),
        *("varint@6.0.0", "@types/varint@6.0.3", "zod@3.25.76"),
    )
    _node(root, "@atproto/repo@0.9.1", (*dependencies, *NODE_TOOLS, *VITEST_TOOLS))
    _tsconfig(root, noImplicitAny=False)


RECIPES = {
    "flask": Recipe(
        "python",
        _flask,
        ("src/",),
        # That test fails on the unchanged package, with these dependencies.
        (*PYTEST, "-k", "not test_bad_environ_raises_bad_request"),
        # Its own setting, 3.9, cannot parse this click.
        (PYTHON, "-m", "mypy", "--python-version=3.11", "--no-pretty"),
    ),
    "django-comments": Recipe(
        "python",
        _django_comments,
        ("django_comments/",),
        (PYTHON, "tests/runtests.py"),
        application=True,
    ),
    "tldraw-store": Recipe(
        "typescript",
        _tldraw_store,
        ("src/",),
        # That file mocks a module, which takes a worker of its own.
        (*VITEST, "--exclude=**/devFreeze.test.ts"),
        TSC,
    ),
    "find-my-way": Recipe(
        "typescript",
        _find_my_way,
        ("index.js", "lib/"),
        ("node", "--test-reporter=dot", "--eval", FIND_MY_WAY_TESTS),
        (*TSC, "--strict", "--skipLibCheck", "--module", "node16", "test/types/router.tst.ts"),
    ),
    "isso": Recipe(
        "python",
        _isso,
        ("isso/",),
        # That test repeats one request for much of the suite's time.
        (*PYTEST, "-k", "not testTooManyLikes"),
        application=True,
        held_out=True,
    ),
    "atproto-repo": Recipe("typescript", _atproto_repo, ("src/",), VITEST, TSC, held_out=True),
}


def prepare(name: str) -> Project:
    recipe = RECIPES[name]
    pins = (inspect.getsource(sys.modules[__name__]), inspect.getsource(corpora))
    return corpora.repository(f"behaviour/projects/{name}", recipe.language, recipe.fill, pins)
