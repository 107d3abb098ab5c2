"""Writes the made-up traces that docs/charts.md draws: `simulate_shop.py FOLDER`. They are the same each time."""

import csv
import gzip
import io
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path

START_MS = 1_778_061_600_000
MINUTE_MS = 60_000
DEPLOY_MS = 6 * MINUTE_MS
COLUMNS = ["time", "agent", "action", "level", "duration_ms", "trace_id", "span_id", "parent_id", "message", "cpu_pct"]


@dataclass
class Operation:
    agent: str
    action: str
    own_ms: float
    calls: list["Operation"] = field(default_factory=list)


PRICE = Operation("prices", "quote", 14, [Operation("database", "SELECT price", 4)])
STOCK = Operation("stock", "count", 6, [Operation("database", "SELECT stock", 5)])
PAY = Operation("payments", "charge", 55)
ENDPOINTS = [
    Operation("gateway", "GET /menu", 4, [Operation("catalog", "list", 12, [STOCK])]),
    Operation("gateway", "GET /item", 3, [Operation("catalog", "show", 6, [PRICE, STOCK])]),
    Operation("gateway", "POST /order", 5, [Operation("orders", "place", 10, [STOCK, PRICE, PRICE, PAY])]),
]


class Shop:
    """A quarter of an hour of requests. After a faulty deploy, `prices` is slow and sometimes fails."""

    def __init__(self, start_ms: int, is_faulty: bool) -> None:
        self.random = random.Random(start_ms)
        self.start_ms = start_ms
        self.is_faulty = is_faulty
        self.rows: list[list[object]] = []

    def is_sick(self, agent: str, at: float) -> bool:
        return self.is_faulty and agent == "prices" and at >= DEPLOY_MS

    def serve(self, operation: Operation, start: float, trace: str, parent: str) -> tuple[float, bool]:
        """Logs a span and those in it. Gives its end, and whether it failed."""
        span = f"{self.random.getrandbits(24):06x}"
        is_sick = self.is_sick(operation.agent, start)
        own = operation.own_ms * self.random.lognormvariate(0, 0.3) * (5 if is_sick else 1)
        now, failed = start + own / 2, False
        for call in operation.calls:
            if not failed:
                now, failed = self.serve(call, now, trace, span)
        if is_sick and self.random.random() < 0.04:
            failed = True
            self.log(now, operation.agent, "", "ERROR", "", trace, span, "", "no rate for the currency")
        end = now + own / 2
        level = "ERROR" if failed else "INFO"
        self.log(start, operation.agent, operation.action, level, round(end - start, 1), trace, span, parent)
        return end, failed

    def log(self, at: float, *values: object) -> None:
        self.rows.append([round(self.start_ms + at, 1), *values, *[""] * (len(COLUMNS) - len(values) - 1)])

    def run(self) -> list[list[object]]:
        at = 0.0
        while at < 15 * MINUTE_MS:
            self.serve(self.random.choice(ENDPOINTS), at, f"{self.random.getrandbits(32):08x}", "")
            at += self.random.expovariate(1 / 300)
        for at in range(0, 15 * MINUTE_MS, 15_000):
            for agent, usual in [("gateway", 30), ("catalog", 22), ("prices", 18), ("database", 40)]:
                cpu = self.random.gauss(88 if self.is_sick(agent, at) else usual, 2.5)
                self.log(at, agent, *[""] * 7, round(cpu, 1))
        if self.is_faulty:
            self.log(DEPLOY_MS, "prices", "deploy", "INFO", "", "", "", "", "v2.4")
        return [list(COLUMNS), *sorted(self.rows, key=lambda row: str(row[0]))]


def load_test() -> list[list[object]]:
    """JMeter's columns, for a server of eight workers that gets one more user every ten seconds."""
    chance = random.Random(1)
    rows: list[list[object]] = [["timeStamp", "elapsed", "label", "responseCode", "success", "allThreads"]]
    free_at = [0.0] * 8
    ready_at = [10_000.0 * user for user in range(30)]
    while (start := min(ready_at)) < 300_000:
        label, cost = chance.choice([("Menu", 150), ("Search", 300), ("Order", 450)])
        end = max(start, min(free_at)) + cost * chance.lognormvariate(0, 0.25)
        free_at[free_at.index(min(free_at))] = end
        ready_at[ready_at.index(start)] = end + chance.expovariate(1 / 250)
        rows.append([START_MS + int(start), int(end - start), label, 200, "true", int(start // 10_000) + 1])
    return rows


def save(path: Path, rows: list[list[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    path.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))


folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
save(folder / "before.csv.gz", Shop(START_MS - 24 * 60 * MINUTE_MS, is_faulty=False).run())
save(folder / "after.csv.gz", Shop(START_MS, is_faulty=True).run())
save(folder / "load-test.csv.gz", load_test())
