//! On random systems, whatever any engine finds can be stored, and is accepted when read back.

use std::num::NonZeroUsize;

use latchkey::control::Control;
use latchkey::evidence::{
    Refusal, Shown, WitnessFormat, certify, write_script, write_waveform, write_witness_circuit,
};
use latchkey::followup::{shorter_trace, strengthen};
use latchkey::portfolio::{Engine, Options, Strategy, Verdict, check};
use vmt::{Format, System, random};

const SEEDS: u64 = 60;
/// Running out of distinct states is a pigeonhole problem, which is hard at greater depths.
const DEPTH: usize = 8;

/// How many proofs had a history, and how many needed distinct steps.
#[derive(Default)]
struct Seen {
    deep: usize,
    distinct: usize,
}

fn round_trip(system: &System, format: Format, options: &Options, seen: &mut Seen) {
    let control = Control::default();
    let all: Vec<usize> = (0..system.properties.len()).collect();
    let outcomes = check(system, options).unwrap();
    let (mut proofs, mut violated) = (Vec::new(), Vec::new());
    for (property, outcome) in outcomes.iter().enumerate() {
        let Some(outcome) = outcome else { continue };
        match &outcome.verdict {
            Verdict::Safe {
                certificate: latchkey::portfolio::Proof::Bits(certificate),
                ..
            } => {
                let induction = &certificate.induction;
                seen.deep += usize::from(induction.depth > 1 && induction.distinct.is_empty());
                seen.distinct += usize::from(!induction.distinct.is_empty());
                proofs.push((property, Some(certificate)));
            }
            Verdict::Unsafe(trace) => {
                let shorter = shorter_trace(system, property, trace.steps.len(), options, &control);
                let trace = shorter.as_ref().unwrap_or(trace);
                let mut bytes = Vec::new();
                let format = WitnessFormat::of(Some(format));
                format.write(&mut bytes, system, property, trace).unwrap();
                let shown = Shown::Violated(vec![(property, trace.steps.len() - 1)]);
                assert_eq!(certify(system, &all, &bytes, false, &control), Ok(shown));
                bytes.clear();
                write_waveform(&mut bytes, system, property, trace, None).unwrap();
                let mut parser = vcd::Parser::new(&bytes[..]);
                parser.parse_header().unwrap();
                assert!(parser.all(|command| command.is_ok()));
                violated.push(property);
            }
            Verdict::Fault(reason) => panic!("{reason}"),
            _ => unreachable!("only explicit search gives other verdicts"),
        }
    }

    let strengthening = strengthen(system, &all, &proofs, options).unwrap();
    let mut bytes = Vec::new();
    match format {
        Format::AigerBinary => write_witness_circuit(&mut bytes, system, &strengthening, format),
        _ => write_script(&mut bytes, system, &strengthening),
    }
    .unwrap();
    let proved: Vec<usize> = proofs.iter().map(|&(property, _)| property).collect();
    let answer = certify(system, &proved, &bytes, true, &control);
    assert_eq!(answer, Ok(Shown::Proved(proved)));
    for property in violated {
        let answer = certify(system, &[property], &bytes, false, &control);
        std::assert_matches!(answer, Err(Refusal::Rejected(_)));
    }
}

fn with_every_engine(format: Format, system: impl Fn(u64) -> System) {
    let internal = Engine::Only(Strategy::INTERNAL_SIGNALS);
    let mut seen = Seen::default();
    for seed in 0..SEEDS {
        let system = system(seed);
        for (engine, simplify) in [
            (Engine::Kind, false),
            (Engine::Kind, true),
            (Engine::Ic3va, false),
            (internal, true),
            (Engine::Auto, true),
        ] {
            println!("seed {seed}, {engine:?}");
            let options = Options {
                solves_relations: false,
                engine,
                simplify,
                depth: Some(DEPTH),
                jobs: NonZeroUsize::MIN,
                ..Options::default()
            };
            round_trip(&system, format, &options, &mut seen);
        }
    }
    assert!(
        seen.deep > 0 && seen.distinct > 0,
        "the systems are too easy"
    );
}

fn as_read(system: &System, format: Format) -> System {
    let mut bytes = Vec::new();
    vmt::write(system, format, &mut bytes).unwrap();
    vmt::read(&bytes, format).unwrap()
}

#[test]
fn aiger() {
    let format = Format::AigerBinary;
    with_every_engine(format, |seed| {
        as_read(&random::boolean_system(seed, 6), format)
    });
}

#[test]
fn btor2() {
    let format = Format::Btor2;
    with_every_engine(format, |seed| as_read(&random::system(seed, 6), format));
}

/// These keep their guards, their initial conditions and their free states.
#[test]
fn systems_of_any_shape() {
    with_every_engine(Format::Vmt, |seed| random::system(SEEDS + seed, 6));
}
