//! The escape suite. This program runs itself in a provider's place under every policy, and then
//! without a jail, as the control.
#![allow(unsafe_code)]

mod attempt;
mod files;
mod matrix;
mod network;
mod processes;
mod range;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["jailed", targets] => attempt::make_jailed(&serde_json::from_str(targets).unwrap()),
        ["control", targets] => attempt::make_controls(&serde_json::from_str(targets).unwrap()),
        ["victim"] => range::be_victim(),
        ["exit"] => {}
        _ => matrix::run(),
    }
}
