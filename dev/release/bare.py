"""A Linux root that holds nothing but one C library, entered with bubblewrap."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from inventory import ROOT
from system import FLOOR, MACHINE

KEPT = ROOT / "target" / "bare"


def _glibc() -> Path:
    prefix = KEPT / f"glibc-{FLOOR}"
    root = prefix / f"{MACHINE}-conda-linux-gnu/sysroot"
    # The manylinux tags promise this library too, and ty uses it.
    unwinder = root / "lib64/libgcc_s.so.1"
    if not unwinder.exists():
        package = f"sysroot_linux-{'64' if MACHINE == 'x86_64' else MACHINE}={FLOOR}"
        create = ("micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge")
        subprocess.run([*create, "--prefix", prefix, package, "libgcc"], check=True)
        shutil.copy(prefix / "lib" / unwinder.name, unwinder)
    return root


def _musl() -> Path:
    root = KEPT / "musl"
    if not root.is_dir():
        with tempfile.TemporaryDirectory() as work:
            subprocess.run(["apt-get", "download", "-qq", "musl"], cwd=work, check=True)
            unpacked = Path(work, "root")
            subprocess.run(["dpkg", "--extract", *Path(work).glob("*.deb"), unpacked], check=True)
            KEPT.mkdir(parents=True, exist_ok=True)
            shutil.move(unpacked, root)
    return root


def entering(is_musl: bool, scratch: Path) -> list[str | Path]:
    """What to put before a command, which then sees the library and the scratch directory."""
    command: list[str | Path] = ["bwrap", "--dev", "/dev", "--bind", "/proc", "/proc"]
    for entry in sorted((_musl() if is_musl else _glibc()).iterdir()):
        source = ("--symlink", entry.readlink()) if entry.is_symlink() else ("--ro-bind", entry)
        command += [*source, f"/{entry.name}"]
    return [*command, "--tmpfs", "/tmp", "--bind", scratch, scratch, "--"]
