"""Times whole processes side by side, after making sure that they give the same answer."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[object]


@dataclass
class Measure:
    seconds: float
    megabytes: float
    output: str


def once(command: Command) -> Measure:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        message = errors.read()
        assert process.returncode in (0, 1) and "Traceback" not in message, f"{command}: {message}"
        return Measure(seconds, usage.ru_maxrss / 1024, output.read())


def median(command: Command) -> Measure:
    """The median of three runs. A run of more than 15 s stands alone."""
    runs = [once(command)]
    runs += [once(command) for _ in range(2 if runs[0].seconds < 15 else 0)]
    return Measure(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[0].output)


def python(script: str, *arguments: object) -> Command:
    return [sys.executable, Path(__file__).with_name(script), *arguments]


def header(title: str) -> None:
    print(f"\n| {title} | backtrail | its memory | peers | ratio to the fastest |\n|---|---|---|---|---|", flush=True)


def row(job: str, ours: Measure, peers: Mapping[str, float]) -> float:
    ratio = min(peers.values()) / ours.seconds
    others = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in peers.items())
    print(f"| {job} | {ours.seconds:.3f} s | {ours.megabytes:.0f} MB | {others} | {ratio:.1f}x |", flush=True)
    return ratio


def compare(job: str, ours: Command, peers: Mapping[str, Command], answer: Callable[[str], object]) -> float:
    """Prints one row, and gives the ratio of the fastest peer's time to ours."""
    own, times = median(ours), {}
    wanted = answer(own.output)
    for name, command in peers.items():
        theirs = median(command)
        assert answer(theirs.output) == wanted, f"{job}: {name} says\n{theirs.output[:400]}\nnot\n{own.output[:400]}"
        times[name] = theirs.seconds
    return row(job, own, times)
