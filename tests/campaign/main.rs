//! Campaigns: their directors, their storage, their reports, and the commands around them.

mod comparison;
mod directors;
mod export;
mod external;
mod learning;
mod storage;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use latchkey::campaign::{Budget, Campaign, Settings, Target};
use serde_json::Value;
use tempfile::TempDir;

/// A working directory for `verify`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_verify"));
        command.args(shlex::split(arguments).unwrap());
        command.current_dir(&self.0);
        command
    }

    /// Standard output, or for exit code 2 standard error.
    #[track_caller]
    fn text(&self, arguments: &str, code: i32) -> String {
        let output = self.command(arguments).output().unwrap();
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
