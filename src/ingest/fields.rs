//! From named fields to tags, for every format that names its fields. The choice is made once for
//! each list of names, and then applied to each record that has that list.

use std::sync::Arc;

use hashbrown::HashMap;

use super::FieldMap;
use super::formats::keys;
use super::outlet::Outlet;
use super::request::Plan;
use crate::Result;
use crate::trace::time::{Day, Stamp};
use crate::trace::{Event, Level, Tag, fold_name};

/// The most lists of names whose bindings one thread remembers.
const REMEMBERED: usize = 4096;

/// Which field becomes which tag.
#[derive(Debug, Default)]
pub(super) struct Binding {
    moves: Vec<(usize, Tag)>,
    /// Fields that stand in for a tag whose own field is empty.
    stand_ins: Vec<(usize, Tag)>,
    pub time: Option<usize>,
    date: Option<usize>,
    /// The level's field, if a record can be rejected by it.
    pub level: Option<usize>,
    key: Option<usize>,
    renamed: Vec<(String, Tag)>,
}

/// The standard tag that a field's name claims, and how strongly: the lowest rank wins.
pub(super) fn claim(name: &str, maps: &[FieldMap]) -> Option<(Tag, i32)> {
    let folded = fold_name(name);
    let mapped = maps.iter().find(|map| fold_name(&map.field) == folded).map(|map| (map.tag, -1));
    mapped
        .or_else(|| Tag::standard(&folded).map(|(tag, rank)| (tag, rank as i32)))
        .or((folded == "date").then_some((Tag::TIME, 99)))
}

/// For a source none of whose names says "time": a map to the first field that holds a full one.
pub(super) fn guess_time<'a>(
    fields: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    maps: &[FieldMap],
) -> Option<FieldMap> {
    let is_named = fields.clone().any(|(name, _)| claim(name, maps).is_some_and(|(tag, _)| tag == Tag::TIME));
    let holds_time = |(name, value): &(&str, &str)| match Stamp::parse(value) {
        Some(Stamp::Wall { day: Day::Full(..) | Day::Unordered(..), .. }) => value.contains(':'),
        Some(Stamp::Epoch(nanos)) => {
            nanos > 1 << 59 && (name.to_lowercase().contains("time") || ["t", "at", "created"].contains(name))
        }
        _ => false,
    };
    fields
        .filter(|(name, _)| !is_named && claim(name, maps).is_none())
        .find(holds_time)
        .map(|(name, _)| FieldMap { tag: Tag::TIME, field: name.into() })
}

impl Binding {
    /// Binds a list of names. `maps` are the user's, with any that the format adds.
    pub fn new(names: &[&str], maps: &[FieldMap], plan: &Plan) -> Result<Self> {
        let claims: Vec<_> = names.iter().map(|name| claim(name, maps)).collect();
        let mut winners: HashMap<Tag, (i32, usize)> = HashMap::new();
        for (field, (tag, rank)) in claims.iter().enumerate().filter_map(|(field, claim)| Some((field, (*claim)?))) {
            winners.entry(tag).and_modify(|best| *best = (*best).min((rank, field))).or_insert((rank, field));
        }
        let winner = |tag| winners.get(&tag).map(|(_, field)| *field);
        let mut binding = Self { time: winner(Tag::TIME), key: winner(Tag::ROUTING_KEY), ..Self::default() };
        let is_date = |field: &usize| fold_name(names[*field]) == "date" && Some(*field) != binding.time;
        binding.date = (0..names.len()).find(is_date);
        let mut used: HashMap<String, usize> = HashMap::new();
        for (field, name) in names.iter().enumerate() {
            let tag = claims[field].map(|(tag, _)| tag);
            let is_source = matches!(tag, Some(Tag::FILE | Tag::FILE_LINE));
            let wins = !is_source && tag.is_some_and(|tag| winner(tag) == Some(field));
            match tag.filter(|tag| *tag != Tag::TIME && !is_source && plan.wants(*tag) || *tag == Tag::ROUTING_KEY) {
                Some(tag) if wins => binding.moves.push((field, tag)),
                Some(tag) => binding.stand_ins.push((field, tag)),
                None => {}
            }
            if let (true, Some((tag, rank))) = (wins || binding.date == Some(field), claims[field]) {
                binding.renamed.extend((rank != 0).then(|| (name.to_string(), tag)));
                // The field can still be asked for by its own name.
                let own = plan
                    .named
                    .iter()
                    .find(|own| !own.is_standard() && **own != tag && fold_name(own.name()) == fold_name(name));
                binding.moves.extend(own.map(|own| (field, *own)));
                continue;
            }
            let mut own = match Tag::standard(&fold_name(name)) {
                _ if name.is_empty() => format!("column_{}", field + 1),
                Some((_, 0)) => format!("source_{name}"),
                _ => name.to_string(),
            };
            let repeats = used.entry(own.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *repeats > 1 {
                own = format!("{own}_{repeats}");
            }
            binding.moves.extend(own_tag(&own, names, plan)?.map(|tag| (field, tag)));
        }
        binding.level = winner(Tag::LEVEL).filter(|_| binding.key.is_none());
        Ok(binding)
    }

    /// The fields whose values are used.
    pub fn fields(&self) -> impl Iterator<Item = usize> {
        let moved = self.moves.iter().chain(&self.stand_ins).map(|(field, _)| *field);
        moved.chain([self.time, self.date, self.level].into_iter().flatten())
    }

    /// The field that becomes a tag.
    pub fn field_of(&self, tag: Tag) -> Option<usize> {
        self.moves.iter().find(|(_, moved)| *moved == tag).map(|(field, _)| *field)
    }

    /// Puts the fields that took another name in the file's report.
    pub fn report(&self, out: &mut Outlet) {
        let new: Vec<_> = self.renamed.iter().filter(|pair| !out.report.renamed.contains(pair)).cloned().collect();
        out.report.renamed.extend(new);
    }

    /// Fills the outlet's event from a record's values. Returns false if the record is done with:
    /// its level is of no use, or its time cannot be read.
    #[inline(always)]
    pub fn fill<'a>(&self, value: impl Fn(usize) -> &'a str, out: &mut Outlet<'a, '_>) -> bool {
        if self.level.is_some_and(|field| out.rejects_level(value(field))) {
            out.event.clear();
            return false;
        }
        let time = self.time.map_or("", &value);
        let is_read = match self.date.map_or("", &value) {
            "" => time.is_empty() || out.set_time(time),
            date => set_date_and_time(date, time, out),
        };
        if !is_read {
            return false;
        }
        for (field, tag) in &self.moves {
            out.event.set(*tag, value(*field));
        }
        for (field, tag) in &self.stand_ins {
            out.event.set_default(*tag, value(*field));
        }
        if let [b'1'..=b'6', b'0'] = out.event.get(Tag::LEVEL).as_bytes() {
            let level = Level::ALL.into_iter().find(|level| level.number() == out.event.get(Tag::LEVEL));
            out.event.set(Tag::LEVEL, level.map_or("", Level::name));
        }
        if self.key.is_some() {
            out.event.set_default(Tag::ROUTING_KEY, Event::EMPTY_KEY);
            keys::fill_from_key(out.event.get(Tag::ROUTING_KEY), out);
        }
        true
    }
}

/// The tag under which a field is kept, if it is wanted. A tag that was asked for in another case
/// or with other separators is that field's, unless another field has exactly that name.
fn own_tag(name: &str, names: &[&str], plan: &Plan) -> Result<Option<Tag>> {
    let folded = fold_name(name);
    let is_meant = |tag: &Tag| tag.name() == name || fold_name(tag.name()) == folded && !names.contains(&tag.name());
    let mut asked = plan.named.iter().copied().chain(Tag::LINKS.into_iter().filter(|_| plan.every_tag));
    match asked.find(is_meant) {
        None if plan.every_tag => Tag::named(name).map(Some),
        tag => Ok(tag),
    }
}

#[cold]
fn set_date_and_time(date: &str, time: &str, out: &mut Outlet) -> bool {
    let has_own_date = matches!(Stamp::parse(time), Some(Stamp::Wall { day, .. }) if day != Day::Absent)
        || time.len() >= 10 && !time.contains(':');
    // A spreadsheet may add midnight to a date, and leave the seconds off a time.
    let date = date.trim_end_matches(" 00:00:00");
    out.set_time(if has_own_date { time.into() } else { format!("{date} {time}") }.trim_end())
}

/// The fields of one record after another, where each record names its own.
#[derive(Default)]
pub(super) struct Fields {
    /// Maps that the format adds to the user's.
    maps: Vec<FieldMap>,
    /// The present record's names, each ended by a NUL.
    names: String,
    bindings: HashMap<String, Arc<Binding>>,
}

impl Clone for Fields {
    /// Bindings belong to one plan, so a copy starts without them.
    fn clone(&self) -> Self {
        Self::new(self.maps.clone())
    }
}

impl Fields {
    pub fn new(maps: Vec<FieldMap>) -> Self {
        Self { maps, ..Self::default() }
    }

    /// The binding of a list of names.
    pub fn binding<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str> + Clone,
        out: &mut Outlet,
    ) -> Option<Arc<Binding>> {
        self.names.clear();
        names.clone().for_each(|name| self.names.extend([name, "\0"]));
        if let Some(binding) = self.bindings.get(&self.names) {
            return Some(binding.clone());
        }
        if self.bindings.len() >= REMEMBERED {
            self.bindings.clear();
        }
        let maps = [&out.plan.trace.options.maps[..], &self.maps].concat();
        let binding =
            Arc::new(Binding::new(&names.collect::<Vec<_>>(), &maps, out.plan).map_err(|error| out.fail(error)).ok()?);
        binding.report(out);
        self.bindings.insert(self.names.clone(), binding.clone());
        Some(binding)
    }

    /// Fills the outlet's event from a record, as [`Binding::fill`] does.
    pub fn fill<'a>(&mut self, record: &[(&str, &'a str)], out: &mut Outlet<'a, '_>) -> bool {
        self.binding(record.iter().map(|(name, _)| *name), out)
            .is_some_and(|binding| binding.fill(|field| record[field].1, out))
    }

    /// Passes on the event of a record.
    pub fn emit<'a>(&mut self, record: &[(&str, &'a str)], out: &mut Outlet<'a, '_>) {
        if self.fill(record, out) {
            out.emit();
        }
    }
}
