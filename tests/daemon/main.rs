//! The shared daemon, with real hosts, providers and signals.
#![cfg(unix)]

mod configuration;
mod freshness;
mod lifecycle;
mod operation;
mod recovery;
mod sharing;
mod socket;
mod support;
