#!/usr/bin/env python3
"""Build this system's archive, wheel and npm package, with an SBOM and checksums."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import packages
from inventory import FEATURES, ROOT, SYSTEM, Inventory, run

BINARY = "glovebox.exe" if SYSTEM == "windows" else "glovebox"
COMPLETIONS = {
    "bash": "bash-completion/completions/glovebox",
    "fish": "fish/vendor_completions.d/glovebox.fish",
    "zsh": "zsh/site-functions/_glovebox",
}


def compile_binary() -> Path:
    build = ("cargo", "build", "--release", "--locked", *FEATURES)
    printed = run(*build, "--message-format=json-render-diagnostics")
    built = (json.loads(line).get("executable") for line in printed.splitlines())
    return Path(next(filter(None, built)))


def stage(binary: Path, inventory: Inventory, staged: Path) -> None:
    """Lays out the archive, from which the other packages are made."""
    shutil.copy(binary, staged / BINARY)
    run(staged / BINARY, "install", env={"GLOVEBOX_DATA_DIR": str(staged)})
    run(binary, "man", staged / "share/man/man1")
    for shell, name in COMPLETIONS.items():
        script = staged / "share" / name
        script.parent.mkdir(parents=True)
        script.write_text(run(binary, "completions", shell), encoding="utf-8")
    for name in ("README.md", "SECURITY.md", "LICENSE-APACHE", "LICENSE-MIT"):
        shutil.copy(ROOT / name, staged)
    (staged / "THIRD-PARTY-LICENSES").write_text(inventory.licence_texts(), encoding="utf-8")
    (staged / "sbom.cdx.json").write_text(json.dumps(inventory.sbom(), indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target" / "dist", metavar="DIR")
    parser.add_argument("--binary", type=Path, help="for a trial: package this one")
    parser.add_argument(
        "--without-advisories",
        action="store_true",
        help="for a trial: go on where their database cannot be fetched",
    )
    args = parser.parse_args()
    run("sh", ".ci/deny", *(() if args.without_advisories else ("--require-advisories",)))
    binary = args.binary.resolve() if args.binary else compile_binary()
    inventory = Inventory()
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as staged:
        stage(binary, inventory, Path(staged))
        release = packages.Release(Path(staged), BINARY, inventory, args.out)
        files = [release.archive(), release.wheel(), release.npm_package(), release.sbom()]
    sums = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    checksums = args.out / f"{release.stem}.sha256"
    checksums.write_text("".join(sums), newline="\n")
    print(*files, checksums, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"no release was built: {error}")
