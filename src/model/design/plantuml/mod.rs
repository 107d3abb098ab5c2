//! PlantUML's activity diagrams, in the syntax with `:action;`.

use std::sync::LazyLock;

use regex::Regex;

use super::{Activity, Sort};
use crate::ingest::MAX_DEPTH;
use crate::trace::text::shorten;
use crate::{Error, Result};

/// A construct that is open.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Choice,
    While,
    Repeat,
    Fork,
    Split,
}

struct Block {
    opening: Opening,
    line: u64,
    /// The node that its branches start from, or that a loop goes back to.
    head: usize,
    /// The ends of the branches so far, or of the `break`s.
    ends: Vec<usize>,
    /// For a choice, whether every case has a branch. For `repeat`, the action on the way back.
    is_exhaustive: bool,
    backward: Option<usize>,
}

struct Reader {
    diagram: Activity,
    /// The node that the next one follows, unless the flow has ended.
    last: Option<usize>,
    blocks: Vec<Block>,
}

impl Reader {
    fn follow(&mut self, name: &str, sort: Sort) -> usize {
        if self.diagram.nodes.is_empty() && sort != Sort::Initial {
            self.follow("start", Sort::Initial);
        }
        let node = self.diagram.add(name.into(), sort);
        self.diagram
            .connect(self.last.replace(node).map(|last| (last, node)));
        node
    }

    fn open(&mut self, opening: Opening, sort: Sort, line: u64) -> Result<(), String> {
        let head = self.follow("", sort);
        self.blocks.push(Block {
            opening,
            line,
            head,
            ends: Vec::new(),
            is_exhaustive: false,
            backward: None,
        });
        if self.blocks.len() > MAX_DEPTH {
            Err(format!("nested deeper than the limit of {MAX_DEPTH}"))
        } else {
            Ok(())
        }
    }

    fn block(&mut self, opening: Opening) -> Result<&mut Block, String> {
        self.blocks
            .last_mut()
            .filter(|block| block.opening == opening)
            .ok_or_else(|| "belongs to nothing that is open here".into())
    }

    fn next_branch(&mut self, opening: Opening, is_last: bool) -> Result<(), String> {
        let last = self.last;
        let block = self.block(opening)?;
        block.ends.extend(last);
        block.is_exhaustive |= is_last;
        self.last = Some(block.head);
        Ok(())
    }

    /// Ends a construct with a node that all its ends lead to, if any does.
    fn close(&mut self, opening: Opening, sort: Sort) -> Result<(), String> {
        self.block(opening)?;
        let Some(mut block) = self.blocks.pop() else {
            return Ok(());
        };
        match opening {
            Opening::While => self
                .diagram
                .connect(self.last.replace(block.head).map(|last| (last, block.head))),
            Opening::Repeat => {
                let way_back: Vec<usize> = [self.follow("", Sort::Decision)]
                    .into_iter()
                    .chain(block.backward)
                    .chain([block.head])
                    .collect();
                self.diagram
                    .connect(way_back.windows(2).map(|pair| (pair[0], pair[1])));
            }
            _ => block
                .ends
                .extend((opening == Opening::Choice && !block.is_exhaustive).then_some(block.head)),
        }
        block.ends.extend(self.last.take());
        if let [only] = block.ends[..] {
            self.last = Some(only);
        } else if !block.ends.is_empty() {
            let node = self.follow("", sort);
            self.diagram
                .connect(block.ends.into_iter().map(|end| (end, node)));
        }
        Ok(())
    }

    /// A line that is no action; `words` is it in lower case, with no spaces.
    fn statement(&mut self, words: &str, line: u64) -> Result<(), String> {
        let is = |keywords: &[&str]| {
            keywords.iter().any(|keyword| {
                words
                    .strip_prefix(keyword)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
            })
        };
        match () {
            () if is(&["start"]) => {
                self.last = Some(self.diagram.add("start".into(), Sort::Initial))
            }
            () if is(&["stop", "end", "kill", "detach"]) => {
                // As PlantUML draws them, `stop` ends the activity and the others one flow.
                self.follow(
                    words,
                    if words == "stop" {
                        Sort::Final
                    } else {
                        Sort::FlowFinal
                    },
                );
                self.last = None;
            }
            () if is(&["if", "switch"]) => {
                self.open(Opening::Choice, Sort::Decision, line)?;
                self.last.take_if(|_| is(&["switch"]));
            }
            () if is(&["elseif"]) || words.starts_with('(') && words.contains(")elseif") => {
                self.next_branch(Opening::Choice, false)?
            }
            () if is(&["else", "case"]) || words.starts_with('(') && words.ends_with(")else") => {
                self.next_branch(Opening::Choice, true)?
            }
            () if is(&["endif", "endswitch"]) => self.close(Opening::Choice, Sort::Merge)?,
            () if is(&["while"]) => self.open(Opening::While, Sort::Decision, line)?,
            () if is(&["endwhile"]) => self.close(Opening::While, Sort::Merge)?,
            () if is(&["repeat"]) => self.open(Opening::Repeat, Sort::Merge, line)?,
            () if is(&["repeatwhile"]) => self.close(Opening::Repeat, Sort::Merge)?,
            () if is(&["fork"]) => self.open(Opening::Fork, Sort::Fork, line)?,
            () if is(&["forkagain"]) => self.next_branch(Opening::Fork, true)?,
            () if is(&["endfork", "forkend", "endfork{and}"]) => {
                self.close(Opening::Fork, Sort::Join)?
            }
            () if is(&["endmerge"]) => self.close(Opening::Fork, Sort::Merge)?,
            () if is(&["split"]) => self.open(Opening::Split, Sort::Fork, line)?,
            () if is(&["splitagain"]) => self.next_branch(Opening::Split, true)?,
            () if is(&["endsplit", "splitend"]) => self.close(Opening::Split, Sort::Join)?,
            () if is(&["break"]) => {
                let block = self
                    .blocks
                    .iter_mut()
                    .rev()
                    .find(|block| matches!(block.opening, Opening::While | Opening::Repeat));
                block.ok_or("is in no loop")?.ends.extend(self.last.take());
            }
            () => return Err("is not supported".into()),
        }
        Ok(())
    }
}

/// The last line of a passage that is only for the picture, if a line starts one.
fn passage_end(line: &str) -> Option<&'static str> {
    let is_note =
        (line.starts_with("note") || line.starts_with("floating note")) && !line.contains(':');
    let others = [
        ("legend", "endlegend"),
        ("<style>", "</style>"),
        ("/'", "'/"),
    ]
    .into_iter()
    .find(|(start, end)| line.starts_with(start) && !line.ends_with(end));
    others
        .map(|(_, end)| end)
        .or(is_note.then_some("endnote"))
        .or((line.starts_with("skinparam") && line.ends_with('{')).then_some("}"))
        .or((line == "title").then_some("endtitle"))
}

/// The first diagram of a file.
pub(in crate::model) fn read(file: &str, text: &str) -> Result<Activity> {
    static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
        let starts = r"^(?:$|'|/'.*'/$|!(?:include|theme|pragma)|(?:floating )?note\b|title\b|skinparam\b|scale\b|caption\b|header\b|footer\b|hide\b|partition\b|group\b|end ?group$|package\b|rectangle\b|card\b|[{}]$|\|.*\||-(?:\[[^\]]*\])?-?>)";
        Regex::new(starts).expect("the pattern is valid")
    });
    static ACTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(repeat|backward)?\s*(?:#[\w/\\|-]+)?\s*:(.*)$")
            .expect("the pattern is valid")
    });
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)^(.*?)(?:;\s*<<.*>>|[;|<>/\]}])$").expect("the pattern is valid")
    });
    let numbered = text
        .lines()
        .map(str::trim)
        .zip(1..)
        .skip_while(|(line, _)| !line.starts_with("@startuml"))
        .skip(1);
    let mut lines = numbered.take_while(|(line, _)| !line.starts_with("@enduml"));
    let mut reader = Reader {
        diagram: Activity::named("activity"),
        last: None,
        blocks: Vec::new(),
    };
    while let Some((line, number)) = lines.next() {
        let (lower, wrong) = (line.to_lowercase(), |problem: String| {
            Error::at(
                file,
                number,
                format_args!("`{}` {problem}", shorten(line, 60)),
            )
        });
        if let Some(end) = passage_end(&lower) {
            lines.find(|(line, _)| line.to_lowercase().replace(' ', "").ends_with(end));
        } else if let Some(found) = ACTION.captures(line) {
            let mut label = found[2].to_owned();
            while !ENDING
                .is_match(&label[label.floor_char_boundary(label.len().saturating_sub(200))..])
            {
                label.extend([
                    " ",
                    lines
                        .next()
                        .ok_or_else(|| wrong("has no `;` at its end".into()))?
                        .0,
                ]);
            }
            let name = ENDING
                .replace(&label, "$1")
                .replace("\\n", " ")
                .replace("\"\"", "")
                .replace("**", "");
            match found.get(1).map(|keyword| keyword.as_str()) {
                Some("backward") => {
                    let action = reader.diagram.add(name, Sort::Action);
                    reader.block(Opening::Repeat).map_err(wrong)?.backward = Some(action);
                }
                keyword => {
                    keyword
                        .map(|_| reader.open(Opening::Repeat, Sort::Merge, number))
                        .transpose()
                        .map_err(wrong)?;
                    reader.follow(name.trim(), Sort::Action);
                }
            }
        } else if !DECORATION.is_match(&lower) {
            reader
                .statement(lower.replace([' ', '\t'], "").trim_end_matches(';'), number)
                .map_err(wrong)?;
        }
    }
    if let Some(block) = reader.blocks.last() {
        return Err(Error::at(file, block.line, "this is never closed"));
    }
    if reader.diagram.nodes.is_empty() {
        return Err(Error::in_file(file, "has no activity"));
    }
    reader
        .last
        .is_some()
        .then(|| reader.follow("end", Sort::FlowFinal));
    Ok(reader.diagram)
}
