//! `verify merge`.

use std::path::PathBuf;

use miette::IntoDiagnostic;

use super::results;
use crate::campaign::merge::merge;
use crate::campaign::store::{SUMMARY_FILE, Store};
use crate::cli::{exit, print, print_json};
use crate::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that `verify campaign --out` wrote, or their campaign.json
    #[arg(value_name = "CAMPAIGN", required = true)]
    campaigns: Vec<PathBuf>,
    /// Write campaign.json, index.html and the failing tests here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, json: bool) -> miette::Result<u8> {
    let store = arguments.out.as_deref().map(Store::new);
    let summary = merge(&arguments.campaigns, store.as_ref()).into_diagnostic()?;
    if let Some(store) = &store {
        store.write_json(SUMMARY_FILE, &summary).into_diagnostic()?;
        report::campaign::write(store, &summary, None).into_diagnostic()?;
    }
    if json {
        print_json(&summary)?;
    } else {
        print(|out| {
            (summary.failing_tests.iter()).try_for_each(|one| results::write_finding(out, one))?;
            results::write(out, &summary)
        })?;
    }
    Ok(match summary.failures {
        0 => exit::HOLDS,
        _ => exit::VIOLATED,
    })
}
