//! Feeds bytes to the parser that the variable `PARSER` names, and uses what it accepts.
//!
//! Invariant: no input makes any of this panic, hang or take much memory, and what we write of a
//! model that we have read, we can read.

#![no_main]

use std::sync::LazyLock;

use latchkey::coherence::consistency::{self, AxeReader, AxeTrace, Model};
use latchkey::coherence::generator::{Parameters, generate};
use latchkey::coherence::protocol::Protocol;
use latchkey::coherence::simulator::{Machine, simulate};
use latchkey::control::Control;
use latchkey::vmt::{self, Format, System};
use latchkey::{evidence, ltl};

/// Translating a formula and judging a trace take exponential time at worst.
const SHORT_FORMULA: usize = 40;
const SHORT_TRACE: usize = 40;

static PARSER: LazyLock<fn(&[u8])> =
    LazyLock::new(
        || match std::env::var("PARSER").unwrap_or_default().as_str() {
            "vmt" => |bytes| model(bytes, Format::Vmt),
            "btor2" => |bytes| model(bytes, Format::Btor2),
            "aiger" => |bytes| model(bytes, Format::AigerBinary),
            "dve" => |bytes| model(bytes, Format::Dve),
            "ltl" => formula,
            "protocol" => protocol,
            "axe" => trace,
            "witness" => witness,
            _ => panic!("set PARSER to vmt, btor2, aiger, dve, ltl, protocol, axe or witness"),
        },
    );

/// What evidence is checked against.
static SUBJECTS: LazyLock<[System; 3]> = LazyLock::new(|| {
    let read = |text: &str, format| vmt::read(text.as_bytes(), format).expect("it is a model");
    [
        read(
            "aag 3 1 2 0 0 1 0 1\n2\n4 2\n6 4\n6\n1\n4\n",
            Format::AigerAscii,
        ),
        read(
            include_str!("../../benchmarks/credits.btor2"),
            Format::Btor2,
        ),
        read(include_str!("../../benchmarks/arbiter.vmt"), Format::Vmt),
    ]
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));

fn model(bytes: &[u8], format: Format) {
    let Ok(system) = vmt::read(bytes, format).map_err(|error| error.to_string()) else {
        return;
    };
    for format in [Format::Vmt, Format::Btor2, Format::AigerBinary] {
        let mut written = Vec::new();
        if vmt::write(&system, format, &mut written).is_ok() {
            vmt::read(&written, format).expect("we read what we write");
        }
    }
}

fn formula(bytes: &[u8]) {
    let mut propositions = ltl::Propositions::default();
    let parsed = ltl::parse(&String::from_utf8_lossy(bytes), &mut propositions);
    if let Ok(formula) = parsed.map_err(|error| error.to_string())
        && bytes.len() <= SHORT_FORMULA
    {
        drop(ltl::translate(&propositions.terms, formula));
    }
}

fn protocol(bytes: &[u8]) {
    if let Ok(protocol) = Protocol::parse(&String::from_utf8_lossy(bytes)) {
        let test = generate(&Parameters::new(32, 2, 1), 3, 1, 0);
        simulate(&protocol, &Machine::default(), &test, 0, &mut ());
    }
}

fn trace(bytes: &[u8]) {
    let judge = |read: Option<AxeTrace>| {
        if let Some(read) = read.filter(|it| it.trace.accesses.len() <= SHORT_TRACE) {
            for model in [Model::Sc, Model::Tso, Model::Pso, Model::Wmo] {
                drop(consistency::check(&read.trace, model));
            }
        }
    };
    let (text, mut reader) = (String::from_utf8_lossy(bytes), AxeReader::default());
    if text
        .lines()
        .all(|line| reader.line(line).map(judge).is_ok())
    {
        drop(reader.finish().map(judge));
    }
}

fn witness(bytes: &[u8]) {
    for model in &*SUBJECTS {
        drop(evidence::certify(
            model,
            &[0],
            bytes,
            false,
            &Control::default(),
        ));
    }
}
