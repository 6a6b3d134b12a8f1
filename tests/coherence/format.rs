//! The protocol format: what it accepts, and how it refuses.

use latchkey::coherence::encoding::{Configuration, Encoding};
use latchkey::coherence::protocol::{BUILT_IN, Protocol};
use latchkey::coherence::simulator::{CoreModel, simulate};

use super::{cramped, mixed_test};

/// The example in the manual.
pub fn example() -> &'static str {
    let manual = include_str!("../../docs/coherence.md");
    let blocks = manual.split("```").map(str::trim_start);
    blocks
        .into_iter()
        .find(|block| block.starts_with("format"))
        .unwrap()
}

#[test]
fn mesi3_is_of_a_realistic_size() {
    let protocol = Protocol::load("mesi3", None).unwrap();
    assert!(protocol.pairs.len() >= 250);
    assert!(protocol.pairs.iter().filter(|pair| !pair.stalls).count() >= 150);
    assert!(protocol.faults.len() >= 12);
}

#[test]
fn layout_changes_nothing() {
    let spread = example().replace(' ', " \t").replace('\n', "\r\n\r\n");
    let [plain, spread] = [example(), &format!("\u{feff}{spread}")].map(|text| {
        let protocol = Protocol::parse(text).unwrap();
        format!("{:?} {:?}", protocol.controllers, protocol.pairs)
    });
    assert_eq!(plain, spread);
}

#[test]
fn mistakes_are_located() {
    let mistakes = [
        ("format 1", "format 2"),
        ("format 1", ""),
        ("forward ordered", "forward sorted"),
        ("on request with requester data", "on requests"),
        ("with requester data", "with requester date"),
        ("Cache private", "Cache shared"),
        ("ways 2", "ways 0"),
        ("transient IM", "transient M"),
        ("stable    I\n", "stable    I read\n"),
        ("-> IM", "-> IN"),
        ("Load, Store, Atomic", "Lode, Store, Atomic"),
        ("Load, Store, Atomic", "Load, Load"),
        ("Load, Store, Atomic", "Load, Replace"),
        ("send Get to Home", "send Put to Home"),
        ("send Get to Home", "send Ack to Home"),
        ("send Get to Home", "send Get to Home[owner]"),
        ("send Get to Home", "send Get to Home; take data"),
        ("send Get to Home", "post Get"),
        ("; send Data to Cache[requester]", "; send Data to Cache"),
        ("Cache[owner]", "Cache[owners]"),
        ("owner = none", "complete"),
        (": stall", "-> I : stall"),
        (": stall", ": undefined"),
        ("not requester in owner", "last"),
    ];
    let messages = mistakes.map(|(right, wrong)| {
        assert!(example().contains(right), "{right}");
        let error = Protocol::parse(&example().replacen(right, wrong, 1)).unwrap_err();
        format!("{wrong:?}\n  {error}\n")
    });
    insta::assert_snapshot!(messages.concat());
}

/// Whatever still parses after an edit can be simulated and encoded.
#[test]
fn edited_protocols_never_cause_a_panic() {
    let mut random = fastrand::Rng::with_seed(0);
    let mut accepted = 0;
    for seed in 0..3000 {
        let text = [example(), BUILT_IN[0].1, BUILT_IN[1].1][seed as usize % 3];
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ',', '[']).collect();
        words.retain(|&word| word != " ");
        let target = random.usize(..words.len());
        let nearby = target.saturating_sub(40)..words.len().min(target + 40);
        words[target] = words[random.usize(nearby)];
        let Ok(protocol) = Protocol::parse(&words.concat()) else {
            continue;
        };
        let machine = cramped(&protocol, CoreModel::Tso, seed);
        simulate(
            &protocol,
            &machine,
            &mixed_test(100, 3, 3, seed),
            seed,
            &mut (),
        );
        if seed % 8 == 0 {
            Encoding::liveness(&protocol, Configuration::default());
        }
        accepted += 1;
    }
    assert!(accepted > 300);
}
