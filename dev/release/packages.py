"""The same files as an archive, a wheel and an npm package."""

import base64
import csv
import hashlib
import io
import json
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inventory import Inventory
from system import System

NPM_SYSTEMS = {"linux": "linux", "macos": "darwin", "windows": "win32"}
NPM_MACHINES = {"x86_64": "x64", "aarch64": "arm64"}


class Member(NamedTuple):
    name: str
    content: bytes
    mode: int = 0o644


def _wheel_platform(system: System) -> str:
    is_arm = system.machine == "aarch64"
    if system.glibc:
        return f"manylinux_{system.glibc[0]}_{system.glibc[1]}_{system.machine}"
    if system.is_musl:
        # Its programs are static, so the earliest tag is true.
        return f"musllinux_1_1_{system.machine}"
    if system.os == "macos":
        return "macosx_11_0_arm64" if is_arm else "macosx_11_0_x86_64"
    return "win_arm64" if is_arm else "win_amd64"


def _write_tar(path: Path, top: str, members: list[Member]) -> Path:
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for name, content, mode in members:
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size, entry.mode = len(content), mode
            archive.addfile(entry, io.BytesIO(content))
    return path


def _record(members: list[Member], own_name: str) -> Member:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content, _ in members:
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        rows.writerow((name, f"sha256={digest}", len(content)))
    rows.writerow((own_name, "", ""))
    return Member(own_name, text.getvalue().encode())


class Release:
    def __init__(
        self, staged: Path, binary: str, system: System, inventory: Inventory, out: Path
    ) -> None:
        self._staged, self._binary, self._own, self._out = staged, binary, inventory.own, out
        self._versioned = f"glovebox-{self._own['version']}"
        self._system = system
        self.stem = f"{self._versioned}-{system.name}"

    def _members(self) -> Iterator[Member]:
        for path in sorted(filter(Path.is_file, self._staged.rglob("*"))):
            mode = 0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644
            yield Member(path.relative_to(self._staged).as_posix(), path.read_bytes(), mode)

    def archive(self) -> Path:
        return _write_tar(self._out / f"{self.stem}.tar.gz", self.stem, list(self._members()))

    def sbom(self) -> Path:
        return shutil.copyfile(self._staged / "sbom.cdx.json", self._out / f"{self.stem}.cdx.json")

    def npm_package(self) -> Path:
        manifest = {key: self._own[key] for key in ("name", "version", "description", "license")}
        manifest |= {
            "bin": {"glovebox": self._binary},
            "os": [NPM_SYSTEMS[self._system.os]],
            "cpu": [NPM_MACHINES[self._system.machine]],
        }
        if self._system.os == "linux":
            manifest["libc"] = ["musl" if self._system.is_musl else "glibc"]
        members = [Member("package.json", json.dumps(manifest, indent=2).encode())]
        return _write_tar(
            self._out / f"{self.stem}.npm.tgz", "package", [*members, *self._members()]
        )

    def _in_wheel(self, name: str) -> str:
        """The binary goes to the environment's `bin`, and looks for providers under `share`."""
        if name == self._binary:
            return f"{self._versioned}.data/scripts/{name}"
        in_prefix = name if name.startswith("share/") else f"share/glovebox/{name}"
        return f"{self._versioned}.data/data/{in_prefix}"

    def wheel(self) -> Path:
        tag, info = f"py3-none-{_wheel_platform(self._system)}", f"{self._versioned}.dist-info"
        metadata = (
            f"Metadata-Version: 2.4\nName: glovebox\nVersion: {self._own['version']}\n"
            f"Summary: {self._own['description']}\nLicense-Expression: {self._own['license']}\n"
        )
        wheel = f"Wheel-Version: 1.0\nGenerator: glovebox\nRoot-Is-Purelib: false\nTag: {tag}\n"
        members = [member._replace(name=self._in_wheel(member.name)) for member in self._members()]
        members += [
            Member(f"{info}/METADATA", metadata.encode()),
            Member(f"{info}/WHEEL", wheel.encode()),
        ]
        path = self._out / f"{self._versioned}-{tag}.whl"
        with zipfile.ZipFile(path, "w") as archive:
            for name, content, mode in [*members, _record(members, f"{info}/RECORD")]:
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (stat.S_IFREG | mode) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        return path
