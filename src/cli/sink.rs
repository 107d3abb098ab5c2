//! The flags that say where a result goes, and in what form.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::console;
use crate::ingest::Trace;
use crate::output::destination::{self, NewFile};
use crate::output::{Cell, Form, Look, Rows};
use crate::trace::text::{closest, visible};
use crate::trace::time::Zone;

/// Where a result goes.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub struct Sink {
    /// The result's form [default: by the file's ending, or else table]
    #[arg(
        long,
        value_name = "FORM",
        hide_possible_values = true,
        long_help = "The result's form: table, csv or jsonl; for events also keys or parquet [default: by the file's ending, or else table]"
    )]
    pub format: Option<Form>,
    /// Write the result to this file, once it is complete
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// The endings of the files that can hold some kind of result, the usual one first.
#[derive(Clone, Copy)]
pub struct Endings(&'static [&'static str]);

impl Endings {
    /// Rows.
    pub const ROWS: Self = Self(&[
        "csv", "jsonl", "txt", "json", "ndjson", "table", "log", "out",
    ]);
    /// Events.
    pub const EVENTS: Self = Self(&[
        "csv", "jsonl", "parquet", "keys", "txt", "json", "ndjson", "table", "log", "out",
    ]);
    /// A chart, or its numbers.
    pub const CHART: Self = Self(&["svg", "png", "csv", "jsonl"]);
    /// A picture.
    pub const PICTURE: Self = Self(&["svg", "png"]);
    /// A page.
    pub const PAGE: Self = Self(&["html", "htm"]);
    /// A spec.
    pub const SPEC: Self = Self(&["toml", "txt"]);
    /// A net.
    pub const NET: Self = Self(&["pnml", "puml", "maude", "plantuml", "xml", "txt"]);
    /// An SQL predicate.
    pub const SQL: Self = Self(&["sql", "txt"]);
    /// A trace that is made up.
    pub const TRACE: Self = Self(&["jsonl", "csv", "json", "ndjson", "log", "txt"]);

    /// A file with no ending can hold anything.
    fn require(self, ending: &str) -> Result<()> {
        if ending.is_empty() || self.0.contains(&ending) {
            return Ok(());
        }
        let nearest = closest(ending, self.0.iter().copied()).unwrap_or(self.0[0]);
        bail!(
            "this result cannot be a .{ending} file; did you mean .{nearest}? The endings are {}",
            self.0.join(", ")
        )
    }
}

/// A terminal, on which control characters from a log must not act, whatever the form.
struct Terminal;

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let lines: Vec<String> = String::from_utf8_lossy(bytes)
            .split('\n')
            .map(|line| visible(line).into())
            .collect();
        io::stdout()
            .write_all(lines.join("\n").as_bytes())
            .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Fails if a file to be written is one that the command reads: a trace's, or one of `others`.
pub fn require_not_input<'p>(
    path: &Path,
    traces: &[&Trace],
    others: impl IntoIterator<Item = &'p PathBuf>,
) -> Result<()> {
    let real = path.canonicalize().ok();
    let holds = |file: &Path| {
        real.as_ref()
            .is_some_and(|real| file.canonicalize().is_ok_and(|file| file.starts_with(real)))
    };
    let in_folder =
        |trace: &&Trace| path.is_dir() && trace.files().iter().any(|file| holds(Path::new(file)));
    if traces
        .iter()
        .any(|trace| trace.needs_file(path) || in_folder(trace))
        || others.into_iter().any(|other| holds(other))
    {
        bail!(
            "{}: the output is also an input; name another file",
            path.display()
        );
    }
    // From here on there may be an unfinished file, which an interrupt must not leave behind.
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| _ = ctrlc::set_handler(|| destination::abandon(130)));
    Ok(())
}

impl Sink {
    /// The file to write, if the result does not go to standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output
            .as_deref()
            .filter(|path| *path != Path::new("-"))
    }

    /// The ending of that file, in lower case.
    pub fn ending(&self) -> String {
        self.path()
            .and_then(Path::extension)
            .map_or_else(String::new, |ending| {
                ending.to_string_lossy().to_lowercase()
            })
    }

    /// The form of the result.
    pub fn form(&self) -> Form {
        self.format
            .or_else(|| Form::from_str(&self.ending(), true).ok())
            .unwrap_or(Form::Table)
    }

    /// Fails if a result of rows cannot be written, or would replace an input. To be called before the work.
    pub fn check<'p>(
        &self,
        traces: &[&Trace],
        others: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        self.check_as(Endings::ROWS, traces, others)
    }

    /// The same for a result that files with these endings can hold.
    pub fn check_as<'p>(
        &self,
        endings: Endings,
        traces: &[&Trace],
        others: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        let Some(path) = self.path() else {
            return Ok(());
        };
        require_not_input(path, traces, others)?;
        if self.format.is_none() {
            endings.require(&self.ending())?;
        }
        Ok(())
    }

    /// Runs `write` on the destination, and puts a file in its place if all went well.
    pub fn write<T>(
        &self,
        zone: Zone,
        write: impl FnOnce(&mut (dyn Write + Send), Look) -> Result<T>,
    ) -> Result<T> {
        if let Some(path) = self.path() {
            let mut file = NewFile::create(path)?;
            let value = write(
                &mut file,
                Look {
                    zone,
                    colour: false,
                },
            )?;
            file.finish()?;
            return Ok(value);
        }
        console::hide_progress();
        let look = Look {
            zone,
            colour: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        };
        match (io::stdout().is_terminal(), self.form()) {
            (true, Form::Parquet) => bail!("Parquet is not for a terminal; name a file with -o"),
            (true, form) if form != Form::Table => write(&mut Terminal, look),
            _ => write(&mut io::stdout(), look),
        }
    }

    /// Writes a result that `fill` gives row by row.
    pub fn stream<T>(
        &self,
        zone: Zone,
        columns: &[&str],
        fill: impl FnOnce(&mut Rows) -> Result<T>,
    ) -> Result<T> {
        if matches!(self.form(), Form::Keys | Form::Parquet) {
            bail!(
                "only events can be written as keys or Parquet; this result can be a table, csv or jsonl"
            );
        }
        self.write(zone, |out, look| {
            let mut rows = Rows::new(out, self.form(), look, columns);
            let value = fill(&mut rows)?;
            rows.flush()?;
            Ok(value)
        })
    }

    /// Writes a result of rows.
    pub fn rows<'a, R: AsRef<[Cell<'a>]>>(
        &self,
        zone: Zone,
        columns: &[&str],
        rows: impl IntoIterator<Item = R>,
    ) -> Result<()> {
        self.stream(zone, columns, |out| {
            Ok(rows
                .into_iter()
                .try_for_each(|row| out.push(row.as_ref()))?)
        })
    }
}
