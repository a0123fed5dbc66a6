//! The escape suite. This program runs itself in a provider's place under every policy, and then
//! without a jail, as the control.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod attempt;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(target_os = "linux")]
mod matrix;
#[cfg(target_os = "linux")]
mod network;
#[cfg(target_os = "linux")]
mod processes;
#[cfg(target_os = "linux")]
mod races;
#[cfg(target_os = "linux")]
mod range;
#[cfg(windows)]
mod windows;

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    #[cfg(target_os = "macos")]
    macos::main(&args);
    #[cfg(windows)]
    windows::main(&args);
    #[cfg(target_os = "linux")]
    match args[..] {
        ["jailed", targets] => attempt::make_jailed(&serde_json::from_str(targets).unwrap()),
        ["control", targets] => attempt::make_controls(&serde_json::from_str(targets).unwrap()),
        ["racer"] => races::be_racer(),
        ["victim"] => range::be_victim(),
        ["exit"] => {}
        _ => matrix::run(),
    }
}
