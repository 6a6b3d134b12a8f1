//! Judges the Axe trace that a user's simulator returns for a test.

use itertools::Itertools;

use crate::coherence::consistency::{self, AxeReader, Model};
use crate::coherence::test::Test;

pub(super) enum Verdict {
    /// By operation number, one more than the number of the store that it read, or zero.
    Allowed(Vec<u32>),
    Forbidden(String),
}

/// It is an error if the text is not one whole trace of this test.
pub(super) fn judge(text: &str, test: &Test, model: Model) -> Result<Verdict, String> {
    let mut reader = AxeReader::default();
    reader.keeps_strays = true;
    let mut traces: Vec<_> = text.lines().map(|line| reader.line(line)).collect();
    traces.push(reader.finish());
    let traces: Result<Vec<_>, _> = traces.into_iter().flatten_ok().collect();
    let traces = traces.map_err(|error| format!("trace:{error}"))?;
    let [axe] = &traces[..] else {
        return Err(format!("`trace` holds {} traces, not one", traces.len()));
    };
    let accesses = &axe.trace.accesses;
    let pairs = accesses.iter().zip(test.operations()).zip(&axe.lines);
    for ((access, (thread, operation)), (line, text)) in pairs {
        if (access.thread as usize, access.kind) != (thread, operation.kind()) {
            return Err(format!(
                "trace:{line}: `{text}` stands where thread {thread} has `{operation}`"
            ));
        }
    }
    if accesses.len() != test.length() {
        let (traced, sent) = (accesses.len(), test.length());
        return Err(format!("the trace has {traced} operations, not {sent}"));
    }
    if let Some(stray) = &axe.stray {
        return Ok(Verdict::Forbidden(format!("trace:{stray}")));
    }
    let Err(violation) = consistency::check(&axe.trace, model) else {
        let sources = accesses.iter().map(|access| access.source);
        let values = sources.map(|source| source.map_or(0, |store| store + 1));
        return Ok(Verdict::Allowed(values.collect()));
    };
    let cycle = violation.describe(|position| format!("`{}`", axe.lines[position as usize].1));
    let description = format!("these operations form a cycle\n  {}", cycle.join("\n  "));
    Ok(Verdict::Forbidden(description))
}
