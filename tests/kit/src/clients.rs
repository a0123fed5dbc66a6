//! The official MCP clients, through the drivers in `tests/clients`.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::{Sandbox, once, succeed};

#[derive(Debug, Clone, Copy)]
pub enum Client {
    TypeScript,
    Python,
}

/// Each client in each protocol generation.
pub const OFFICIAL_CLIENTS: [(Client, &str); 4] = [
    (Client::TypeScript, "legacy"),
    (Client::TypeScript, "2026"),
    (Client::Python, "legacy"),
    (Client::Python, "2026"),
];

/// Runs `glovebox serve` under a client. `plan` holds the driver's other fields, `args` among them.
#[track_caller]
pub fn official_client(sandbox: &Sandbox, (client, generation): (Client, &str), plan: Value) -> Value {
    let env: BTreeMap<_, _> =
        sandbox.env.iter().map(|(name, value)| (name, value.to_str().unwrap())).collect();
    let mut order = json!({
        "command": sandbox.binary, "args": ["serve", "--structured"], "cwd": sandbox.root.0, "env": env,
        "generation": generation, "roots": null, "elicitation": null, "calls": [],
    });
    order.as_object_mut().unwrap().extend(plan.as_object().unwrap().clone());
    let (program, driver) = match client {
        Client::TypeScript => (
            "node".into(),
            installed(&["client.mjs", "package.json", "package-lock.json"], npm).join("client.mjs"),
        ),
        Client::Python => {
            (installed(&["requirements.txt"], pip).join("bin/python"), drivers().join("client.py"))
        }
    };
    serde_json::from_str(&succeed(Command::new(program).arg(driver).arg(order.to_string()))).unwrap()
}

fn drivers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../clients")
}

/// A directory with copies of these files, made anew when one changes.
fn installed(files: &[&str], install: fn(&Path)) -> PathBuf {
    let contents: Vec<_> = files.iter().map(|file| fs::read(drivers().join(file)).unwrap()).collect();
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    once(&format!("client-{:x}", hasher.finish()), |dir| {
        files.iter().zip(&contents).for_each(|(file, content)| fs::write(dir.join(file), content).unwrap());
        install(dir);
    })
}

fn npm(dir: &Path) {
    succeed(Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(dir));
}

fn pip(dir: &Path) {
    succeed(Command::new("python3").args(["-m", "venv"]).arg(dir));
    succeed(
        Command::new(dir.join("bin/pip"))
            .args(["install", "--quiet", "-r", "requirements.txt"])
            .current_dir(dir),
    );
}
