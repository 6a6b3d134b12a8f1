//! Word-level transition systems.
