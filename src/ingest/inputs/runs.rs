//! The runs that files and folders stand for.

use std::path::{Component, Path};

use hashbrown::{HashMap, HashSet};

use super::Input;

/// Names each input's run by the shortest end of its path, or its folder's, that no other has.
pub(super) fn name_runs(inputs: &mut [Input], by_folder: bool) {
    let paths: Vec<Vec<String>> = inputs
        .iter()
        .map(|input| components(&input.name, by_folder))
        .collect();
    let distinct: HashSet<&Vec<String>> = paths.iter().collect();
    let mut paths_with_end: HashMap<&[String], usize> = HashMap::new();
    for path in distinct {
        for from in 0..path.len() {
            *paths_with_end.entry(&path[from..]).or_default() += 1;
        }
    }
    for (input, path) in inputs.iter_mut().zip(&paths) {
        let from = (0..path.len())
            .rev()
            .find(|from| paths_with_end[&path[*from..]] == 1)
            .unwrap_or(0);
        input.run = path[from..].join("/");
    }
}

/// The parts of a file's whole path, or of its folder's.
fn components(name: &str, of_folder: bool) -> Vec<String> {
    let mut parts = Vec::new();
    for part in std::path::absolute(name).unwrap_or_default().components() {
        if part == Component::ParentDir {
            parts.pop();
        } else {
            parts.push(part.as_os_str().to_string_lossy().into_owned());
        }
    }
    if of_folder {
        parts.pop();
    }
    parts
}

/// Two files of one name in sibling folders, if there are any. The parts of a Parquet data set and the
/// containers of a pod are laid out like that, and are no runs.
pub(in crate::ingest) fn twins(inputs: &[Input]) -> Option<[&str; 2]> {
    let mut seen = HashMap::new();
    for input in inputs {
        if input.unwanted.is_some() || input.pod.is_some() || input.name.ends_with(".parquet") {
            continue;
        }
        let path = Path::new(&input.name);
        let Some(grandparent) = path.parent().and_then(Path::parent) else {
            continue;
        };
        if let Some(first) = seen.insert((grandparent, path.file_name()), input.name.as_str()) {
            return Some([first, &input.name]);
        }
    }
    None
}
