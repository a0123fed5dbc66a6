//! The shared daemon, with real hosts, providers and signals.
#![cfg(unix)]

mod busy;
mod configuration;
mod freshness;
mod healing;
mod lifecycle;
mod operation;
mod recovery;
mod sharing;
mod socket;
mod support;
