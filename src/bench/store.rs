//! Keeps a run on disk as `results.jsonl`: a header line, then one line for each result.
//!
//! Invariant: a line counts once its newline is written, and is flushed to the disk before the
//! result is reported. A kill can tear only the last line, which is dropped and run again.

use super::{Error, Record, Run, Settings};
use crate::output::write_atomically;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The version of the format. Raise it with any change that an older reader would misread.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    title: String,
    settings: Settings,
}

/// The file that holds the results of the run in `folder`.
pub(super) fn path(folder: &Path) -> PathBuf {
    folder.join("results.jsonl")
}

/// Reads the run stored in `folder`.
pub fn load(folder: &Path) -> Result<Run, Error> {
    let path = path(folder);
    let bytes = fs::read(&path).map_err(Error::at(&path))?;
    parse(&path, whole_lines(&bytes))
}

/// Stores the whole of `run` in `folder`.
pub(super) fn save(folder: &Path, run: &Run) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    let path = path(folder);
    write_atomically(&path, |out| {
        write_header(out, run)?;
        run.records().try_for_each(|record| write_line(out, record))
    })
    .map_err(Error::at(&path))
}

/// Keeps other writers away from the results in `folder`, while their `file` is open.
pub(super) fn lock(file: &File, folder: &Path) -> Result<(), Error> {
    // Some cluster file systems have no locks, which is no reason to refuse to run.
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::Busy(folder.into())),
        _ => Ok(()),
    }
}

/// A stored run that is open for more results, and locked against other writers.
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    pub run: Run,
}

impl Journal {
    /// Resumes the run in `folder`, or starts `fresh` there if it has no results or on `restart`.
    pub fn open(folder: &Path, fresh: Run, restart: bool) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::at(folder))?;
        let path = path(folder);
        let mut options = File::options();
        let file = options.read(true).append(true).create(true).open(&path);
        let mut file = file.map_err(Error::at(&path))?;
        lock(&file, folder)?;
        let mut bytes = Vec::new();
        if !restart {
            file.read_to_end(&mut bytes).map_err(Error::at(&path))?;
        }
        let kept = whole_lines(&bytes);
        let stored = (!kept.is_empty()).then(|| parse(&path, kept)).transpose()?;
        let (run, prepared) = match stored.filter(|run| run.records().next().is_some()) {
            Some(stored) => {
                if let Some(difference) = stored.settings.difference(&fresh.settings) {
                    let path = folder.into();
                    return Err(Error::CannotResume { path, difference });
                }
                (stored, file.set_len(kept.len() as u64))
            }
            None => {
                let started = file
                    .set_len(0)
                    .and_then(|()| write_header(&mut file, &fresh));
                (fresh, started)
            }
        };
        prepared.map_err(Error::at(&path))?;
        Ok(Self { path, file, run })
    }

    pub fn append(&mut self, record: Record) -> Result<(), Error> {
        write_line(&mut self.file, &record)
            .and_then(|()| self.file.sync_data())
            .map_err(Error::at(&self.path))?;
        self.run.insert(record);
        Ok(())
    }
}

fn write_header(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let header = Header {
        version: VERSION,
        title: run.title.clone(),
        settings: run.settings.clone(),
    };
    write_line(out, &header)
}

fn write_line(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    out.write_all(&line)
}

fn whole_lines(bytes: &[u8]) -> &[u8] {
    let last_newline = bytes.iter().rposition(|&byte| byte == b'\n');
    &bytes[..last_newline.map_or(0, |position| position + 1)]
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Run, Error> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let header = parse_header(lines.next().unwrap_or_default());
    let header = header.map_err(Error::on_line(path, 1))?;
    let mut run = Run::new(header.title, header.settings);
    for (number, line) in (2..).zip(lines) {
        run.insert(parse_line(line).map_err(Error::on_line(path, number))?);
    }
    Ok(run)
}

fn parse_header(line: &[u8]) -> Result<Header, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match parse_line::<Versioned>(line)?.version {
        VERSION => parse_line(line),
        other => Err(format!(
            "the results are in format {other}, and this version of `verify` reads format {VERSION}"
        )),
    }
}

fn parse_line<T: DeserializeOwned>(line: &[u8]) -> Result<T, String> {
    serde_json::from_slice(line).map_err(|error| format!("damaged results: {error}"))
}
