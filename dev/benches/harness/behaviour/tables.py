"""The report: development and held-out projects apart, then together."""

from collections import Counter
from collections.abc import Sequence

from .. import dead_code, report, verdicts
from .deleting import Deletion
from .projects import RECIPES
from .renaming import Trial
from .syntax import KINDS

# Some kinds, and the share of their renames that must be complete with no new diagnostic.
TARGETS: dict[str, tuple[Sequence[str], float | None]] = {
    "all": (KINDS, 0.80),
    "functions and classes": (("function", "class"), 0.95),
    "methods": (("method",), None),
    "fields": (("field",), None),
    "parameters": (("parameter",), 0.90),
}
OUTCOMES = ("Complete yet broken", "Old name as text", "Needless doubts")
METHOD = (
    "Complete means complete with no new diagnostic. Targets: 80% of all, 95% of functions and "
    "classes, 90% of parameters, and none broken."
)


def _label(project: str) -> str:
    return project + " (held out)" * RECIPES[project].held_out


def _complete(trials: list[Trial]) -> str:
    return f"{sum(trial.trusted for trial in trials)} of {len(trials)}"


def _outcomes(trials: list[Trial]) -> tuple[object, ...]:
    tried = [trial for trial in trials if trial.outcome]
    trusted = [trial for trial in tried if trial.trusted]
    doubted = [trial for trial in tried if not trial.trusted]
    as_text = sum(trial.outcome.failed == "text" for trial in trusted if trial.outcome)
    needless = f"{sum(not trial.broken for trial in doubted)} of {len(doubted)}"
    return (
        sum(trial.broken for trial in trusted) if trusted else "not tried",
        as_text if trusted else "not tried",
        needless if doubted else "not tried",
    )


def _groups(trials: list[Trial]) -> dict[str, list[Trial]]:
    development = [trial for trial in trials if not RECIPES[trial.project].held_out]
    held_out = [trial for trial in trials if RECIPES[trial.project].held_out]
    together = trials if development and held_out else []
    groups = {"development": development, "held out": held_out, "together": together}
    return {name: members for name, members in groups.items() if members}


def _by_project(trials: list[Trial]) -> str:
    rows = []
    for project in dict.fromkeys(trial.project for trial in trials):
        own = [trial for trial in trials if trial.project == project]
        kinds = (_complete([t for t in own if t.rename.kind == kind]) for kind in KINDS)
        rows.append((_label(project), _complete(own), *kinds, *_outcomes(own)))
    return report.table(("Project", "Complete", *map(str.title, KINDS), *OUTCOMES), rows)


def _reasons(trials: list[Trial]) -> str:
    tallies = {
        name: Counter(reason for trial in members if not trial.trusted for reason in trial.reasons)
        for name, members in _groups(trials).items()
    }
    order = sorted(sum(tallies.values(), Counter()).items(), key=lambda row: (-row[1], row[0]))
    rows = [(reason, *(tally[reason] for tally in tallies.values())) for reason, _ in order]
    return report.table(("Why not complete", *map(str.capitalize, tallies)), rows)


def _breaks(trials: list[Trial]) -> str:
    rows = [
        (_label(t.project), t.rename.kind, f"`{t.rename.old}`", t.rename.place, t.outcome.failed)
        for t in trials
        if t.trusted and t.outcome and t.outcome.failed
    ]
    header = ("Project", "Kind", "Complete yet failing", "Place", "What failed")
    return report.table(header, rows) if rows else ""


def show_renames(trials: list[Trial]) -> bool:
    for table in filter(None, (_by_project(trials), _reasons(trials), _breaks(trials))):
        print(table, end="\n\n")
    rows: list[verdicts.Row] = []
    for group, members in _groups(trials).items():
        for label, (kinds, target) in TARGETS.items():
            if own := [trial for trial in members if trial.rename.kind in kinds]:
                share = sum(trial.trusted for trial in own) / len(own)
                sound = not any(trial.trusted and trial.broken for trial in own)
                cells = (group, label, _complete(own), f"{share:.1%}", *_outcomes(own))
                rows.append((cells, sound and share >= target if target else sound and None))
    return verdicts.show(("Projects", "Symbols", "Complete", "Share", *OUTCOMES), rows, METHOD)


def show_deletions(deletions: list[Deletion]) -> bool:
    rows: list[verdicts.Row] = []
    for project, certain, planted, _, outcomes in deletions:
        found = sum(verdict == "certain" for verdict in planted.values())
        failed = " and ".join(outcome.failed for outcome in outcomes if outcome.failed)
        cells = (
            _label(project),
            len(certain),
            f"{found} of {len(planted)}" if planted else "",
            failed or ("nothing" if outcomes else "not tried"),
        )
        rows.append((cells, not failed and (not planted or found >= dead_code.MIN_FOUND)))
    header = ("Project", "Certain", "Planted and certain", "Deleting breaks")
    method = f"Targets: {dead_code.MIN_FOUND} of the planted certain, and nothing broken."
    return verdicts.show(header, rows, method)
