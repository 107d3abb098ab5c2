//! The flags that say where a result goes, and in what form.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::console;
use super::endings::Endings;
use super::overwriting::require_not_input;
use crate::cell::Cell;
use crate::ingest::Trace;
use crate::output::destination::NewFile;
use crate::output::{Appearance, Form, Rows};
use crate::trace::text::visible;
use crate::trace::time::Zone;

/// Where a result goes.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The result's form [default: by the file's ending, or else table]
    #[arg(
        long,
        value_name = "FORM",
        hide_possible_values = true,
        long_help = "The result's form: table, csv or jsonl; for events also keys, parquet or chrome [default: by the file's ending, or else table]"
    )]
    pub format: Option<Form>,
    /// Write the result to this file, once it is complete
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl OutputFlags {
    /// The file to write, if the result does not go to standard output.
    pub fn path(&self) -> Option<&Path> {
        let path = self.output.as_deref()?;
        if path == Path::new("-") {
            None
        } else {
            Some(path)
        }
    }

    /// The ending of the output file, in lower case. It is empty if there is none.
    pub fn ending(&self) -> String {
        match self.path().and_then(Path::extension) {
            Some(ending) => ending.to_string_lossy().to_lowercase(),
            None => String::new(),
        }
    }

    /// The form of the result.
    pub fn form(&self) -> Form {
        if let Some(form) = self.format {
            return form;
        }
        let ignore_case = true;
        Form::from_str(&self.ending(), ignore_case).unwrap_or(Form::Table)
    }

    /// Fails if a result of rows cannot be written, or would replace an input. To be called before the work.
    pub fn require_writable<'p>(
        &self,
        traces: &[&Trace],
        other_inputs: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        self.require_writable_as(Endings::ROWS, traces, other_inputs)
    }

    /// Fails if the output file would replace an input, or if its ending is not among `endings`. With
    /// `--format`, any ending is accepted.
    pub fn require_writable_as<'p>(
        &self,
        endings: Endings,
        traces: &[&Trace],
        other_inputs: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Result<()> {
        let Some(path) = self.path() else {
            return Ok(());
        };
        require_not_input(path, traces, other_inputs)?;
        if self.format.is_none() {
            endings.require(&self.ending())?;
        }
        Ok(())
    }

    /// Writes a result that is already rendered, and so needs no zone or colour.
    pub fn write_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.write(Zone::UTC, |out, _appearance| {
            out.write_all(bytes)?;
            Ok(())
        })
    }

    /// Runs `write` on the destination, and puts a file in its place if all went well.
    pub fn write<T>(
        &self,
        zone: Zone,
        write: impl FnOnce(&mut (dyn Write + Send), Appearance) -> Result<T>,
    ) -> Result<T> {
        if let Some(path) = self.path() {
            let mut file = NewFile::create(path)?;
            let colour = false;
            let value = write(&mut file, Appearance { zone, colour })?;
            file.finish()?;
            return Ok(value);
        }

        console::hide_progress();
        let mut stdout = io::stdout();
        let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
        let appearance = Appearance { zone, colour };
        if !stdout.is_terminal() {
            return write(&mut stdout, appearance);
        }
        match self.form() {
            Form::Parquet => bail!("Parquet is not for a terminal; name a file with -o"),
            // A table escapes its own cells, and its colours must get through.
            Form::Table => write(&mut stdout, appearance),
            Form::Csv | Form::Jsonl | Form::Keys | Form::Chrome => {
                write(&mut EscapingStdout, appearance)
            }
        }
    }

    /// Writes a result that is one line.
    pub(super) fn line(&self, line: impl std::fmt::Display) -> Result<()> {
        self.write(Zone::UTC, |out, _appearance| Ok(writeln!(out, "{line}")?))
    }

    /// Writes a result that `fill` gives row by row.
    pub fn stream<T>(
        &self,
        zone: Zone,
        columns: &[&str],
        fill: impl FnOnce(&mut Rows) -> Result<T>,
    ) -> Result<T> {
        if matches!(self.form(), Form::Keys | Form::Parquet | Form::Chrome) {
            bail!(
                "only events can be written as keys, Parquet or chrome; this result can be a table, csv or jsonl"
            );
        }
        self.write(zone, |out, appearance| {
            let mut rows = Rows::new(out, self.form(), appearance, columns);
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
            for row in rows {
                out.push(row.as_ref())?;
            }
            Ok(())
        })
    }
}

/// Standard output for a terminal, on which control characters from a log must not act.
struct EscapingStdout;

impl Write for EscapingStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let lines: Vec<_> = text.split('\n').map(visible).collect();
        io::stdout().write_all(lines.join("\n").as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
