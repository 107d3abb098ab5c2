"""The benchmark: `run.py PROGRAMS FOLDER DATA [PART...]`. It prints Markdown, and keeps its traces in FOLDER."""

import csv
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import promela
from measure import Command, compare, header, median, once, python, row

PROGRAMS, FOLDER, HERE = Path(sys.argv[1]), Path(sys.argv[2]), Path(__file__).parent
DATA = Path(sys.argv[3]) if sys.argv[3] else None
BACKTRAIL, MILLION = PROGRAMS / "backtrail", 1_000_000
SCRATCH = tempfile.TemporaryDirectory()
WORK = Path(SCRATCH.name)
SPAN = ["--from", "CLIENT.{c}.askBuy.#", "--to", "CLIENT.{c}.receivedBook.#"]
SHOWN = ["--columns", "agent,action,message"]
JOBS = {
    "key": ["query", "-k", "SELLER.*.isDestroyed.error.#", *SHOWN],
    "hash": ["query", "-k", "#.isDestroyed.#", *SHOWN],
    "regex": ["query", "-k", r'message~"client4\d7 price: 9\d"', *SHOWN],
    "errors": ["query", "-k", "level=error", "--columns", "message"],
    "count": ["query", "--count-by", "agent,action"],
    "spans": ["spans", *SPAN, "--stats"],
}


def trace(form: str, events: int = 10 * MILLION, files: int = 4) -> Path:
    folder = FOLDER / f"{form}-{events}-{files}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        plain = {"gzip": "keys", "parquet": "keys"}.get(form, form)
        subprocess.run([PROGRAMS / "bench-data", partial, plain, str(events), str(files)], check=True)
        logs = sorted(partial.iterdir())
        if form == "gzip":
            subprocess.run(["gzip", "-1", *logs], check=True)
        if form == "parquet":
            subprocess.run([BACKTRAIL, "query", *logs, "-o", partial / "events.parquet"], check=True)
            subprocess.run(["rm", *logs], check=True)
        partial.rename(folder)
    return folder


def lines(output: str) -> object:
    """Rows of equal time, or equal count, may come in any order."""
    return sorted(output.splitlines()[1:])


def percentiles(output: str) -> object:
    names, values = csv.reader(output.splitlines())
    wanted = [names.index(name) for name in ("count", "p50_ms", "p95_ms", "p99_ms")] if "p50_ms" in names else range(4)
    return [round(float(values[column]), 2) for column in wanted]


def peers(job: str, form: str, folder: Path, output: object = "/dev/stdout") -> dict[str, Command]:
    return {name: python(f"with_{name.lower()}.py", job, form, folder, output) for name in ("DuckDB", "Polars")}


def cell(title: str, job: str, form: str, folder: Path) -> float:
    ours = [BACKTRAIL, *JOBS[job], folder, "--format", "csv"]
    return compare(title, ours, peers(job, form, folder), percentiles if job == "spans" else lines)


def cells() -> None:
    header("10 million events")
    titles = {"key": "the 0.4% that match a key", "count": "count by agent and action", "spans": "latency percentiles"}
    forms = ("keys", "csv", "jsonl")
    ratios = [cell(f"{title}, {form}", job, form, trace(form)) for form in forms for job, title in titles.items()]
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.1f}x.")


def others() -> None:
    header("other jobs")
    cell("a key that starts with `#`", "hash", "keys", trace("keys"))
    cell("a regex on the message", "regex", "keys", trace("keys"))
    cell("the errors of a text log", "errors", "text", trace("text"))
    cell("a key, from gzip", "key", "keys", trace("gzip"))
    cell("a count, 1 million events in 10,000 files", "count", "keys", trace("keys", MILLION, 10_000))
    cell("a count, 1,000 events", "count", "keys", trace("keys", 1000))
    cell("a key, from Parquet", "key", "parquet", trace("parquet"))
    cell("a count, from Parquet", "count", "parquet", trace("parquet"))
    out, columns = WORK / "timeline.csv", "time,agent_type,agent,action,level,class,method,line,resource,message"
    ours, theirs = (
        ["query", trace("keys"), "--columns", columns, "-o", out],
        peers("timeline", "keys", trace("keys"), out),
    )
    compare("the whole timeline as CSV", [BACKTRAIL, *ours], theirs, lambda _: once(["wc", "-l", out]).output)
    out.unlink()
    grep = [Path(sys.executable).with_name("rg"), "-F", "isDestroyed", trace("keys")]
    ours = [BACKTRAIL, "query", trace("keys"), "-k", "SELLER.*.isDestroyed.error.#", "--format", "keys"]
    compare("a key, beside `rg -F` for its rarest word", ours, {"ripgrep": grep}, lambda found: found.count("\n"))


def check() -> None:
    header("12 million events")
    folder = trace("keys", 12 * MILLION)
    ours = [BACKTRAIL, "check", HERE / "scenarios.toml", folder, "--format", "csv"]
    theirs = {"DuckDB": peers("check", "keys", folder)["DuckDB"]}
    counts = re.compile(r"^\w+,\d+,\d+", re.MULTILINE)
    compare("three scenarios, a million instances each", ours, theirs, lambda found: sorted(counts.findall(found)))


def growth() -> None:
    model, sizes = WORK / "growth.model", (1000, MILLION, 10 * MILLION)
    once([BACKTRAIL, "train", trace("keys", 20_000), "--horizon", "100ms", "--model", model])
    commands: dict[str, Command] = {
        "summary": [],
        "query": ["-o", WORK / "out.parquet"],
        "sql": ["select agent, count(*) from events group by agent"],
        "skew": ["--from", "CLIENT.{c}.askBuy.#", "--to", "SELLER.*.receivedBuy.# msg.client={c}"],
        "diagnose": [],
        "diff": ["--baseline", trace("keys", 20_000), "--"],
        "report": ["-o", WORK / "out.html"],
        "predict": ["--model", model],
        "model learn": [],
        "replay": ["--speed", "max", "-k", "CLIENT.*.askBuy.#"],
    }
    print("\n| command | 1,000 events | 1 million | 10 million | its memory then |\n|---|---|---|---|---|")
    for name, flags in commands.items():
        runs = [once([BACKTRAIL, *name.split(), *flags, trace("keys", events)]) for events in sizes]
        print(
            f"| `{name}` | {' | '.join(f'{run.seconds:.3f} s' for run in runs)} | {runs[-1].megabytes:.0f} MB |",
            flush=True,
        )


def charts() -> None:
    live = ["--up", "CLIENT.{c}.searchBook.#", "--down", "CLIENT.{c}.receivedBook.#"]
    flags_by_form: dict[str, dict[str, Command]] = {
        "latency": {"keys": SPAN, "spans": ["--by", "endpoint"]},
        "heatmap": {"keys": SPAN, "spans": []},
        "value": {"keys": ["msg.price"], "spans": ["duration_ms"]},
        "errors": {"keys": ["--by", "agent"], "spans": ["--by", "role"]},
        "throughput": {"keys": ["--by", "agent"], "spans": ["--by", "role"]},
        "load": {"keys": [*SPAN, *live]},
        "timeline": {"keys": [], "spans": []},
        "sequence": {"keys": [], "spans": []},
        "waterfall": {"spans": []},
        "flame": {"spans": []},
        "map": {"keys": [], "spans": []},
    }
    print("\n| chart of 10 million events, as PNG | keys | spans |\n|---|---|---|")
    for chart, flags in flags_by_form.items():
        times = dict.fromkeys(("keys", "spans"), "")
        for form in flags:
            command = [BACKTRAIL, "plot", chart, *flags[form], trace(form), "-o", WORK / "out.png"]
            runs = [once(command) for _ in range(3)]
            times[form] = f"{statistics.median(run.seconds for run in runs):.2f} s, {runs[0].megabytes:.0f} MB"
        print(f"| `{chart}` | {' | '.join(times.values())} |", flush=True)


def broker_seconds() -> float:
    [pid] = (file.read_text().strip() for file in WORK.glob("data/*.pid"))
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100


def broker() -> None:
    with ExitStack() as held:
        ports = [str(held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]) for _ in range(3)]
    url, folder = f"amqp://127.0.0.1:{ports[0]}", trace("keys", 200_000, 1)
    with subprocess.Popen(["sh", HERE.parent / "scripts/broker.sh", WORK, *ports], stdin=subprocess.PIPE):
        record: list[str | Path] = [BACKTRAIL, "record", "--amqp", url, "--count"]
        for _ in range(120):
            time.sleep(0.5)
            if subprocess.run([*record, "0"], capture_output=True, check=False).returncode == 0:
                break
        header("200,000 messages")
        ours = [BACKTRAIL, "replay", folder, "--speed", "max", "--amqp", url]
        compare("publishing, with confirms", ours, {"pika": python("with_pika.py", url, *folder.iterdir())}, str)
        before, seconds = broker_seconds(), once(ours).seconds
        print(f"\nIn a replay of {seconds:.1f} s, the broker used {broker_seconds() - before:.1f} s of CPU.")
        with subprocess.Popen(
            [*record, str(MILLION), "-o", WORK / "recording.jsonl"], stderr=subprocess.PIPE
        ) as recorder:
            assert recorder.stderr and recorder.stderr.readline()
            seconds = once([BACKTRAIL, "replay", trace("keys", MILLION), "--speed", "max", "--amqp", url]).seconds
            recorder.wait()
    sent, received = (
        once([BACKTRAIL, "query", path, "--format", "keys"]).output
        for path in (trace("keys", MILLION), WORK / "recording.jsonl")
    )
    assert sent == received
    print(f"\nA million events, replayed and recorded in {seconds:.0f} s, came back the same.")


def pace() -> None:
    (WORK / "paced.csv").write_text("time,action\n" + "".join(f"{1_700_000_000_000 + ms},tick\n" for ms in range(5000)))
    with subprocess.Popen([BACKTRAIL, "replay", WORK / "paced.csv"], stdout=subprocess.PIPE) as replay:
        offsets = sorted(time.perf_counter() * 1000 - ms for ms, _ in enumerate(replay.stdout or []))
    print(f"\nAt 1,000 events a second, 99% leave within {offsets[4950] - offsets[0]:.2f} ms of their time.")


def templates(data: Path) -> None:
    header("templates")
    log, messages = WORK / "mixed.log", WORK / "messages.txt"
    own = once([BACKTRAIL, "query", *data.glob("loghub/*.log"), "--columns", "message", "--format", "csv"]).output
    texts = [text for [text] in csv.reader(own.splitlines()[1:])] * 25
    messages.write_text("".join(f"{text}\n" for text in texts))
    log.write_text("".join(f"2026-01-01 00:00:00 INFO app - {text}\n" for text in texts))
    ours, theirs = (
        median([BACKTRAIL, "query", log, "--count-by", "template"]),
        median(python("with_drain.py", messages)),
    )
    row(f"{len(texts):,} Loghub messages", ours, {"drain3": theirs.seconds})


def predict(data: Path) -> None:
    header("HDFS")
    subprocess.run(["tar", "-xJf", data / "hdfs.tar.xz", "-C", WORK], check=True)
    hdfs, flags = WORK / "hdfs", ["--run-by", "block", "--model", WORK / "hdfs.model"]
    ours = median([BACKTRAIL, "train", hdfs / "train.csv", "--labels", hdfs / "train-labels.csv", *flags])
    row("training", ours, {"DeepLog": median(python("with_deeplog.py", "train", hdfs, WORK / "deeplog")).seconds})
    theirs = median(python("with_deeplog.py", "score", hdfs, WORK / "deeplog"))
    row("scoring", median([BACKTRAIL, "predict", hdfs / "test.csv", *flags]), {"DeepLog": theirs.seconds})
    print(f"\nDeepLog's F1 after that training is {theirs.output.strip()}.")


def nets(data: Path) -> None:
    header("Petri nets")
    states = re.compile(r"(\d+) states, stored|^(\d+),", re.MULTILINE)
    for name in ("HouseConstruction-PT-00005", "Kanban-PT-00005", "Peterson-PT-3"):
        (WORK / "net.pml").write_text(promela.of(data / f"nets/{name}.pnml"))
        build = "spin -o2 -a net.pml && cc -O2 -DSAFETY -DNOREDUCE -DNOCLAIM -DMEMLIM=12000 -w -o pan pan.c"
        subprocess.run(build, shell=True, cwd=WORK, check=True, stdout=subprocess.DEVNULL)
        ours = [BACKTRAIL, "model", "analyze", data / f"nets/{name}.pnml", "--format", "csv"]
        spin = [WORK / "pan", "-E", "-n", "-w25", "-m25000000"]
        compare(name, ours, {"Spin": spin}, lambda found: ["".join(count) for count in states.findall(found)])


FOLDER.mkdir(parents=True, exist_ok=True)
for part in (cells, others, check, growth, charts, broker, pace):
    if part.__name__ in sys.argv[4:] or not sys.argv[4:]:
        part()
for on_data in (templates, predict, nets):
    if DATA and (on_data.__name__ in sys.argv[4:] or not sys.argv[4:]):
        on_data(DATA)
