//! From the ranked cases of one incident to causes that a person can read.

use std::cmp::Reverse;
use std::mem::discriminant;

use hashbrown::HashMap;

use super::chain;
use super::diagnosis::{Cause, Onset, Reason, Step};
use super::explanation::{Explanation, Sighted};
use super::findings::{Basis, Evidence, Finding};
use super::ranking::{Case, Confidence};
use super::scope::Scope;
use super::symptoms;
use super::wording::Wording;
use crate::Result;
use crate::frame::{Link, Row};
use crate::trace::Sighting;

/// The most reasons that are given for a cause.
const MOST_REASONS: usize = 3;
/// A finding with less than this share of the surprise of its case's best is not worth telling.
const SHARE_WORTH_TELLING: f64 = 0.25;
/// One with less than this share may have begun earlier by chance, and does not date its case.
const SHARE_THAT_DATES: f64 = 0.6;
/// How many signs of a finding show which of a role's agents are involved.
const SIGNS_COUNTED: usize = 200;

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
        Ok(Cause {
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
        let is_sure = |case: &&Case| case.confidence > Confidence::Weak;
        let sure = cases[..1].iter().chain(cases[1..].iter().filter(is_sure));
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
        let all = case
            .findings
            .iter()
            .map(|place| &self.explanation.findings[*place]);
        let mut dated: Vec<&Finding> = all.filter(is_dated).collect();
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
                && finding.surprise() >= SHARE_THAT_DATES * best.surprise()
        });
        dated.sort_by_key(|finding| finding.first_row());
        let middle = dated[(dated.len() - 1) / 2];
        let row = middle.first_row()?;
        Some(Onset {
            time: frame.time(row)?,
            is_known: middle.departure.basis == Basis::Before || !self.scope.is_near_start(row),
        })
    }

    fn telling(&self, case: &Case) -> impl Iterator<Item = &Finding> {
        let findings = &self.explanation.findings;
        let least = SHARE_WORTH_TELLING * findings[case.findings[0]].surprise();
        let all = case.findings.iter().map(move |place| &findings[*place]);
        all.filter(move |finding| finding.surprise() >= least)
    }

    /// The findings to give as reasons: those at the suspect before their effects, and one of each sort
    /// before a second of any.
    fn worth_telling(&self, case: &Case, root_of_chain: usize) -> Vec<usize> {
        let findings = &self.explanation.findings;
        let least = SHARE_WORTH_TELLING * findings[case.findings[0]].surprise();
        let mut places = case.findings.clone();
        places.retain(|place| *place == root_of_chain || findings[*place].surprise() >= least);
        let mut told_of_sort = HashMap::new();
        let mut keys = HashMap::new();
        for &place in &places {
            let finding = &findings[place];
            let is_effect = finding.suspect != case.role;
            let told = told_of_sort
                .entry((discriminant(&finding.evidence), is_effect))
                .or_insert(0);
            *told += 1;
            let is_number = matches!(finding.evidence, Evidence::Number { .. });
            let is_explained = self.explanation.explained_by[place].is_some();
            keys.insert(place, (*told, is_effect, is_number, is_explained));
        }
        places.sort_by_key(|place| (*place != root_of_chain, keys[place]));
        // A role's effects are in the chain and the symptom, and one number stands for the others.
        places.retain(|place| {
            let (told, is_effect, is_number, _) = keys[place];
            *place == root_of_chain || !(is_effect || is_number && told > 1)
        });
        places.truncate(MOST_REASONS);
        places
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
        Ok(Reason {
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
        for sign in finding.sample(SIGNS_COUNTED) {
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
