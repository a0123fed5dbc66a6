//! `glovebox gate`.

mod baseline;
mod defuse;
mod github;
mod run;
mod sarif;
mod text;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::Report;
use authority::JailFlags;
use defuse::{defused, defused_in_strings};
use messages::scan::{Mode, Sensitivity, Verdict, is_fingerprint};
use protocol::{Error, Result, Shown};
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde_json::{Value, json};

use super::{print, say};

/// The exit code of a gate that could not run.
pub const BLOCKED: u8 = 3;

const EXAMPLES: &str = "\
Exit codes: 0 pass, 1 fail, 2 untrusted (needs a person's review), 3 blocked (could not run).

Examples:
  glovebox gate ~/src/unknown          a repository, before an agent starts in it
  glovebox gate --base origin/main     what this branch adds
  glovebox gate --staged               what the next commit adds";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Gate {
    /// The directory to judge [default: the root]
    dir: Option<PathBuf>,
    /// Judge only what was added since the merge base with this revision
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Judge this revision instead of the working tree
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Judge the index instead of the working tree; the base defaults to HEAD
    #[arg(long, conflicts_with = "head")]
    staged: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Exclusions and accepted findings [default: .glovebox.toml at the base]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Let one finding pass in this run; repeat for more
    #[arg(long, value_name = "FINGERPRINT", value_parser = fingerprint)]
    accept: Vec<String>,
    /// Print policy entries that accept the present findings, instead of a verdict
    #[arg(long, conflicts_with = "format")]
    print_baseline: bool,
    /// strict or advisory, in which no finding changes the verdict [default: strict]
    #[arg(long, value_parser = named::<Mode>)]
    mode: Option<Mode>,
    /// low, medium or high: how many warnings are reported [default: medium]
    #[arg(long, value_name = "LEVEL", value_parser = named::<Sensitivity>)]
    sensitivity: Option<Sensitivity>,
    /// Also fail on the working tree's compiler errors
    #[arg(long, conflicts_with_all = ["head", "staged"])]
    diagnostics: bool,
    #[command(flatten)]
    jail: JailFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
    Github,
}

struct Judged {
    report: Report,
    /// What a jail started under `--accept-weak-jail` lacked.
    missing_layers: BTreeSet<String>,
}

impl Judged {
    fn weak_jail(&self) -> Option<String> {
        crate::tools::weak_jail(&self.missing_layers)
    }
}

impl Gate {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = self.judge().await;
        if let Err(error) = &outcome {
            say(defused(&format!("glovebox: {}", blocked(error))));
        }
        if let Some(output) = self.render(&outcome) {
            print(output)?;
        }
        Ok(ExitCode::from(match outcome.map(|judged| judged.report.verdict) {
            Err(_) => BLOCKED,
            Ok(_) if self.print_baseline => 0,
            Ok(Verdict::Pass) => 0,
            Ok(Verdict::Fail) => 1,
            Ok(Verdict::Untrusted) => 2,
        }))
    }

    fn render(&self, outcome: &Result<Judged>) -> Option<String> {
        Some(match (self.format, outcome) {
            (Format::Text, Err(_)) => return None,
            (Format::Text, Ok(judged)) if self.print_baseline => baseline::render(&judged.report),
            (Format::Text, Ok(judged)) => super::terminal::report(&defused(&text::render(judged))),
            (Format::Github, _) => defused(&github::render(outcome)),
            (Format::Json, _) => json_text(&object(outcome)),
            (Format::Sarif, _) => json_text(&sarif::log(outcome)),
        })
    }
}

fn object(outcome: &Result<Judged>) -> Value {
    match outcome {
        Ok(Judged { report, missing_layers }) => {
            let mut object = json!(report);
            if !missing_layers.is_empty() {
                object["missingLayers"] = json!(missing_layers);
            }
            object
        }
        Err(Error { code, message }) => {
            let error = json!({"code": code, "message": Shown::block(message)});
            json!({"verdict": "blocked", "findings": [], "skipped": [], "error": error})
        }
    }
}

fn blocked(error: &Error) -> String {
    format!("blocked: {}", Shown::line(Shown::block(&error.to_string()).as_str().replace('\n', " ")))
}

fn json_text(value: &Value) -> String {
    defused_in_strings(&format!("{value:#}"))
}

fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(name.to_lowercase().into_deserializer())
}

fn fingerprint(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_lowercase();
    is_fingerprint(&text)
        .then_some(text)
        .ok_or("a fingerprint is the 32 hexadecimal digits shown with a finding")
}
