"""The system that a set of programs runs on, read from their files."""

import platform
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

# As Rust spells them, and the policies with it.
OS = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
MACHINE = {"arm64": "aarch64", "amd64": "x86_64"}.get(
    platform.machine().lower(), platform.machine()
)
# That of RHEL 8 and Debian 10.
GLIBC_FLOOR = (2, 28)
FLOOR = ".".join(map(str, GLIBC_FLOOR))

ELF_MAGIC = b"\x7fELF\x02\x01"
ELF_MACHINES = {62: "x86_64", 183: "aarch64"}
PT_INTERP = 3
SHT_DYNAMIC, SHT_NOTE, SHT_GNU_VERNEED = 6, 7, 0x6FFFFFFE
DT_NEEDED, NT_GNU_BUILD_ID = 1, 3
# What the manylinux tags promise to find on every system.
SYSTEM_LIBRARIES = (
    *("libc.so.6", "libdl.so.2", "libgcc_s.so.1", "libm.so.6", "libpthread.so.0"),
    *("librt.so.1", "libutil.so.1", "ld-linux-"),
)

Version = tuple[int, ...]


class UnfitError(Exception):
    """A program would not run where its package says."""


class Elf:
    """A 64-bit, little-endian program."""

    def __init__(self, path: Path) -> None:
        self.path, self._data = path, path.read_bytes()
        (machine,) = self._at("H", 18)
        self.machine = ELF_MACHINES.get(machine, f"machine {machine}")
        segments, sections = self._at("QQ", 32)
        segment_size, segment_count, section_size, section_count = self._at("HHHH", 54)
        kinds = (self._at("I", segments + n * segment_size)[0] for n in range(segment_count))
        self.is_dynamic = PT_INTERP in kinds
        # Each section's type, offset, size, linked section and count of entries.
        self._sections = [
            self._at("4xI16xQQII", sections + n * section_size) for n in range(section_count)
        ]

    def _at(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{layout}", self._data, offset)

    def _of_kind(self, wanted: int) -> list[tuple[int, ...]]:
        return [section[1:] for section in self._sections if section[0] == wanted]

    def _string(self, table: int, offset: int) -> str:
        start = self._sections[table][1] + offset
        return self._data[start : self._data.index(0, start)].decode()

    def libraries(self) -> Iterator[str]:
        for start, size, strings, _ in self._of_kind(SHT_DYNAMIC):
            entries = (self._at("qQ", offset) for offset in range(start, start + size, 16))
            yield from (self._string(strings, name) for tag, name in entries if tag == DT_NEEDED)

    def glibc_versions(self) -> Iterator[Version]:
        for library, _, strings, count in self._of_kind(SHT_GNU_VERNEED):
            for _ in range(count):
                versions, first, next_library = self._at("2xH4xII", library)
                entry = library + first
                for _ in range(versions):
                    offset, next_entry = self._at("8xII", entry)
                    owner, _, number = self._string(strings, offset).partition("_")
                    if owner == "GLIBC" and not number[0].isdigit():
                        raise UnfitError(f"{self.path} needs glibc's {number}, which no tag names")
                    if owner == "GLIBC":
                        yield tuple(map(int, number.split(".")[:2]))
                    entry += next_entry
                library += next_library

    def has_build_id(self) -> bool:
        notes = (self._at("8xI", start) for start, *_ in self._of_kind(SHT_NOTE))
        return (NT_GNU_BUILD_ID,) in notes


def elves(files: Iterable[Path]) -> Iterator[Elf]:
    for file in filter(Path.is_file, files):
        with file.open("rb") as content:
            if content.read(len(ELF_MAGIC)) == ELF_MAGIC:
                yield Elf(file)


class System(NamedTuple):
    os: str
    machine: str
    # The oldest that will do. Without one, a Linux program carries musl in itself.
    glibc: Version | None = None

    @property
    def is_musl(self) -> bool:
        return self.os == "linux" and self.glibc is None

    @property
    def name(self) -> str:
        return f"{self.os}-{self.machine}{'-musl' * self.is_musl}"


def system_of(binary: Path, bundled: Iterable[Path]) -> System:
    """Where the binary runs with all the programs that come with it."""
    if OS != "linux":
        return System(OS, MACHINE)
    own = Elf(binary)
    if not own.has_build_id():
        raise UnfitError(f"{binary} has no build id, by which it tells its daemon from another's")
    versions: list[Version] = []
    for program in (own, *elves(bundled)):
        needed = list(program.glibc_versions())
        foreign = [name for name in program.libraries() if not name.startswith(SYSTEM_LIBRARIES)]
        if program.machine != own.machine:
            raise UnfitError(f"{program.path} is for {program.machine}, not {own.machine}")
        if foreign:
            raise UnfitError(f"{program.path} needs {', '.join(foreign)}, which a system may lack")
        if program.is_dynamic and not (own.is_dynamic and needed):
            raise UnfitError(f"{program.path} needs another C library than {binary} does")
        versions += needed
    # pip knows no earlier tag on arm64.
    return System(OS, own.machine, max((2, 17), *versions) if own.is_dynamic else None)
