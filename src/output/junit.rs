//! JUnit XML, for a CI server: a test case for each check.

use std::fmt::Write;

use quick_xml::escape::escape;

use crate::check::Verdict;
use crate::trace::text::{counted, visible};

/// The most violations that a failure lists.
const LISTED: usize = 50;

/// The report of a suite of checks.
pub fn report(suite: &str, verdicts: &[Verdict]) -> String {
    let text = |text: &str| escape(visible(text)).into_owned();
    let counts = format!(
        r#"tests="{}" failures="{}" errors="0""#,
        verdicts.len(),
        verdicts.iter().filter(|verdict| !verdict.holds()).count()
    );
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n<testsuite name=\"{}\" {counts}>\n",
        text(suite)
    );
    for verdict in verdicts {
        _ = write!(
            xml,
            r#"  <testcase name="{}" classname="{}">"#,
            text(&verdict.name),
            text(suite)
        );
        if !verdict.holds() {
            let message = if verdict.is_vacuous() {
                "no instance started, so the check showed nothing".into()
            } else {
                format!("{} failed", counted(verdict.failed, "instance"))
            };
            _ = write!(xml, r#"<failure message="{message}">"#);
            for violation in verdict.violations.iter().take(LISTED) {
                _ = writeln!(
                    xml,
                    "{}",
                    text(&format!(
                        "run {} {}: expected {}; {}",
                        violation.run,
                        violation.instance,
                        violation.expected,
                        violation.reason()
                    ))
                );
                violation.events.iter().for_each(|event| {
                    _ = writeln!(
                        xml,
                        "  {}",
                        text(&format!(
                            "{} {} {}",
                            event.source(),
                            event.agent,
                            event.action
                        ))
                    )
                });
            }
            xml.push_str("</failure>");
        }
        xml.push_str("</testcase>\n");
    }
    xml + "</testsuite>\n</testsuites>\n"
}
