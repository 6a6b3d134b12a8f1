//! What the tests of the command line share.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A working directory for `verify`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are split as a shell would.
    pub fn verify(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_verify"));
        command.args(shlex::split(arguments).unwrap());
        command.current_dir(&self.0);
        command
    }

    /// Standard output and then standard error, of a command that must end with `code`.
    #[track_caller]
    pub fn expect(&self, arguments: &str, code: i32) -> String {
        let output = self.verify(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{text}");
        text
    }
}

/// The exit code, and both outputs with the times taken out.
pub fn untimed(output: Output) -> (i32, String) {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let lines = text.lines().map(|line| match line.rsplit_once(", ") {
        Some((start, _)) if line.ends_with(" s)") => format!("{start})\n"),
        _ => format!("{line}\n"),
    });
    (output.status.code().unwrap(), lines.collect())
}
