//! The runs that files and folders stand for. Under `--run-by dir` or `file`, a run is named by the
//! shortest end of its path that no other run's path has.

use std::path::{Component, Path};

use hashbrown::{HashMap, HashSet};

use super::input::Input;
use crate::ingest::options::RunBy;

/// Gives each input its run, if files or folders are the runs.
pub(super) fn name_runs(inputs: &mut [Input], run_by: &RunBy) {
    if !matches!(run_by, RunBy::Dir | RunBy::File) {
        return;
    }
    let mut paths = Vec::new();
    for input in inputs.iter() {
        let mut path = absolute_components(&input.name);
        if *run_by == RunBy::Dir {
            path.pop();
        }
        paths.push(path);
    }
    for (input, name) in inputs.iter_mut().zip(shortest_unique_ends(&paths)) {
        input.run = name;
    }
}

/// The parts of a file's whole path, with each `..` resolved.
fn absolute_components(name: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for part in std::path::absolute(name).unwrap_or_default().components() {
        if part == Component::ParentDir {
            parts.pop();
        } else {
            parts.push(part.as_os_str().to_string_lossy().into_owned());
        }
    }
    parts
}

/// For each path, its shortest end that no different path has.
fn shortest_unique_ends(paths: &[Vec<String>]) -> Vec<String> {
    let distinct_paths: HashSet<&Vec<String>> = paths.iter().collect();
    let mut path_count_by_end: HashMap<&[String], usize> = HashMap::new();
    for path in distinct_paths {
        for end in ends_from_shortest(path) {
            *path_count_by_end.entry(end).or_default() += 1;
        }
    }
    let mut names = Vec::new();
    for path in paths {
        let unique_end = ends_from_shortest(path).find(|end| path_count_by_end[end] == 1);
        names.push(unique_end.unwrap_or(path).join("/"));
    }
    names
}

fn ends_from_shortest(path: &[String]) -> impl Iterator<Item = &[String]> {
    (0..path.len()).rev().map(|start| &path[start..])
}

/// Two files of one name in sibling folders, if there are any. They look like the logs of two runs.
pub(in crate::ingest) fn same_name_in_sibling_folders(inputs: &[Input]) -> Option<[&str; 2]> {
    let mut seen = HashMap::new();
    for input in inputs {
        // The parts of a Parquet data set and the containers of a pod are laid out like that too.
        let is_part_of_whole = input.pod.is_some() || input.has_parquet_name();
        if is_part_of_whole || input.reason_to_pass_over.is_some() {
            continue;
        }
        let path = Path::new(&input.name);
        let Some(grandparent) = path.parent().and_then(Path::parent) else {
            continue;
        };
        let grandparent_and_name = (grandparent, path.file_name());
        if let Some(first) = seen.insert(grandparent_and_name, input.name.as_str()) {
            return Some([first, &input.name]);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_named_by_as_little_of_its_path_as_tells_it_apart() {
        let paths = ["/mon/a", "/tue/a", "/tue/x/../b", "/tue/b"].map(absolute_components);
        assert_eq!(shortest_unique_ends(&paths), ["mon/a", "tue/a", "b", "b"]);
    }
}
