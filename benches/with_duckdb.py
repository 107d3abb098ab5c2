"""The benchmark's jobs in DuckDB: `with_duckdb.py JOB FORM FOLDER OUTPUT`."""

import sys

import duckdb

job, form, folder, output = sys.argv[1:]
TAGS = ["agent_type", "agent", "action", "level", "class", "method", "line", "resource"]
PARTS = ["y", "mo", "d", "h", "mi", "s", "ms"]
NAMED = {"time": "TIMESTAMP"} | dict.fromkeys([*TAGS, "message"], "VARCHAR")
WORDS = dict.fromkeys(TAGS, "VARCHAR") | dict.fromkeys(PARTS, "INT") | {"message": "VARCHAR"}
RAW = "header = false, quote = '', escape = '', auto_detect = false"
SOURCES = {
    "keys": f"""select make_timestamp(y, mo, d, h, mi, s + ms / 1000) as time, * exclude ({", ".join(PARTS)})
        from read_csv('{folder}/*', delim = '.', {RAW}, columns = {WORDS})""",
    "csv": f"from read_csv('{folder}/*', header = true, auto_detect = false, columns = {NAMED})",
    "jsonl": f"from read_json('{folder}/*', format = 'newline_delimited', columns = {NAMED | {'line': 'INT'}})",
    "text": f"""select left(line, 23)::timestamp as time, trim(line[25:29]) as level, line[instr(line, ' - ') + 3:]
        as message from read_csv('{folder}/*', delim = '\t', {RAW}, columns = {{'line': 'VARCHAR'}})""",
    "parquet": f"from read_parquet('{folder}/*')",
}
IN_ORDER = "select agent, action, message from events where {} order by time"


def scenario(name: str, first: str, second: str, limit: int) -> str:
    return f"""select '{name}' as name, count(*) filter (next <= time + to_milliseconds({limit})) as passed,
        count(*) - passed as failed from (select *, lead(if(action = '{second}', time, null) ignore nulls)
        over (partition by agent, client order by time, action = '{second}') as next
        from steps where action in ('{first}', '{second}')) where action = '{first}'"""


JOBS = {
    "key": IN_ORDER.format("agent_type = 'SELLER' and action = 'isDestroyed' and level = 'ERROR'"),
    "hash": IN_ORDER.format(f"'isDestroyed' in ({', '.join(TAGS)}, message)"),
    "regex": IN_ORDER.format(r"regexp_matches(message, 'client4\d7 price: 9\d')"),
    "errors": "select message from events where level = 'ERROR' order by time",
    "timeline": "from events order by time",
    "count": "select agent, action, count(*) as count from events group by all order by count desc",
    "spans": """select count(*), quantile_cont(ms, 0.5), quantile_cont(ms, 0.95), quantile_cont(ms, 0.99) from (
        select action, lag(action) over own as before, epoch_ms(time) - epoch_ms(lag(time) over own) as ms from events
        where agent_type = 'CLIENT' and action in ('askBuy', 'receivedBook')
        window own as (partition by agent order by time)) where action = 'receivedBook' and before = 'askBuy'""",
    "check": f"""with steps as materialized (select time, agent, action,
        if(agent_type = 'SELLER', split_part(message, ' ', 2), '') as client from events
        where action in ('searchBook', 'receiveListFromDF', 'askBuy', 'receivedBook', 'soldBook', 'sentBook'))
        {scenario("search", "searchBook", "receiveListFromDF", 100)} union all
        {scenario("buy", "askBuy", "receivedBook", 500)} union all {scenario("send", "soldBook", "sentBook", 1000)}""",
}
duckdb.sql(f"create view events as {SOURCES[form]}")
duckdb.sql(f"copy ({JOBS[job]}) to '{output}' (format csv, use_tmp_file false)")
