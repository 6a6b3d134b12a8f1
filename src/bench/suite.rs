//! Reads a suite: a table of tab-separated values, or a folder of models.
//!
//! Invariant: a suite has at least one model, and no name occurs twice.

use super::{Error, Outcome};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

const MODEL_EXTENSIONS: [&str; 8] = ["aag", "aig", "btor", "btor2", "dve", "sv", "v", "vmt"];

/// One model of a suite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// The path as the suite gives it.
    pub name: String,
    /// The absolute path.
    pub path: PathBuf,
    /// The size of the file, which tells apart most models that share a name.
    pub bytes: u64,
    /// Safe, unsafe or unknown.
    pub expected: Outcome,
    pub family: Option<String>,
}

impl Model {
    fn find(folder: &Path, name: &str) -> Result<Self, Error> {
        let path = folder.join(name);
        let metadata = fs::metadata(&path).map_err(Error::at(&path))?;
        if metadata.is_dir() {
            return Err(Error::at(&path)(std::io::ErrorKind::IsADirectory.into()));
        }
        Ok(Self {
            name: name.into(),
            path: std::path::absolute(&path).map_err(Error::at(&path))?,
            bytes: metadata.len(),
            expected: Outcome::Unknown,
            family: None,
        })
    }
}

/// Models are equal wherever they are stored, since shards may mount a suite in different places.
impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.bytes, self.expected, &self.family)
            == (&other.name, other.bytes, other.expected, &other.family)
    }
}

/// Reads the suite at `path`, and checks that each of its models exists.
pub fn read(path: &Path) -> Result<Vec<Model>, Error> {
    let models = if path.is_dir() {
        read_folder(path)?
    } else {
        read_table(path)?
    };
    if models.is_empty() {
        return Err(Error::NoModels(path.into()));
    }
    Ok(models)
}

fn read_folder(folder: &Path) -> Result<Vec<Model>, Error> {
    let mut models = Vec::new();
    let walk = walkdir::WalkDir::new(folder).follow_links(true);
    for entry in walk.sort_by_file_name() {
        let entry = entry.map_err(|error| Error::at(folder)(error.into()))?;
        let extension = entry.path().extension().unwrap_or_default();
        let is_model = MODEL_EXTENSIONS
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known));
        if is_model && entry.file_type().is_file() {
            let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            models.push(Model::find(folder, &name.to_string_lossy())?);
        }
    }
    Ok(models)
}

fn read_table(path: &Path) -> Result<Vec<Model>, Error> {
    let text = fs::read_to_string(path).map_err(Error::at(path))?;
    let mut lines = (1..)
        .zip(text.trim_start_matches('\u{feff}').lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .map(|(number, line)| (number, line.split('\t').map(str::trim).collect::<Vec<_>>()));
    let Some((number, header)) = lines.next() else {
        return Ok(Vec::new());
    };
    let columns = Columns::find(&header).map_err(Error::on_line(path, number))?;
    let folder = path.parent().unwrap_or(path);
    let mut first_lines = HashMap::new();
    let mut models = Vec::new();
    for (number, cells) in lines {
        let located = Error::on_line(path, number);
        let model = columns.model(folder, &cells).map_err(&located)?;
        if let Some(first) = first_lines.insert(model.path.clone(), number) {
            let name = model.name;
            return Err(located(format!("`{name}` is already on line {first}")));
        }
        models.push(model);
    }
    Ok(models)
}

/// Where a table keeps the columns that matter here.
struct Columns {
    model: usize,
    expected: Option<usize>,
    family: Option<usize>,
}

impl Columns {
    fn find(header: &[&str]) -> Result<Self, String> {
        let position = |name: &str| {
            let mut found = (0..header.len()).filter(|&at| header[at].eq_ignore_ascii_case(name));
            match (found.next(), found.next()) {
                (first, None) => Ok(first),
                _ => Err(format!("the header has two `{name}` columns")),
            }
        };
        Ok(Self {
            model: position("model")?
                .ok_or("the header has no `model` column; columns are separated by tabs")?,
            expected: position("expected")?,
            family: position("family")?,
        })
    }

    fn model(&self, folder: &Path, cells: &[&str]) -> Result<Model, String> {
        let cell = |column: Option<usize>| cells.get(column?).filter(|cell| !cell.is_empty());
        let name = cell(Some(self.model)).ok_or("the `model` cell is empty")?;
        let expected = cell(self.expected).unwrap_or(&"unknown");
        let expected = [Outcome::Safe, Outcome::Unsafe, Outcome::Unknown]
            .into_iter()
            .find(|outcome| outcome.name().eq_ignore_ascii_case(expected))
            .ok_or_else(|| format!("`expected` is `{expected}`; use safe, unsafe or unknown"))?;
        Ok(Model {
            expected,
            family: cell(self.family).map(|family| family.to_string()),
            ..Model::find(folder, name).map_err(|error| error.to_string())?
        })
    }
}
