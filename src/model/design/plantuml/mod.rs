//! Reads PlantUML's activity diagrams, in the syntax with `:action;`. This module recognises the
//! lines, and `flow` joins them up. Conditions are not evaluated: a decision may go any way.

mod flow;

use std::sync::LazyLock;

use regex::Regex;

use super::activity::{ActivityDiagram, NodeKind};
use crate::trace::text::shorten;
use crate::{Error, Result};
use flow::{BlockKind, Flow};

/// How much of a line an error quotes.
const MAX_QUOTED_WIDTH: usize = 60;

/// How many bytes at the end of a label are searched for its ending. Searching all of it after
/// each line would take quadratic time.
const MAX_ENDING_BYTES: usize = 200;

/// The start of a line, in lower case, that is only for the picture.
static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^(?:
          $                             # an empty line
        | ' | /'.*'/$                   # a comment
        | !(?:include|theme|pragma)
        | (?:floating\ )?note\b
        | (?:title|skinparam|scale|caption|header|footer|hide)\b
        | (?:partition|group|package|rectangle|card)\b
        | end\ ?group$ | [{}]$          # the end of such a frame
        | \|.*\|                        # a swimlane
        | -(?:\[[^\]]*\])?-?>           # an arrow with a style or a label
    )";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The first line of an action, which may have a keyword and a colour before its label.
static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?<keyword>repeat|backward)?\s*(?:#[\w/\\|-]+)?\s*:(?<label>.*)$")
        .expect("the pattern is valid")
});

/// The end of an action's label: `;` with or without a stereotype, or the sign for another shape.
static ENDING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)(?:;\s*<<.*>>|[;|<>/\]}])$").expect("the pattern is valid"));

/// A line of the file, without the space around it.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    number: u64,
}

/// Whether a text has a PlantUML diagram in it.
pub fn has_diagram(text: &str) -> bool {
    diagram_start(text).is_some()
}

/// The index of the line that opens the first diagram.
fn diagram_start(text: &str) -> Option<usize> {
    let mut lines = text.lines();
    lines.position(|line| line.trim_start().starts_with("@startuml"))
}

/// The lines inside the first diagram.
fn diagram_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let skipped = diagram_start(text).map_or(0, |start| start + 1);
    text.lines()
        .map(str::trim)
        .zip(1..)
        .map(|(text, number)| Line { text, number })
        .skip(skipped)
        .take_while(|line| !line.text.starts_with("@enduml"))
}

/// The first diagram of a file.
pub fn read(file: &str, text: &str) -> Result<ActivityDiagram> {
    let mut flow = Flow::new();
    let mut lines = diagram_lines(text);
    while let Some(line) = lines.next() {
        if let Err(problem) = read_line(&mut flow, line, &mut lines) {
            let quoted = shorten(line.text, MAX_QUOTED_WIDTH);
            let problem = format!("`{quoted}` {problem}");
            return Err(Error::at(file, line.number, problem));
        }
    }
    if let Some(line) = flow.unclosed_line() {
        return Err(Error::at(file, line, "this is never closed"));
    }
    let diagram = flow.finish();
    if diagram.is_empty() {
        return Err(Error::in_file(file, "has no activity"));
    }
    Ok(diagram)
}

/// Reads what starts at a line. If that goes on, it takes more lines from `rest`.
fn read_line<'a>(
    flow: &mut Flow,
    line: Line,
    rest: &mut impl Iterator<Item = Line<'a>>,
) -> Result<(), String> {
    let lower = line.text.to_lowercase();
    if let Some(end) = passage_end(&lower) {
        for line in rest {
            if line.text.to_lowercase().replace(' ', "").ends_with(end) {
                break;
            }
        }
    } else if let Some(action) = ACTION.captures(line.text) {
        let name = action_name(&action["label"], rest)?;
        let keyword = action.name("keyword").map_or("", |word| word.as_str());
        if keyword == "backward" {
            return flow.set_backward(&name);
        }
        if keyword == "repeat" {
            flow.open(BlockKind::Repeat, line.number)?;
        }
        flow.append(name.trim(), NodeKind::Action);
    } else if !DECORATION.is_match(&lower) {
        let compact = lower.replace([' ', '\t'], "");
        read_statement(flow, compact.trim_end_matches(';'), line.number)?;
    }
    Ok(())
}

/// If a line opens a passage that is only for the picture, such as a note of several lines, gives
/// the text that closes the passage.
fn passage_end(line: &str) -> Option<&'static str> {
    for (start, end) in [
        ("legend", "endlegend"),
        ("<style>", "</style>"),
        ("/'", "'/"),
    ] {
        if line.starts_with(start) && !line.ends_with(end) {
            return Some(end);
        }
    }
    let is_note = line.starts_with("note") || line.starts_with("floating note");
    if is_note && !line.contains(':') {
        Some("endnote")
    } else if line.starts_with("skinparam") && line.ends_with('{') {
        Some("}")
    } else if line == "title" {
        Some("endtitle")
    } else {
        None
    }
}

/// The name of an action: its label, which may go on over more lines, without ending and markup.
fn action_name<'a>(
    first_line: &str,
    rest: &mut impl Iterator<Item = Line<'a>>,
) -> Result<String, String> {
    let mut label = first_line.to_owned();
    while !has_ending(&label) {
        let line = rest.next().ok_or("has no `;` at its end")?;
        label.push(' ');
        label.push_str(line.text);
    }
    // In a label, `\n` breaks the line, `""` marks monospaced text, and `**` marks bold text.
    Ok(ENDING
        .replace(&label, "")
        .replace("\\n", " ")
        .replace("\"\"", "")
        .replace("**", ""))
}

fn has_ending(label: &str) -> bool {
    let start = label.floor_char_boundary(label.len().saturating_sub(MAX_ENDING_BYTES));
    ENDING.is_match(&label[start..])
}

/// Reads a line that is no action. It comes in lower case, with no spaces.
fn read_statement(flow: &mut Flow, statement: &str, line: u64) -> Result<(), String> {
    use BlockKind::{Choice, Fork, Repeat, Split, While};
    use NodeKind::{Final, FlowFinal, Join, Merge};

    match keyword_of(statement) {
        "start" => flow.start(),
        "stop" | "end" | "kill" | "detach" => {
            // As PlantUML draws them, `stop` ends the activity and the others one flow.
            let kind = if statement == "stop" {
                Final
            } else {
                FlowFinal
            };
            flow.append(statement, kind);
            flow.detach();
        }
        "if" => flow.open(Choice, line)?,
        "switch" => {
            flow.open(Choice, line)?;
            // Unlike an `if`, it has no branch before its first `case`.
            flow.detach();
        }
        "elseif" => flow.next_branch(Choice)?,
        "else" | "case" => {
            flow.next_branch(Choice)?;
            flow.make_choice_exhaustive()?;
        }
        "endif" | "endswitch" => flow.close(Choice, Merge)?,
        "while" => flow.open(While, line)?,
        "endwhile" => flow.close(While, Merge)?,
        "repeat" => flow.open(Repeat, line)?,
        "repeatwhile" => flow.close(Repeat, Merge)?,
        "break" => flow.break_loop()?,
        "fork" => flow.open(Fork, line)?,
        "forkagain" => flow.next_branch(Fork)?,
        "endfork" | "forkend" | "endfork{and}" => flow.close(Fork, Join)?,
        "endmerge" => flow.close(Fork, Merge)?,
        "split" => flow.open(Split, line)?,
        "splitagain" => flow.next_branch(Split)?,
        "endsplit" | "splitend" => flow.close(Split, Join)?,
        _ => return Err("is not supported".into()),
    }
    Ok(())
}

/// What comes before a statement's first parenthesis. Only `elseif` and `else` may instead follow
/// a label in parentheses.
fn keyword_of(statement: &str) -> &str {
    match statement.split_once('(') {
        // Nothing comes before the parenthesis, so the statement starts with a label.
        Some(("", rest)) if rest.contains(")elseif") => "elseif",
        Some(("", rest)) if rest.ends_with(")else") => "else",
        Some((keyword, _)) => keyword,
        None => statement,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn actions(body: &str) -> Result<Vec<String>> {
        let net = read("a.puml", &format!("@startuml\n{body}\n@enduml"))?.to_net();
        let visible = net.transitions.into_iter().filter(|step| !step.is_silent);
        Ok(visible.map(|step| step.name).collect())
    }

    #[test]
    fn labels_lose_their_markup_and_decorations_are_skipped() {
        let body = "|Shop|\n#red:**take**\norder; <<input>>\nnote left\n:not this;\nend note\n\
                    -[#blue]-> then\n:pay|";
        assert_eq!(actions(body).unwrap(), ["take order", "pay"]);
    }

    #[test]
    fn a_keyword_may_follow_a_label() {
        assert_eq!(keyword_of("(no)elseif(late?)then(yes)"), "elseif");
        assert_eq!(keyword_of("(no)else"), "else");
        assert_eq!(keyword_of("repeatwhile(more?)"), "repeatwhile");
    }

    #[test]
    fn blocks_must_match() {
        let problem = |body| actions(body).unwrap_err().to_string();
        assert_eq!(
            problem("fork\nendif"),
            "a.puml:3: `endif` belongs to nothing that is open here"
        );
        assert_eq!(problem("fork\n:a;"), "a.puml:2: this is never closed");
    }
}
