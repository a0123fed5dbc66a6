"""Set answers against the oracle's, and judge a project's totals."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from .project import Place
from .questions import Question

MIN_VERIFIED = 0.98
MIN_COMPLETE = 0.80


@dataclass(frozen=True)
class Grade:
    question: Question
    complete: bool
    error: str | None
    gaps: list[str]
    # The oracle's uses, by how they came back.
    verified: set[Place]
    unresolved: set[Place]
    missed: set[Place]
    # Verified by glovebox, unknown to the oracle.
    extra: set[Place]
    # Unresolved for glovebox, and no use to the oracle: no fault, but it costs `complete`.
    doubted: set[Place]

    @property
    def wrong_yet_complete(self) -> bool:
        return self.complete and bool(self.unresolved or self.missed or self.extra)


def grade(question: Question, answer: dict[str, Any], sources: Container[str]) -> Grade:
    def places(field: str) -> set[Place]:
        # The oracle is asked about the project's own files, not about its dependencies.
        listed = (at for at in answer.get(field, []) if at["file"] in sources)
        return {Place(at["file"], at["line"], at["column"]) for at in listed}

    error = None
    if "error" in answer:
        error = f"{answer['error']['code']}: {answer['error']['message']}"
    elif answer.get("cursor"):
        error = "the answer is paged in spite of its limit"
    expected, found, unsure = set(question.uses), places("locations"), places("unresolved")
    return Grade(
        question,
        complete=answer.get("complete") is True,
        error=error,
        gaps=[gap["reason"] for gap in answer.get("gaps", [])],
        verified=expected & found,
        unresolved=(expected - found) & unsure,
        missed=expected - found - unsure,
        extra=found - expected,
        doubted=unsure - expected,
    )


@dataclass(frozen=True)
class Share:
    part: int
    whole: int

    def below(self, minimum: float) -> bool:
        return self.part < minimum * self.whole

    def __str__(self) -> str:
        return f"{self.part / self.whole:.1%} ({self.part}/{self.whole})" if self.whole else "none"


class Totals:
    def __init__(self, grades: list[Grade]) -> None:
        def complete(kinds: Iterable[str]) -> Share:
            chosen = [each for each in grades if each.question.kind in kinds]
            return Share(sum(each.complete for each in chosen), len(chosen))

        uses = sum(len(each.question.uses) for each in grades)
        self.verified = Share(sum(len(each.verified) for each in grades), uses)
        self.unresolved = sum(len(each.unresolved) for each in grades)
        self.missed = sum(len(each.missed) for each in grades)
        self.extra = sum(len(each.extra) for each in grades)
        self.complete = complete(("function", "class"))
        self.complete_methods = complete(("method",))
        self.wrong_yet_complete = sum(each.wrong_yet_complete for each in grades)
        self.errors = sum(each.error is not None for each in grades)

    def failures(self) -> list[str]:
        checks = {
            f"verified under {MIN_VERIFIED:.0%}": self.verified.below(MIN_VERIFIED),
            "uses missed": self.missed > 0,
            f"complete under {MIN_COMPLETE:.0%}": self.complete.below(MIN_COMPLETE),
            "wrong yet complete": self.wrong_yet_complete > 0,
            f"{self.errors} calls failed": self.errors > 0,
        }
        return [failure for failure, failed in checks.items() if failed]
