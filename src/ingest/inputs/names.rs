//! What a file's name and its folders say: whether it is a log, and whose. A name may have several
//! endings, from its format, its rotation and its compression, as `app.log.2.gz` has.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::Path;

/// Endings of files that are no logs, though many of them quote log lines or are archives inside.
const NOT_LOG_ENDINGS: &[&str] = &[
    "md",
    "rst",
    "html",
    "htm",
    "svg",
    "png",
    "jpg",
    "jpeg",
    "pdf",
    "toml",
    "yaml",
    "yml",
    "py",
    "sh",
    "rs",
    "java",
    "js",
    "pnml",
    "puml",
    "safetensors",
    "jar",
    "war",
    "whl",
    "apk",
    "docx",
    "pptx",
    "odt",
];
const SPREADSHEET_ENDINGS: &[&str] = &["xlsx", "xls", "ods"];
/// The stems of documents, and of what Spark leaves beside its Parquet files.
const NOT_LOG_STEMS: &[&str] = &[
    "readme",
    "license",
    "_success",
    "_metadata",
    "_common_metadata",
];
/// The starts of the names of Spark's markers, which end in an id.
const NOT_LOG_PREFIXES: &[&str] = &["_committed_", "_started_"];

const LOG_ENDINGS: &[&str] = &["log", "out", "err", "stdout", "stderr"];
const DATA_ENDINGS: &[&str] = &[
    "txt", "csv", "tsv", "json", "jsonl", "ndjson", "jtl", "keys", "acl", "xes", "parquet",
];
const COMPRESSED_ENDINGS: &[&str] = &["gz", "zst", "xz", "bz2"];

/// The hexadecimal digits of a container's id.
const CONTAINER_ID_LENGTH: usize = 64;
/// How many digits of a container's id Docker shows.
const SHORT_CONTAINER_ID_LENGTH: usize = 12;
/// The most digits of a rotation's number. A longer number is a date or a time, and is sorted as
/// text.
const MAX_ROTATION_DIGITS: usize = 4;

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn before_first_dot(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// The parts of a file's name after its first dot, each without the `-20260304` of a rotation.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    let parts = file_name(path).split('.').skip(1);
    parts.filter_map(|ending| ending.split('-').next())
}

/// Why a file in a folder is not read, if its name says so.
pub(super) fn reason_to_pass_over(path: &str) -> Option<&'static str> {
    let ending = endings(path).last().unwrap_or("");
    if is_among(ending, SPREADSHEET_ENDINGS) {
        return Some("a spreadsheet; save it as CSV");
    }
    let stem = before_first_dot(file_name(path)).to_ascii_lowercase();
    let is_marker = NOT_LOG_PREFIXES.iter().any(|start| stem.starts_with(start));
    if is_marker || is_among(&stem, NOT_LOG_STEMS) || is_among(ending, NOT_LOG_ENDINGS) {
        return Some("not a log");
    }
    None
}

/// Whether a name is that of a log, such as `app.log.2.gz` or `stderr.txt`.
pub(super) fn is_log(path: &str) -> bool {
    let is_data = endings(path).any(|ending| ending != "txt" && is_among(ending, DATA_ENDINGS));
    if is_data {
        return false;
    }
    let stem = before_first_dot(file_name(path));
    let has_log_stem = is_among(stem, LOG_ENDINGS) || stem == "logs";
    has_log_stem || endings(path).any(|ending| is_among(ending, LOG_ENDINGS))
}

/// Whether a name is that of a log or a table, compressed or not, so that it is no archive.
pub(super) fn is_log_or_data(path: &str) -> bool {
    let format_endings = endings(path)
        .filter(|ending| !is_among(ending, COMPRESSED_ENDINGS))
        .filter(|ending| !is_rotation_number(ending));
    match format_endings.last() {
        Some(ending) => is_among(ending, LOG_ENDINGS) || is_among(ending, DATA_ENDINGS),
        None => false,
    }
}

pub(super) fn is_rotation_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

pub(super) fn is_parquet(path: &str) -> bool {
    path.ends_with(".parquet")
}

/// The agent that a file's path names: `logs/app.log.2.gz` is `app`.
pub(super) fn agent_of(path: &str) -> String {
    let stem = without_endings(file_name(path).trim_start_matches('.'));
    // The files of one data set are all one log, which its folder names.
    if is_parquet(path)
        && is_numbered_part(stem)
        && let Some(folder) = data_set_folder(path)
    {
        return without_endings(folder).to_owned();
    }
    // Docker names a log after its container's id.
    if let Some(id) = stem.strip_suffix("-json")
        && is_container_id(id)
    {
        return id[..SHORT_CONTAINER_ID_LENGTH].to_owned();
    }
    if stem.is_empty() {
        return file_name(path).to_owned();
    }
    stem.to_owned()
}

/// Spark names the files of a data set `part-00000`, and DuckDB `data_0`.
fn is_numbered_part(stem: &str) -> bool {
    let number = stem.strip_prefix("part-").or(stem.strip_prefix("data_"));
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

/// The nearest folder that is neither a partition, such as `day=1`, nor hidden.
fn data_set_folder(path: &str) -> Option<&str> {
    let mut folders = path.rsplit('/').skip(1);
    folders.find(|folder| !folder.contains('=') && !folder.starts_with('.'))
}

fn without_endings(name: &str) -> &str {
    let before_last_ending = Path::new(name).file_stem().and_then(OsStr::to_str);
    let stem = before_known_ending(name)
        .or(before_last_ending)
        .unwrap_or(name);
    // Some rotators put the date before the ending.
    match stem.split_once('.') {
        Some((agent, rest)) if is_date(before_first_dot(rest)) => agent,
        _ => stem,
    }
}

fn before_known_ending(name: &str) -> Option<&str> {
    for (dot, _) in name.match_indices('.') {
        let ending = name[dot + 1..].split(['.', '-']).next().unwrap_or("");
        let known_lists = [LOG_ENDINGS, DATA_ENDINGS, COMPRESSED_ENDINGS, &["old"]];
        if known_lists.iter().any(|list| is_among(ending, list)) {
            return Some(&name[..dot]);
        }
    }
    None
}

fn is_date(text: &str) -> bool {
    text.len() >= "YYYYMMDD".len() && text.bytes().all(|b| b.is_ascii_digit() || b == b'-')
}

pub(super) fn is_container_id(text: &str) -> bool {
    text.len() == CONTAINER_ID_LENGTH && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// Sorts files by name, but a log's rotated parts from the oldest to the newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RotationOrder {
    log: String,
    /// A higher number is an older part. The present log has no number, and counts as 0.
    number: Reverse<u32>,
}

pub(super) fn rotation_order(name: &str) -> RotationOrder {
    let uncompressed = match name.rsplit_once('.') {
        Some((rest, ending)) if is_among(ending, COMPRESSED_ENDINGS) => rest,
        _ => name,
    };
    if let Some((log, ending)) = uncompressed.rsplit_once('.')
        && ending.len() <= MAX_ROTATION_DIGITS
        && let Ok(number) = ending.parse()
    {
        return RotationOrder {
            log: log.to_owned(),
            number: Reverse(number),
        };
    }
    RotationOrder {
        log: uncompressed.to_owned(),
        number: Reverse(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_named_after_its_file() {
        for name in [
            "logs/app.log",
            "app.log.2.xz",
            "app.log-20260304",
            "app.2026-03-04.log",
            "app.trace",
            "app",
        ] {
            assert_eq!(agent_of(name), "app", "{name}");
        }
        assert_eq!(agent_of("eu.web.1.log"), "eu.web.1");
        assert_eq!(agent_of(".20260304.csv"), "20260304");
        assert_eq!(
            agent_of("orders.parquet/day=1/part-00003-9f.snappy.parquet"),
            "orders"
        );
    }

    #[test]
    fn rotated_parts_come_oldest_first() {
        let mut names = ["b.log", "a.log", "a.log.2", "a.log.10.gz"];
        names.sort_by_key(|name| rotation_order(name));
        assert_eq!(names, ["a.log.10.gz", "a.log.2", "a.log", "b.log"]);
    }
}
