//! What a file's name and its folders say: whether it is a log, and whose.

use std::cmp::Reverse;
use std::path::Path;

/// Endings of files that are no logs, though many of them quote log lines or are archives inside.
const NOT_LOGS: &[&str] = &[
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
const SPREADSHEETS: &[&str] = &["xlsx", "xls", "ods"];
/// Starts of the names of documents, and of what Spark leaves beside its Parquet files.
const NOT_LOG_NAMES: &[&str] = &[
    "readme",
    "license",
    "_success",
    "_metadata",
    "_common_metadata",
    "_committed_",
    "_started_",
];

const LOG_ENDINGS: &[&str] = &["log", "out", "err", "stdout", "stderr"];
const DATA_ENDINGS: &[&str] = &[
    "txt", "csv", "tsv", "json", "jsonl", "ndjson", "jtl", "keys", "acl", "xes", "parquet",
];
const COMPRESSED_ENDINGS: &[&str] = &["gz", "zst", "xz", "bz2"];

fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The parts of a file's name after its first dot, each without the `-20260304` of a rotation.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    file_name(path)
        .split('.')
        .skip(1)
        .filter_map(|ending| ending.split('-').next())
}

/// Why a file in a folder is not read, if its name says so.
pub(super) fn reason_to_pass_over(path: &str) -> Option<&'static str> {
    let ending = endings(path).last().unwrap_or("");
    if is_among(ending, SPREADSHEETS) {
        return Some("a spreadsheet; save it as CSV");
    }
    let stem = file_name(path)
        .split('.')
        .next()
        .unwrap_or("")
        .to_ascii_lowercase();
    let has_other_name = NOT_LOG_NAMES
        .iter()
        .any(|name| stem == *name || name.ends_with('_') && stem.starts_with(name));
    (has_other_name || is_among(ending, NOT_LOGS)).then_some("not a log")
}

/// Whether a name is that of a log, such as `app.log.2.gz` or `stderr.txt`.
pub(super) fn is_log(path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or("");
    let is_data = endings(path).any(|ending| ending != "txt" && is_among(ending, DATA_ENDINGS));
    let is_called_log = is_among(stem, LOG_ENDINGS) || stem == "logs";
    !is_data && (is_called_log || endings(path).any(|ending| is_among(ending, LOG_ENDINGS)))
}

/// Whether a name is that of a log or a table, compressed or not, so that it is no archive.
pub(super) fn is_single_file(path: &str) -> bool {
    let last = endings(path)
        .filter(|ending| !is_among(ending, COMPRESSED_ENDINGS) && ending.parse::<u32>().is_err());
    last.last()
        .is_some_and(|ending| is_among(ending, LOG_ENDINGS) || is_among(ending, DATA_ENDINGS))
}

/// The agent that a file's path names: `logs/app.log.2.gz` is `app`.
pub(super) fn agent_of(path: &str) -> String {
    let stem = without_endings(file_name(path).trim_start_matches('.'));
    let is_numbered_part = ["part-", "data_"].iter().any(|start| {
        stem.strip_prefix(start)
            .is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    });
    if is_numbered_part && path.ends_with(".parquet") {
        // The files of one data set are all one log, which its folder names.
        let mut folders = path.rsplit('/').skip(1);
        if let Some(folder) =
            folders.find(|folder| !folder.contains('=') && !folder.starts_with('.'))
        {
            return without_endings(folder).to_owned();
        }
    }
    // Docker names a log after its container's id, and shows the first 12 digits of that.
    match stem.strip_suffix("-json").filter(|id| is_container_id(id)) {
        Some(id) => id[..12].to_owned(),
        None if stem.is_empty() => file_name(path).to_owned(),
        None => stem.to_owned(),
    }
}

fn without_endings(name: &str) -> &str {
    let is_known = |ending: &str| {
        let ending = ending.split(['.', '-']).next().unwrap_or("");
        [LOG_ENDINGS, DATA_ENDINGS, COMPRESSED_ENDINGS, &["old"]]
            .iter()
            .any(|list| is_among(ending, list))
    };
    let stem = match name
        .match_indices('.')
        .find(|(dot, _)| is_known(&name[dot + 1..]))
    {
        Some((dot, _)) => &name[..dot],
        None => Path::new(name)
            .file_stem()
            .and_then(|stem| stem.to_str())
            .unwrap_or(name),
    };
    // Some rotators put the date before the ending.
    let is_date =
        |part: &str| part.len() >= 8 && part.bytes().all(|b| b.is_ascii_digit() || b == b'-');
    match stem.split_once('.') {
        Some((agent, rest)) if rest.split('.').next().is_some_and(is_date) => agent,
        _ => stem,
    }
}

fn is_container_id(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// Sorts by name, but a log's rotated parts from the oldest to the newest.
pub(super) fn rotation_order(name: &str) -> (String, Reverse<u32>) {
    let plain = match name.rsplit_once('.') {
        Some((plain, ending)) if is_among(ending, COMPRESSED_ENDINGS) => plain,
        _ => name,
    };
    if let Some((log, age)) = plain.rsplit_once('.')
        && age.len() <= 4
        && let Ok(age) = age.parse()
    {
        return (log.to_owned(), Reverse(age));
    }
    (plain.to_owned(), Reverse(0))
}

/// One container of a Kubernetes pod.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::ingest) struct Pod {
    pub name: String,
    pub namespace: String,
    pub container: String,
}

impl Pod {
    /// The kubelet keeps a log as `NAMESPACE_POD_UID/CONTAINER/0.log`, and links to it as
    /// `POD_NAMESPACE_CONTAINER-ID.log`.
    pub(super) fn of_path(path: &str) -> Option<Self> {
        let (stem, _) = file_name(path).split_once(".log")?;
        if stem.parse::<u32>().is_ok() {
            let whole = std::path::absolute(path).ok()?;
            let mut folders = whole.to_str()?.rsplit('/').skip(1);
            let container = folders.next()?;
            let [namespace, name, uid] = three_parts(folders.next()?)?;
            let is_uid = uid.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
            return is_uid.then(|| Self::new(name, namespace, container));
        }
        let (names, id) = stem.rsplit_once('-')?;
        let [name, namespace, container] = three_parts(names)?;
        is_container_id(id).then(|| Self::new(name, namespace, container))
    }

    fn new(name: &str, namespace: &str, container: &str) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            container: container.into(),
        }
    }
}

fn three_parts(text: &str) -> Option<[&str; 3]> {
    text.split('_').collect::<Vec<_>>().try_into().ok()
}

/// The columns that a path gives in Hive's way, as folders named `column=value`.
pub(in crate::ingest) fn partition_values(path: &str) -> Vec<(String, String)> {
    let whole = std::path::absolute(path).unwrap_or_default();
    let whole = whole.to_string_lossy();
    let folders = whole.rsplit('/').skip(1);
    let unescaped = |text: &str| {
        percent_encoding::percent_decode_str(text)
            .decode_utf8_lossy()
            .into_owned()
    };
    let mut values = Vec::new();
    for (column, value) in folders.map_while(|folder| folder.split_once('=')) {
        let is_null = matches!(value, "__HIVE_DEFAULT_PARTITION__" | "NULL");
        values.push((
            unescaped(column),
            if is_null {
                String::new()
            } else {
                unescaped(value)
            },
        ));
    }
    values.reverse();
    values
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
    fn the_kubelet_names_the_pod_in_two_ways() {
        let pod = Some(Pod::new("web-0", "shop", "proxy"));
        assert_eq!(
            Pod::of_path("pods/shop_web-0_9f3a-77/proxy/2.log.20260304-101500.gz"),
            pod
        );
        assert_eq!(
            Pod::of_path(&format!("web-0_shop_proxy-{}.log", "0a".repeat(32))),
            pod
        );
        assert_eq!(Pod::of_path("my_nightly_runs/first/2.log"), None);
    }

    #[test]
    fn folders_give_columns() {
        let values = partition_values("t/site=a%2Fb/day=NULL/0.parquet");
        assert_eq!(
            values,
            [("site".into(), "a/b".into()), ("day".into(), String::new())]
        );
    }
}
