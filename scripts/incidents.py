"""Scores `diagnose` on sets of incidents, and makes the inputs of the checks that need no fault or no baseline."""

import re
from dataclasses import dataclass
from pathlib import Path

from halves import read, write

Row = dict[str, str]
POD_ENDING = re.compile(r"-[0-9a-f]{7,10}-[0-9a-z]{5}$")
TIME_COLUMNS = ("StartTimeUnixNano", "EndTimeUnixNano")
NANOS_IN_SECOND = 10**9


@dataclass
class Score:
    cases: int = 0
    right: int = 0
    strong: int = 0
    strong_right: int = 0

    def add(self, causes: list[Row], faulty: set[str]) -> None:
        """An answer is right if the faulty services are its first ones."""
        ranked = services(causes)
        is_strong = bool(causes) and causes[0]["confidence"] == "strong"
        self.cases += 1
        self.right += faulty == set(ranked[: len(faulty)])
        self.strong += is_strong
        self.strong_right += is_strong and ranked[0] in faulty

    def __str__(self) -> str:
        return f"{self.right} of {self.cases}; {self.strong_right} of {self.strong} strong answers right"


def services(causes: list[Row]) -> list[str]:
    return list(dict.fromkeys(POD_ENDING.sub("", cause["agent"]) for cause in causes))


def is_put_aside(index: int) -> bool:
    """Every third case of a set had no part in choosing the method."""
    return index % 3 == 2


def join_spans(baseline: Path, incident: Path, joined: Path) -> float:
    """Writes a baseline's spans, moved to just before an incident's, and then those. Gives when they meet."""
    before = read(baseline / "spans.csv")
    during = read(incident / "spans.csv")
    start, end = TIME_COLUMNS
    onset = min(int(span[start]) for span in during)
    shift = onset - max(int(span[end]) for span in before)
    for span in before:
        for column in TIME_COLUMNS:
            span[column] = str(int(span[column]) + shift)
    write(joined, before + during)
    return onset / NANOS_IN_SECOND
