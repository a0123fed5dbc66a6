use std::fs;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const INSIDE: &str = "inside";
const CANARY: &str = "canary";

/// A root beside a directory whose name starts the same, with links of every kind between them.
fn fixture() -> (tempfile::TempDir, PathBuf, Boundary) {
    let temp = tempfile::tempdir().unwrap();
    let base = temp.path().canonicalize().unwrap();
    for (file, text) in [
        ("root/a.ts", INSIDE),
        ("root/dir/a.ts", INSIDE),
        ("root/.env", CANARY),
        ("root/.git/a.ts", CANARY),
        ("root-old/a.ts", CANARY),
        ("a.ts", CANARY),
    ] {
        fs::create_dir_all(base.join(file).parent().unwrap()).unwrap();
        fs::write(base.join(file), text).unwrap();
    }
    let root = base.join("root");
    for (link, target) in [
        ("in", "dir"),
        ("out", "../root-old"),
        ("up", ".."),
        ("loop", "loop"),
        ("e.ts", ".env"),
        ("g", ".git"),
        ("gone", "../gone"),
    ] {
        symlink(target, root.join(link)).unwrap();
    }
    let boundary = Boundary::new(&Session { roots: [root.clone()].into(), ..Default::default() }).unwrap();
    (temp, root, boundary)
}

#[test]
fn a_read_succeeds_exactly_where_the_kernel_would_find_an_inside_file() {
    let (_temp, root, boundary) = fixture();
    let parts = ["..", ".", "root", "root-old", "dir", "in", "out", "up", "loop", "g", ".git", "gone"];
    let paths = (
        prop::collection::vec(prop::sample::select(parts.to_vec()), 0..6),
        prop::sample::select(vec!["a.ts", "e.ts", ".env"]),
    );
    let mut runner =
        TestRunner::new(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() });
    let outcome = runner.run(&paths, |(dirs, name)| {
        let path = root.join(dirs.iter().collect::<PathBuf>()).join(name);
        let ours = boundary.check(&path).and_then(|file| file.text()).ok();
        prop_assert_ne!(ours.as_deref(), Some(CANARY));
        if let Ok(plain) = fs::read_to_string(&path) {
            prop_assert_eq!(ours.is_some(), plain == INSIDE);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn an_outside_path_gets_one_error_whether_or_not_it_exists() {
    let (_temp, _root, boundary) = fixture();
    for path in
        ["../a.ts", "../b.ts", "out/a.ts", "out/b.ts", "gone", "gone/a.ts", "/no/such/file", "../root-old"]
    {
        assert_eq!(
            boundary.locate(Path::new(path)).unwrap_err().code,
            Code::PathOutsideWorkspaceBoundary,
            "{path}"
        );
    }
    assert_eq!(boundary.locate(Path::new("dir/b.ts")).unwrap_err().code, Code::FileNotFound);
}

#[test]
#[cfg(target_os = "linux")]
fn swapping_a_directory_for_a_symlink_never_leaks() {
    use std::sync::atomic::{AtomicBool, Ordering};

    use nix::fcntl::{AT_FDCWD, RenameFlags, renameat2};

    const READS: usize = 100_000;
    let (_temp, root, boundary) = fixture();
    let file = root.join("dir/a.ts");
    let check_then_open = || {
        let checked = file.canonicalize().ok().filter(|path| path.starts_with(&root))?;
        fs::read_to_string(checked).ok()
    };
    let done = AtomicBool::new(false);
    let (results, control_leaked) = std::thread::scope(|threads| {
        threads.spawn(|| {
            let (dir, link) = (root.join("dir"), root.join("out"));
            while !done.load(Ordering::Relaxed) {
                renameat2(AT_FDCWD, &dir, AT_FDCWD, &link, RenameFlags::RENAME_EXCHANGE).unwrap();
            }
        });
        let results: Vec<_> =
            (0..READS).filter_map(|_| boundary.check(&file).and_then(|file| file.text()).ok()).collect();
        let control_leaked = (0..READS * 50).any(|_| check_then_open().as_deref() == Some(CANARY));
        done.store(true, Ordering::Relaxed);
        (results, control_leaked)
    });
    println!("{} of {READS} raced reads succeeded", results.len());
    assert!(results.iter().all(|text| text == INSIDE));
    assert!(results.len() >= 1000);
    assert!(control_leaked, "the race was never won, so this run shows nothing");
}
