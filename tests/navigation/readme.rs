use testkit::*;

const README: &str = include_str!("../../README.md");

/// Runs each `$ glovebox …` line of the README, and compares what follows it.
#[test]
fn the_readme_shows_real_output() {
    let sandbox = sandbox!("");
    let shown: Vec<_> =
        README.split("\n$ glovebox ").skip(1).map(|rest| rest.split("\n```").next().unwrap()).collect();
    assert!(!shown.is_empty());
    for example in shown {
        let (command, expected) = example.split_once('\n').unwrap();
        let mut command = sandbox.command(&command.split(' ').collect::<Vec<_>>());
        let output = command.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected.trim());
    }
}
