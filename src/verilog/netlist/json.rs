//! The part of Yosys's `write_json` format that we read.
//!
//! Lists of bits begin with the least significant, and constants with the most significant.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{Deserializer, Error, Visitor};

use super::Bit;

pub type Attributes = BTreeMap<String, String>;

#[derive(Deserialize)]
pub struct File {
    /// As `Yosys 0.23 (git sha1 7ce5011c24b)`.
    pub creator: String,
    pub modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub attributes: Attributes,
    pub ports: BTreeMap<String, Port>,
    pub cells: BTreeMap<String, Cell>,
    #[serde(default)]
    pub memories: BTreeMap<String, Memory>,
    pub netnames: BTreeMap<String, Wire>,
}

#[derive(Deserialize)]
pub struct Port {
    pub direction: String,
}

#[derive(Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    pub parameters: Attributes,
    pub attributes: Attributes,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

#[derive(Deserialize)]
pub struct Memory {
    pub width: usize,
    pub start_offset: i64,
    pub size: u32,
}

#[derive(Deserialize)]
pub struct Wire {
    pub bits: Vec<Bit>,
    pub attributes: Attributes,
}

impl<'de> Deserialize<'de> for Bit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bit, D::Error> {
        deserializer.deserialize_any(BitVisitor)
    }
}

struct BitVisitor;

impl Visitor<'_> for BitVisitor {
    type Value = Bit;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the number of a net, or a constant bit")
    }

    fn visit_u64<E: Error>(self, net: u64) -> Result<Bit, E> {
        u32::try_from(net).map(Bit::Net).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, digit: &str) -> Result<Bit, E> {
        Ok(digit.chars().next().map_or(Bit::Unknown, Bit::from_digit))
    }
}
