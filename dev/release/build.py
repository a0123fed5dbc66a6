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
from inventory import FEATURES, ROOT, Inventory, run
from system import FLOOR, GLIBC_FLOOR, MACHINE, OS, System, UnfitError, system_of

BINARY = "glovebox.exe" if OS == "windows" else "glovebox"
COMPLETIONS = {
    "bash": "bash-completion/completions/glovebox",
    "fish": "fish/vendor_completions.d/glovebox.fish",
    "zsh": "zsh/site-functions/_glovebox",
}


def compile_binary(is_musl: bool) -> Path:
    build: tuple[str, ...] = ("cargo", "build")
    if OS == "linux":
        libc = "musl" if is_musl else f"gnu.{FLOOR}"
        build = ("sh", "dev/release/link", f"{MACHINE}-unknown-linux-{libc}")
    options = ("--release", "--locked", *FEATURES, "--message-format=json-render-diagnostics")
    printed = run(*build, *options)
    built = (json.loads(line).get("executable") for line in printed.splitlines())
    return Path(next(filter(None, built)))


def stage(binary: Path, inventory: Inventory, staged: Path) -> System:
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
    system = system_of(binary, (staged / "providers").rglob("*"))
    (staged / "sbom.cdx.json").write_text(json.dumps(inventory.sbom(system), indent=1) + "\n")
    return system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "target" / "dist", metavar="DIR")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--musl", action="store_true", help=f"on Linux, in place of glibc {FLOOR}")
    source.add_argument("--binary", type=Path, help="for a trial: package this one")
    parser.add_argument(
        "--without-advisories",
        action="store_true",
        help="for a trial: go on where their database cannot be fetched",
    )
    args = parser.parse_args()
    if args.musl and OS != "linux":
        parser.error("--musl is for Linux")
    run("sh", ".ci/deny", *(() if args.without_advisories else ("--require-advisories",)))
    binary = args.binary.resolve() if args.binary else compile_binary(args.musl)
    inventory = Inventory()
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as staged:
        system = stage(binary, inventory, Path(staged))
        if not args.binary and system.glibc and system.glibc > GLIBC_FLOOR:
            raise UnfitError(f"its programs need a later glibc than {FLOOR}")
        release = packages.Release(Path(staged), BINARY, system, inventory, args.out)
        files = [release.archive(), release.wheel(), release.npm_package(), release.sbom()]
    sums = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    checksums = args.out / f"{release.stem}.sha256"
    checksums.write_text("".join(sums), newline="\n")
    print(*files, checksums, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError, UnfitError) as error:
        sys.exit(f"no release was built: {error}")
