//! Finds a protocol by name or path. The built-in ones are ordinary protocol files.

use super::Protocol;
use crate::coherence::TextError;

/// The names and texts of the protocols inside the binary.
pub const BUILT_IN: [(&str, &str); 2] = [
    (
        "mesi3",
        include_str!("../../../benchmarks/protocols/mesi3.protocol"),
    ),
    (
        "moesi2",
        include_str!("../../../benchmarks/protocols/moesi2.protocol"),
    ),
];

/// Why a protocol cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(
        "cannot read {path}: {cause}; the built-in protocols are {}",
        BUILT_IN.map(|(name, _)| name).join(" and ")
    )]
    Unreadable { path: String, cause: std::io::Error },
    #[error("{path}:{error}")]
    Malformed { path: String, error: TextError },
    #[error("{protocol} has no fault `{fault}`; it has {known}")]
    UnknownFault {
        protocol: String,
        fault: String,
        known: String,
    },
}

fn built_in(name: &str) -> Option<&'static str> {
    let entry = BUILT_IN.iter().find(|entry| entry.0 == name);
    entry.map(|&(_, text)| text)
}

impl Protocol {
    /// The built-in protocol of this name, or else the file at this path, with a fault if named.
    pub fn load(source: &str, fault: Option<&str>) -> Result<Protocol, LoadError> {
        let path = source.to_owned();
        let text = match built_in(source) {
            Some(text) => text.to_owned(),
            None => match std::fs::read(source) {
                Ok(bytes) => String::from_utf8_lossy_owned(bytes),
                Err(cause) => return Err(LoadError::Unreadable { path, cause }),
            },
        };
        let protocol =
            Protocol::parse(&text).map_err(|error| LoadError::Malformed { path, error })?;
        let Some(fault) = fault else {
            return Ok(protocol);
        };
        protocol
            .with_fault(fault)
            .ok_or_else(|| LoadError::UnknownFault {
                protocol: protocol.name.clone(),
                fault: fault.to_owned(),
                known: match protocol.faults.is_empty() {
                    true => "none".to_owned(),
                    false => protocol.fault_names().join(", "),
                },
            })
    }

    /// A name for what [`Protocol::load`] would read that holds in any working directory.
    pub fn lasting_name(source: &str) -> String {
        match std::path::absolute(source) {
            Ok(path) if built_in(source).is_none() => path.display().to_string(),
            _ => source.to_owned(),
        }
    }

    pub fn fault_names(&self) -> Vec<&str> {
        let faults = self.faults.iter();
        faults.map(|fault| fault.name.as_str()).collect()
    }
}
