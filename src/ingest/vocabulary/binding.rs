//! From named fields to tags, for every format that names its fields. The choice is made once for
//! each list of names, and then applied to each record that has that list.

use std::sync::Arc;

use hashbrown::HashMap;

use super::claims::{Authority, Claims};
use super::condition::BoundCondition;
use super::inference::Inference;
use super::{Guesses, Naming, Record, Role, Scale};
use crate::Result;
use crate::ingest::Options;
use crate::ingest::formats::keys;
use crate::ingest::outlet::Outlet;
use crate::ingest::report::add_new;
use crate::trace::time::{Day, Stamp};
use crate::trace::{Event, Level, Tag, fold_name};

/// Which field becomes which tag.
#[derive(Debug, Default)]
pub(in crate::ingest) struct Binding {
    moves: Vec<(usize, Tag)>,
    /// Fields that stand in for a tag whose own field is empty, the best first.
    stand_ins: Vec<(usize, Tag)>,
    pub time: Option<usize>,
    /// The field whose time counts where `time` is empty, such as the time at which a record was received.
    spare_time: Option<usize>,
    date: Option<usize>,
    /// The level's field, if a record can be rejected by it.
    pub level: Option<usize>,
    /// The scales that a level's number may be on, each with what shows that it is.
    scales: Vec<(BoundCondition, Arc<Scale>)>,
    has_key: bool,
    is_mapped: bool,
    is_verbatim: bool,
    /// In a saved trace that is read beside other inputs, where each event came from.
    origin: Option<Origin>,
    /// What must be worked out from the values. Most records need nothing, and are read faster.
    inference: Option<Box<Inference>>,
    /// How many of a time, a level and a message the records have. A span counts as having them all.
    essentials: usize,
    /// The fields that hold lists of keys and values, which are fields themselves.
    pub key_value_lists: Vec<usize>,
}

#[derive(Debug)]
struct Origin {
    file: usize,
    file_line: usize,
    message: Option<usize>,
}

impl Binding {
    /// Binds a list of names, and puts what became of them in the file's report.
    pub fn new(
        names: &[&str],
        naming: &Naming,
        guesses: &Guesses,
        out: &mut Outlet,
    ) -> Result<Self> {
        let options = &out.plan.trace.options;
        if out.plan.notes_fields {
            out.plan.trace.note_fields(names);
        }
        let claims = Claims::of(names, naming, guesses, options);
        let (time, date) = time_fields(&claims);
        let has_key = claims.winner(Role::Tag(Tag::ROUTING_KEY)).is_some();
        let inference = Inference::of(names, &claims, time).map(Box::new);
        let level = claims.winner(Role::Tag(Tag::LEVEL));
        let has_level = level.is_some()
            || claims
                .hinting(super::Hint::Level)
                .any(|field| names[field].contains('.'));
        let essentials = [
            time.is_some(),
            has_level,
            claims.winner(Role::Tag(Tag::MESSAGE)).is_some(),
        ];
        let mut binding = Self {
            time,
            spare_time: claims
                .claimants(Role::Tag(Tag::TIME))
                .find(|field| Some(*field) != time),
            date,
            level: level.filter(|_| {
                !has_key
                    && inference
                        .as_ref()
                        .is_none_or(|inference| inference.keeps_level())
            }),
            scales: shown_scales(&claims, options),
            has_key,
            is_mapped: claims
                .list
                .iter()
                .flatten()
                .any(|claim| claim.authority == Authority::User),
            is_verbatim: claims.is_verbatim,
            inference,
            essentials: essentials
                .into_iter()
                .filter(|has| *has || claims.is_span)
                .count(),
            ..Self::default()
        };
        binding.assign_tags(names, &claims, naming, out)?;
        if let Some(producer) = &claims.producer {
            add_new(&mut out.report.producers, [producer.name.clone()]);
            let is_list = |field: &usize| {
                producer
                    .key_value_lists
                    .iter()
                    .any(|list| list == names[*field])
            };
            binding.key_value_lists = (0..names.len()).filter(is_list).collect();
        }
        if claims.is_saved && out.plan.drops_copies {
            binding.origin = Origin::of(&claims);
        }
        Ok(binding)
    }

    fn assign_tags(
        &mut self,
        names: &[&str],
        claims: &Claims,
        naming: &Naming,
        out: &mut Outlet,
    ) -> Result<()> {
        let mut taken_names: HashMap<String, usize> = HashMap::new();
        for (field, name) in names.iter().enumerate() {
            let role = claims.list[field]
                .map(|claim| claim.role)
                .filter(|role| self.plays(field, *role, claims));
            let Some(role) = role else {
                let own_name = distinct_name(name, field, &mut taken_names);
                self.moves
                    .extend(own_tag(&own_name, names, naming, out)?.map(|tag| (field, tag)));
                continue;
            };
            let of_name = Tag::named(name);
            if !role.tag().is_named_like(of_name) {
                add_new(&mut out.report.renamed, [((*name).to_owned(), role.tag())]);
            }
            if let Role::Tag(tag) = role
                && tag != Tag::TIME
                && (self.needs(tag) || out.wants(tag))
            {
                self.moves.push((field, tag));
                self.stand_ins
                    .extend(claims.claimants(role).skip(1).map(|other| (other, tag)));
            }
            // The field can still be asked for by its own name.
            let is_own = |own: &&Tag| {
                !own.is_standard() && **own != role.tag() && own.is_named_like(of_name)
            };
            if let Some(own) = out.plan.named.iter().find(is_own) {
                out.plan.trace.name_tag(*own, name);
                self.moves.push((field, *own));
            }
        }
        Ok(())
    }

    /// Whether a field plays the role that it claims. If not, it is a tag of its own name.
    fn plays(&self, field: usize, role: Role, claims: &Claims) -> bool {
        match role {
            _ if Some(field) == self.time || Some(field) == self.date => true,
            Role::Tag(Tag::TIME | Tag::FILE | Tag::FILE_LINE)
            | Role::Date
            | Role::Start
            | Role::End => false,
            Role::Tag(_) | Role::Nanos => claims.winner(role) == Some(field),
            Role::Duration => self
                .inference
                .as_ref()
                .is_some_and(|inference| inference.takes_duration(field)),
        }
    }

    /// Whether a tag is needed to work out others.
    fn needs(&self, tag: Tag) -> bool {
        tag == Tag::ROUTING_KEY || self.inference.is_some() && Inference::NEEDS.contains(&tag)
    }

    /// The fields whose values are used.
    pub fn fields(&self) -> Vec<usize> {
        let mut fields: Vec<usize> = self
            .moves
            .iter()
            .chain(&self.stand_ins)
            .map(|(field, _)| *field)
            .collect();
        fields.extend(
            [self.time, self.spare_time, self.date, self.level]
                .into_iter()
                .flatten(),
        );
        fields.extend(
            self.scales
                .iter()
                .flat_map(|(condition, _)| condition.fields()),
        );
        fields.extend(
            self.inference
                .iter()
                .flat_map(|inference| inference.fields()),
        );
        if let Some(origin) = &self.origin {
            fields.extend(
                [origin.file, origin.file_line]
                    .into_iter()
                    .chain(origin.message),
            );
        }
        fields
    }

    /// The field whose text is a tag's value as it stands.
    pub fn field_of(&self, tag: Tag) -> Option<usize> {
        let (field, _) = self.moves.iter().find(|(_, moved)| *moved == tag)?;
        Some(*field).filter(|_| self.inference.is_none())
    }

    /// Whether the records are plainly a log's, and not some data that a log quotes.
    pub fn is_of_a_log(&self) -> bool {
        self.essentials >= 2
    }

    pub fn has_key(&self) -> bool {
        self.has_key
    }

    /// Whether the time is the field's value, so that a source with typed times need not spell them.
    pub fn takes_time_as_it_is(&self) -> bool {
        self.date.is_none()
            && self.spare_time.is_none()
            && self.origin.is_none()
            && self.inference.is_none()
    }

    /// Fills the outlet's event from a record's values. Returns false if the record is of no use.
    #[inline(always)]
    pub fn fill<'a>(&self, value: impl Fn(usize) -> &'a str, out: &mut Outlet<'a, '_>) -> bool {
        if let Some(field) = self.level
            && out.can_reject_levels()
            && out.rejects_level(value(field))
        {
            out.event.clear();
            return false;
        }
        self.fill_any_level(value, out)
    }

    /// The same for a record that is needed whatever its level.
    #[inline(always)]
    pub fn fill_any_level<'a>(
        &self,
        value: impl Fn(usize) -> &'a str,
        out: &mut Outlet<'a, '_>,
    ) -> bool {
        if let Some(inference) = &self.inference {
            return inference.fill(self, &value, out);
        }
        self.set_time(&value, out);
        self.set_tags(&value, out);
        if let Some(origin) = &self.origin
            && origin.is_copy(&value, out)
        {
            out.event.clear();
            return false;
        }
        true
    }

    #[inline(always)]
    pub(super) fn set_time<'a>(&self, value: &impl Fn(usize) -> &'a str, out: &mut Outlet<'a, '_>) {
        let time = self.time_of_day(value);
        if let Some(date) = self.date.map(value).filter(|date| !date.is_empty()) {
            out.set_time(&with_date(date, time));
        } else if !time.is_empty() {
            out.set_time(time);
        }
    }

    /// The text of the record's time, with its date.
    pub(super) fn time_text<'a>(&self, value: &dyn Fn(usize) -> &'a str) -> String {
        with_date(self.date.map_or("", value), self.time_of_day(&value))
    }

    /// The text of the record's time, which has its date too unless that is a field of its own.
    #[inline(always)]
    fn time_of_day<'a>(&self, value: &impl Fn(usize) -> &'a str) -> &'a str {
        let Some(field) = self.time else { return "" };
        match (value(field), self.spare_time) {
            ("", Some(spare)) => value(spare),
            (time, _) => time,
        }
    }

    #[inline(always)]
    pub(super) fn set_tags<'a>(&self, value: &impl Fn(usize) -> &'a str, out: &mut Outlet<'a, '_>) {
        for (field, tag) in &self.moves {
            out.event.set(*tag, value(*field));
        }
        for (field, tag) in &self.stand_ins {
            out.event.set_default(*tag, value(*field));
        }
        if let [b'0'..=b'9' | b'-', ..] = out.event.get(Tag::LEVEL).as_bytes() {
            self.read_level_number(value, out);
        }
        if self.has_key {
            out.event.set_default(Tag::ROUTING_KEY, Event::EMPTY_KEY);
            keys::fill_from_key(out.event.get(Tag::ROUTING_KEY), out);
        }
        out.is_mapped = self.is_mapped;
    }

    #[cold]
    fn read_level_number<'a>(&self, value: &dyn Fn(usize) -> &'a str, out: &mut Outlet<'a, '_>) {
        let Ok(number) = out.event.get(Tag::LEVEL).trim_ascii().parse::<i64>() else {
            return;
        };
        let options = &out.plan.trace.options;
        let mut other_levels = self.stand_ins.iter().filter(|(_, tag)| *tag == Tag::LEVEL);
        if let Some(level) = other_levels.find_map(|(field, _)| Level::parse(value(*field))) {
            return out.event.set(Tag::LEVEL, level.name());
        }
        let producers = self
            .inference
            .as_ref()
            .and_then(|inference| inference.scale());
        let shown = || {
            self.scales
                .iter()
                .find(|(condition, _)| condition.holds(value))
                .map(|(_, scale)| scale)
        };
        match producers.or_else(shown).or(options.levels.as_ref()) {
            Some(scale) => out
                .event
                .set(Tag::LEVEL, scale.level(number).map_or("", Level::name)),
            None if self.is_verbatim || !out.report.remarks.is_empty() && has_scale_remark(out) => {
            }
            None => {
                let scales = options.vocabulary().scale_names();
                out.report.remark(&format!(
                    "{UNKNOWN_SCALE}, so none counts as an error; say --levels with one of {scales}"
                ));
            }
        }
    }
}

/// Whether the level of each row of a table is the name in its field, and nothing else gives one.
pub(in crate::ingest) fn spells_levels_out(
    names: &[&str],
    rows: &[Record],
    options: &Options,
) -> bool {
    let claims = Claims::of(names, &Naming::Table, &Guesses::default(), options);
    let Some(level) = claims.winner(Role::Tag(Tag::LEVEL)) else {
        return false;
    };
    let keeps_level = Inference::of(names, &claims, None)
        .is_none_or(|inference| inference.keeps_level() && !inference.has_errors());
    let is_number = |row: &Record| row[level].1.parse::<i64>().is_ok();
    let may_have_scale = options.levels.is_some() || !shown_scales(&claims, options).is_empty();
    keeps_level && !may_have_scale && !rows.iter().any(is_number)
}

/// The scales that records with these names may show their levels to be on.
fn shown_scales(claims: &Claims, options: &Options) -> Vec<(BoundCondition, Arc<Scale>)> {
    if claims.is_verbatim
        || claims.are_own_names()
        || claims.winner(Role::Tag(Tag::LEVEL)).is_none()
    {
        return Vec::new();
    }
    let scales = options
        .vocabulary()
        .scales
        .iter()
        .map(|scale| (scale.shown_by.bind(&claims.folded), scale.clone()));
    scales
        .filter(|(condition, _)| condition.can_hold())
        .collect()
}

const UNKNOWN_SCALE: &str = "its levels are numbers, and nothing shows on which scale";

fn has_scale_remark(out: &Outlet) -> bool {
    out.report
        .remarks
        .iter()
        .any(|remark| remark.starts_with(UNKNOWN_SCALE))
}

impl Origin {
    fn of(claims: &Claims) -> Option<Self> {
        let field = |tag| claims.winner(Role::Tag(tag));
        Some(Self {
            file: field(Tag::FILE)?,
            file_line: field(Tag::FILE_LINE)?,
            message: field(Tag::MESSAGE),
        })
    }

    #[cold]
    fn is_copy<'a>(&self, value: &dyn Fn(usize) -> &'a str, out: &mut Outlet) -> bool {
        let Ok(file_line) = value(self.file_line).parse() else {
            return false;
        };
        out.is_copy(value(self.file), file_line, self.message.map_or("", value))
    }
}

/// The field of the time, and that of its date if it has one of its own. A span's time is its start.
fn time_fields(claims: &Claims) -> (Option<usize>, Option<usize>) {
    let named = claims.claim_to(Role::Tag(Tag::TIME));
    let is_stated = named.is_some_and(|claim| claim.authority < Authority::Standard);
    let time = claims.winner(Role::Tag(Tag::TIME));
    let start = claims.winner(Role::Start);
    let time = if claims.is_span && !is_stated {
        start.or(time)
    } else {
        time.or(start)
    };
    let date = claims.winner(Role::Date);
    if time.is_none() {
        (date, None)
    } else {
        (time, date)
    }
}

fn with_date(date: &str, time: &str) -> String {
    let has_own_date = matches!(Stamp::parse(time), Some(Stamp::Wall { day, .. }) if day != Day::Absent)
        || time.len() >= 10 && !time.contains(':');
    if has_own_date || date.is_empty() {
        return time.into();
    }
    // A spreadsheet may add midnight to a date.
    format!("{} {time}", date.trim_end_matches(" 00:00:00"))
        .trim_end()
        .into()
}

/// The name under which a field that plays no role is kept. No standard tag and no earlier field has it.
fn distinct_name(name: &str, field: usize, taken: &mut HashMap<String, usize>) -> String {
    let own = match Tag::standard(&fold_name(name)) {
        _ if name.is_empty() => format!("column_{}", field + 1),
        Some((_, 0)) => format!("source_{name}"),
        _ => name.to_owned(),
    };
    let repeats = taken.entry(own.clone()).or_insert(0);
    *repeats += 1;
    if *repeats > 1 {
        format!("{own}_{repeats}")
    } else {
        own
    }
}

/// The tag under which a field is kept, if it is wanted. A tag that was asked for in another case
/// or with other separators is that field's, unless another field has exactly that name.
fn own_tag(name: &str, names: &[&str], naming: &Naming, out: &mut Outlet) -> Result<Option<Tag>> {
    let plan = out.plan;
    let own = Tag::named(name);
    let has_exact_field = |tag: Tag| names.iter().any(|other| Tag::named(other) == tag);
    let is_meant = |tag: &Tag| *tag == own || (tag.is_named_like(own) && !has_exact_field(*tag));
    let links = Tag::LINKS.into_iter().filter(|tag| out.wants(*tag));
    if let Some(tag) = plan.named.iter().copied().chain(links).find(is_meant) {
        plan.trace.name_tag(tag, name);
        return Ok(Some(tag));
    }
    if !plan.every_tag {
        return Ok(None);
    }
    if plan.is_lossless {
        return plan.trace.add_tag(name).map(Some);
    }
    let is_id = matches!(naming, Naming::Open) && has_id(name);
    let tag = if is_id {
        None
    } else {
        plan.trace.add_tag(name).ok()
    };
    if tag.is_none() {
        out.report.remark(
            "fields that are named by ids are left out; --columns or a selector still finds each",
        );
    }
    Ok(tag)
}

/// Whether a part of a name is data, as where an object's keys are the ids of users or orders.
fn has_id(name: &str) -> bool {
    /// `p99` and `sha256` are names.
    const MOST_DIGITS: usize = 3;
    name.split('.')
        .any(|part| part.bytes().filter(u8::is_ascii_digit).count() > MOST_DIGITS)
}
