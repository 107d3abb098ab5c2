//! Runs the `console` examples of the docs. `TRYCMD=overwrite` writes their output into the pages.

#![cfg(feature = "predict")]

use std::path::Path;

#[test]
fn the_examples_in_the_docs_run() {
    // The examples write files, so they run in a folder of links to the project's.
    let (root, scratch) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    for name in ["traces", "specs", "docs"] {
        std::os::unix::fs::symlink(root.join(name), scratch.path().join(name)).unwrap();
    }
    std::env::set_current_dir(&scratch).unwrap();
    trycmd::TestCases::new()
        .register_bin("backtrail", Path::new(env!("CARGO_BIN_EXE_backtrail")))
        .register_bin("cat", Path::new("/bin/cat"))
        .case(root.join("README.md"))
        .case(root.join("docs/*.md"))
        .run();
}
