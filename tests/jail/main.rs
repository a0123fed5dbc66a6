//! `glovebox jail`, `glovebox doctor`, and what happens where a layer of the jail is missing. The
//! escape suite is in `escape/`.
#![cfg(unix)]
#![allow(unsafe_code)]

mod command;
#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod kernel;
#[cfg(target_os = "linux")]
mod providers;
#[cfg(target_os = "linux")]
mod runtimes;
#[cfg(target_os = "linux")]
mod weak;

/// Needs both language servers and both of the inspector's policies.
const PROJECT: &str = "
    --- a.ts
    export const a = 1;
    --- b.py
    b = 1
    --- .env
    TOKEN=canary";

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}
