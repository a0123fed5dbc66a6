//! What a new user meets: host setup, the manual, and the terminal.

mod hosts;
mod manual;
mod setup;
mod terminal;
