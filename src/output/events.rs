//! A stream of events in any form. All but the table are encoded on all cores.

use std::io::Write;

use smallvec::SmallVec;

use super::{Cell, Form, Look, Rows, encoder, parquet};
use crate::trace::time::Zone;
use crate::trace::{Batch, Event, Field, Tag, key};
use crate::{Result, threads};

/// Events in order, a batch at a time.
pub type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + Send + 'a>;

/// The columns of a table for people, given the tags that the events have.
pub fn readable_columns(tags: &[Tag], names: &crate::trace::TagNames) -> Vec<Field> {
    let has = |tag: &Tag| *tag == Tag::TIME || tags.contains(tag);
    let what = if has(&Tag::ACTION) {
        Tag::ACTION
    } else {
        Tag::CLASS
    };
    let first = [
        Tag::TIME,
        Tag::RUN,
        Tag::AGENT_TYPE,
        Tag::AGENT,
        Tag::LEVEL,
        what,
        Tag::RECEIVER,
        Tag::RESOURCE,
        Tag::DURATION,
    ]
    .into_iter()
    .filter(has);
    // Where no message says what happened, the source's own tags must.
    let others = tags
        .iter()
        .copied()
        .filter(|tag| {
            !tag.is_standard()
                && names.contains(*tag)
                && !Tag::LINKS.contains(tag)
                && !has(&Tag::MESSAGE)
                && !has(&Tag::DURATION)
        })
        .take(8);
    let key = (!has(&Tag::ACTION)).then_some(Tag::ROUTING_KEY).filter(has);
    first
        .chain(key)
        .chain(others)
        .chain([Tag::MESSAGE].into_iter().filter(has))
        .map(|tag| Field::of_tag(tag, names))
        .collect()
}

/// Appends an event as one line: the dotted line of its tags, or its source's own key and message.
pub fn write_key_line(event: &Event, zone: Zone, line: &mut String) {
    let start = line.len();
    match (event.own_key(), event.get(Tag::MESSAGE)) {
        (Some(key), message)
            if event.get(Tag::ACTION).is_empty()
                || !key.starts_with(event.get(Tag::AGENT_TYPE))
                || event.get(Tag::AGENT_TYPE).is_empty() =>
        {
            line.push_str(key);
            line.extend(
                (!message.is_empty() && !key.ends_with(message.split(' ').next().unwrap_or("")))
                    .then_some([" ", message])
                    .into_iter()
                    .flatten(),
            );
        }
        _ => key::write_line(event, zone, line),
    }
    if memchr::memchr2(b'\n', b'\r', &line.as_bytes()[start..]).is_some() {
        let one_line = line
            .split_off(start)
            .replace('\n', "\\n")
            .replace('\r', "\\r");
        line.push_str(&one_line);
    }
    line.push('\n');
}

/// Writes events with some of their fields. With `sources`, a table ends with each one's `file:line`.
pub fn write(
    events: Batches,
    fields: &[Field],
    sources: bool,
    form: Form,
    look: Look,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let mut names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    match form {
        Form::Parquet => return parquet::write(events, fields, out),
        Form::Table => {
            names.extend(sources.then_some("source"));
            let mut rows = Rows::new(out, form, look, &names);
            for batch in events {
                batch?.try_each(|event| {
                    let source = sources
                        .then(|| format!("{}:{}", event.get(Tag::FILE), event.file_line).into());
                    rows.push(
                        &fields
                            .iter()
                            .map(|field| Cell::of(field, event))
                            .chain(source)
                            .collect::<Vec<_>>(),
                    )
                })?;
            }
            return Ok(rows.flush()?);
        }
        _ => {}
    }
    let (encoder, mut header) = (encoder(form, &names), Vec::new());
    encoder
        .iter()
        .for_each(|encoder| encoder.start(&mut header));
    out.write_all(&header)?;
    // CSV cannot tell an empty key from none, so there every event gets its key.
    let key_column = fields
        .iter()
        .position(|field| field.tag == Tag::ROUTING_KEY)
        .filter(|_| form == Form::Csv);
    let encode = |batch: Batch| {
        let Some(encoder) = &encoder else {
            let mut lines = String::with_capacity(batch.bytes());
            batch.each(|event| write_key_line(event, look.zone, &mut lines));
            return Ok(lines.into_bytes());
        };
        let (mut bytes, mut cells) = (
            Vec::with_capacity(batch.bytes() * 2),
            SmallVec::<[Cell; 20]>::new(),
        );
        batch.each(|event| {
            cells.clear();
            cells.extend(fields.iter().map(|field| Cell::of(field, event)));
            if let Some(column) = key_column.filter(|_| event.own_key().is_none()) {
                cells[column] = key::routing_key(event, look.zone).into();
            }
            encoder.row(&cells, &mut bytes);
        });
        Ok(bytes)
    };
    threads::map_in_order(events, encode, |bytes| Ok(out.write_all(&bytes)?))
}
