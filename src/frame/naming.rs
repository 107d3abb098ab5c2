//! The link from a failed call to the role that was called. An error seldom spells that role as its
//! log does: it has a host's name, a path in a URL, or only an address with a port.

use std::sync::LazyLock;

use hashbrown::HashMap;
use rayon::iter::ParallelIterator;
use rayon::slice::ParallelSlice;
use regex::Regex;

use super::words::head_of;
use super::{Form, Frame, Row, role_of};
use crate::Result;
use crate::trace::text::Interner;
use crate::trace::{Event, Level, Tag};

/// How clients of many kinds say that nothing answered.
static UNREACHABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)refused|unreachable|unavailable|no such host|unknown ?host|not known|no route|reset by
        |timed out|timeout(error|exception|$)|: timeout|(i/o|read|connect\w*|request|gateway|socket) ?timeout
        |timeout (while|after|waiting|on|from|for|calling|exceeded|error)|deadline|no (answer|reply|response|servers?|instances?|healthy)
        |(not|n't|unable to|failed to) ?(connect|reach|resolve)|econn|(^|[ "=:])50[234]\b"#,
    )
});
/// How they say that a call was answered with an error.
static FAILED_CALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)\b(call|calling|rpc|upstream|returned|responded|response|reply|request to)\b|://
        |(^|[ "=:])5\d\d\b"#,
    )
});
/// A host or an address, with its port.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"([[:alnum:]][\w.-]*):(\d{2,5})\b"));
/// How servers say where they listen.
static LISTENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(listen|serving|started|running|bound).*(:|\bport\W*(s\W*)?|\bon )(?<port>\d{2,5})\b",
    )
});

/// A server says where it listens, and where its dependencies are, within this many lines of its start.
const LINES_OF_START: u32 = 100;
/// Fewer roles than this do not show which parts of their names are a convention, as `-service` is.
const LEAST_ROLES_OF_CONVENTION: usize = 3;
/// Tags that say who logged an event or where, and so name no callee.
const TAGS_OF_ORIGIN: [Tag; 6] = [
    Tag::HOST,
    Tag::POD,
    Tag::CONTAINER,
    Tag::NAMESPACE,
    Tag::SERVICE,
    Tag::LLM_AGENT,
];

/// The tags in which OpenTelemetry and its forerunners name the other side of a call, the best first.
const TAGS_OF_PEER: [&str; 7] = [
    "peer.service",
    "server.address",
    "net.peer.name",
    "peer.hostname",
    "rpc.service",
    "db.system",
    "gen_ai.request.model",
];

/// A pattern may be written over several lines.
fn pattern(text: &str) -> Regex {
    let joined: String = text.lines().map(str::trim_start).collect();
    Regex::new(&joined).expect("the pattern is valid")
}

/// The role that an event says it called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Callee {
    /// A number of [`Directory::into_roles`], unless the event does not say which.
    pub role: Option<u32>,
    /// Whether the event says that nothing answered.
    pub is_unreachable: bool,
}

/// The ways in which the roles of a frame are written.
pub struct Directory<'f> {
    frame: &'f Frame,
    /// The frame's roles, and then the callees that its spans name and that have no events.
    roles: Interner,
    /// By the letters and digits of a name, in lower case.
    by_spelling: HashMap<String, u32>,
    /// By role, what is left of its name without the start and the end that most roles share.
    stems: Vec<String>,
    /// The roles that have been said to listen on each port.
    by_port: HashMap<String, Vec<u32>>,
}

impl<'f> Directory<'f> {
    /// Reads the names of the roles, and the ports in the first lines of each agent.
    pub fn of(frame: &'f Frame) -> Result<Self> {
        let names: Vec<String> = frame.roles().names().map(spelling).collect();
        let start = shared_part(&names, |name, length| name.get(..length));
        let end = shared_part(&names, |name, length| {
            name.get(name.len().checked_sub(length)?..)
        });
        let mut directory = Self {
            frame,
            roles: frame.roles().clone(),
            by_spelling: HashMap::new(),
            stems: Vec::new(),
            by_port: HashMap::new(),
        };
        for (role, name) in (0..).zip(&names) {
            let short = name.strip_prefix(start).unwrap_or(name);
            let stem = short.strip_suffix(end).unwrap_or(short);
            directory.stems.push(stem.to_owned());
            // A bare stem, such as `order`, is too often an ordinary word to count as a name.
            if short != stem {
                directory.by_spelling.insert(short.to_owned(), role);
            }
        }
        directory.by_spelling.extend(names.iter().cloned().zip(0..));
        directory.by_spelling.remove("");
        frame.each_event(&first_lines(frame), |row, event| {
            directory.note_ports(frame.role(row), head_of(event.get(Tag::MESSAGE)));
        })?;
        frame.each_event(&first_calls(frame), |_, event| directory.note_peer(event))?;
        Ok(directory)
    }

    /// The names of the roles that a [`Callee`] may have.
    pub fn into_roles(self) -> Interner {
        self.roles
    }

    /// Gives the callee of a span a role, unless one of the span's tags shows that it has one.
    fn note_peer(&mut self, span: &Event) {
        let peers = TAGS_OF_PEER.map(|name| span.get(Tag::named(name)));
        if peers.iter().any(|peer| self.role_named(peer).is_some()) {
            return;
        }
        let is_name = |peer: &&&str| peer.starts_with(char::is_alphabetic) && **peer != "localhost";
        if let Some(peer) = peers.iter().find(is_name) {
            self.by_spelling.insert(spelling(peer), self.roles.id(peer));
        }
    }

    fn note_ports(&mut self, own_role: u32, message: &str) {
        if let Some(found) = LISTENING.captures(message) {
            self.note_port(&found["port"], own_role);
        }
        for address in ADDRESS.captures_iter(message) {
            if let Some(role) = self.role_named(&address[1]) {
                self.note_port(&address[2], role);
            }
        }
    }

    fn note_port(&mut self, port: &str, role: u32) {
        let roles = self.by_port.entry_ref(port).or_default();
        if !roles.contains(&role) {
            roles.push(role);
        }
    }

    /// The callee of each of some events, which are in order. A log line has one only if it speaks of a
    /// failed call: an agent that it merely mentions may well be a client.
    pub fn callees(&self, rows: &[Row]) -> Result<Vec<Option<Callee>>> {
        const ROWS_IN_TASK: usize = 2048;
        let of_part = |part: &[Row]| {
            let mut callees = Vec::with_capacity(part.len());
            self.frame
                .each_event(part, |row, event| callees.push(self.callee(row, event)))?;
            Ok(callees)
        };
        let parts: Result<Vec<_>> = rows.par_chunks(ROWS_IN_TASK).map(of_part).collect();
        Ok(parts?.concat())
    }

    fn callee(&self, row: Row, event: &Event) -> Option<Callee> {
        let mut text = format!(
            "{} {}",
            event.get(Tag::ACTION),
            head_of(event.get(Tag::MESSAGE))
        );
        for (tag, value) in event.other_tags() {
            // A number, such as a time in milliseconds, would pass for a status.
            let is_amount = *tag != Tag::STATUS && value.parse::<f64>().is_ok();
            if !TAGS_OF_ORIGIN.contains(tag) && !is_amount {
                text.push(' ');
                text.push_str(head_of(value));
            }
        }
        let own_role = self.frame.role(row);
        let role = self
            .last_host_named(&text, own_role)
            .or_else(|| self.last_role_named(&text, own_role))
            .or_else(|| self.role_at_address(&text, own_role));
        let is_unreachable = UNREACHABLE.is_match(&text);
        let is_call = match self.frame.form(row) {
            _ if role.is_none() => is_unreachable && has_address(&text),
            Form::Span => event.get(Tag::SPAN_KIND) != "server",
            Form::Line | Form::Metric => is_unreachable || FAILED_CALL.is_match(&text),
        };
        is_call.then_some(Callee {
            role,
            is_unreachable,
        })
    }

    /// A name with a port is what was called, and no bystander.
    fn last_host_named(&self, text: &str, own_role: u32) -> Option<u32> {
        let hosts = ADDRESS
            .captures_iter(text)
            .filter_map(|address| self.role_named(&address[1]));
        hosts.filter(|role| *role != own_role).last()
    }

    /// An error that wraps another gives the outer call first, so the last name is the deepest.
    fn last_role_named(&self, text: &str, own_role: u32) -> Option<u32> {
        let is_in_name = |letter: char| letter.is_alphanumeric() || "-_.@".contains(letter);
        text.rsplit(|letter| !is_in_name(letter))
            .filter_map(|word| self.role_named(word))
            .find(|role| *role != own_role)
    }

    /// The role that a word names: as it is, as an instance such as `cart-7`, as a host such as
    /// `cart.shop.svc`, or as a class such as `shop.CartService`.
    fn role_named(&self, word: &str) -> Option<u32> {
        let find = |name: &str| self.by_spelling.get(&spelling(name)).copied();
        if let Some(agent) = self.frame.agent_named(word) {
            return Some(self.frame.role_of_agent(agent));
        }
        let first_part = word.split('.').next()?;
        let last_part = word.rsplit('.').next()?;
        let is_class = last_part.starts_with(char::is_uppercase);
        let part = if is_class { last_part } else { first_part };
        find(word).or_else(|| find(part)).or_else(|| {
            let has_digit = part.contains(|letter: char| letter.is_ascii_digit());
            if has_digit {
                find(&role_of(part))
            } else {
                None
            }
        })
    }

    /// The role that listens on the last port in a text. Where several do, the text's words decide.
    fn role_at_address(&self, text: &str, own_role: u32) -> Option<u32> {
        let address = ADDRESS.captures_iter(text).last()?;
        let mut roles = self.by_port.get(&address[2])?.clone();
        roles.retain(|role| *role != own_role);
        if roles.len() > 1 {
            roles.retain(|role| has_word_from(text, &self.stems[*role as usize]));
        }
        match roles[..] {
            [role] => Some(role),
            _ => None,
        }
    }
}

/// Whether a text has a host with a port, and not only a time of day or a line of a source file.
fn has_address(text: &str) -> bool {
    static SOURCE_FILE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\.(java|py|go|js|ts|rs|rb|cs|kt|php|cc?|cpp)$"));
    let is_host =
        |name: &str| name.contains(|letter: char| letter.is_alphabetic() || letter == '.');
    ADDRESS
        .captures_iter(text)
        .any(|address| is_host(&address[1]) && !SOURCE_FILE.is_match(&address[1]))
}

fn has_word_from(text: &str, stem: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    !stem.is_empty() && words.any(|word| spelling(word).starts_with(stem))
}

/// A name without its separators or capitals, so that `CartService` equals `cart-service`.
fn spelling(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// The longest start or end that most names share. `part_of` gives a name's part of some length.
fn shared_part<'n>(
    names: &'n [String],
    part_of: impl Fn(&'n str, usize) -> Option<&'n str>,
) -> &'n str {
    let mut longest = "";
    for length in 1.. {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for part in names.iter().filter_map(|name| part_of(name, length)) {
            *counts.entry(part).or_default() += 1;
        }
        let is_shared =
            |count: usize| count >= LEAST_ROLES_OF_CONVENTION && 2 * count > names.len();
        match counts.into_iter().find(|(_, count)| is_shared(*count)) {
            Some((part, _)) => longest = part,
            None => break,
        }
    }
    longest
}

/// The first lines of each role that are no errors.
fn first_lines(frame: &Frame) -> Vec<Row> {
    let mut counts = vec![0; frame.roles().count()];
    let mut rows = Vec::new();
    for row in 0..frame.row_count() {
        let count = &mut counts[frame.role(row) as usize];
        let is_plain_line =
            frame.form(row) == Form::Line && frame.level(row) < Some(Level::Warning);
        if is_plain_line && *count < LINES_OF_START {
            *count += 1;
            rows.push(row);
        }
    }
    rows
}

/// The first spans of each kind that may be calls.
fn first_calls(frame: &Frame) -> Vec<Row> {
    const SPANS_OF_KIND: u32 = 16;
    let mut counts = vec![0; frame.kinds().len()];
    let mut rows = Vec::new();
    for row in (0..frame.row_count()).filter(|row| frame.is_inner_span(*row)) {
        let count = &mut counts[frame.kind(row) as usize];
        if *count < SPANS_OF_KIND {
            *count += 1;
            rows.push(row);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::Directory;
    use crate::frame::sample::frame;

    const SHOP: &str = "0 my-oven-service start message=listening~on~port~7001
                        0 my-till-service start message=listening~on~[::]:8080
                        0 my-van-service start message=started~on~port(s):~8080
                        0 my-shop-service start message=mixer~is~at~my-mixer-service:7002
                        0 my-mixer-service start";

    /// The role that an error of the shop calls, and whether it could not be reached.
    fn callee(message: &str) -> Option<(String, bool)> {
        let message = message.replace(' ', "~");
        let frame = frame(&format!("{SHOP}\n1 my-shop-service fail message={message}"));
        let error = frame.row_count() - 1;
        let callee = Directory::of(&frame).unwrap().callees(&[error]).unwrap()[0]?;
        let role = frame.roles().name(callee.role?).to_owned();
        Some((role, callee.is_unreachable))
    }

    #[test]
    fn a_callee_is_known_by_its_host_its_path_or_its_port() {
        for (message, role, is_unreachable) in [
            (
                "lookup my-oven-service.prod.svc: no such host",
                "oven",
                true,
            ),
            ("POST /api/ovenservice/bake 500", "oven", false),
            ("rpc bakery.OvenService/Bake failed", "oven", false),
            ("dial 10.0.0.4:7001: connection refused", "oven", true),
            ("dial 10.0.0.4:7002: connection refused", "mixer", true),
            ("no vans: 10.0.0.4:8080 timed out", "van", true),
            (
                "my-till-service returned: my-van-service unavailable",
                "van",
                true,
            ),
        ] {
            let wanted = (format!("my-{role}-service"), is_unreachable);
            assert_eq!(callee(message), Some(wanted), "{message}");
        }
    }

    #[test]
    fn a_mere_mention_or_an_unclear_port_is_no_callee() {
        assert_eq!(callee("bad order from my-till-service"), None);
        assert_eq!(callee("the oven timed out"), None);
        assert_eq!(
            callee("order from my-till-service: field timeout missing"),
            None
        );
        assert_eq!(callee("dial 10.0.0.4:8080: connection refused"), None);
    }
}
