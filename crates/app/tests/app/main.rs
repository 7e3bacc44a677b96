//! The library as a host program uses it, and the program's manners at a terminal.

#![allow(clippy::unwrap_used, reason = "these are tests")]

mod embedding;
mod program;
