//! An overview for a terminal: the facts, a table of the files, and the first errors.

use std::io::{self, Write};

use super::contents::Overview;
use crate::cell::Cell;
use crate::output::form::{Appearance, Form};
use crate::output::rows::Rows;
use crate::trace::text::{shorten, visible};

const FILE_COLUMNS: [&str; 7] = [
    "file", "format", "events", "skipped", "first", "last", "fields",
];
const ERROR_COLUMNS: [&str; 5] = ["time", "agent", "level", "source", "message"];

/// The most files that are listed. With more, the facts above them would scroll off the screen.
const MAX_FILES: usize = 20;
/// An error's message is cut to this width. `query` shows the whole message.
const MESSAGE_WIDTH: usize = 120;

impl Overview {
    /// Describes the trace for people.
    pub fn describe(&self, appearance: Appearance, out: &mut dyn Write) -> io::Result<()> {
        for (name, text) in self.facts(appearance.zone) {
            write_fact(name, &text, out)?;
        }
        writeln!(out)?;
        self.write_files(appearance, out)?;
        if self.summary.errors > 0 {
            writeln!(out, "\nthe first errors")?;
            self.write_first_errors(appearance, out)?;
        }
        Ok(())
    }

    fn write_files(&self, appearance: Appearance, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = Rows::new(out, Form::Table, appearance, &FILE_COLUMNS);
        for file in self.files.iter().take(MAX_FILES) {
            let times = file.extent.times;
            rows.push(&[
                (&file.name).into(),
                (&file.format).into(),
                file.extent.events.into(),
                file.skipped.into(),
                Cell::time(times.map(|times| times.first)),
                Cell::time(times.map(|times| times.last)),
                (&file.fields).into(),
            ])?;
        }
        rows.flush()?;
        if self.files.len() > MAX_FILES {
            let hidden = self.files.len() - MAX_FILES;
            writeln!(out, "and {hidden} more; --format csv lists all")?;
        }
        Ok(())
    }

    fn write_first_errors(&self, appearance: Appearance, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = Rows::new(out, Form::Table, appearance, &ERROR_COLUMNS);
        for error in self.summary.first_errors() {
            rows.push(&[
                Cell::time(error.time),
                (&error.agent).into(),
                (&error.level).into(),
                error.source().into(),
                shorten(&error.description(), MESSAGE_WIDTH).into(),
            ])?;
        }
        rows.flush()
    }
}

/// Writes a fact after its name. Any further lines are aligned with the first.
fn write_fact(name: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut label = name;
    for line in text.split('\n') {
        writeln!(out, "{label:8} {}", visible(line))?;
        label = "";
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::write_fact;

    #[test]
    fn only_a_real_line_break_starts_a_line() {
        let mut out = Vec::new();
        write_fact("actions", "open C:\\new\nclose", &mut out).unwrap();
        assert_eq!(out, b"actions  open C:\\new\n         close\n");
    }
}
