//! What a server needs for the sake of the runtime that it is written for.

use serde::Deserialize;

use crate::{Candidate, Grant, Need, Policy, Reason, Template, Variable};

/// System calls beyond the base list.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    pub what: Allowed,
    pub reason: Reason,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Allowed {
    ProcessorCalls,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    Node,
    Python,
}

/// What a runtime adds to a policy. In it, `${script}` is the file that the policy gave as its program.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    args: Vec<Template>,
    toolchain: Vec<Need>,
    reads: Vec<Grant>,
    socket_pairs: bool,
    environment: Vec<Variable>,
}

/// Makes the interpreter the program of a policy that names a script.
pub fn interpret(policy: &mut Policy) {
    let Some(program) = &mut policy.program else { return };
    let text = match program.runtime {
        Some(Runtime::Node) => include_str!("../runtimes/node.toml"),
        Some(Runtime::Python) => include_str!("../runtimes/python.toml"),
        None => return,
    };
    let mut rules: Rules = toml::from_str(text).expect("shipped runtimes parse");
    let script = std::mem::replace(&mut program.file, Template("${interpreter}".into()));
    rules.toolchain[0].find.push(Candidate::Place(script));
    program.socket_pairs |= rules.socket_pairs;
    program.args.splice(0..0, rules.args);
    policy.toolchain.extend(rules.toolchain);
    policy.reads.extend(rules.reads);
    // Of two variables with one name, a program sees the first.
    policy.environment.extend(rules.environment);
}
