//! A quick way through the lines of an access log that are in the common log format, which most web servers
//! write. It gives the events that the general reader would, which still reads every other line.

use crate::ingest::emitter::Emitter;
use crate::ingest::formats::header::{self, FoundTime, Header, Style, TimePlace, TimeSyntax};
use crate::ingest::formats::loose::access::HttpRequest;
use crate::trace::Tag;
use crate::trace::time::Stamp;

/// What stands between the client's address and the time, if the request names no user.
const NO_USER: &str = " - - [";
const WORDS_BEFORE_TIME: usize = 3;
const TIME_LENGTH: usize = "06/May/2026:10:00:00 +0000".len();

/// Whether a file in this style may have such lines, and nothing in them is a level.
pub(super) fn suits(style: &Style) -> bool {
    let has_time_there =
        matches!(&style.time_place, TimePlace::Words(words) if words.contains(&WORDS_BEFORE_TIME));
    has_time_there
        && matches!(style.time_syntax, TimeSyntax::Dated)
        && style.level_reach == 0
        && style.usual_level.is_none()
        && !style.has_two_lines
}

/// A line such as `192.0.2.1 - - [06/May/2026:10:00:00 +0000] "GET /menu HTTP/1.1" 200 9`.
pub(super) struct CommonLine<'a> {
    text: &'a str,
    client: &'a str,
    stamp: Stamp,
    message: &'a str,
    request: HttpRequest<'a>,
}

/// Parses such lines. Many in a row have the same time, which is then scanned once.
#[derive(Default)]
pub(super) struct CommonLines<'a> {
    last_time: Option<(&'a str, Stamp)>,
}

impl<'a> CommonLines<'a> {
    #[inline]
    pub fn parse(&mut self, text: &'a str) -> Option<CommonLine<'a>> {
        let is_of_address = |byte: &u8| byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':');
        let (client, rest) = text.split_at(text.bytes().take_while(is_of_address).count());
        let has_digit_at_end = client.ends_with(|last: char| last.is_ascii_digit());
        let (time, rest) = rest
            .strip_prefix(NO_USER)
            .filter(|_| has_digit_at_end)?
            .split_at_checked(TIME_LENGTH)?;
        let message = rest.strip_prefix("] ")?.trim_ascii_end();
        Some(CommonLine {
            text,
            client,
            request: HttpRequest::in_common_form(message)?,
            stamp: self.stamp(time)?,
            message,
        })
    }

    #[inline]
    fn stamp(&mut self, time: &'a str) -> Option<Stamp> {
        if self.last_time.is_none_or(|(last, _)| last != time) {
            let (stamp, _) = Stamp::scan(time).filter(|(_, length)| *length == TIME_LENGTH)?;
            self.last_time = Some((time, stamp));
        }
        Some(self.last_time?.1)
    }
}

impl<'a> CommonLine<'a> {
    #[inline]
    pub fn emit(&self, out: &mut Emitter<'a, '_>) {
        let start = self.client.len() + NO_USER.len();
        let place = start..start + TIME_LENGTH;
        out.set_stamp(Some(self.stamp), &self.text[place.clone()]);
        let mut header = Header {
            end: place.end,
            time: Some(FoundTime {
                stamp: Some(self.stamp),
                place,
                words_before: WORDS_BEFORE_TIME,
            }),
            ..Header::default()
        };
        header.context.push(self.client);
        header::set_tags(self.text, &header, out);
        self.request.set_tags(&mut out.event);
        out.event.set(Tag::MESSAGE, self.message);
        out.emit();
    }
}
