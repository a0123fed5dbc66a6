//! The command line: host setup, the manual, and the terminal.

mod manual;
mod setup;
mod terminal;
