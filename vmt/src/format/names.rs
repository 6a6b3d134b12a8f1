//! Hands out names that differ from all those handed out before.
//!
//! The first to ask for a name gets it unchanged; later ones get `name_2`, `name_3` and so on.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Names {
    /// Each name in use, with the last suffix tried for it.
    taken: FxHashMap<String, usize>,
}

impl Names {
    pub(super) fn unique(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        let mut suffix = self.taken.get(&wanted).copied().unwrap_or(1);
        while self.taken.contains_key(&name) {
            suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        self.taken.insert(name.clone(), 1);
        self.taken.insert(wanted, suffix);
        name
    }
}

/// Renames properties that share a name with an earlier one.
pub(super) fn separate_properties(system: &mut crate::System) {
    let mut names = Names::default();
    for property in &mut system.properties {
        property.name = names.unique(std::mem::take(&mut property.name));
    }
}
