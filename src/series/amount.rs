//! A number that the user names: a field, a number in a message, or a metric, each with its own unit.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::grouping::Grouping;
use super::readings::{Collector, Readings};
use crate::Result;
use crate::frame::number_after;
use crate::ingest::{Request, Trace};
use crate::trace::quantity::Dimension;
use crate::trace::text::closest;
use crate::trace::time::MILLISECOND;
use crate::trace::{Event, Field, Tag, number};

/// A metric's reading has its name as its action, and its number in a field with one of these names.
const METRIC_VALUE_NAMES: [&str; 3] = ["value", "data.value", "metric_value"];

/// What a number counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Unit {
    /// The log does not say, or the number's name does.
    #[default]
    Plain,
    /// Time, which a chart shows in the unit that suits.
    Milliseconds,
    /// Data, likewise.
    Bytes,
    /// Any other, as the log spells it.
    Named(String),
}

impl Unit {
    /// Hundredths.
    pub fn percent() -> Self {
        Self::Named("%".to_owned())
    }
}

/// A number with its unit.
#[derive(Debug, PartialEq)]
struct Amount {
    value: f64,
    unit: Unit,
}

/// The fields in which a metric's reading has its number.
pub(super) struct MetricFields([Tag; 3]);

impl MetricFields {
    pub fn new() -> Self {
        Self(METRIC_VALUE_NAMES.map(Tag::named))
    }

    pub fn tags(&self) -> impl Iterator<Item = Tag> + use<> {
        self.0.into_iter().chain([Tag::ACTION])
    }

    /// An event's number as text, if it is a metric's reading.
    pub fn value<'a>(&self, event: &Event<'a>) -> Option<&'a str> {
        let mut values = self.0.iter().map(|tag| event.get(*tag));
        values.find(|value| !value.is_empty())
    }
}

/// Finds the number of some name in events.
pub(super) struct AmountReader<'f> {
    field: &'f Field,
    metric_fields: MetricFields,
    unit_tag: Tag,
    /// The dimension of the unit that the name ends with, and how many nanoseconds or bytes that is.
    unit_in_name: Option<(Dimension, f64)>,
    /// Kubernetes writes a quarter of a core as `250m`, which is not minutes.
    is_of_cpu: bool,
}

impl<'f> AmountReader<'f> {
    pub fn new(field: &'f Field) -> Self {
        let is_of_cpu = field.name.to_lowercase().contains("cpu");
        let in_name =
            |dimension: Dimension| Some((dimension, dimension.factor_in_name(&field.name)?));
        Self {
            field,
            metric_fields: MetricFields::new(),
            unit_tag: Tag::named("unit"),
            unit_in_name: Dimension::ALL.into_iter().find_map(in_name),
            is_of_cpu,
        }
    }

    pub fn tags(&self) -> impl Iterator<Item = Tag> + use<> {
        let own = self.field.tags().chain([self.unit_tag, Tag::MESSAGE]);
        own.chain(self.metric_fields.tags())
    }

    /// The number in an event, whatever its unit.
    pub fn value(&self, event: &Event) -> Option<f64> {
        Some(self.read(event)?.value)
    }

    fn read(&self, event: &Event) -> Option<Amount> {
        if event.get(Tag::ACTION) == self.field.name
            && let Some(text) = self.metric_fields.value(event)
        {
            return self.of_metric(event, text);
        }
        let text = self.field.value(event);
        if !text.is_empty() && self.field.pair().is_none() {
            return self.parse(&text);
        }
        let name = self.field.pair().unwrap_or(&self.field.name);
        // In a message, a unit may stand after a space, where the value of a pair has ended.
        let in_message = number_after(event.get(Tag::MESSAGE), name);
        match in_message {
            Some(with_unit) if with_unit.starts_with(text.as_ref()) => self.parse(with_unit),
            _ => self.parse(&text),
        }
    }

    fn of_metric(&self, event: &Event, text: &str) -> Option<Amount> {
        let mut amount = self.parse(text)?;
        // OpenTelemetry spells its units as UCUM does.
        amount.unit = match event.get(self.unit_tag) {
            _ if event.duration().is_some() => Unit::Milliseconds,
            "" | "1" => amount.unit,
            "ms" => Unit::Milliseconds,
            "By" => Unit::Bytes,
            name => Unit::Named(name.trim_matches(['{', '}']).to_owned()),
        };
        Some(amount)
    }

    fn parse(&self, text: &str) -> Option<Amount> {
        let text = text.trim();
        if let Some(value) = number::parse(text) {
            let unit = Unit::Plain;
            return Some(Amount { value, unit });
        }
        if let Some(length) = number::length_of_groups(text) {
            return self.parse(&(text[..length].replace(',', "") + &text[length..]));
        }
        let is_of_number = |c: char| c.is_ascii_digit() || matches!(c, '.' | '-' | '+');
        let (digits, unit) = text.split_at(text.find(|c| !is_of_number(c))?);
        let value = number::parse(digits)?;
        let unit = unit.trim_start();
        let is_millicores = self.is_of_cpu && unit == "m";
        if !is_millicores && let Some(amount) = self.parse_quantity(text) {
            return Some(amount);
        }
        let is_unit = unit.chars().all(|c| c.is_alphabetic() || "%/°".contains(c));
        let unit = Unit::Named(if is_millicores { "millicores" } else { unit }.to_owned());
        is_unit.then_some(Amount { value, unit })
    }

    /// A duration or a size. If the number's name has a unit too, the number is given in that.
    fn parse_quantity(&self, text: &str) -> Option<Amount> {
        let parse = |dimension: Dimension| Some((dimension, dimension.parse(text)?));
        let (dimension, count) = Dimension::ALL.into_iter().find_map(parse)?;
        let (factor, unit) = match (self.unit_in_name, dimension) {
            (Some((in_name, factor)), _) if in_name == dimension => (factor, Unit::Plain),
            (_, Dimension::Duration) => (MILLISECOND as f64, Unit::Milliseconds),
            (_, Dimension::Size) => (1.0, Unit::Bytes),
        };
        let value = count / factor;
        Some(Amount { value, unit })
    }
}

/// The readings of one number.
pub struct Amounts {
    /// The unit of the values.
    pub unit: Unit,
    /// The values.
    pub readings: Readings<f64>,
    /// How many values were left out because their unit cannot be turned into that of most.
    pub in_other_units: usize,
}

impl Amounts {
    /// Reads a trace for a field, or else for the metric of that name, or else for the number that
    /// follows that word in messages.
    pub fn of_trace(trace: &Trace, field: &Field, grouping: &Grouping) -> Result<Self> {
        let reader = AmountReader::new(field);
        let request = Request::tags(reader.tags()).with(grouping.tags()).in_runs();
        let start = Vec::<(Unit, Collector<f64>)>::new;
        let parts = trace.scan(&request, start, |by_unit, event| {
            if let Some(Amount { value, unit }) = reader.read(event) {
                collector_for(unit, by_unit).add_event(grouping, event, value);
            }
            Ok(())
        })?;

        let mut by_unit: HashMap<Unit, Vec<Collector<f64>>> = HashMap::new();
        for (unit, collector) in parts.into_iter().flatten() {
            by_unit.entry(unit).or_default().push(collector);
        }
        let mut all = Vec::new();
        for (unit, collectors) in by_unit {
            all.push((unit, Readings::of_collectors(grouping.names(), collectors)));
        }
        all.sort_by_key(|(unit, readings)| (readings.count(), unit.clone()));
        let nothing = || (Unit::Plain, Readings::of_collectors(grouping.names(), []));
        let (unit, readings) = all.pop().unwrap_or_else(nothing);
        Ok(Self {
            unit,
            readings,
            in_other_units: all.iter().map(|(_, readings)| readings.count()).sum(),
        })
    }

    /// The metric at the start of a trace whose name is most like a mistyped one.
    pub fn metric_like(trace: &Trace, name: &str) -> Result<Option<String>> {
        let fields = MetricFields::new();
        let add = |names: &mut BTreeSet<String>, event: &Event| {
            let action = event.get(Tag::ACTION);
            if fields.value(event).is_some() && !names.contains(action) {
                names.insert(action.to_owned());
            }
        };
        let request = Request::tags(fields.tags()).sampled();
        let names = trace.fold(&request, add, |one, other| &one | &other)?;
        let others = names
            .iter()
            .map(String::as_str)
            .filter(|other| *other != name);
        Ok(closest(name, others).map(str::to_owned))
    }
}

/// A text that only looks like numbers with units has no end of them. Past this many, they share one.
const MOST_UNITS: usize = 16;

fn collector_for(mut unit: Unit, by_unit: &mut Vec<(Unit, Collector<f64>)>) -> &mut Collector<f64> {
    let place_of = |unit: &Unit| by_unit.iter().position(|(known, _)| known == unit);
    let mut place = place_of(&unit);
    if place.is_none() && by_unit.len() >= MOST_UNITS && matches!(unit, Unit::Named(_)) {
        unit = Unit::Named("various units".to_owned());
        place = place_of(&unit);
    }
    let place = place.unwrap_or_else(|| {
        by_unit.push((unit, Collector::default()));
        by_unit.len() - 1
    });
    &mut by_unit[place].1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn amount(name: &str, tags: &[(&str, &str)]) -> Option<(f64, Unit)> {
        let mut event = Event::default();
        for (tag, value) in tags {
            event.set(Tag::named(tag), value);
        }
        let amount = AmountReader::new(&name.parse().unwrap()).read(&event)?;
        Some((amount.value, amount.unit))
    }

    #[test]
    fn a_field_keeps_its_unit() {
        let named = |unit: &str| Unit::Named(unit.to_owned());
        for (name, text, value, unit) in [
            ("heap_mb", "900", 900.0, Unit::Plain),
            ("heap_mb", "1.5GB", 1500.0, Unit::Plain),
            ("heap", "2 KiB", 2048.0, Unit::Bytes),
            ("took", "1.5s", 1500.0, Unit::Milliseconds),
            ("depth", "1,234.5", 1234.5, Unit::Plain),
            ("disk", "45%", 45.0, named("%")),
            ("cpu", "250m", 250.0, named("millicores")),
        ] {
            assert_eq!(amount(name, &[(name, text)]), Some((value, unit)));
        }
        assert_eq!(amount("heap", &[("heap", "n/a")]), None);
        assert_eq!(amount("host", &[("host", "10.0.0.1")]), None);
    }

    #[test]
    fn a_number_is_found_in_a_message_or_a_metric() {
        let message = [("message", "queue depth 17, took: 2 s for 3 orders")];
        assert_eq!(amount("depth", &message), Some((17.0, Unit::Plain)));
        let took = Some((2000.0, Unit::Milliseconds));
        assert_eq!(amount("msg.took", &message), took);
        assert_eq!(amount("for", &message), Some((3.0, Unit::Plain)));

        let message = [("message", "depth=3,990, took 1,200 ms")];
        assert_eq!(amount("msg.depth", &message), Some((3990.0, Unit::Plain)));
        assert_eq!(amount("took", &message), Some((1200.0, Unit::Milliseconds)));

        let metric = [("action", "heap"), ("value", "7"), ("unit", "By")];
        assert_eq!(amount("heap", &metric), Some((7.0, Unit::Bytes)));
    }
}
