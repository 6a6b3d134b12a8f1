//! A summary as JUnit XML, in the dialect of Ant that CI systems read: a test case for each property.
//!
//! Invariant: a case passes only if its property is decided and not violated.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Answer, Row, Summary};
use crate::cli::trace;

type Xml<'a> = Writer<&'a mut dyn Write>;

impl Summary<'_> {
    pub fn write_junit(&self, out: &mut dyn Write, suite: &str) -> io::Result<()> {
        // A run that ends before it knows the properties must not look like a pass.
        let stand_in = [Row {
            name: "reading the model",
            reason: self.reason.clone(),
            ..Row::default()
        }];
        let rows = match &self.properties[..] {
            [] => &stand_in[..],
            rows => rows,
        };
        let count = |answer| rows.iter().filter(|row| row.verdict == answer).count();
        let seconds = rows.iter().map(|row| row.seconds).fold(0.0, f64::max);
        let suite = legal(suite);
        let attributes = [
            ("name", suite.clone()),
            ("tests", rows.len().to_string()),
            ("failures", count(Answer::Unsafe).to_string()),
            ("errors", count(Answer::Unknown).to_string()),
            ("skipped", count(Answer::Unreachable).to_string()),
            ("time", format!("{seconds:.3}")),
        ];
        let mut xml = Writer::new_with_indent(out, ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites")
            .write_inner_content(|xml| {
                xml.create_element("testsuite")
                    .with_attributes(attributes.iter().map(|(key, value)| (*key, &**value)))
                    .write_inner_content(|xml| {
                        rows.iter().try_for_each(|row| case(xml, row, &suite))
                    })
                    .map(drop)
            })?;
        writeln!(xml.into_inner())
    }
}

fn case(xml: &mut Xml, row: &Row, suite: &str) -> io::Result<()> {
    let line = rendered(|out| row.write(out))?;
    let details = match (row.trace, row.vacuous) {
        (Some(_), _) => rendered(|out| row.write_trace(out))?,
        (_, Some(reason)) => format!("{line}\nWARNING: {reason}"),
        _ => line.clone(),
    };
    let outcome = match row.verdict {
        Answer::Unsafe => Some("failure"),
        Answer::Unknown => Some("error"),
        Answer::Unreachable => Some("skipped"),
        Answer::Safe | Answer::Reached => None,
    };
    let (name, time) = (legal(row.name), format!("{:.3}", row.seconds));
    xml.create_element("testcase")
        .with_attributes([("name", &*name), ("classname", suite), ("time", &*time)])
        .write_inner_content(|xml| {
            xml.create_element(outcome.unwrap_or("system-out"))
                .with_attributes(outcome.map(|_| ("message", &*line)))
                .write_text_content(BytesText::new(&details))
                .map(drop)
        })
        .map(drop)
}

fn rendered(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text
        .trim_end()
        .lines()
        .map(legal)
        .collect::<Vec<_>>()
        .join("\n"))
}

/// Without the characters that XML 1.0 cannot hold even when escaped.
fn legal(text: &str) -> String {
    trace::printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
