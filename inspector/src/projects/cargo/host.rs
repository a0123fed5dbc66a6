//! What `rustc --print cfg` would say of this machine. The server cannot ask it.

use std::env::consts::{ARCH, FAMILY, OS};
use std::sync::LazyLock;

use cfg_expr::targets::get_builtin_target_by_triple;
use cfg_expr::{Expression, Predicate};

const ENVIRONMENT: &str = if cfg!(target_env = "musl") { "musl" } else { "gnu" };

pub static CFG: LazyLock<Vec<String>> = LazyLock::new(|| {
    let values = [
        ("target_arch", ARCH),
        ("target_os", OS),
        ("target_family", FAMILY),
        ("target_env", ENVIRONMENT),
        ("target_vendor", "unknown"),
        ("target_endian", "little"),
        ("target_pointer_width", "64"),
        ("panic", "unwind"),
    ];
    let atomics = ["target_has_atomic", "target_has_atomic_load_store", "target_has_atomic_equal_alignment"];
    let widths = atomics.into_iter().flat_map(|key| ["8", "16", "32", "64", "ptr"].map(|width| (key, width)));
    let pairs = values.into_iter().chain(widths).map(|(key, value)| format!("{key}=\"{value}\""));
    pairs.chain([FAMILY, "debug_assertions", "target_thread_local"].map(String::from)).collect()
});

/// `platform` is a key under `[target]`: a triple, or a `cfg(…)`.
pub fn is(platform: &str) -> bool {
    let triple = format!("{ARCH}-unknown-{OS}-{ENVIRONMENT}");
    let target = get_builtin_target_by_triple(&triple);
    let holds = |predicate: &Predicate| match predicate {
        Predicate::Target(wanted) => target.is_some_and(|target| wanted.matches(target)),
        _ => false,
    };
    platform == triple
        || (platform.starts_with("cfg") && Expression::parse(platform).is_ok_and(|cfg| cfg.eval(holds)))
}
