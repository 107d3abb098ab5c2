//! JUnit XML, for a CI server. Each check is a test case, and one that fails lists its first
//! violations with their events.

use quick_xml::escape::escape;

use crate::check::{Verdict, Violation};
use crate::trace::text::{counted, visible};

/// The most violations that a failure lists, since a CI server shows the whole text on one page.
pub const MAX_LISTED_VIOLATIONS: usize = 50;

/// The report of a suite of checks.
pub fn report(suite: &str, verdicts: &[Verdict]) -> String {
    let suite = xml_text(suite);
    let tests = verdicts.len();
    let failures = verdicts.iter().filter(|verdict| !verdict.holds()).count();
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="0""#);

    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites {counts}>\n");
    xml += &format!("<testsuite name=\"{suite}\" {counts}>\n");
    for verdict in verdicts {
        let name = xml_text(&verdict.name);
        xml += &format!(r#"  <testcase name="{name}" classname="{suite}">"#);
        if !verdict.holds() {
            xml += &failure_element(verdict);
        }
        xml += "</testcase>\n";
    }
    xml += "</testsuite>\n</testsuites>\n";
    xml
}

fn failure_element(verdict: &Verdict) -> String {
    let message = if verdict.is_vacuous() {
        "no instance started, so the check showed nothing".to_owned()
    } else {
        format!("{} failed", counted(verdict.failed, "instance"))
    };
    let listed = verdict.violations.iter().take(MAX_LISTED_VIOLATIONS);
    let lines: String = listed.map(violation_lines).collect();
    format!(r#"<failure message="{message}">{lines}</failure>"#)
}

fn violation_lines(violation: &Violation) -> String {
    let summary = format!(
        "run {} {}: expected {}; {}",
        violation.run,
        violation.instance(),
        violation.expected,
        violation.reason()
    );
    let mut lines = format!("{}\n", xml_text(&summary));
    for event in &violation.events {
        let line = format!("{} {} {}", event.source(), event.agent, event.action);
        lines += &format!("  {}\n", xml_text(&line));
    }
    lines
}

/// Text that is safe in an element or an attribute. XML has no way to hold most control characters.
fn xml_text(text: &str) -> String {
    escape(visible(text)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_check_is_a_test_case_with_its_name_escaped() {
        let passing = Verdict {
            name: "a < b".into(),
            passed: 1,
            ..Verdict::default()
        };
        let failing = Verdict {
            name: "bell\u{7}".into(),
            failed: 2,
            ..Verdict::default()
        };
        let expected = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="2" failures="1" errors="0">
<testsuite name="s.toml" tests="2" failures="1" errors="0">
  <testcase name="a &lt; b" classname="s.toml"></testcase>
  <testcase name="bell\u{7}" classname="s.toml"><failure message="2 instances failed"></failure></testcase>
</testsuite>
</testsuites>
"#;
        assert_eq!(report("s.toml", &[passing, failing]), expected);
    }
}
