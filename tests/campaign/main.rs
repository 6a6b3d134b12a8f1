//! Campaigns: their directors, their storage, their reports, and the commands around them.

#[path = "../common/mod.rs"]
pub mod common;
mod comparison;
mod directors;
mod export;
mod external;
mod learning;
mod storage;

use std::sync::Arc;

use common::Folder;
use latchkey::campaign::{Budget, Campaign, Settings, Target};
use serde_json::Value;

impl Folder {
    /// Standard output, or for exit code 2 standard error.
    #[track_caller]
    fn text(&self, arguments: &str, code: i32) -> String {
        let output = self.verify(arguments).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(code), "{out}{errors}");
        if code == 2 { errors } else { out }
    }

    #[track_caller]
    fn json(&self, arguments: &str, code: i32) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"), code)).unwrap()
    }
}

/// A campaign of short tests on four cores.
fn settings(director: &str) -> Settings {
    let mut settings = Settings {
        director: director.to_owned(),
        cores: 4,
        ..Settings::default()
    };
    settings.space.operations = Some(48);
    settings
}

fn campaign(settings: Settings) -> Campaign {
    let target = Arc::new(Target::open(&settings).unwrap());
    Campaign::new(settings, target).unwrap()
}

fn run_until(campaign: &mut Campaign, tests: usize) {
    let budget = Budget {
        tests,
        ..Budget::ENDLESS
    };
    while campaign.step(budget) {}
}
