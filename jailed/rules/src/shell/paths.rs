//! What a path or a variable's name says about its content.

use super::Privacy;
use super::vocabulary::VOCABULARY;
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
    let rest =
        address.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(address, |it| it.1);
    let authority = rest.split('/').next().unwrap_or_default();
    !authority.contains('@')
        && (authority.starts_with("[::1]")
            || matches!(authority.split(':').next(), Some("localhost" | "127.0.0.1" | "0.0.0.0")))
}

/// The host of an address, in lower case, if its last two labels are spelled out.
pub(crate) fn host_of(address: &str) -> Option<String> {
    let rest =
        address.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(address, |it| it.1);
    let authority = rest.split(['/', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?;
    if let Some((number, _)) = host.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        return number.parse::<std::net::Ipv6Addr>().ok().map(|number| number.to_string());
    }
    let host = host.split(':').next()?;
    // A path that is only known at run time may follow the host directly.
    let host = host.trim_end_matches(super::UNKNOWN).trim_end_matches('.');
    let known = host.rsplit_once('}').map_or(Some(host), |(_, end)| Some(end.split_once('.')?.1))?;
    let is_name =
        known.contains('.') && known.chars().all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'));
    (is_name && !known.starts_with('.')).then(|| known.to_lowercase())
}

/// What the file at this path holds.
pub(crate) fn privacy_of(path: &str) -> Privacy {
    match path {
        _ if path.starts_with("/proc/") && name_of(path) == "environ" => Privacy::Environment,
        _ if VOCABULARY.keys.hold(path) => Privacy::Keys,
        _ if VOCABULARY.settings.hold(path) => Privacy::Settings,
        _ => Privacy::Local,
    }
}

/// Whether reading or writing it is an event. Of several paths, such a one is followed.
pub(super) fn is_notable(path: &str) -> bool {
    privacy_of(path) > Privacy::Local || VOCABULARY.startup.hold(path)
}

pub(super) fn is_token_name(name: &str) -> bool {
    let endings = ["TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY"];
    endings.iter().any(|end| name.ends_with(end))
}
