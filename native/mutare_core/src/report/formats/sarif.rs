//! SARIF 2.1.0: a result for each survivor and for each stretch of uncovered code.

use std::collections::BTreeSet;
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::report::Report;
use crate::report::findings::{self, UNCOVERED};

const NO_COVERAGE: &str = "no-coverage";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'_')
    .remove(b'-');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let prefix = report.repository_prefix();
    let locations = |path: &str, region: Value| {
        let uri = utf8_percent_encode(&format!("{prefix}{path}"), ESCAPED_IN_URI).to_string();
        json!([{"physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": region,
        }}])
    };

    let survivors = findings::survivors(report);
    let survived = survivors.iter().map(|survivor| {
        let (start, end) = (survivor.location.start, survivor.location.end);
        let region = json!({
            "startLine": start.line, "startColumn": start.column,
            "endLine": end.line, "endColumn": end.column,
        });
        json!({
            "ruleId": survivor.mutant.family,
            "level": "warning",
            "message": message(&format!("{}\n{}", survivor.title, survivor.message)),
            "locations": locations(&survivor.mutant.path, region),
            "partialFingerprints": {"mutantId/v1": survivor.mutant.id},
        })
    });
    let uncovered = findings::uncovered(report).map(|(path, first, last)| {
        json!({
            "ruleId": NO_COVERAGE,
            "level": "note",
            "message": message(&format!("{UNCOVERED}.")),
            "locations": locations(path, json!({"startLine": first, "endLine": last})),
        })
    });

    let families: BTreeSet<_> = survivors.iter().map(|s| s.mutant.family.as_str()).collect();
    let rules = (families.into_iter())
        .map(|family| (family, format!("No test detects this {family} mutant")))
        .chain([(NO_COVERAGE, UNCOVERED.into())])
        .map(|(id, text)| json!({"id": id, "shortDescription": message(&text)}));
    let notifications = (report
        .caveats()
        .into_iter()
        .chain(report.run.notices.iter().cloned()))
    .map(|text| json!({"message": message(&text)}));

    let mut log = json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Mutare",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.run.cut_short.is_none(),
                "toolExecutionNotifications": notifications.collect::<Value>(),
            }],
            "columnKind": "utf16CodeUnits",
            "properties": report.tally.summary(),
        }],
    });
    // Moved in, as `json!` would copy them.
    log["runs"][0]["results"] = survived.chain(uncovered).collect();
    writeln!(out, "{log}")
}

/// In a message, `{0}` would be a placeholder and `[a](b)` a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}
