//! A folder to run the program in. `traces`, `specs` and `tests` in it lead to the project's own.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_backtrail");

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub type Row = HashMap<String, String>;

/// The settings of a property test that tries the same cases each time.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Asserts that a log with this content has these events.
#[track_caller]
pub fn reads(content: impl AsRef<[u8]>, flags: &str, columns: &str, wanted: &str) {
    let scratch = Scratch::with("a.log", &content);
    let start =
        String::from_utf8_lossy(&content.as_ref()[..content.as_ref().len().min(300)]).into_owned();
    assert_eq!(
        scratch.events(&format!("a.log {flags}"), columns),
        wanted,
        "{start}"
    );
}

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for name in ["traces", "specs", "tests"] {
            std::os::unix::fs::symlink(
                Path::new(env!("CARGO_MANIFEST_DIR")).join(name),
                scratch.path(name),
            )
            .unwrap();
        }
        scratch
    }

    /// A folder with one file.
    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write(name, content);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A line for the shell, in which `backtrail` is the program.
    pub fn command(&self, line: &str) -> Command {
        let (mut command, folder) = (Command::new("sh"), Path::new(PROGRAM).parent().unwrap());
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        command
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("PATH", path);
        command
    }

    pub fn shell(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(!err.contains("panicked"), "{line}: {err}");
        Ran {
            code: output.status.code().unwrap_or(-1),
            out,
            err,
        }
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.shell(&format!("backtrail {arguments}"))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.code, 0, "{arguments}: {ran:?}");
        ran.out
    }

    /// Asserts that a command is an error that says something.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, saying: &str) {
        let ran = self.run(arguments);
        assert!(
            ran.code == 2 && ran.err.contains(saying),
            "{arguments}: {ran:?}"
        );
    }

    #[track_caller]
    pub fn rows(&self, arguments: &str) -> Vec<Row> {
        let ran = self.run(&format!("{arguments} --format csv"));
        assert!(ran.code < 2, "{arguments}: {ran:?}");
        csv::Reader::from_reader(ran.out.as_bytes())
            .deserialize()
            .collect::<Result<_, _>>()
            .unwrap()
    }

    /// Some columns of a result: cells are joined by commas, and rows by ` | `.
    #[track_caller]
    pub fn table(&self, arguments: &str, columns: &str) -> String {
        let line = |row: &Row| {
            columns
                .split(',')
                .map(|name| row[name].as_str())
                .collect::<Vec<_>>()
                .join(",")
        };
        self.rows(arguments)
            .iter()
            .map(line)
            .collect::<Vec<_>>()
            .join(" | ")
    }

    /// The same for the events of a trace.
    #[track_caller]
    pub fn events(&self, arguments: &str, columns: &str) -> String {
        self.table(&format!("query {arguments} --columns {columns}"), columns)
    }
}
