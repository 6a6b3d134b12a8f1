//! The trained policies inside the program, and the reading of others.
//!
//! Invariant: a director only gets a policy whose purpose and shape are its own. A purpose is the
//! director's name and the revision of its inputs and actions, as in `dqn/1`.

use std::borrow::Cow;
use std::path::Path;

use dqn::policy::{Design, Policy};

use crate::campaign::{Error, Settings};

macro_rules! shipped {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("policies/", $name, ".safetensors")))),*]
    };
}

/// `verify train --all` regenerates these.
static SHIPPED: [(&str, &[u8]); 3] = shipped!("dqn", "dqn-thesis", "dqn-thesis-sca");

fn read(path: &Path, bytes: Option<&[u8]>) -> Result<Policy, Error> {
    let bytes = match bytes {
        Some(bytes) => Cow::Borrowed(bytes),
        None => Cow::Owned(std::fs::read(path).map_err(Error::reading(path))?),
    };
    Policy::from_bytes(&bytes).map_err(|error| Error::content(path, error))
}

/// The name of the director that the policy in this file is for.
pub fn owner_of_policy(path: &Path) -> Result<String, Error> {
    let purpose = read(path, None)?.design.purpose;
    Ok(purpose.split('/').next().unwrap_or_default().to_owned())
}

/// The policy that the settings name, or else their director's own.
pub(super) fn load(settings: &Settings, expected: &Design) -> Result<Policy, Error> {
    let own = SHIPPED.iter().find(|(name, _)| *name == settings.director);
    let (path, bytes) = match &settings.policy {
        Some(path) => (&**path, None),
        None => (Path::new(&settings.director), own.map(|entry| entry.1)),
    };
    let policy = read(path, bytes)?;
    let (purpose, wanted) = (&policy.design.purpose, &expected.purpose);
    match policy.design == *expected {
        true => Ok(policy),
        false if purpose == wanted => Err(Error::content(path, "its network has another shape")),
        false => Err(Error::content(
            path,
            format!("this policy is for {purpose}, not {wanted}"),
        )),
    }
}
