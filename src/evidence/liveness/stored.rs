//! The safety problem that a stored certificate of liveness is about.
//!
//! Invariant: it depends only on the model and the chosen properties, so whoever checks a
//! certificate builds the same one, and trusts nothing that the file says about it.

use vmt::{PropertyKind, System};

use super::{is_finite, product, watch_product};
use crate::circuit::{Host, Unsupported};

/// The model with a loop monitor for each liveness property among `properties`, which becomes the
/// monitor's alarm. The promises of a tableau bind only that monitor, so no run is removed.
pub fn as_safety(model: &System, properties: &[usize]) -> Result<System, Unsupported> {
    let mut system = model.clone();
    for &position in properties {
        let property = &model.properties[position].kind;
        if let PropertyKind::Bad(_) = property {
            continue;
        }
        let mut product = product(&system, property)?;
        if !is_finite(&product) {
            return Err(Unsupported::InfiniteLiveness);
        }
        let host = &mut product.system;
        let (has_started, is_broken) = (host.flag(), host.flag());
        let initial = host.initial.split_off(system.initial.len());
        let initial = host.all(&initial);
        let mut promises = host.constraints.split_off(system.constraints.len());
        promises.extend([host.or(has_started, initial), host.not(is_broken)]);
        let (is_kept, always) = (host.all(&promises), host.constant(true));
        let breaks = host.not(is_kept);
        host.set_next(has_started, always);
        host.set_next(is_broken, breaks);
        for condition in &mut product.conditions {
            *condition = host.and(is_kept, *condition);
        }
        let alarm = watch_product(&mut product).closes(&mut product.system);
        system = System {
            fairness: system.fairness,
            properties: system.properties,
            signals: system.signals,
            ..product.system
        };
        system.properties[position].kind = PropertyKind::Bad(alarm);
    }
    Ok(system)
}
