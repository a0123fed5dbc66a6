"""What a release is made of: its crates and its providers."""

import json
import os
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from system import System

ROOT = Path(__file__).resolve().parents[2]
FEATURES = ("--features", "guard-model")
LICENCE_FILES = ("LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE")


def run(*argv: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.check_output(argv, cwd=ROOT, env=os.environ | (env or {}), encoding="utf-8")


def _toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _component(kind: str, name: str, version: str, sha256: str) -> dict[str, Any]:
    return {
        "type": "library",
        "name": name,
        "version": version,
        "purl": f"pkg:{kind}/{quote(name)}@{quote(version)}",
        "hashes": [{"alg": "SHA-256", "content": sha256}],
    }


def _providers(system: System) -> Iterator[dict[str, Any]]:
    for policy in sorted(ROOT.glob("policies/*.toml")):
        package = _toml(policy).get("package", {})
        platforms = package.get("platforms", {})
        own = platforms.get(system.name) or platforms.get(system.name.removesuffix("-musl"))
        for pin in filter(None, (own, *package.get("parts", ()))):
            version = pin.get("version") or package["version"]
            yield _component(package["registry"], pin["name"], version, pin["sha256"])


class Inventory:
    def __init__(self) -> None:
        # The metadata also lists what only tests, build scripts and other systems use.
        tree = ("cargo", "tree", "--locked", "--package=glovebox", "--edges=normal", *FEATURES)
        linked = {tuple(line.split()[:2]) for line in run(*tree, "--prefix=none").splitlines()}
        known = json.loads(run("cargo", "metadata", "--locked", "--format-version=1", *FEATURES))
        crates = [it for it in known["packages"] if (it["name"], f"v{it['version']}") in linked]
        self.own = next(crate for crate in crates if crate["name"] == "glovebox")
        self._crates = [crate for crate in crates if crate["source"]]

    def sbom(self, system: System) -> dict[str, Any]:
        locked = _toml(ROOT / "Cargo.lock")["package"]
        checksums = {(it["name"], it["version"]): it.get("checksum", "") for it in locked}
        components = [
            _component("cargo", it["name"], it["version"], checksums[it["name"], it["version"]])
            | {"licenses": [{"expression": it["license"].replace("/", " OR ")}]}
            for it in self._crates
        ]
        own = {"type": "application", "name": "glovebox", "version": self.own["version"]}
        providers = {it["purl"]: it for it in _providers(system)}
        return {
            "bomFormat": "CycloneDX",
            "specVersion": "1.6",
            "version": 1,
            "metadata": {"component": own},
            "components": components + list(providers.values()),
        }

    def licence_texts(self) -> str:
        """Each distinct text once, under the crates that ship it."""
        users: dict[str, list[str]] = {}
        for crate in self._crates:
            files = sorted(Path(crate["manifest_path"]).parent.iterdir())
            texts = [
                file.read_text(encoding="utf-8", errors="replace").strip()
                for file in files
                if file.is_file() and file.name.upper().startswith(LICENCE_FILES)
            ]
            for text in texts or [f"Licensed as {crate['license']}; no text is shipped."]:
                users.setdefault(text, []).append(f"{crate['name']} {crate['version']}")
        return "\n".join(f"==== {', '.join(names)}\n\n{text}\n" for text, names in users.items())
