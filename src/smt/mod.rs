//! The Z3 adapter.
