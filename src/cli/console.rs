//! Standard error: notes, hints, errors and the progress bar. Results never go here.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::ingest::Progress;
use crate::output::secrets::without_url_passwords;
use crate::trace::text::visible;

/// Work that is done sooner shows no progress bar, which would only flicker.
const BAR_DELAY: Duration = Duration::from_secs(1);
const BAR_REFRESH: Duration = Duration::from_millis(100);
const BAR_TEMPLATE: &str = "{spinner} {msg:24} {bar:30} {bytes} of {total_bytes}";

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);
/// Whether a command has called [`status`], whose text then replaces the bar's default message.
static HAS_STATUS: AtomicBool = AtomicBool::new(false);

fn say(label: &str, style: Style, text: impl Display) {
    let lines: Vec<String> = text
        .to_string()
        .lines()
        .map(|line| visible(&without_url_passwords(line)).into())
        .collect();
    let text = lines.join("\n  ");
    BAR.suspend(|| {
        // If standard error cannot be written, there is nowhere to say so.
        // `{style}` turns the style on, and `{style:#}` resets it.
        _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {text}");
    });
}

/// Tells the user something that is no part of the result.
pub fn note(text: impl Display) {
    say("note", Style::new().bold(), text);
}

/// The same, unless this was the last thing noted so. A trace and its baseline often give the same note.
pub fn note_once(text: impl Display) {
    static LAST: Mutex<String> = Mutex::new(String::new());
    let text = text.to_string();
    let mut last = LAST.lock().expect("no holder panics");
    if *last != text {
        note(&text);
        *last = text;
    }
}

/// Suggests what to do.
pub fn hint(text: impl Display) {
    say("hint", AnsiColor::Cyan.on_default().bold(), text);
}

/// Says why the command failed.
pub fn error(text: impl Display) {
    hide_progress();
    say("error", AnsiColor::Red.on_default().bold(), text);
}

/// On a terminal, shows the progress of reading once the work has taken a second. Only the first
/// trace that a command opens is followed.
pub fn show_progress(progress: Arc<Progress>) {
    static STARTED: Once = Once::new();
    if std::io::stderr().is_terminal() {
        STARTED.call_once(|| {
            std::thread::spawn(move || keep_bar_updated(&progress));
        });
    }
}

fn keep_bar_updated(progress: &Progress) {
    std::thread::sleep(BAR_DELAY);
    BAR.set_style(ProgressStyle::with_template(BAR_TEMPLATE).expect("the template is valid"));
    while !BAR.is_finished() {
        let done = progress.done.load(Ordering::Relaxed);
        let total = progress.total.load(Ordering::Relaxed);
        BAR.set_length(total.max(done));
        BAR.set_position(done);
        if BAR.is_hidden() {
            BAR.set_draw_target(ProgressDrawTarget::stderr());
        }
        if !HAS_STATUS.load(Ordering::Relaxed) {
            BAR.set_message(if done < total { "reading" } else { "working" });
        }
        std::thread::sleep(BAR_REFRESH);
    }
}

/// Says, beside the progress bar, what is being done.
pub fn status(text: String) {
    HAS_STATUS.store(true, Ordering::Relaxed);
    BAR.set_message(text);
}

/// Takes the progress bar away for good.
pub fn hide_progress() {
    BAR.finish_and_clear();
}
