//! The charts of a report, which are chosen for its incident. They are all made from the frame that the
//! diagnosis loaded.

use super::masking::Masking;
use crate::Result;
use crate::calls::{CallMap, RequestTree, usual_request};
use crate::diagnose::{Cause, Confidence, Exhibit, Investigation};
use crate::frame::{Link, Row};
use crate::ingest::Trace;
use crate::plot::map::{self, Subject, Suspect};
use crate::plot::risk::{self, Curve};
use crate::plot::value::{self, Quantity};
use crate::plot::{
    Chart, Compared, Palette, Settings, Size, errors, latency, sequence, throughput, timeline,
    waterfall,
};
use crate::series::{Activity, Grouping, Mark, Readings};
use crate::trace::time::{Period, millis};

/// The most charts of changed measures.
const MOST_EXHIBITS: usize = 4;
/// Those are lower than a chart that stands alone, so that the answer and its evidence fit on a screen.
const SIZE_OF_EXHIBIT: Size = Size {
    width: 960.0,
    height: 330.0,
};
pub(super) const MOST_LANES: usize = 30;
/// Fewer events than this have no rate worth drawing. The timeline shows each of them.
const LEAST_EVENTS_OF_RATE: usize = 50;
/// A request with more events than this is not drawn.
const MOST_EVENTS_OF_REQUEST: usize = 20_000;

/// A chart as the page has it.
pub(super) struct Figure {
    /// What the chart shows. It may quote the log.
    pub caption: String,
    /// Its markup, in which every text is escaped.
    pub svg: String,
}

pub(super) struct Figures<'a> {
    pub investigation: &'a Investigation,
    pub trace: &'a Trace,
    /// The events to draw, in order.
    pub rows: &'a [Row],
    /// The time that they cover, which every chart shows.
    pub period: Option<Period>,
    pub masking: &'a Masking,
}

impl Figures<'_> {
    fn first_cause(&self) -> Option<&Cause> {
        self.investigation.diagnosis.causes.first()
    }

    fn settings(&self) -> Settings {
        let frame = self.investigation.frame();
        let onset = self.first_cause().and_then(|cause| cause.onset);
        Settings {
            zone: self.trace.options().zone,
            period: self.period,
            marks: onset.map(Mark::onset).into_iter().collect(),
            palette: Palette::of(frame.roles().names().map(str::to_owned).collect()),
            ..Settings::default()
        }
    }

    fn figure(&self, caption: impl Into<String>, mut chart: Chart) -> Result<Figure> {
        self.masking.mask_labels(&mut chart.picture);
        Ok(Figure {
            caption: caption.into(),
            svg: chart.picture.svg()?,
        })
    }

    /// The changed measures, the map, and the way from the cause to the failure.
    pub fn of_incident(&self) -> Result<Vec<Figure>> {
        let Some(cause) = self.first_cause() else {
            return Ok(Vec::new());
        };
        let reference = self.investigation.reference_rows();
        let mut figures = self.changed_measures(cause)?;
        figures.extend(self.map(&reference)?);
        match self.requests(cause, &reference)? {
            Some(figure) => figures.push(figure),
            None => figures.extend(self.chain(cause)?),
        }
        Ok(figures)
    }

    /// The measures of the first cause's reasons, and one for each other cause of its run that is as sure.
    fn changed_measures(&self, first: &Cause) -> Result<Vec<Figure>> {
        let mut exhibits = self.investigation.exhibits(first)?;
        let others = self.investigation.diagnosis.causes[1..].iter();
        let sure =
            others.filter(|cause| cause.run == first.run && cause.confidence == Confidence::Strong);
        for cause in sure.take(MOST_EXHIBITS) {
            exhibits.extend(self.investigation.exhibits(cause)?.into_iter().take(1));
        }
        let mut figures = Vec::new();
        let mut roles_shown = Vec::new();
        for (reason, exhibit) in &exhibits {
            if let Exhibit::Events { role, .. } = exhibit {
                if roles_shown.contains(&role) {
                    continue;
                }
                roles_shown.push(role);
            }
            if figures.len() < MOST_EXHIBITS
                && let Some(chart) = self.chart_of(exhibit)?
            {
                figures.push(self.figure(&reason.text, chart)?);
            }
        }
        Ok(figures)
    }

    /// The chart of a measure, unless it has next to no readings with a time.
    fn chart_of(&self, exhibit: &Exhibit) -> Result<Option<Chart>> {
        let mut settings = self.settings();
        settings.size = Some(SIZE_OF_EXHIBIT);

        let chart = match exhibit {
            Exhibit::Values {
                name,
                unit,
                usual,
                is_of_events,
                readings,
            } if readings.count() > 0 => {
                let quantity = Quantity {
                    name: if *is_of_events { "time" } else { name }.to_owned(),
                    unit: unit.clone(),
                    usual: *usual,
                    is_of_events: *is_of_events,
                };
                settings.title = Some(name.clone());
                value::chart(&Compared::alone(readings), &quantity, &settings)?
            }
            Exhibit::Misses { rule, readings } if readings.count() > 1 => {
                settings.title = Some(format!("The share that {rule}"));
                settings.size = None;
                errors::chart(
                    &Compared::alone(readings),
                    &errors::Wording {
                        noun: "event",
                        rule,
                    },
                    &settings,
                )?
            }
            Exhibit::Events { role, readings } if readings.count() >= LEAST_EVENTS_OF_RATE => {
                settings.title = Some(format!("The events and errors of {role}"));
                settings.size = None;
                throughput::chart(&Compared::alone(readings), "event", &settings)?
            }
            _ => return Ok(None),
        };
        Ok(Some(chart))
    }

    fn map(&self, reference: &[Row]) -> Result<Option<Figure>> {
        let frame = self.investigation.frame();
        let maps = Compared {
            current: CallMap::of_frame(frame, self.rows),
            baseline: (!reference.is_empty()).then(|| CallMap::of_frame(frame, reference)),
        };
        if maps.current.edges.is_empty() {
            return Ok(None);
        }
        let subject = Subject {
            maps: &maps,
            suspects: &Suspect::all_of(&self.investigation.diagnosis),
            notes: Vec::new(),
        };
        self.figure(
            "Where the suspect stands",
            map::chart(subject, &self.settings()),
        )
        .map(Some)
    }

    /// A request of the cause's chain, beside a usual one from the reference, or else from before the onset.
    fn requests(&self, cause: &Cause, reference: &[Row]) -> Result<Option<Figure>> {
        let frame = self.investigation.frame();
        let chain: Vec<Row> = cause.chain.iter().map(|step| step.place).collect();
        let Some(request) = chain.iter().find_map(|row| frame.request(*row)) else {
            return Ok(None);
        };
        let (own, mut others): (Vec<Row>, Vec<Row>) = self
            .rows
            .iter()
            .partition(|row| frame.request(**row) == Some(request));
        if !(2..=MOST_EVENTS_OF_REQUEST).contains(&own.len()) {
            return Ok(None);
        }
        let Some(current) = RequestTree::of(frame, &own)? else {
            return Ok(None);
        };
        let mut baseline = usual_request(frame, reference, &current)?;
        if baseline.is_none() {
            let is_later = |row: &&Row| frame.time(**row) >= cause.onset;
            let later: hashbrown::HashSet<Option<u32>> = others
                .iter()
                .filter(is_later)
                .map(|row| frame.request(*row))
                .collect();
            others.retain(|row| !later.contains(&frame.request(*row)));
            baseline = usual_request(frame, &others, &current)?;
        }
        let caption = match baseline {
            Some(_) => "An affected request, above a usual one",
            None => "An affected request",
        };
        let highlighted = &chain[..1];
        let chart = waterfall::chart(
            &Compared { current, baseline },
            highlighted,
            &self.settings(),
        );
        self.figure(caption, chart).map(Some)
    }

    fn chain(&self, cause: &Cause) -> Result<Option<Figure>> {
        if cause.chain.len() < 2 {
            return Ok(None);
        }
        let events = self.investigation.chain_events(cause)?;
        let chart = sequence::chart(
            &events,
            self.trace.tag_names(),
            &Grouping::default(),
            &self.settings(),
        )?;
        self.figure("From the cause to the failure", chart)
            .map(Some)
    }

    /// The charts of all events over time. A trace with no times has none.
    pub fn of_all_events(
        &self,
        events: &Readings<Activity>,
        risk_curves: Option<&[Curve]>,
    ) -> Result<Vec<Figure>> {
        let frame = self.investigation.frame();
        let mut settings = self.settings();
        let mut figures = Vec::new();
        if let Some(curves) = risk_curves {
            figures.push(self.figure("Risk over time", risk::chart(curves, &settings)?)?);
        }

        let is_outermost = |row: &&Row| frame.linked_from(**row, Link::Parent).is_none();
        let latency = |row: &Row| Some((*row, Some(millis(frame.duration(*row)?))));
        let mut requests = Readings::by_role(
            frame,
            self.rows.iter().filter(is_outermost).filter_map(latency),
        );
        requests.ungroup();
        if requests.count() > 0 {
            let chart = latency::over_time(&Compared::alone(&requests), &settings)?;
            figures.push(self.figure("Latency over time, of the outermost spans", chart)?);
        }
        if events.count() > 0 {
            settings.top = Some(MOST_LANES);
            figures.push(self.figure(
                "Who logged what, and when",
                timeline::chart(events, &settings)?,
            )?);
        }
        Ok(figures)
    }
}
