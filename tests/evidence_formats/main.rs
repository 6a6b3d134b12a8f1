//! Witnesses, certificates, waveforms and reports, and the commands that write and check them.

mod commands;
mod foreign;
mod round_trips;

use std::path::PathBuf;

use tempfile::TempDir;

/// A folder to run `verify` in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Standard output and then standard error, of a command that must end with `code`.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> String {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_verify"))
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{arguments}\n{text}");
        text
    }
}

/// Two latches in a row. The input reaches the bad one at step 2.
const SHIFT: &str = "aag 3 1 2 0 0 1\n2\n4 2\n6 4\n6\n";
/// Two latches that swap their zeros for ever.
const SWAP: &str = "aag 2 0 2 0 0 1\n2 4\n4 2\n2\n";
/// A counter that is enabled by an input, and a free memory. It fails with 2 in both.
const COUNTER: &str = "1 sort bitvec 1\n2 sort bitvec 2\n3 sort array 1 2\n4 input 1 enable\n\
    5 zero 2\n6 state 2 core.count\n7 init 2 6 5\n8 inc 2 6\n9 ite 2 4 8 6\n10 next 2 6 9\n\
    11 state 3 core.memory\n12 next 3 11 11\n13 constd 2 2\n14 eq 1 6 13 core.is_two\n\
    15 one 1\n16 read 2 11 15\n17 eq 1 16 13\n18 and 1 14 17\n19 bad 18 <two>&\"two\"\n\
    20 constraint 4\n21 zero 1\n22 read 2 11 21\n23 eq 1 22 5\n24 constraint 23\n";
/// A word that steps by 2, and so is never odd.
const EVEN: &str = "(declare-fun x () (_ BitVec 4))\n(declare-fun y () (_ BitVec 4))\n\
    (define-fun .x () (_ BitVec 4) (! x :next y))\n\
    (define-fun .init () Bool (! (= x #x0) :init true))\n\
    (define-fun .trans () Bool (! (= y (bvadd x #x2)) :trans true))\n\
    (define-fun .p () Bool (! (distinct x #x7) :invar-property 0))\n";
