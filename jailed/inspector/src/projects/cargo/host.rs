//! What `rustc --print cfg` would say of this machine. The server cannot ask it.

use std::env::consts::{ARCH, FAMILY, OS};
use std::sync::LazyLock;

use cfg_expr::targets::get_builtin_target_by_triple;
use cfg_expr::{Expression, Predicate};

/// The vendor, the environment, and the triple's end.
fn flavour(os: &str) -> (&'static str, &'static str, &'static str) {
    match os {
        "macos" => ("apple", "", "darwin"),
        // What rustup installs by default.
        "windows" => ("pc", "msvc", "windows-msvc"),
        _ if cfg!(target_env = "musl") => ("unknown", "musl", "linux-musl"),
        _ => ("unknown", "gnu", "linux-gnu"),
    }
}

pub static CFG: LazyLock<Vec<String>> = LazyLock::new(|| {
    let (vendor, environment, _) = flavour(OS);
    let values = [
        ("target_arch", ARCH),
        ("target_os", OS),
        ("target_family", FAMILY),
        ("target_env", environment),
        ("target_vendor", vendor),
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
    matches(platform, OS)
}

fn matches(platform: &str, os: &str) -> bool {
    let (vendor, _, system) = flavour(os);
    let triple = format!("{ARCH}-{vendor}-{system}");
    let target = get_builtin_target_by_triple(&triple);
    let holds = |predicate: &Predicate| match predicate {
        Predicate::Target(wanted) => target.is_some_and(|target| wanted.matches(target)),
        _ => false,
    };
    platform == triple
        || (platform.starts_with("cfg") && Expression::parse(platform).is_ok_and(|cfg| cfg.eval(holds)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_system_takes_its_own_dependencies() {
        let platforms = ["cfg(unix)", "cfg(windows)", r#"cfg(target_vendor = "apple")"#];
        let taken = |os| platforms.map(|platform| super::matches(platform, os));
        assert_eq!(taken("linux"), [true, false, false]);
        assert_eq!(taken("macos"), [true, false, true]);
        assert_eq!(taken("windows"), [false, true, false]);
    }
}
