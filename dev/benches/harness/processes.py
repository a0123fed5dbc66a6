"""What Linux reports about glovebox's processes."""

import re
from collections.abc import Iterable
from pathlib import Path

from .product import Glovebox, Host


def pss_mb(pid: int) -> float:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(map(int, re.findall(r"^Pss: +(\d+)", rollup, re.MULTILINE))) / 1024


def descriptors(pid: int) -> int:
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def with_descendants(pid: int) -> set[int]:
    threads = Path(f"/proc/{pid}/task").glob("*/children")
    children = (int(child) for thread in threads for child in thread.read_text().split())
    return {pid}.union(*map(with_descendants, children))


def provider_pids(glovebox: Glovebox) -> set[int]:
    return {provider["pid"] for provider in glovebox.status()["providers"]}


def total_pss_mb(glovebox: Glovebox, hosts: Iterable[Host]) -> float:
    pids = {glovebox.status()["pid"], *provider_pids(glovebox), *(host.pid for host in hosts)}
    return sum(map(pss_mb, pids))
