"""The checks on public data: `accept.py BACKTRAIL EXAMPLES DATA [CHECK...]`. Each prints what it measured."""

import csv
import io
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

from halves import split_requests
from incidents import Score, is_put_aside, join_spans, services

BACKTRAIL, EXAMPLES, DATA = (Path(argument).resolve() for argument in sys.argv[1:4])
SCRATCH = tempfile.TemporaryDirectory()
WORK = Path(SCRATCH.name)
Row = dict[str, str]
missed: list[str] = []


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([BACKTRAIL, *map(str, arguments)], capture_output=True, text=True, cwd=WORK, check=False)


def rows(*arguments: object) -> list[Row]:
    result = run(*arguments, "--format", "csv")
    assert result.returncode < 2, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout)))


def table(path: Path) -> list[Row]:
    lines = path.read_text().splitlines()
    if path.suffix == ".tsv":
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    return list(csv.DictReader(lines))


def expect(what: str, holds: bool, measured: object = "") -> None:
    print(f"{'ok    ' if holds else 'MISSED'} {what} {measured}", flush=True)
    missed.extend([] if holds else [what])


def unpack(name: str) -> Path:
    if not (WORK / name).exists():
        subprocess.run(["tar", "-xJf", DATA / f"{name}.tar.xz", "-C", WORK], check=True)
    return WORK / name


def paper() -> None:
    errors = [row["agent"] for row in rows("query", DATA / "paper", "-k", "*.*.*.error.#")]
    expect("paper: the errors in order", errors == ["seller2", "client1"])
    hint = run("query", DATA / "paper", "-k", "SELLER.*.error.#")
    expect("paper: a key that works is offered", hint.returncode == 1 and "SELLER*.*.*.error.#" in hint.stderr)
    suspect = rows("diagnose", DATA / "paper", "--target", "CLIENT.*.*.error.#")[0]
    expect("paper: the first suspect", suspect["agent"] == "seller2")


def topics() -> None:
    cases, wrong = table(DATA / "rabbitmq/topic-cases.tsv"), []
    for case in cases:
        binding, key, verdict = list(case.values())[:3]
        (WORK / "key.jsonl").write_text(json.dumps({"routing_key": key, "message": "m"}) + "\n")
        if run("query", "key.jsonl", f"--key={binding}").returncode != (verdict.lower() not in ("true", "1", "yes")):
            wrong.append(case)
    expect(f"topics: {len(cases)} cases", not wrong, wrong[:3] or "")


def grouping_accuracy(truth: Sequence[object], found: Sequence[object]) -> float:
    def groups(labels: Sequence[object]) -> set[frozenset[int]]:
        members = defaultdict(set)
        for line, label in enumerate(labels):
            members[label].add(line)
        return set(map(frozenset, members.values()))

    return sum(map(len, groups(truth) & groups(found))) / len(truth)


def loghub() -> None:
    from drain3 import TemplateMiner

    letters = {"V": "TRACE", "D": "DEBUG", "I": "INFO", "W": "WARNING", "WARN": "WARNING", "E": "ERROR"}
    ours, theirs = [], []
    for log in sorted(DATA.glob("loghub/*.log")):
        name, truth = log.name.split("_")[0], table(Path(f"{log}_structured.csv"))
        events = rows("query", log, "--columns", "file_line,time,level,message,template")
        events.sort(key=lambda event: int(event["file_line"]))
        is_right = len(events) == len(truth)
        if is_right and name in ("HDFS", "Spark", "Linux", "Android", "OpenStack", "HealthApp"):
            for event, line in zip(events, truth, strict=True):
                parts = re.findall(r"\d\d?", line["Time"].split("-")[-1])[:3]
                is_right &= event["time"][11:19] == ":".join(part.zfill(2) for part in parts)
                level = line.get("Level", "")
                is_right &= name in ("Linux", "HealthApp") or event["level"] == letters.get(level, level)
        kinds, miner = [line["EventId"] for line in truth], TemplateMiner()
        ours.append(grouping_accuracy(kinds, [event["template"] for event in events]))
        theirs.append(grouping_accuracy(kinds, [miner.add_log_message(e["message"])["cluster_id"] for e in events]))
        expect(f"loghub: {name}", is_right, f"grouping {ours[-1]:.3f}, drain3 {theirs[-1]:.3f}")
    means = statistics.mean(ours), statistics.mean(theirs)
    expect("loghub: grouping beats drain3", means[0] > means[1], "{:.3f} against {:.3f}".format(*means))


def counts() -> None:
    for file, count in [("jade/contract-net.acl", 179), ("jade/request.acl", 66), ("paper", 29)]:
        expect(f"count: {file}", run("query", DATA / file, "--count").stdout == f"{count}\n")
    for file, count in [("otel/jaeger-agent.json", 73), ("otel/tempo-agent.json", 86)]:
        expect(f"count: {file}", run("query", DATA / file, "--count").stdout == f"{count}\n")
    for protocol, count in [("contract-net", 20), ("request", 12)]:
        [verdict] = rows("check", f"fipa-{protocol}", DATA / f"jade/{protocol}.acl")
        expect(f"jade: {protocol} conforms", (verdict["passed"], verdict["failed"]) == (str(count), "0"))
        scores = {
            score["operator"]: score for score in rows("mutate", f"fipa-{protocol}", DATA / f"jade/{protocol}.acl")
        }
        survivors = [scores[operator]["surviving"] for operator in ("repeat", "wrong-receiver")]
        expect(
            f"jade: {protocol} mutants", survivors == ["0", "0"], {name: s["surviving"] for name, s in scores.items()}
        )


def count_matches(trace: Path, selector: str) -> int:
    return int(run("query", trace, "-k", selector, "--count").stdout)


def incidents() -> None:
    """Each archive loads whole with no flags, and each sort of event has the tags that analyses need."""
    lacking = {
        "tickets": [
            "file=*spans.csv duration_ms!=*",
            "file=*spans.csv action!=*",
            "file=*logs.csv level!=*",
            "file=*logs.csv span_id!=*",
            "file=*logs.csv message=*stream*stdout*",
            "agent!=ts-*",
            "time<2023-01-01",
        ],
        "delays": ["duration_ms!=*", "action!=*", "span_id!=*"],
        "cluster": ["agent!=*"],
    }
    for name, selectors in lacking.items():
        archive = DATA / f"incidents/{name}.tar.xz"
        loaded = run("query", archive, "--count")
        passed_over = re.findall(r"passed over (.*)", loaded.stderr)
        is_whole = loaded.returncode == 0 and passed_over == [
            f"{archive}/incidents/{name}/causes.csv (no known format)"
        ]
        expect(f"incidents: {name} loads whole", is_whole, f"{loaded.stdout.strip()} events")
        for selector in selectors:
            found = count_matches(unpack(f"incidents/{name}"), selector)
            expect(f"incidents: no event of {name} has {selector}", found == 0, found or "")


def changes() -> None:
    """`diff` shows the faulty service of an incident, and nothing between two halves of a baseline."""
    tickets = unpack("incidents/tickets")
    cases = table(tickets / "causes.csv")
    shown = 0
    for case in cases:
        first_five = rows("diff", tickets / case["case"], "--baseline", tickets / case["baseline"])[:5]
        shown += any(row["agent"] == case["services"] for row in first_five)
    expect("diff: the faulty service is in the first five rows >= 21", shown >= 21, f"{shown} of {len(cases)}")

    quiet = []
    for baseline in sorted({case["baseline"] for case in cases}):
        for seed in range(200, 250):
            first, second = split_requests(tickets / baseline, seed, WORK / "halves")
            quiet.append(not rows("diff", first, "--baseline", second))
    measured = f"{sum(quiet)} of {len(quiet)}"
    expect("diff: nothing between random halves of a baseline >= 0.95", statistics.mean(quiet) >= 0.95, measured)


def diagnose_case(folder: Path, case: Row) -> list[Row]:
    baseline = ["--baseline", folder / case["baseline"]] if case["baseline"] else []
    return rows("diagnose", folder / case["case"], *baseline)


def causes() -> None:
    """`diagnose` names the faulty service of an incident, and is sure only where it is right."""
    for name, least in {"tickets": 21, "delays": 34, "cluster": 55}.items():
        folder = unpack(f"incidents/{name}")
        whole = Score()
        put_aside = Score()
        seconds = []
        for index, case in enumerate(table(folder / "causes.csv")):
            start = time.monotonic()
            found = diagnose_case(folder, case)
            seconds.append(time.monotonic() - start)
            whole.add(found, set(case["services"].split()))
            if is_put_aside(index):
                put_aside.add(found, set(case["services"].split()))
        expect(f"diagnose: {name}, the first cause >= {least}", whole.right >= least, f"{whole}; put aside {put_aside}")
        expect(f"diagnose: {name}, nine in ten strong answers are right", whole.strong_right >= 0.9 * whole.strong)
        expect(f"diagnose: {name}, half of the right answers are strong", 2 * whole.strong_right >= whole.right)
        if name == "tickets":
            expect("diagnose: an incident takes under a second", max(seconds) < 1, f"at most {max(seconds):.2f} s")


def is_calm(*arguments: object) -> bool:
    return all(cause["confidence"] == "weak" for cause in rows("diagnose", *arguments))


def calm() -> None:
    """`diagnose` has no cause above `weak` where there is no fault."""
    tickets = unpack("incidents/tickets")
    halves = []
    for name in sorted({case["baseline"] for case in table(tickets / "causes.csv")}):
        baseline = tickets / name
        expect(f"diagnose: {name} alone is calm", is_calm(baseline))
        by_request = ["--run-by", "trace_id", "--baseline", baseline / "spans.csv"]
        expect(f"diagnose: {name} is calm request by request", is_calm(baseline / "spans.csv", *by_request))
        for seed in range(200, 250):
            first, second = split_requests(baseline, seed, WORK / "halves")
            halves.append(is_calm(first, "--baseline", second))
    expect("diagnose: random halves of a baseline are calm", all(halves), f"{sum(halves)} of {len(halves)}")


def onsets() -> None:
    """With no baseline, `diagnose` finds when a slowdown began, and whose it is."""
    tickets = unpack("incidents/tickets")
    found = []
    for case in table(tickets / "causes.csv"):
        if case["fault"] in ("network_delay", "cpu_contention"):
            onset = join_spans(tickets / case["baseline"], tickets / case["case"], WORK / "joined/spans.csv")
            causes = rows("diagnose", "joined")
            is_named = services(causes)[:1] == [case["services"]]
            found.append(is_named and abs(datetime.fromisoformat(causes[0]["onset"]).timestamp() - onset) <= 20)
    measured = f"{sum(found)} of {len(found)}"
    expect("diagnose: the service, and the onset within 20 s >= 0.8", statistics.mean(found) >= 0.8, measured)


def evaluation(train: Sequence[object], test: Sequence[object], seed: int) -> dict[tuple[str, str], Row]:
    start = time.monotonic()
    rows("train", *train, "--model", "accept.model", "--seed", seed)
    seconds = {"seconds": f"{time.monotonic() - start:.1f}"}
    return {(row["method"], row["task"]): row | seconds for row in rows("evaluate", *test, "--model", "accept.model")}


def expect_f1(what: str, least: float, train: Sequence[object], test: Sequence[object]) -> None:
    verdicts = [evaluation(train, test, seed)["model", "verdict"] for seed in range(3)]
    scores = [float(verdict["f1"]) for verdict in verdicts]
    expect(
        f"{what}: F1 >= {least}", statistics.median(scores) >= least, f"{scores}, {verdicts[0]['seconds']} s to train"
    )


def hdfs() -> None:
    data = unpack("hdfs")
    passing = [row["run"] for row in table(data / "train-labels.csv") if row["failed"] == "false"]
    (WORK / "passing.csv").write_text("run,failed\n" + "".join(f"{name},false\n" for name in passing))
    train, test = ([data / f"{part}.csv", "--run-by", "block", "--labels"] for part in ("train", "test"))
    expect_f1("HDFS with labels", 0.99, [*train, data / "train-labels.csv"], [*test, data / "test-labels.csv"])
    expect_f1("HDFS from passing blocks", 0.975, [*train, "passing.csv"], [*test, data / "test-labels.csv"])


def both_parts() -> list[object]:
    data = unpack("openstack")
    labels = (data / "train-labels.csv").read_text() + (data / "test-labels.csv").read_text().split("\n", 1)[1]
    (WORK / "both.csv").write_text(labels)
    return ["--run-by", "dir", "--labels", "both.csv"]


def subsystems() -> None:
    data, flags = unpack("openstack"), both_parts()
    first = [row for row in rows("diagnose", data / "train", data / "test", *flags) if row["rank"] == "1"]
    blamed = {row["run"]: row["agent"] for row in first}
    is_right = {
        part: [blamed[row["run"]].startswith(row["subsystem"]) for row in table(data / f"{part}-causes.csv")]
        for part in ("train", "test")
    }
    both = is_right["train"] + is_right["test"]
    measured = f"{sum(both)} of {len(both)}; in the test part {sum(is_right['test'])} of {len(is_right['test'])}"
    expect("OpenStack: the first cause's subsystem >= 0.95", statistics.mean(both) >= 0.95, measured)


def openstack() -> None:
    data, flags = unpack("openstack"), both_parts()
    expect_f1("OpenStack verdict", 0.98, [data / "train", *flags], [data / "test", *flags])


def early() -> None:
    data, flags = unpack("openstack"), both_parts()
    runs = sorted(path for path in data.glob("t*/*") if path.is_dir())
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for fold in range(4):
        held = runs[fold::4]
        scores = evaluation([*(path for path in runs if path not in held), *flags], [*held, *flags, "--lead=10s"], 0)
        for (method, task), score in scores.items():
            for column, name in enumerate(("called", "false_alarms") if task == "warning" else ()):
                totals[method][column] += int(score[name])
    model, rule = totals["model"], next(total for method, total in totals.items() if "error" in method.lower())
    is_better = model[0] >= rule[0] and 2 * model[1] <= rule[1]
    expect("OpenStack: 10 s early, in four folds", is_better, f"calls and false alarms {model}, first ERROR {rule}")


def nets() -> None:
    for answer in table(DATA / "nets/answers.tsv"):
        start = time.monotonic()
        [found] = rows("model", "analyze", DATA / f"nets/{answer['instance']}.pnml")
        is_bounded = answer["states"].isdigit()
        answer["max_tokens"] = answer["max_tokens_in_place"]
        columns = ["states", "edges", "max_tokens", "deadlock", "live", "quasi_live"]
        is_right = all(found[name] in (answer[name].lower(), *([] if is_bounded else ["unknown"])) for name in columns)
        is_right &= found["bounded"] == str(is_bounded).lower()
        expect(
            f"net: {answer['instance']}", is_right, f"{time.monotonic() - start:.1f} s" if is_right else (found, answer)
        )


def designs() -> None:
    for answer in table(DATA / "xes/answers.tsv"):
        [found] = rows("check", DATA / "xes" / answer["model"], DATA / "xes" / answer["log"])
        numbers = int(found["passed"]), int(found["passed"]) + int(found["failed"])
        expect(f"xes: {answer['log']}", numbers == (int(answer["fitting_traces"]), int(answer["traces"])), numbers)
    for diagram in sorted(DATA.glob("uml/*.*ml")):
        result = run("model", "export", diagram)
        expect(
            f"uml: {diagram.name}", result.returncode == 0 or "not supported" in result.stderr, result.stderr.strip()
        )


def maude() -> None:
    run("model", "export", "fipa-contract-net", "-o", "net.maude")
    search = (WORK / "net.maude").read_text() + "quit\n"
    output = subprocess.run(["maude", "-no-banner"], input=search, capture_output=True, text=True, check=True).stdout
    states = re.findall(r"states: (\d+)", output)[-1]
    expect("Maude counts the same states", rows("model", "analyze", "fipa-contract-net")[0]["states"] == states, states)


def engines() -> None:
    import duckdb
    from pyspark.sql import SparkSession

    market = Path(__file__).resolve().parent.parent / "traces/faults.csv.gz"
    odd = [
        {"time": "2026-01-02T03:04:05Z", "agent": name, "message": name} for name in ["o'hara", 'a"b', "5%_", "c\\d"]
    ]
    values = ["900ms", "2.5s", "1m30s", "n/a", "503", "99", "1.10", "1.1", "1GiB", "900MB", "warn", "crit", "-3", "1e3"]
    for value in [*values, "2026-03-04T12:00:00+02:00"]:
        odd.append({"time": "2026-01-02T03:04:05Z", "agent": "typed", "v": value, "took_ms": value})
    (WORK / "odd.jsonl").write_text("".join(json.dumps(event) + "\n" for event in odd))
    run("query", market, "odd.jsonl", "-o", "parts/", "--partition", "day").check_returncode()
    spark = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1")
    frame = spark.config("spark.ui.enabled", "false").getOrCreate().read.parquet(str(WORK / "parts"))
    keys = [
        "#",
        "#.error.#",
        "SELLER*.*.*.error.#",
        "*.seller1.#.book2.#",
        '"*.o\'hara.#"',
        "message='a\"b'",
        "*.5%_.#",
    ]
    conditions = [r"message=c\\d", "level>=warning agent=client*", r"message~price:\s1\d", "msg.price<12"]
    typed = ["v>2s", "v<2s", "v>=500", "v<100", "v=1.10", "v!=1.1", "v>950MB", "v>=error", "v>m", "v<2026-03-04T10:30"]
    for key in [*keys, *conditions, *typed, "took_ms>100ms"]:
        wanted = sorted((row["agent"], int(row["file_line"])) for row in rows("query", market, "odd.jsonl", "-k", key))
        duck, jvm = (run("query", "parts", "-k", key, "--to-sql", engine).stdout for engine in ("duckdb", "spark"))
        source = f"read_parquet('{WORK}/parts/*/*.parquet', hive_partitioning = true)"
        found = [duckdb.execute(f"select agent, file_line from {source} where {duck}").fetchall()]
        found.append([tuple(row) for row in frame.where(jvm).select("agent", "file_line").collect()])
        expect(f"DuckDB and Spark: {key}", all(sorted(one) == wanted for one in found), f"{len(wanted)} rows")


def market() -> None:
    flags = ["--runs", "100", "--patience", "400", "--seed", "77"]
    subprocess.run([EXAMPLES / "marketplace", "fresh", *flags], cwd=WORK, check=True)
    runs = sorted(WORK.glob("fresh/run-*"))
    baselines = [word for path in runs[:20] for word in ("--baseline", path)]
    quiet = statistics.mean(not rows("diff", path, *baselines) for path in runs[20:])
    expect("diff is quiet between passing runs >= 0.95", quiet >= 0.95, f"{quiet:.3f}")
    run("model", "learn", *runs[:20], "--run-by", "dir", "-o", "learnt.toml").check_returncode()
    passed = statistics.mean(run("check", "learnt.toml", path).returncode == 0 for path in runs[20:])
    expect("a learnt spec passes fresh runs", passed == 1, f"{passed:.3f}")


CHECKS: list[Callable[[], None]] = [paper, topics, loghub, counts, designs, nets, maude, engines, market]
for check in [*CHECKS, incidents, changes, causes, calm, onsets, hdfs, subsystems, openstack, early]:
    if check.__name__ in sys.argv[4:] or not sys.argv[4:]:
        check()
sys.exit(f"missed: {'; '.join(missed)}" if missed else 0)
