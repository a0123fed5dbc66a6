"""Run programs, and fail with what they said."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


class BenchError(Exception):
    """The benchmark could not measure something."""


def note(message: str) -> None:
    """Progress goes to stderr, so that stdout is the report alone."""
    print(message, file=sys.stderr, flush=True)


def output(
    *argv: str | Path,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    exits: tuple[int, ...] = (0,),
    timeout: float = 600,
) -> str:
    shown = " ".join(map(str, argv))
    try:
        done = subprocess.run(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(f"`{shown}`: {error}") from error
    if done.returncode not in exits:
        said = (done.stdout + done.stderr)[-2000:]
        raise BenchError(f"`{shown}` exited with {done.returncode}:\n{said}")
    return done.stdout
