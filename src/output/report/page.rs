//! The values and functions that the templates use. `report.html` escapes every value but a chart's markup,
//! and `report.md` passes every text through [`Markdown::text`].

use askama::Template;

use super::Checks;
use super::figures::Figure;
use super::lines::{Line, Sources};
use super::masking::Masking;
use super::timeline::Timeline;
use crate::Result;
use crate::check::Verdict;
use crate::check::coverage::Coverage;
use crate::diagnose::{Cause, Confidence, Diagnosis, Investigation, Reason};
use crate::output::causes;
use crate::output::overview::Overview;
use crate::trace::Sighting;
use crate::trace::text::{listed, shorten, visible};
use crate::trace::time::{Zone, millis};

/// How many causes are described.
const MAX_CAUSES: usize = 10;
/// A longer text is cut, so that a few huge messages cannot make the page too large to share.
const MAX_TEXT_WIDTH: usize = 2000;
const MAX_NAME_WIDTH: usize = 100;
const MAX_CELL_WIDTH: usize = 160;
/// The bytes that the messages of the timeline may take together, as HTML.
const BYTES_OF_MESSAGES: usize = 1_200_000;
/// How many of the things that a trace did not cover are named, so that a row stays short.
const MAX_UNCOVERED_LISTED: usize = 20;
const MAX_FILES: usize = 200;

/// A cause, with each event of its chain and that event's part in it.
pub(super) struct Section<'a> {
    cause: &'a Cause,
    chain: Vec<(Line, &'a str)>,
}

pub(super) fn sections<'a>(
    investigation: &'a Investigation,
    sources: &Sources,
) -> Result<Vec<Section<'a>>> {
    let mut sections = Vec::new();
    for cause in investigation.diagnosis.causes.iter().take(MAX_CAUSES) {
        let mut chain = Vec::new();
        for step in &cause.chain {
            let lines = Line::of_rows(investigation.frame(), &[step.place], sources)?;
            chain.extend(lines.into_iter().map(|line| (line, step.remark.as_str())));
        }
        sections.push(Section { cause, chain });
    }
    Ok(sections)
}

/// What both forms of a report say.
pub(super) struct Findings<'a> {
    pub title: &'a str,
    pub zone: Zone,
    pub overview: &'a Overview,
    /// The sentence that says what counted as a failure.
    pub failures: Option<&'a str>,
    pub diagnosis: &'a Diagnosis,
    pub causes: Vec<Section<'a>>,
    pub checks: Checks,
    pub sources: &'a Sources,
    pub masking: &'a Masking,
}

impl Findings<'_> {
    /// The first line of a text, without its secrets. Every text from the trace or the spec goes
    /// through this, or through [`Html::message`].
    fn text(&self, text: &str) -> String {
        self.within(text, MAX_TEXT_WIDTH)
    }

    fn name(&self, text: &str) -> String {
        self.within(text, MAX_NAME_WIDTH)
    }

    fn within(&self, text: &str, width: usize) -> String {
        let start = shorten(text, MAX_TEXT_WIDTH);
        let masked = self.masking.mask_text(&start);
        visible(&shorten(&masked, width)).into_owned()
    }

    fn time(&self, event: &Sighting) -> String {
        event
            .time
            .map(|time| self.zone.format(time))
            .unwrap_or_default()
    }

    /// The answer, as pairs of a question and its reply.
    fn answer(&self) -> Vec<(&'static str, String)> {
        let Some(first) = self.diagnosis.causes.first() else {
            return Vec::new();
        };
        let mut answer = vec![(
            causes::symptom_label(self.diagnosis),
            format!("{}.", self.diagnosis.symptom),
        )];
        if let Some(onset) = self.diagnosis.onset {
            answer.push((
                "Since",
                format!("{} ({})", causes::since(onset, self.zone), self.zone),
            ));
        }
        let is_as_sure = |cause: &&Cause| cause.confidence == Confidence::Strong;
        let others = self.diagnosis.causes[1..]
            .iter()
            .filter(is_as_sure)
            .map(|cause| &cause.agents[0]);
        let mut who = listed(&first.agents, 3);
        if others.clone().next().is_some() {
            who += &format!("; and also {}", listed(others, 3));
        }
        answer.push(("Who", who));
        answer.push(("Why", format!("{}.", first.reasons[0].text)));
        let meaning = match first.confidence {
            Confidence::Strong => "much speaks for it, and nothing else explains as much",
            Confidence::Likely => {
                "something is wrong with it, but there is little to go by, or a close rival"
            }
            Confidence::Weak => "it is the best lead, but may be chance or an everyday matter",
        };
        answer.push(("How sure", format!("{}: {meaning}.", first.confidence)));
        answer
    }

    fn source(&self, reason: &Reason) -> String {
        self.sources.short(&reason.source())
    }

    fn more_causes(&self) -> usize {
        self.diagnosis.causes.len() - self.causes.len()
    }

    fn line(&self, event: &Sighting) -> Line {
        Line::of_sighting(event, self.sources)
    }

    fn outcome(&self, verdict: &Verdict) -> &'static str {
        if verdict.holds() {
            "holds"
        } else if verdict.is_vacuous() {
            "had no instance"
        } else {
            "fails"
        }
    }

    fn missing(&self, coverage: &Coverage) -> String {
        listed(coverage.missing(), MAX_UNCOVERED_LISTED)
    }
}

/// The page.
#[derive(Template)]
#[template(path = "report.html")]
pub(super) struct Html<'a> {
    pub findings: Findings<'a>,
    /// The charts that show the incident.
    pub evidence: Vec<Figure>,
    /// The charts of all events.
    pub background: Vec<Figure>,
    pub timeline: Timeline,
}

impl Html<'_> {
    /// All lines of a message, without its secrets, and within its share of the page.
    fn message(&self, message: &str) -> String {
        let mut room =
            (BYTES_OF_MESSAGES / self.timeline.lines.len().max(1)).min(2 * MAX_TEXT_WIDTH);
        // A secret that the cut would split must be masked first, so more than fits is masked.
        let start = &message[..message.floor_char_boundary(room + MAX_TEXT_WIDTH)];
        let masked = self.findings.masking.mask_text(start);
        let lines: Vec<_> = masked.lines().map(visible).collect();
        let mut shown = String::new();
        for character in lines.join("\n").chars() {
            let bytes = if "<>&\"'".contains(character) {
                "&#62;".len()
            } else {
                character.len_utf8()
            };
            if bytes > room {
                return shown + "…";
            }
            room -= bytes;
            shown.push(character);
        }
        shown
    }

    /// An event's time as the page's script compares it.
    fn millis(&self, event: &Sighting) -> String {
        event
            .time
            .map(|time| millis(time).to_string())
            .unwrap_or_default()
    }
}

/// The text.
#[derive(Template)]
#[template(path = "report.md", escape = "none")]
pub(super) struct Markdown<'a> {
    pub findings: Findings<'a>,
}

impl Markdown<'_> {
    /// A text in which no character acts as markup. What it quotes in backticks stays quoted, and a link or a
    /// mention cannot come of it.
    fn text(&self, text: &str) -> String {
        let text = self.findings.text(text);
        let mut markup = String::new();
        let mut rest = text.as_str();
        while let Some((before, from_quote)) = rest.split_once('`')
            && let Some((quoted, after)) = from_quote.split_once('`')
        {
            markup += &escape(before);
            markup += &code(quoted);
            rest = after;
        }
        markup + &escape(rest)
    }

    /// A text in a table's cell, where a `|` would end the cell even within backticks.
    fn cell(&self, text: &str) -> String {
        escape(&self.findings.text(text).replace('`', "'"))
    }

    /// The same, as code.
    fn code(&self, text: &str) -> String {
        code(&self.findings.within(text, MAX_CELL_WIDTH).replace('`', "'")).replace('|', "\\|")
    }
}

/// Text with no backtick, as a code span.
fn code(text: &str) -> String {
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("`{text}`")
    }
}

/// A space of no width keeps an address from becoming a link, and an `@` from calling someone.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text
        .replace("://", ":\u{200b}//")
        .replace("www.", "www\u{200b}.")
        .chars()
    {
        if "\\`*_[]<>|&~#$!".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        if character == '@' {
            escaped.push('\u{200b}');
        }
    }
    escaped
}
