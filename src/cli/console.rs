//! Standard error: notes, hints, errors and the progress bar. Results never go here.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::ingest::Progress;
use crate::output::secrets::without_url_passwords;
use crate::trace::text::visible;

static BAR: LazyLock<ProgressBar> = LazyLock::new(ProgressBar::hidden);

fn say(label: &str, style: Style, text: impl Display) {
    let lines: Vec<String> = text
        .to_string()
        .lines()
        .map(|line| visible(&without_url_passwords(line)).into())
        .collect();
    BAR.suspend(|| {
        _ = writeln!(
            anstream::stderr(),
            "{style}{label}:{style:#} {}",
            lines.join("\n  ")
        )
    });
}

/// Tells the user something that is no part of the result.
pub fn note(text: impl Display) {
    say("note", Style::new().bold(), text);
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

/// On a terminal, shows the progress of reading once the work has taken a second.
pub fn show_progress(progress: Arc<Progress>) {
    static STARTED: Once = Once::new();
    let follow = move || {
        std::thread::sleep(Duration::from_secs(1));
        let style =
            ProgressStyle::with_template("{spinner} {msg:24} {bar:30} {bytes} of {total_bytes}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
        BAR.set_style(style);
        while !BAR.is_finished() {
            let [done, total] =
                [&progress.done, &progress.total].map(|bytes| bytes.load(Ordering::Relaxed));
            BAR.set_length(total.max(done));
            BAR.set_position(done);
            if BAR.is_hidden() {
                BAR.set_draw_target(ProgressDrawTarget::stderr());
            }
            if BAR.prefix().is_empty() {
                BAR.set_message(if done < total { "reading" } else { "working" });
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    };
    if std::io::stderr().is_terminal() {
        STARTED.call_once(|| drop(std::thread::spawn(follow)));
    }
}

/// Says, beside the progress bar, what is being done.
pub fn status(text: String) {
    BAR.set_prefix("status");
    BAR.set_message(text);
}

/// Takes the progress bar away for good.
pub fn hide_progress() {
    BAR.finish_and_clear();
}
