//! The directories that are too broad to become a root unless `--root` names them.

use std::env;
use std::path::{Path, PathBuf};

use protocol::RealPath;

use crate::settings;

/// Projects live beneath these, as in `/usr/src/app` and `/var/www`.
const SYSTEM_DIRS: [&str; 20] = [
    "/home",
    "/media",
    "/mnt",
    "/nix",
    "/nix/store",
    "/opt",
    "/root",
    "/run",
    "/srv",
    "/tmp",
    "/usr",
    "/usr/lib",
    "/usr/local",
    "/usr/local/lib",
    "/usr/share",
    "/var",
    "/var/lib",
    "/var/log",
    "/var/tmp",
    "/dev/shm",
];
/// Nothing beneath these is a project either.
const SYSTEM_TREES: [&str; 11] =
    ["/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr/bin", "/usr/sbin"];
/// As the first list, for macOS. There the others are also meant in `/private`.
const MACOS_DIRS: [&str; 8] = [
    "/Applications",
    "/Library",
    "/System",
    "/System/Volumes",
    "/System/Volumes/Data",
    "/Users",
    "/Volumes",
    "/var/folders",
];
const CREDENTIAL_DIRS: [&str; 7] =
    [".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", "Library/Keychains"];
/// As the first two lists, on any drive of Windows and in lower case.
const WINDOWS_DIRS: [&str; 5] =
    ["users", "users/public", "program files", "program files (x86)", "programdata"];
const WINDOWS_TREES: [&str; 3] = ["windows", "$recycle.bin", "system volume information"];
/// Where Windows programs keep settings and credentials, beneath a home directory.
const APPLICATION_DIRS: [&str; 3] = ["AppData", "AppData/Local", "AppData/LocalLow"];
const APPLICATION_TREES: [&str; 4] =
    ["AppData/Roaming", "AppData/Local/Microsoft", "AppData/Local/Packages", "AppData/Local/glovebox"];

fn is_of_windows(dir: &Path, homes: &[PathBuf]) -> bool {
    let on_drive = PathBuf::from_iter(dir.iter().skip(2).map(|name| name.to_ascii_lowercase()));
    let is_among = |path: &Path, dirs: &[&str], trees: &[&str]| {
        dirs.iter().any(|dir| path == Path::new(dir)) || trees.iter().any(|tree| path.starts_with(tree))
    };
    let mut in_homes = homes.iter().filter_map(|home| dir.strip_prefix(home).ok());
    is_among(&on_drive, &WINDOWS_DIRS, &WINDOWS_TREES)
        || in_homes.any(|path| is_among(path, &APPLICATION_DIRS, &APPLICATION_TREES))
}

fn canonical(path: PathBuf) -> PathBuf {
    path.real_path().unwrap_or(path)
}

/// Completes "DIR is …" for a canonical directory that is protected.
pub fn reason(dir: &Path) -> Option<&'static str> {
    // A host may pass another HOME, and the account's own stays protected.
    let account = jail_helper::account_home();
    let homes: Vec<_> = env::home_dir().into_iter().chain(account).map(canonical).collect();
    let in_home = |home: &PathBuf| CREDENTIAL_DIRS.iter().any(|name| dir.starts_with(home.join(name)));
    let is_macos = cfg!(target_os = "macos");
    let public = Path::new("/").join(dir.strip_prefix("/private").ok().filter(|_| is_macos).unwrap_or(dir));
    let in_system_tree =
        SYSTEM_TREES.iter().any(|tree| public.starts_with(tree)) && !dir.starts_with("/dev/shm");
    let mut system_dirs = SYSTEM_DIRS.iter().chain(MACOS_DIRS.iter().filter(|_| is_macos)).chain(&["/"]);
    if dir.parent().is_none() {
        Some("the filesystem's root")
    } else if homes.iter().any(|home| home.starts_with(dir)) {
        Some("the home directory, or holds it")
    } else if dir == canonical(env::temp_dir()) {
        Some("the temporary directory")
    } else if in_system_tree || system_dirs.any(|system| public == Path::new(system)) {
        Some("a system directory")
    } else if cfg!(windows) && is_of_windows(dir, &homes) {
        Some("a directory of Windows or its applications")
    } else if homes.iter().any(in_home) {
        Some("a store of credentials")
    } else if dir.starts_with(canonical(settings::runtime_path())) {
        Some("glovebox's runtime directory")
    } else {
        None
    }
}
