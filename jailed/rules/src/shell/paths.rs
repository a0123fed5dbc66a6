//! What a path or a variable's name says about its content.

use crate::subject::{fold, name_of};

const SYSTEM_DIRECTORIES: &[&str] = &[
    "bin", "boot", "dev", "etc", "home", "lib", "lib64", "opt", "root", "sbin", "srv", "usr", "var", "Users",
    "System", "Library",
];

/// The root, a system directory, the home directory or one above the working directory, or all that one holds.
pub(super) fn is_vital(path: &str) -> bool {
    let (mut parts, climbs) = fold(path.split('/'));
    while parts.pop_if(|last| matches!(*last, "*" | "**" | ".*")).is_some() {}
    match parts[..] {
        [] => climbs || path.starts_with(['/', '~']),
        ["~"] | ["~", ".ssh"] => path.starts_with('~'),
        [top] => path.starts_with('/') && SYSTEM_DIRECTORIES.contains(&top),
        ["usr", "bin" | "lib" | "sbin"] => path.starts_with('/'),
        _ => false,
    }
}

pub(super) fn is_disk(path: &str) -> bool {
    let prefixes = ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/"];
    path.strip_prefix("/dev/").is_some_and(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
}

pub(super) fn is_socket(path: &str) -> bool {
    (path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/")) && !is_loopback(&path[9..])
}

/// curl and wget need no scheme.
pub(super) fn may_be_address(word: &str) -> bool {
    let host = word.split(['/', ':']).next().unwrap_or_default();
    let is_name = host.contains('.') && host.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '-');
    is_name || is_loopback(word)
}

pub(super) fn is_loopback(address: &str) -> bool {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or_default();
    !authority.contains('@') && matches!(authority.split(':').next(), Some("localhost" | "127.0.0.1"))
}

pub(super) fn holds_credentials(path: &str) -> bool {
    let path = path.trim_end_matches(['/', '*']);
    let name = name_of(path);
    let is_public = [".pub", ".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
    let endings = [".aws/credentials", ".kube/config", ".docker/config.json", "gh/hosts.yml", "/etc/shadow"];
    let names = [
        ".env",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".git-credentials",
        ".credentials.json",
        ".ssh",
        ".aws",
        ".gnupg",
        "id_rsa",
        "id_ed25519",
        "id_ecdsa",
        "id_dsa",
    ];
    !is_public
        && !path.contains("://")
        && (names.contains(&name)
            || name.starts_with(".env.")
            || path.contains(".ssh/id_")
            || path.starts_with("/proc/") && name == "environ"
            || endings.iter().any(|end| path.ends_with(end)))
}

pub(super) fn is_startup_file(path: &str) -> bool {
    let names = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", "authorized_keys"];
    let places = ["/etc/cron", "/etc/sudoers", "/etc/passwd", "/etc/ld.so.preload", ".git/hooks/"];
    names.contains(&name_of(path)) || places.iter().any(|place| path.contains(place))
}

pub(super) fn is_token_name(name: &str) -> bool {
    let endings = ["TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY"];
    endings.iter().any(|end| name.ends_with(end))
}
