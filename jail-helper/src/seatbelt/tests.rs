use policies::SecretList;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use protocol::config::Secrets;
use protocol::inspector::SecretNames;
use regex::Regex;

use super::names::Patterns;
use super::*;
use crate::Extras;

const NAMES: usize = 12;

/// A plan that uses every kind of grant, with one name in each place.
fn plan(names: &[String]) -> Plan {
    let absolute = |index: usize| PathBuf::from(format!("/{}", names[index]));
    let relative = |index: usize| vec![PathBuf::from(&names[index])];
    let split = TreeGrant { dirs: relative(1), withheld: relative(2), ..TreeGrant::whole(absolute(0)) };
    let listed = TreeGrant { dirs: relative(4), files: relative(5), ..TreeGrant::whole(absolute(3)) };
    Plan {
        trees: vec![split, listed],
        extras: Extras {
            data: vec![absolute(6)],
            code: vec![absolute(7)],
            programs: vec![absolute(8)],
            starts_processes: true,
            ..Extras::default()
        },
        secrets: Some(SecretNames { secret: vec![names[1].clone(), ".env".into()], exempt: Vec::new() }),
        writes: vec![WriteGrant { root: absolute(0), files: vec!["a.ts".into()], dirs: relative(9) }],
        ..Plan::bare(Run::Program { path: absolute(10), args: names.to_vec() }, absolute(11))
    }
}

fn plain_names() -> Vec<String> {
    "root src .git other lib main.py data code tool new server home".split(' ').map(String::from).collect()
}

/// The rules after the base, with each parameter's value in its place.
fn spelled_out(profile: &Profile) -> String {
    let rules = profile.text.strip_prefix(BASE).unwrap().to_owned();
    profile
        .parameters
        .iter()
        .fold(rules, |rules, (name, value)| rules.replace(&format!("(param \"{name}\")"), value))
}

#[test]
fn denials_follow_the_grants_that_they_narrow() {
    let expected = "\
(allow file-read-data (subpath /root))
(allow file-read-data (require-all (subpath /other) (vnode-type DIRECTORY)))
(allow file-read-data (subpath /other/lib))
(allow file-read-data (literal /other/main.py))
(allow file-read-data (subpath /data))
(allow file-read-data file-map-executable (subpath /code))
(deny file-read-data (subpath /root/.git))
(deny file-read-data (require-all (subpath /root) (regex #\"/[.][gG][iI][tT](/|$)\")))
(deny file-read-data (require-all (subpath /other) (regex #\"/[.][gG][iI][tT](/|$)\")))
(deny file-read-data (require-all (subpath /root) (vnode-type REGULAR-FILE) (regex /([sS][rR][cC]|[.][eE][nN][vV])$) (require-not (regex /(/)$))))
(deny file-read-data (require-all (subpath /other) (vnode-type REGULAR-FILE) (regex /([sS][rR][cC]|[.][eE][nN][vV])$) (require-not (regex /(/)$))))
(allow file-read-data file-map-executable process-exec (literal /server))
(allow file-read-data file-map-executable process-exec (literal /tool))
(allow process-fork)
(when (defined? 'file-lock) (deny file-lock))
(deny syscall-unix (syscall-number 135)) ; socketpair
(deny syscall-unix (syscall-number 128 223 465 488)) ; rename, exchangedata, renameat, renameatx_np
(allow file-read-data file-write-data (literal /root/a.ts))
(allow file-read-data (literal /root))
(allow file-read-data (require-all (subpath /root/new) (vnode-type DIRECTORY)))
(allow file-write-create file-write-data file-write-unlink (require-all (subpath /root/new) (vnode-type REGULAR-FILE)))
(allow file-write-create file-write-data file-write-unlink (require-all (subpath /root/new) (vnode-type DIRECTORY)))
(allow file-read-data (subpath /home))
(allow file-write-create file-write-data file-write-unlink (require-all (subpath /home) (vnode-type REGULAR-FILE)))
(allow file-write-create file-write-data file-write-unlink (require-all (subpath /home) (vnode-type DIRECTORY)))
";
    assert_eq!(spelled_out(&Profile::new(&plan(&plain_names()), &[]).unwrap()), expected);
}

#[test]
fn a_built_in_role_gets_no_program_no_service_and_no_network() {
    let text = Profile::new(&Plan::bare(Run::Builtin("inspector".into()), "/home".into()), &[]).unwrap().text;
    let rules: String = text.lines().filter_map(|line| line.split(';').next()).collect();
    assert!(rules.starts_with("(version 1)(deny default)"), "{rules}");
    for operation in ["process-exec", "process-fork", "network", "mach-", "ipc-", "kern.proc", "file-ioctl"] {
        assert!(!rules.contains(operation), "{operation}");
    }
    let depth = rules.chars().try_fold(0u32, |depth, character| match character {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    assert_eq!(depth, Some(0));
}

#[test]
fn a_policy_opens_locks_and_socket_pairs_and_only_the_writer_loses_renames() {
    let rules = |ignores_file_locks, socket_pairs| {
        let extras = Extras { ignores_file_locks, socket_pairs, ..Extras::default() };
        let plan = Plan { extras, ..Plan::bare(Run::Builtin("inspector".into()), "/home".into()) };
        let text = Profile::new(&plan, &[]).unwrap().text;
        ["(allow file-lock)", "(deny file-lock)", "socketpair", "rename"].map(|rule| text.contains(rule))
    };
    assert_eq!(rules(true, false), [true, false, true, false]);
    assert_eq!(rules(false, true), [false, true, false, false]);
}

#[test]
fn a_path_that_the_sandbox_would_read_otherwise_is_refused() {
    for (place, name) in
        (0..NAMES).flat_map(|place| ["..", "a/../b", "a/", "/a", ".", "a\0b"].map(|name| (place, name)))
    {
        let mut names = plain_names();
        names[place] = name.into();
        // The grant of the whole root leaves that one out.
        assert_eq!(Profile::new(&plan(&names), &[]).is_err(), place != 1, "{name:?} at {place}");
    }
}

fn list(extra: &[&str], exempt: &[&str]) -> SecretList {
    let owned = |globs: &[&str]| globs.iter().map(|glob| glob.to_string()).collect();
    SecretList::new(&Secrets { extra: owned(extra), exempt: owned(exempt), ..Secrets::default() }).unwrap()
}

#[test]
fn an_exemption_that_cannot_be_translated_turns_the_name_rule_off() {
    assert!(Patterns::of(&list(&["[ab].txt"], &[]).as_data()).is_some());
    assert!(Patterns::of(&list(&[], &["[ab].pem"]).as_data()).is_none());
}

#[test]
fn the_name_rule_agrees_with_the_secret_list_in_any_letter_case() {
    let list = list(&["*.Token", "pass?"], &["test.pem"]);
    let patterns = Patterns::of(&list.as_data()).unwrap();
    let [secret, exempt] = [patterns.secret, patterns.exempt].map(|pattern| Regex::new(&pattern).unwrap());
    let names = prop::string::string_regex(
        "(?i-u:(\\.env|id_rsa|test|credentials|config|pass|x)(\\.example|\\.pem|\\.token|\\.json|\\.ts|1|))",
    )
    .unwrap();
    let seen = std::cell::RefCell::new([0, 0]);
    proptest!(seeded(), |(dir in prop::sample::select(&[".env", "a.pem", "src", ".Kube", ".docker", ".ssh", "a.kube"][..]), name in &names)| {
        let path = format!("/root/{dir}/{name}");
        let is_secret = list.matches(path.as_ref());
        seen.borrow_mut()[usize::from(is_secret)] += 1;
        prop_assert_eq!(secret.is_match(&path) && !exempt.is_match(&path), is_secret, "{}", path);
    });
    assert!(seen.borrow().iter().all(|&count| count > 50), "{seen:?}");
}

fn hostile_name() -> impl Strategy<Value = String> {
    const SYNTAX: &[&str] =
        &["\"", "(", ")", "\\", "\n", ";", "#|", "*", "[", "'", " ", "e\u{301}", "P0", "(allow default)"];
    let other = any::<char>().prop_map(|character| character.to_string().replace(['/', '\0'], ""));
    let piece = prop_oneof![3 => prop::sample::select(SYNTAX).prop_map(String::from), 1 => other];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat() + "x")
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_path_changes_the_text_of_a_profile(
        names in prop::collection::vec(hostile_name(), NAMES)
    ) {
        let (hostile, plain) = (Profile::new(&plan(&names), &[]).unwrap(), Profile::new(&plan(&plain_names()), &[]).unwrap());
        prop_assert_eq!(&hostile.text, &plain.text);
        // Each path arrives whole.
        let withheld = format!("/{}/{}", names[0], names[2]);
        for path in [0, 3, 6, 7, 8, 10, 11].map(|index| format!("/{}", names[index])).iter().chain([&withheld]) {
            prop_assert!(hostile.parameters.iter().any(|(_, value)| value == path), "{}", path);
        }
    }
}
