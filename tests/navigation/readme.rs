use testkit::*;

const README: &str = include_str!("../../README.md");
const CI: &str = include_str!("../../.ci/run");

fn blocks(kind: &str) -> Vec<&'static str> {
    let fenced = README.split("```").skip(1).step_by(2);
    let blocks: Vec<_> = fenced.filter_map(|block| block.strip_prefix(kind)?.strip_prefix('\n')).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str) -> String {
    succeed(
        sandbox.command(&arguments.split(' ').collect::<Vec<_>>()).current_dir(env!("CARGO_MANIFEST_DIR")),
    )
}

#[test]
fn the_readme_shows_real_output() {
    let sandbox = sandbox!("");
    for example in blocks("console").into_iter().flat_map(|block| block.split("$ glovebox ").skip(1)) {
        let (arguments, expected) = example.split_once('\n').unwrap();
        assert_eq!(run(&sandbox, arguments).trim(), expected.trim());
    }
}

/// The binary under test stands in for the one that cargo would build or install.
#[test]
fn the_readmes_commands_work() {
    let sandbox = sandbox!("");
    for line in blocks("sh").into_iter().flat_map(str::lines) {
        let command = line.split(" #").next().unwrap().trim();
        match ["glovebox ", "cargo run --release -- "].iter().find_map(|start| command.strip_prefix(start)) {
            Some(arguments) => drop(run(&sandbox, arguments)),
            None if command == "cargo install --locked --path ." => {}
            None => assert!(CI.contains(&format!("step {command}\n")), "nothing runs `{command}`"),
        }
    }
}
