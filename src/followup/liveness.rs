//! Certificates for models with liveness properties.
//!
//! Invariant: the certificate is an inductive invariant of the model with a loop monitor for each
//! liveness property, which `verify certify` builds again for itself.

use vmt::System;

use super::{Error, strengthen};
use crate::evidence::liveness::as_safety;
use crate::evidence::write_script;
use crate::portfolio::Options;

/// The contents of a certificate for `properties`, which have been proved.
pub fn certificate(
    model: &System,
    properties: &[usize],
    options: &Options,
) -> Result<Vec<u8>, Error> {
    let system = as_safety(model, properties)?;
    let proofs: Vec<_> = (0..properties.len()).map(|at| (at, None)).collect();
    let strengthening = strengthen(&system, properties, &proofs, options)?;
    let mut bytes = Vec::new();
    write_script(&mut bytes, &system, &strengthening)?;
    Ok(bytes)
}
