"""The benchmark's jobs in Python Polars: `with_polars.py JOB FORM FOLDER OUTPUT`."""

import sys

import polars as pl

job, form, folder, output = sys.argv[1:]
TAGS = ["agent_type", "agent", "action", "level", "class", "method", "line", "resource"]
PARTS = ["y", "mo", "d", "h", "mi", "s", "ms"]
files, col = f"{folder}/*", pl.col
named = dict.fromkeys(["time", *TAGS, "message"], pl.String) | {"line": pl.Int32}
# The time is worked out after the filter, for the rows that are left.
time = col("time").str.to_datetime("%Y-%m-%dT%H:%M:%S%.3fZ")

if form == "keys":
    words = dict.fromkeys(TAGS, pl.String) | dict.fromkeys(PARTS, pl.Int32) | {"message": pl.String}
    events = pl.scan_csv(files, separator=".", has_header=False, quote_char=None, schema=words)
    time = pl.datetime(*PARTS[:6], col("ms") * 1000)
elif form == "text":
    lines, line = (
        pl.scan_csv(files, separator="\t", has_header=False, quote_char=None, schema={"l": pl.String}),
        col("l"),
    )
    events = lines.with_columns(level=line.str.slice(24, 5), message=line.str.splitn(" - ", 2).struct[1])
    time = line.str.head(23).str.to_datetime("%Y-%m-%d %H:%M:%S%.3f")
elif form == "parquet":
    events, time = pl.scan_parquet(files), col("time")
else:
    events = pl.scan_csv(files, schema=named) if form == "csv" else pl.scan_ndjson(files, schema=named)

conditions = {
    "key": (col("agent_type") == "SELLER") & (col("action") == "isDestroyed") & (col("level") == "ERROR"),
    "hash": pl.any_horizontal(col(tag) == "isDestroyed" for tag in [*TAGS, "message"] if tag != "line"),
    "regex": col("message").str.contains(r"client4\d7 price: 9\d"),
    "errors": col("level") == "ERROR",
}
if job in conditions:
    columns = ["message"] if job == "errors" else ["agent", "action", "message"]
    result = events.filter(conditions[job]).select(*columns, time=time).sort("time").drop("time")
elif job == "timeline":
    result = events.select(time.alias("time"), *TAGS, "message").sort("time")
elif job == "count":
    result = events.group_by("agent", "action").len("count").sort("count", descending=True)
else:
    ends = events.filter(col("agent_type") == "CLIENT", col("action").is_in(["askBuy", "receivedBook"]))
    ends = ends.select("agent", starts=col("action") == "askBuy", ms=time.dt.epoch("ms")).sort("ms")
    spans = ends.with_columns(before=col("starts").shift().over("agent"), ms=col("ms").diff().over("agent"))
    quantiles = [col("ms").quantile(share, "linear").alias(str(share)) for share in (0.5, 0.95, 0.99)]
    result = spans.filter(~col("starts") & col("before")).select(pl.len(), *quantiles)
result.sink_csv(sys.stdout.buffer if output == "/dev/stdout" else output)
