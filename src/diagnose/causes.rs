//! From the ranked cases of one incident to causes that a person can read.

use std::cmp::Reverse;
use std::mem::discriminant;

use hashbrown::HashMap;

use super::chain;
use super::diagnosis::{Cause, Onset, Reason, Step};
use super::exhibits::Measured;
use super::explanation::{Explanation, Sighted};
use super::findings::{Basis, Evidence, Finding};
use super::places;
use super::ranking::{Case, Confidence};
use super::scope::Scope;
use super::symptoms;
use super::thresholds::{CHANCE, FEW, SHARE_OF_FAULT};
use super::wording::Wording;
use crate::Result;
use crate::frame::{Link, Row};
use crate::trace::{Sighting, Tag};

/// The most reasons that are given for a cause.
const MOST_REASONS: usize = 3;
/// A finding with less than this share of the surprise of its case's best is not worth telling.
const SHARE_WORTH_TELLING: f64 = 0.25;

/// Puts the cases of one incident into words.
pub(super) struct Narrator<'i> {
    pub scope: &'i Scope,
    pub wording: &'i Wording<'i>,
    pub explanation: &'i Explanation<'i>,
}

impl Narrator<'_> {
    pub fn cause(&self, case: &Case) -> Result<Cause> {
        let frame = &self.scope.frame;
        let findings = &self.explanation.findings;
        let outermost = chain::outermost(self.scope, self.explanation, case);
        let signs = chain::signs_back_from(self.explanation, outermost);
        let links = chain::through(self.scope, self.wording, findings, &signs);
        let rows: Vec<Row> = links.iter().map(|link| link.row).collect();
        let mut chain = Vec::new();
        for (link, event) in links.into_iter().zip(frame.sightings(&rows)?) {
            chain.push(Step {
                place: link.row,
                event,
                duration: frame.duration(link.row),
                remark: link.remark,
            });
        }
        let told = self.worth_telling(case, self.explanation.root_of(outermost));
        let mut reasons = Vec::new();
        for &place in &told {
            reasons.push(self.reason(place, &signs)?);
        }
        let is_slow_work = |finding: &Finding| {
            finding.owner == case.role && matches!(finding.evidence, Evidence::OwnTime { .. })
        };
        let has_slow_work = self.telling(case).any(is_slow_work);
        let has_spans = (case.role as usize) < frame.roles().count();
        if let Some(place) = places::shared_by_signs(self.scope, &findings[told[0]])? {
            reasons[0].text += &format!(", on {place} alone");
        }
        if matches!(findings[told[0]].evidence, Evidence::Wait { .. })
            && has_spans
            && !has_slow_work
        {
            reasons[0].text +=
                &format!("; {}'s own work is as usual", self.wording.role(case.role));
        }
        Ok(Cause {
            role: self.wording.role(case.role).to_owned(),
            run: findings[told[0]].departure.run,
            agents: self.agents(case, told[0]),
            confidence: case.confidence,
            onset: self.onset(case).map(|onset| onset.time),
            reasons,
            chain,
            runs: Vec::new(),
        })
    }

    /// What the cases do to requests, or else the first one's outermost effect.
    pub fn symptom(&self, cases: &[Case]) -> Result<String> {
        if cases.is_empty() {
            return Ok("the run has failed, but its log does not show how".to_owned());
        }
        let is_as_sure = |case: &&Case| case.confidence == Confidence::Strong;
        let sure = cases[..1]
            .iter()
            .chain(cases[1..].iter().filter(is_as_sure));
        let mut findings: Vec<&Finding> = sure.flat_map(|case| self.telling(case)).collect();
        let outermost = chain::outermost(self.scope, self.explanation, &cases[0]);
        findings.push(&self.explanation.findings[outermost]);
        match symptoms::of_requests(self.scope, self.wording, &findings) {
            Some(sentence) => Ok(sentence),
            None => Ok(self.reason(outermost, &[])?.text),
        }
    }

    /// When a case began: the middle one of the onsets of its best findings, since any one of them may seem
    /// to begin early by chance. A metric is read too seldom to say, if anything else does.
    pub fn onset(&self, case: &Case) -> Option<Onset> {
        let frame = &self.scope.frame;
        let is_dated = |finding: &&Finding| {
            finding.evidence != Evidence::Absence
                && finding
                    .first_row()
                    .and_then(|row| frame.time(row))
                    .is_some()
        };
        // Everyday errors of the same agent must not date a fault that they are no part of.
        let mut dated: Vec<&Finding> = self.telling(case).filter(is_dated).collect();
        // Among equals, the most surprising stays first.
        let vagueness = |finding: &Finding| {
            let is_number = matches!(finding.evidence, Evidence::Number { .. });
            (
                is_number,
                finding.suspect != case.role,
                finding.departure.is_doubtful,
            )
        };
        dated.sort_by_key(|finding| vagueness(finding));
        let best = *dated.first()?;
        dated.retain(|finding| {
            vagueness(finding) == vagueness(best)
                && finding.surprise() >= SHARE_OF_FAULT * best.surprise()
        });
        dated.sort_by_key(|finding| finding.first_row());
        let middle = dated[(dated.len() - 1) / 2];
        let row = middle.first_row()?;
        let is_over = dated
            .iter()
            .all(|finding| finding.departure.has_stopped && finding.signs().len() > 1);
        let last_times = dated
            .iter()
            .filter_map(|finding| frame.time(finding.signs().last()?.row));
        Some(Onset {
            end: last_times.max().filter(|_| is_over),
            time: frame.time(row)?,
            is_known: middle.departure.basis == Basis::Before || !self.scope.is_near_start(row),
        })
    }

    fn least_surprise_to_tell(&self, case: &Case) -> f64 {
        SHARE_WORTH_TELLING * self.explanation.findings[case.findings[0]].surprise()
    }

    fn telling(&self, case: &Case) -> impl Iterator<Item = &Finding> {
        let findings = &self.explanation.findings;
        let least = self.least_surprise_to_tell(case);
        let all = case.findings.iter().map(move |place| &findings[*place]);
        all.filter(move |finding| finding.surprise() >= least)
    }

    /// The findings to give as reasons: the root of the chain, then others that speak against the suspect,
    /// one of each sort before a second of any.
    fn worth_telling(&self, case: &Case, root_of_chain: usize) -> Vec<usize> {
        let findings = &self.explanation.findings;
        let least = self.least_surprise_to_tell(case);
        let is_telling = |finding: &Finding| {
            let is_stray_reading = finding.departure.is_doubtful
                && finding.signs().len() < FEW
                && finding.surprise() < CHANCE;
            finding.suspect == case.role && finding.surprise() >= least && !is_stray_reading
        };
        let mut told = vec![root_of_chain];
        let is_new_sort = |one: &Finding, other: &Finding| {
            discriminant(&one.evidence) != discriminant(&other.evidence)
        };
        for differs in [is_new_sort, says_more] {
            for &place in &case.findings {
                let finding = &findings[place];
                let is_news = told
                    .iter()
                    .all(|other| *other != place && differs(finding, &findings[*other]));
                if is_telling(finding) && is_news {
                    told.push(place);
                }
            }
        }
        told.truncate(MOST_REASONS);
        told
    }

    /// A finding's sentence, with its sign among `preferred` or else its first.
    fn reason(&self, place: usize, preferred: &[Sighted]) -> Result<Reason> {
        let frame = &self.scope.frame;
        let finding = &self.explanation.findings[place];
        let in_chain = preferred.iter().find(|sighted| sighted.finding == place);
        let row = in_chain
            .map(|sighted| sighted.sign.row)
            .or(finding.first_row());
        let mut event = frame.sightings(row.as_slice())?.pop().unwrap_or_default();
        if let Evidence::EmptyLog { file } = finding.evidence {
            let file = &frame.files()[file as usize];
            let agent = file.agent_if_empty.map(|agent| frame.agents().name(agent));
            event = Sighting {
                agent: agent.unwrap_or_default().to_owned(),
                file: file.name.clone(),
                ..Sighting::default()
            };
        }
        let mut trace_id = None;
        if event.file_line == 1 {
            frame.each_event(row.as_slice(), |_, span| {
                trace_id = Some(span.get(Tag::TRACE_ID).to_owned()).filter(|id| !id.is_empty());
            })?;
        }
        Ok(Reason {
            trace_id,
            measured: Some(Measured::of(finding, self.wording)),
            text: self.wording.sentence(finding, &event),
            event,
        })
    }

    /// The agents of a case's role that a finding's events are by, lie in or name, the most involved
    /// first. If there are none, the role stands for them.
    fn agents(&self, case: &Case, finding: usize) -> Vec<String> {
        let frame = &self.scope.frame;
        let has_role = |agent: &u32| frame.role_of_agent(*agent) == case.role;
        let finding = &self.explanation.findings[finding];
        let mut counts: HashMap<u32, usize> = HashMap::new();
        for sign in finding.sample() {
            let caller = frame
                .linked_from(sign.row, Link::Parent)
                .map(|span| frame.agent(span));
            let named = frame
                .mentions()
                .agents_of(sign.row)
                .iter()
                .map(|mention| mention.value);
            let mut involved = [frame.agent(sign.row)]
                .into_iter()
                .chain(caller)
                .chain(named);
            if let Some(agent) = involved.find(has_role) {
                *counts.entry(agent).or_default() += 1;
            }
        }
        if let Evidence::EmptyLog { file } = finding.evidence {
            counts.extend(
                frame.files()[file as usize]
                    .agent_if_empty
                    .map(|agent| (agent, 1)),
            );
        }
        let mut agents: Vec<u32> = counts.keys().copied().collect();
        agents.sort_by_key(|agent| (Reverse(counts[agent]), *agent));
        let most = agents.first().map_or(0, |agent| counts[agent]);
        agents.retain(|agent| counts[agent] as f64 >= SHARE_WORTH_TELLING * most as f64);
        if agents.is_empty() {
            agents = (0..frame.agents().count() as u32)
                .filter(has_role)
                .collect();
            if agents.len() != 1 {
                return vec![self.wording.role(case.role).to_owned()];
            }
        }
        agents
            .iter()
            .map(|agent| frame.agents().name(*agent).to_owned())
            .collect()
    }
}

/// Whether a finding adds to another. One edge's wait stands for its others, and one number for the rest.
fn says_more(finding: &Finding, other: &Finding) -> bool {
    match (finding.evidence, other.evidence) {
        (Evidence::Number { .. }, Evidence::Number { .. }) => false,
        (
            Evidence::Wait { caller, callee, .. },
            Evidence::Wait {
                caller: from,
                callee: to,
                ..
            },
        ) => (caller, callee) != (from, to),
        _ => true,
    }
}
