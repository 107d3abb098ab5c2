//! The columns that a path gives in Hive's way, as folders named `column=value`. The files of a
//! partitioned Parquet data set do not hold those columns themselves.

use percent_encoding::percent_decode_str;

/// A column that has one value for a whole file.
#[derive(Debug, PartialEq)]
pub(in crate::ingest) struct Partition {
    pub column: String,
    pub value: String,
}

/// The partitions that the folders directly above a file give, the outermost first.
pub(in crate::ingest) fn partitions_of(path: &str) -> Vec<Partition> {
    let absolute = std::path::absolute(path).unwrap_or_default();
    let mut partitions = Vec::new();
    for folder in absolute.to_string_lossy().rsplit('/').skip(1) {
        let Some((column, value)) = folder.split_once('=') else {
            break;
        };
        let value = match value {
            "__HIVE_DEFAULT_PARTITION__" | "NULL" => String::new(),
            value => unescaped(value),
        };
        let column = unescaped(column);
        partitions.push(Partition { column, value });
    }
    partitions.reverse();
    partitions
}

fn unescaped(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partition(column: &str, value: &str) -> Partition {
        Partition {
            column: column.into(),
            value: value.into(),
        }
    }

    #[test]
    fn folders_give_columns() {
        assert_eq!(
            partitions_of("t/site=a%2Fb/day=NULL/0.parquet"),
            [partition("site", "a/b"), partition("day", "")]
        );
    }
}
