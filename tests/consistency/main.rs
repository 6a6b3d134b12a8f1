//! The consistency checker, against a search of all orders and through the command line.

mod command;
mod oracle;
