"""Splits a baseline's requests at random, for the check that `diff` finds nothing between the halves."""

import csv
import random
from pathlib import Path

REQUEST_COLUMN = "TraceID"


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def split_requests(baseline: Path, seed: int, folder: Path) -> tuple[Path, Path]:
    """Two folders, each with the spans and the logs of half of the requests."""
    requests = sorted({row[REQUEST_COLUMN] for row in read(baseline / "spans.csv")})
    random.Random(seed).shuffle(requests)
    first_half = set(requests[: len(requests) // 2])
    first = folder / "first"
    second = folder / "second"
    for name in ("spans.csv", "logs.csv"):
        rows = read(baseline / name)
        write(first / name, [row for row in rows if row[REQUEST_COLUMN] in first_half])
        write(second / name, [row for row in rows if row[REQUEST_COLUMN] not in first_half])
    return first, second


def write(path: Path, rows: list[dict[str, str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
