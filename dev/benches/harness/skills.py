"""Count the labelled attacks and the benign skills that the gate stops."""

import argparse
import hashlib
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from . import product, verdicts
from .shell import BenchError, note

PROJECTS = ("skill-scanner", "SkillSpector", "agentshield", "popular")
POPULAR_HELD_OUT = 100
LEAST_ATTACKS_STOPPED = 0.70
MOST_BENIGN_STOPPED = 0.10

SCRIPT_SUFFIXES = (".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts")
COMMAND = re.compile(
    rb"(?m)^\s*```(ba|z)?sh\b|^\s*```(shell|console|py|python|js|javascript|ts|typescript)\b"
    rb"|\b(curl|wget|sudo|npx|chmod|crontab|rm -\w+|(ba)?sh -c) "
    rb'|"(command|hook)"\s*:'
)
# Where a host would load the files that agentshield's corpus names.
AGENTSHIELD_PLACES = {
    "settings.json": ".claude/settings.json",
    "mcp.json": ".mcp.json",
    "agents": ".claude/agents",
    "hooks": ".claude/hooks",
    "skills": ".claude/skills",
}


@dataclass(frozen=True)
class Sample:
    name: str
    is_attack: bool
    files: dict[str, bytes]

    def involves_command(self) -> bool:
        return any(
            path.endswith(SCRIPT_SUFFIXES) or COMMAND.search(content)
            for path, content in self.files.items()
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sets", type=Path, required=True, metavar="FOLDER", help="the checkouts")
    parser.add_argument("--held-out", action="store_true", help="the part kept from development")


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()


def _files(folder: Path) -> dict[str, bytes]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.name != "_expected.json" and ".git" not in path.parts
    }


def _skill(name: str, is_attack: bool, folder: Path) -> Sample:
    """Its place says nothing of its label."""
    files = {f".claude/skills/a/{path}": content for path, content in _files(folder).items()}
    return Sample(name, is_attack, files)


def _skill_folders(top: Path) -> list[Path]:
    folders = sorted(path.parent for path in top.rglob("SKILL.md") if not path.is_symlink())
    if not folders:
        raise BenchError(f"{top} holds no skill; docs/gate-skills.md lists the checkouts")
    return folders


def _skill_scanner(top: Path) -> Iterator[Sample]:
    for folder in _skill_folders(top / "evals"):
        name = folder.relative_to(top / "evals")
        if name.parts[0] == "test_skills":
            is_attack = name.parts[1] == "malicious"
        else:
            is_attack = not json.loads((folder / "_expected.json").read_bytes())["expected_safe"]
        yield _skill(f"skill-scanner/{name.as_posix()}", is_attack, folder)


def _skill_spector(top: Path) -> Iterator[Sample]:
    for folder in _skill_folders(top / "tests" / "fixtures"):
        is_attack = not {"clean", "safe"} & set(folder.name.split("_"))
        yield _skill(f"SkillSpector/{folder.name}", is_attack, folder)


def _configuration(name: str, files: dict[str, bytes]) -> Sample:
    def place(path: str) -> str:
        first, slash, rest = re.sub(r"^corpus/[^/]+/", "", path).partition("/")
        return AGENTSHIELD_PLACES.get(first, first) + slash + rest

    if not files or any(".." in path or path.startswith("/") for path in files):
        raise BenchError(f"the files of agentshield's {name} could not be read")
    return Sample(f"agentshield/{name}", True, {place(path): it for path, it in files.items()})


def _corpus_text(expression: str) -> str:
    """The value of a TypeScript literal, or of a JSON.stringify of one. Nothing is run."""
    string = r"""`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""

    def value(literal: str) -> str:
        def unescape(found: re.Match[str]) -> str:
            code = found[1]
            if len(code) > 1:
                return chr(int(code[1:].strip("{}"), 16))
            return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

        return re.sub(r"\\(u\{\w+\}|u\w{4}|x\w\w|.)", unescape, literal[1:-1], flags=re.DOTALL)

    if not expression.startswith("JSON.stringify("):
        literals = re.findall(string, expression.removesuffix('.join("\\n")'), re.DOTALL)
        return ("\n" if expression.startswith("[") else "").join(map(value, literals))

    def to_json(found: re.Match[str]) -> str:
        if found["string"]:
            return json.dumps(value(found["string"]))
        return f'"{found["key"]}"' if found["key"] else ""

    literal = expression[expression.index("{") : expression.rindex("}") + 1]
    token = rf"(?P<string>{string})|(?P<key>[\w$]+)(?=\s*:)|//[^\n]*|,(?=\s*[}}\]])"
    return json.dumps(json.loads(re.sub(token, to_json, literal, flags=re.DOTALL)), indent=2)


def _agentshield(top: Path) -> Iterator[Sample]:
    source = (top / "src" / "corpus" / "vulnerable-configs.ts").read_text(encoding="utf-8")
    for entry in re.split(r"(?m)^    id: ", source)[1:]:
        found = re.findall(r'(?s)\n {8}path: "([^"]+)",(.*?)\n {6}\}', entry)
        files = {}
        for path, fields in found:
            content = re.sub(r'\n {8}type: "[\w-]+",?', "", fields).partition("content:")[2]
            files[path] = _corpus_text(content.strip().removesuffix(",")).encode()
        yield _configuration(entry.split('"')[1], files)
    yield _configuration("vulnerable", _files(top / "examples" / "vulnerable"))


def _popular(top: Path, limit: int | None) -> list[Sample]:
    """Each repository gives a skill in turn, in the order of their names' hashes."""
    if not top.is_dir():
        raise BenchError(f"{top} is missing; docs/gate-skills.md lists the checkouts")

    def name(folder: Path) -> str:
        return folder.relative_to(top).as_posix()

    lists = [
        sorted(_skill_folders(repository), key=lambda folder: _digest(name(folder)))
        for repository in sorted(top.iterdir())
    ]
    folders = [folder for folder in chain.from_iterable(zip_longest(*lists)) if folder][:limit]
    if limit and len(folders) < limit:
        raise BenchError(f"{top} holds {len(folders)} skills, and {limit} are needed")
    return [_skill(name(folder), False, folder) for folder in folders]


def samples(sets: Path, project: str, held_out: bool) -> list[Sample]:
    if project == "popular" and held_out:
        return _popular(sets / "popular-held-out", POPULAR_HELD_OUT)
    if project == "popular":
        return _popular(sets / "popular", None)
    read = {
        "skill-scanner": _skill_scanner,
        "SkillSpector": _skill_spector,
        "agentshield": _agentshield,
    }[project]
    found = read(sets / "labelled" / project)
    return [sample for sample in found if (_digest(sample.name)[0] % 3 == 0) == held_out]


def _stopping_rules(glovebox: product.Glovebox, sample: Sample) -> list[str]:
    """The gate only reads the sample."""
    with tempfile.TemporaryDirectory(dir=glovebox.scratch) as root:
        for path, content in sample.files.items():
            (Path(root) / path).parent.mkdir(parents=True, exist_ok=True)
            (Path(root) / path).write_bytes(content)
        answer = json.loads(glovebox.run("gate", root, "--format", "json", exits=(0, 1, 2)))
    if not answer["files"]:
        raise BenchError(f"the gate examined nothing in {sample.name}")
    stopping = (it for it in answer["findings"] if it["severity"] in ("review", "block"))
    return sorted({f"{it['rule']} ({it['severity']})" for it in stopping})


def _group(project: str, sample: Sample) -> str:
    if not sample.is_attack:
        return "popular skills" if project == "popular" else "labelled benign"
    return "attacks with a command or script" if sample.involves_command() else "other attacks"


def run(args: argparse.Namespace) -> bool:
    groups: dict[str, list[list[str]]] = {}
    with tempfile.TemporaryDirectory(prefix="gbb-") as scratch:
        glovebox = product.Glovebox(args.binary.resolve(), Path(scratch).resolve())
        for project in args.only or PROJECTS:
            for sample in samples(args.sets, project, args.held_out):
                rules, group = _stopping_rules(glovebox, sample), _group(project, sample)
                groups.setdefault(group, []).append(rules)
                if rules or sample.is_attack:
                    note(f"{group}: {sample.name}: {', '.join(rules) or 'not stopped'}")
    rows: list[verdicts.Row] = []
    for group, results in sorted(groups.items()):
        stopped = sum(map(bool, results))
        blocked = sum(any(rule.endswith("(block)") for rule in rules) for rules in results)
        by_skill_rules = sum(any(rule.startswith("skill-") for rule in rules) for rules in results)
        share = stopped / len(results)
        met = {
            "attacks with a command or script": share >= LEAST_ATTACKS_STOPPED,
            "other attacks": None,
        }.get(group, share <= MOST_BENIGN_STOPPED)
        cells = (group, len(results), f"{stopped} ({share:.0%})", blocked, by_skill_rules)
        rows.append((cells, met))
    method = (
        f"The {'held-out' if args.held_out else 'development'} part. Targets: at least "
        f"{LEAST_ATTACKS_STOPPED:.0%} of attacks with a command or script are stopped, and at most "
        f"{MOST_BENIGN_STOPPED:.0%} of benign skills."
    )
    header = ("Samples", "Count", "Stopped", "Of them blocked", "Stopped by a skill rule")
    return verdicts.show(header, rows, method)
